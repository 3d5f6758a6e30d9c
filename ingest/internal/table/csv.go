package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
)

var delimiters = []rune{'\t', ';', ',', '|'}

// How far down a file its header may be.
const maxTitleLines = 50

// A header is where a delimited table starts.
type header struct {
	offset, line int
	delimiter    rune
}

// IsDelimited reports whether the start of a file is that of a CSV or TSV table of results.
func (r *Reader) IsDelimited(head string) bool {
	return r.findHeader(head).delimiter != 0
}

// findHeader looks for a line that names a metric, with a row of values under
// it. A line of prose with commas has none.
func (r *Reader) findHeader(text string) header {
	text = spelling.WithLineFeeds(text[:min(len(text), record.HeadSize)])
	at := header{line: 1}
	for line := range strings.Lines(text) {
		at.delimiter = r.delimiterOf(line, text[at.offset:])
		if at.delimiter != 0 || at.line > maxTitleLines {
			break
		}
		at.offset += len(line)
		at.line++
	}
	if at.delimiter == 0 || at.line == 1 && at.delimiter != '|' {
		return at
	}
	for line := range strings.Lines(text) {
		if isMarkdownRule(strings.TrimSpace(line)) {
			return header{}
		}
	}
	return at
}

// delimiterOf returns what splits line into the most headings, if it is a header.
func (r *Reader) delimiterOf(line, rest string) (best rune) {
	widest := 0
	for _, delimiter := range delimiters {
		if !strings.ContainsRune(line, delimiter) && (delimiter != ',' || len(line) > 40) || spelling.IsEmptyRow(line) {
			continue
		}
		reader := spelling.NewCSVReader(rest, delimiter)
		headings, _ := reader.Read() // a line that is not CSV has no headings
		if isVertical(headings) {
			return delimiter
		}
		if len(headings) > widest && !slices.ContainsFunc(headings, isFigure) &&
			r.hasValues(reader, len(headings)) && r.namesMetric(headings) {
			widest, best = len(headings), delimiter
		}
	}
	return best
}

// isFigure tells a row of values, such as "TTFT,120 ms", from a header, which may have "99%".
func isFigure(cell string) bool { return spelling.IsQuantity(cell) && !strings.Contains(cell, "%") }

// hasValues reports whether what follows a header of this width looks like its rows.
func (r *Reader) hasValues(reader *csv.Reader, width int) bool {
	for read := 0; read < min(width, 5); {
		cells, err := reader.Read()
		if err != nil {
			return read == 0 && width > 1 // damaged, or a header alone
		}
		if spelling.IsEmptyRow(strings.Join(cells, "")) {
			continue
		}
		read++
		switch {
		case len(cells) >= min(width, 2) && slices.ContainsFunc(cells, spelling.IsQuantity):
			return true
		case len(cells) > width && r.namesMetric(cells): // the real header, under a title
			return false
		case len(cells) == width && width > 1 && !strings.ContainsAny(cells[0], " ("):
			return true
		}
	}
	return false
}

// ReadDelimited reads a file for whose start IsDelimited holds.
func (r *Reader) ReadDelimited(text string) error {
	r.Format = "CSV"
	at := r.findHeader(text)
	text = spelling.WithLineFeeds(text)[at.offset:]
	if at.delimiter == '\t' {
		r.Format = "TSV"
	}
	reader := spelling.NewCSVReader(text, at.delimiter)
	source := table{pointIsUsual: at.delimiter == ',' || at.delimiter == '|'}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			if line := source.splitNumber(); line > 0 && at.delimiter == ',' {
				return record.AtLine(line, errors.New("the row has more cells than others, "+
					"and a comma may have split a number; quote that number"))
			}
			return r.addDelimited(source.upright())
		}
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			return record.AtLine(at.line-1+damage.StartLine, damage.Err)
		}
		line, _ := reader.FieldPos(0)
		if err := source.addRecord(r, at.line-1+line, cells); err != nil {
			return record.AtLine(at.line-1+line, err)
		}
	}
}

var afterComma = regexp.MustCompile(`\d,\d{3}\b`)

// splitNumber finds the line where a bare 1,219.6 has pushed cells into an empty last column.
func (t *table) splitNumber() (line int) {
	if !slices.ContainsFunc(t.rows, func(row tableRow) bool { return !row.padded }) {
		return 0
	}
	for _, row := range t.rows {
		if row.padded && afterComma.MatchString(strings.Join(row.cells, ",")) {
			return row.line
		}
	}
	return 0
}

func namesRequest(heading string) bool {
	names := strings.Fields("request requestid reqid requestindex requestno requestnumber")
	return slices.Contains(names, spelling.Squeeze(heading))
}

// addDelimited turns away what has a metric's name among its headings only by chance.
func (r *Reader) addDelimited(source table) error {
	t := r.newRowReader(source.headings)
	if !slices.ContainsFunc(t.fields, func(f field) bool { return f.isMetric() && f.guess == "" }) {
		if slices.ContainsFunc(source.headings, namesRequest) {
			return fmt.Errorf("%w: its rows are single requests, and a table needs a row for each point",
				record.ErrUnknownFormat)
		}
		if !t.hasFigures(source.rows) {
			return errNoMetric
		}
	}
	return r.addTable(source)
}

var escapedFormula = regexp.MustCompile(`^'[-=+@'\t\r]`)

func (t *table) addRecord(r *Reader, line int, cells []string) error {
	filled := len(cells)
	for filled > 0 && strings.TrimSpace(cells[filled-1]) == "" {
		filled--
	}
	switch width := len(t.headings); {
	case t.headings == nil:
		t.headings = cells[:filled]
	case filled == 0 || filled != width && strings.HasPrefix(cells[0], "#"),
		filled == 1 && strings.HasPrefix(cells[0], "```"):
	case t.rows == nil && filled <= width && !slices.ContainsFunc(cells, isNoUnit):
		for i, name := range cells[:filled] {
			t.headings[i] = withUnit(t.headings[i], name)
		}
	case filled == 1 && width > 1 && strings.Contains(strings.TrimSpace(cells[0]), " "):
		r.Notef("line %d: skipped a line of text", line)
	case filled > width:
		return fmt.Errorf("the row has %d cells under %d headings; quote any cell that holds the separator",
			filled, width)
	case len(cells) < width:
		return fmt.Errorf("the row has %d cells under %d headings; it was cut short, or lacks a separator",
			len(cells), width)
	default:
		for i, cell := range cells {
			if strings.HasPrefix(cell, "'") && escapedFormula.MatchString(cell) {
				cells[i] = cell[1:]
			}
		}
		t.rows = append(t.rows, tableRow{line, cells[:width], len(cells) > width})
	}
	return nil
}

// isNoUnit finds the cell that shows a row under the header not to be one of units.
func isNoUnit(cell string) bool {
	_, isUnit := spelling.UnitNamed(cell)
	return !isUnit && !spelling.IsBlank(strings.TrimSpace(cell))
}

// WhyUnknown says why text is no result. For what looks like a table, that is its headings.
func (r *Reader) WhyUnknown(head string) error {
	if r.isSideways(head) {
		return errSideways
	}
	lines := strings.SplitN(strings.TrimSpace(head), "\n", 3)
	for _, delimiter := range delimiters[:3] {
		n := strings.Count(lines[0], string(delimiter))
		if len(lines) > 1 && n > 0 && n == strings.Count(lines[1], string(delimiter)) {
			return errNoMetric
		}
	}
	if slices.ContainsFunc(strings.Split(head, "\n"), isMarkdownRule) {
		return errNoMetric
	}
	return record.ErrUnknownFormat
}

var errNoMetric = record.OptionErrorf("%w: if it is a table, no heading names a metric; "+
	"give one its column, as --map 'Speed=output_tok_s'", record.ErrUnknownFormat)
