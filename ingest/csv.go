package ingest

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var delimitedTable = textFormat{
	name: "CSV",
	matches: func(d *draft, head string) bool {
		return d.findHeader(head).delimiter != 0
	},
	read: readDelimited,
}

var delimiters = []rune{'\t', ';', ',', '|'}

// How far down a file its header may be.
const maxTitleLines = 50

// A header is where a delimited table starts.
type header struct {
	offset, line int
	delimiter    rune
}

// findHeader looks for a line that names a metric, with a row of values under
// it. A line of prose with commas has none.
func (s *settings) findHeader(text string) header {
	text = withLineFeeds(text[:min(len(text), headSize)])
	at := header{line: 1}
	for line := range strings.Lines(text) {
		at.delimiter = s.delimiterOf(line, text[at.offset:])
		if at.delimiter != 0 || at.line > maxTitleLines {
			break
		}
		at.offset, at.line = at.offset+len(line), at.line+1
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
func (s *settings) delimiterOf(line, rest string) (best rune) {
	widest := 0
	for _, delimiter := range delimiters {
		if !strings.ContainsRune(line, delimiter) && (delimiter != ',' || len(line) > 40) || isEmptyRow(line) {
			continue
		}
		reader := newCSVReader(rest, delimiter)
		headings, _ := reader.Read() // a line that is not CSV has no headings
		if len(headings) > widest && !slices.ContainsFunc(headings, isPlainNumber) && s.hasValues(reader, len(headings)) && s.namesMetric(headings) {
			widest, best = len(headings), delimiter
		}
	}
	return best
}

// isPlainNumber tells a row of values, such as "output_tok_s,4937", from a header.
func isPlainNumber(cell string) bool {
	_, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
	return err == nil
}

func isEmptyRow(line string) bool { return strings.Trim(line, " \t\r\n,;|") == "" }

// hasValues reports whether what follows a header of this width looks like its rows.
func (s *settings) hasValues(reader *csv.Reader, width int) bool {
	for read := 0; read < min(width, 5); {
		cells, err := reader.Read()
		if err != nil {
			return read == 0 && width > 1 // damaged, or a header alone
		}
		if isEmptyRow(strings.Join(cells, "")) {
			continue
		}
		switch read++; {
		case len(cells) >= min(width, 2) && slices.ContainsFunc(cells, isQuantity):
			return true
		case len(cells) > width && s.namesMetric(cells): // the real header, under a title
			return false
		case len(cells) == width && width > 1 && !strings.ContainsAny(cells[0], " ("):
			return true
		}
	}
	return false
}

// withLineFeeds mends a file whose lines end in carriage returns alone.
func withLineFeeds(text string) string {
	if strings.Contains(text[:min(len(text), headSize)], "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\r", "\n")
}

func newCSVReader(text string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	reader.LazyQuotes = delimiter == '\t'
	return reader
}

func readDelimited(d *draft, text string) error {
	at := d.findHeader(text)
	text = withLineFeeds(text)[at.offset:]
	if at.delimiter == '\t' {
		d.format = "TSV"
	}
	reader := newCSVReader(text, at.delimiter)
	source := table{pointIsUsual: at.delimiter == ',' || at.delimiter == '|'}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return d.addDelimited(source)
		}
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			return atLine(at.line-1+damage.StartLine, damage.Err)
		}
		line, _ := reader.FieldPos(0)
		if err := source.addRecord(d, at.line-1+line, cells); err != nil {
			return atLine(at.line-1+line, err)
		}
	}
}

var requestHeadings = strings.Fields("request requestid reqid requestindex requestno requestnumber")

// addDelimited turns away what has a metric's name among its headings only by chance.
func (d *draft) addDelimited(source table) error {
	t := d.newTableReader(source.headings)
	if !slices.ContainsFunc(t.fields, func(f field) bool { return f.isMetric() && f.guess == "" }) {
		if slices.ContainsFunc(source.headings, func(heading string) bool { return slices.Contains(requestHeadings, squeeze(heading)) }) {
			return fmt.Errorf("%w: its rows are single requests, and a table needs a row for each point", ErrUnknownFormat)
		}
		if !t.hasFigures(source.rows) {
			return ErrUnknownFormat
		}
	}
	return d.addTable(source)
}

var escapedFormula = regexp.MustCompile(`^'[-=+@'\t\r]`)

func (t *table) addRecord(d *draft, line int, cells []string) error {
	filled := len(cells)
	for filled > 0 && strings.TrimSpace(cells[filled-1]) == "" {
		filled--
	}
	switch width := len(t.headings); {
	case t.headings == nil:
		t.headings = cells[:filled]
	case filled == 0 || filled != width && strings.HasPrefix(cells[0], "#") || filled == 1 && strings.HasPrefix(cells[0], "```"):
	case t.rows == nil && filled <= width && !slices.ContainsFunc(cells, isNoUnit):
		for i, name := range cells[:filled] {
			if name = strings.Trim(name, " ()[]"); name != "" && !strings.Contains(t.headings[i], "("+name+")") {
				t.headings[i] += " (" + name + ")"
			}
		}
	case filled == 1 && width > 1 && strings.Contains(strings.TrimSpace(cells[0]), " "):
		d.notef("line %d: skipped a line of text", line)
	case filled > width:
		return fmt.Errorf("the row has %d cells under %d headings; quote any cell that holds the separator", filled, width)
	case len(cells) < width:
		return fmt.Errorf("the row has %d cells under %d headings; it was cut short, or lacks a separator", len(cells), width)
	default:
		for i, cell := range cells {
			if strings.HasPrefix(cell, "'") && escapedFormula.MatchString(cell) {
				cells[i] = cell[1:]
			}
		}
		t.rows = append(t.rows, tableRow{line, cells[:width]})
	}
	return nil
}

// isNoUnit finds the cell that shows a row under the header not to be one of units.
func isNoUnit(cell string) bool {
	_, isUnit := unitNamed(cell)
	return !isUnit && strings.TrimSpace(cell) != ""
}

// unknownText says why text is no result. For what looks like a table, that is its headings.
func unknownText(head string) error {
	lines := strings.SplitN(strings.TrimSpace(head), "\n", 3)
	for _, delimiter := range delimiters[:3] {
		if n := strings.Count(lines[0], string(delimiter)); len(lines) > 1 && n > 0 && n == strings.Count(lines[1], string(delimiter)) {
			return fmt.Errorf("%w: if it is a table, no heading names a metric; give one its column, as --map 'Speed=output_tok_s'", ErrUnknownFormat)
		}
	}
	return ErrUnknownFormat
}
