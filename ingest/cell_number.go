package ingest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Values of Options.Decimal.
const (
	decimalPoint = "point"
	decimalComma = "comma"
)

var (
	markup = regexp.MustCompile("\\*\\*|`|</?(?i:b|i|em|strong|span|code|br|sup|sub|font)\\b[^>]*>")
	// Digits with their separators, an exponent, a multiplier, a unit, and a remark such as "± 3" or "(+13%)".
	quantityPattern = regexp.MustCompile(`^[~≈]?\s*([-+]?(?:\d(?:[\d.,']|\s\d{3}\b)*|[.,]\d+))([eE][-+]?\d+)?\s*([kKM]\b)?\s*` +
		`(?:(?:±|\+/-)\s*[\d.,]+)?\s*([\pL%][\pL/ ]*?)?\s*(\(.*\)|±.*|/\s*[\d,.]+(?:\s*\(.*\))?|\*+)?$`)
	pointSpelling = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?$`)
	commaSpelling = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?$`)
	oddSpaces     = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "&nbsp;", " ", "\u200b", "", "−", "-", "’", "'")

	blanks = []string{"", "-", "--", "---", "—", "–", "?", "n/a", "na", "n.a.", "#n/a", "null", "none", "nan", "nil", "tbd", "unknown"}
)

// plainText strips a cell of emphasis, colours and the spaces around it.
func plainText(cell string) string {
	cell = withoutColours(cell)
	if strings.ContainsAny(cell, "*`<") {
		cell = markup.ReplaceAllString(cell, " ")
	}
	return norm.NFC.String(strings.TrimSpace(oddSpaces.Replace(cell)))
}

func isBlank(text string) bool {
	return len(text) <= len("unknown") && slices.Contains(blanks, strings.ToLower(text))
}

// A quantity is a cell such as "1,030 ms" or "8K", in its parts.
type quantity struct {
	digits, exponent, multiplier string
	unit                         unit
	per                          string // "gpu" or "user", after the unit
	outOf                        bool   // a second number follows, as in "3990 / 4000"
}

func parseQuantity(text string) (q quantity, ok bool) {
	match := quantityPattern.FindStringSubmatch(text)
	if match == nil {
		return q, false
	}
	q = quantity{digits: strings.NewReplacer(" ", "", "'", "").Replace(match[1]), exponent: match[2], multiplier: strings.ToUpper(match[3])}
	q.outOf = strings.HasPrefix(match[5], "/")
	if name := strings.ToLower(match[4]); name != "" {
		for _, per := range []string{"gpu", "user"} {
			if rest, found := strings.CutSuffix(name, "/"+per); found {
				name, q.per = rest, per
			}
		}
		q.unit, ok = unitNamed(name)
		return q, ok
	}
	if strings.HasPrefix(match[5], "(") {
		q.unit, _ = unitNamed(match[5]) // any other remark is none
	}
	return q, true
}

func isQuantity(cell string) bool {
	_, ok := parseQuantity(plainText(cell))
	return ok
}

// readings returns the digits' value with a decimal point and with a decimal
// comma, or nil where they cannot be read so.
func (q quantity) readings() (point, comma *float64) {
	read := func(spelling *regexp.Regexp, group, decimal string) *float64 {
		plain := strings.Replace(strings.ReplaceAll(q.digits, group, ""), decimal, ".", 1)
		if x, err := strconv.ParseFloat(plain+q.exponent, 64); err == nil && spelling.MatchString(q.digits) {
			return &x
		}
		return nil
	}
	return read(pointSpelling, ",", "."), read(commaSpelling, ".", ",")
}

// A numberStyle settles numbers such as 1,030 for a whole table.
type numberStyle struct {
	decimal string // "" where the table does not show it
	usual   bool   // the kind of file is nearly always written with a point
	assumed string // a cell that was read with a point only because of that
}

// learn looks for cells that can be read in only one way.
func (s *numberStyle) learn(cells []string) {
	var points, commas bool
	for _, cell := range cells {
		if !strings.ContainsAny(cell, ".,") {
			continue
		}
		if q, ok := parseQuantity(cell); ok {
			point, comma := q.readings()
			points, commas = points || point != nil && comma == nil, commas || comma != nil && point == nil
		}
	}
	switch {
	case points && commas:
		s.usual = false
	case points:
		s.decimal = decimalPoint
	case commas:
		s.decimal = decimalComma
	}
}

var errNotNumber = errors.New("is not a number")

// value reads a quantity's digits. Where whole is set, 1,024 cannot be a fraction.
func (s *numberStyle) value(q quantity, whole bool) (float64, error) {
	point, comma := q.readings()
	switch {
	case point == nil && comma == nil:
		return 0, errNotNumber
	case comma == nil || point != nil && (*point == *comma || s.decimal == decimalPoint && !whole):
		return *point, nil
	case point == nil || s.decimal == decimalComma && !whole:
		return *comma, nil
	case s.decimal == decimalPoint && strings.Contains(q.digits, "."):
		return *point, nil
	case s.decimal == decimalComma && strings.Contains(q.digits, ","):
		return *comma, nil
	case whole && q.multiplier == "":
		return max(*point, *comma), nil
	case s.usual:
		if strings.Contains(q.digits, ",") && s.assumed == "" {
			s.assumed = q.digits
		}
		return *point, nil
	}
	return 0, fmt.Errorf("could be %v or %v; give --decimal point or --decimal comma", *point, *comma)
}
