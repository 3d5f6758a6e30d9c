package spelling

import (
	"errors"
	"strconv"
	"strings"

	"perfdb/internal/text/lazy"
)

// Values of Options.Decimal.
const (
	DecimalPoint = "point"
	DecimalComma = "comma"
)

var (
	// Digits with their separators, an exponent, a multiplier, a unit, and a remark such as "± 3" or "(+13%)".
	quantityPattern = lazy.MustCompile(`^[~≈]?\s*([-+]?(?:\d(?:[\d.,']|\s\d{3}\b)*|[.,]\d+))` +
		`([eE][-+]?\d+)?\s*([kKM]\b)?\s*` +
		`(?:(?:±|\+/-)\s*[\d.,]+)?\s*([\pL%][\pL/ ]*?)?\s*(\(.*\)|±.*|/\s*[\d,.]+(?:\s*\(.*\))?|\*+)?$`)
	pointSpelling = lazy.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?$`)
	commaSpelling = lazy.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?$`)
	ungroup       = strings.NewReplacer(" ", "", "'", "")
)

// A Quantity is a cell such as "1,030 ms" or "8K", in its parts.
type Quantity struct {
	digits, exponent string
	Multiplier       string
	Unit             Unit
	Per              string // "gpu" or "user", after the unit
	OutOf            bool   // a second number follows, as in "3990 / 4000"
}

// ParseQuantity reports whether text is a number, with any unit and remark.
func ParseQuantity(text string) (q Quantity, ok bool) {
	if whole, fraction, _ := strings.Cut(text, "."); isDigits(whole) && (fraction == "" || isDigits(fraction)) {
		return Quantity{digits: text}, true // as most are, and the pattern is slow
	}
	match := quantityPattern.FindStringSubmatch(text)
	if match == nil {
		return q, false
	}
	q = Quantity{
		digits: ungroup.Replace(match[1]), exponent: match[2],
		Multiplier: strings.ToUpper(match[3]), OutOf: strings.HasPrefix(match[5], "/"),
	}
	if name := strings.ToLower(match[4]); name != "" {
		for _, per := range []string{"gpu", "user"} {
			if rest, found := strings.CutSuffix(name, "/"+per); found {
				name, q.Per = rest, per
			}
		}
		q.Unit, ok = UnitNamed(name)
		return q, ok
	}
	if strings.HasPrefix(match[5], "(") {
		q.Unit, _ = UnitNamed(match[5]) // any other remark is none
	}
	return q, true
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// IsQuantity is ParseQuantity for a cell as it was written.
func IsQuantity(cell string) bool {
	_, ok := ParseQuantity(Plain(cell))
	return ok
}

// readings returns the digits' value with a decimal point and with a decimal
// comma, or nil where they cannot be read so.
func (q Quantity) readings() (point, comma *float64) {
	read := func(spelling *lazy.Regexp, group, decimal string) *float64 {
		plain := strings.Replace(strings.ReplaceAll(q.digits, group, ""), decimal, ".", 1)
		if x, err := strconv.ParseFloat(plain+q.exponent, 64); err == nil && (isDigits(q.digits) || spelling.MatchString(q.digits)) {
			return &x
		}
		return nil
	}
	return read(pointSpelling, ",", "."), read(commaSpelling, ".", ",")
}

// A NumberStyle settles numbers such as 1,030 for a whole table.
type NumberStyle struct {
	Decimal string // "" where the table does not show it
	Usual   bool   // the kind of file is nearly always written with a point
	Assumed string // a cell that was read with a point only because of that
}

// Learn looks for cells that can be read in only one way, unless the mark is given.
func (s *NumberStyle) Learn(cells []string) {
	if s.Decimal != "" {
		return
	}
	var points, commas bool
	for _, cell := range cells {
		if !strings.ContainsAny(cell, ".,") {
			continue
		}
		if q, ok := ParseQuantity(cell); ok {
			point, comma := q.readings()
			points = points || point != nil && comma == nil
			commas = commas || comma != nil && point == nil
		}
	}
	switch {
	case points && commas:
		s.Usual = false
	case points:
		s.Decimal = DecimalPoint
	case commas:
		s.Decimal = DecimalComma
	}
}

// ErrNotNumber completes a sentence about a cell.
var ErrNotNumber = errors.New("is not a number")

// Value reads a Quantity's digits. Where whole is set, 1,024 cannot be a fraction.
func (s *NumberStyle) Value(q Quantity, whole bool) (float64, error) {
	point, comma := q.readings()
	switch {
	case point == nil && comma == nil:
		return 0, ErrNotNumber
	case comma == nil || point != nil && (*point == *comma || s.Decimal == DecimalPoint && !whole):
		return *point, nil
	case point == nil || s.Decimal == DecimalComma && !whole:
		return *comma, nil
	case s.Decimal == DecimalPoint && strings.Contains(q.digits, "."):
		return *point, nil
	case s.Decimal == DecimalComma && strings.Contains(q.digits, ","):
		return *comma, nil
	case whole && q.Multiplier == "":
		return max(*point, *comma), nil
	case s.Usual:
		if strings.Contains(q.digits, ",") && s.Assumed == "" {
			s.Assumed = q.digits
		}
		return *point, nil
	}
	return 0, OptionErrorf("could be %v or %v; give --decimal point or --decimal comma", *point, *comma)
}
