package table

import (
	"encoding/csv"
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
	var markdown, drawn bool
	for line := range strings.Lines(text) {
		markdown = markdown || isMarkdownRule(strings.TrimSpace(line))
		drawn = drawn || isDrawnRule(line)
	}
	at := header{line: 1}
	for line := range strings.Lines(text) {
		at.delimiter = r.delimiterOf(line, text[at.offset:])
		if at.delimiter != 0 || at.line > maxTitleLines || markdown {
			break
		}
		at.offset += len(line)
		at.line++
	}
	if at.delimiter == '|' && (markdown || drawn) {
		return header{}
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
		if isVertical(headings) || r.headsSideways(headings, rest, delimiter) {
			return delimiter
		}
		if len(headings) > widest && !slices.ContainsFunc(headings, isFigure) &&
			r.hasValues(reader, len(headings)) && (r.listsMetric(headings) || r.namesMetric(headings)) {
			widest, best = len(headings), delimiter
		}
	}
	return best
}

// headsSideways reports whether a line is like "Metric,base,tuned", with metrics under it.
func (r *Reader) headsSideways(headings []string, rest string, delimiter rune) bool {
	if len(headings) < 2 || delimiter == '|' || !slices.Contains(metricHeadings[:2], spelling.Squeeze(headings[0])) {
		return false
	}
	return r.isSideways(rest)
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

// WhyUnknown says why text is no result. For what looks like a table, that is its headings.
func (r *Reader) WhyUnknown(head string) error {
	if r.Nothing != nil {
		return r.Nothing
	}
	if r.isSideways(head) {
		return errSideways
	}
	lines := strings.SplitN(strings.TrimSpace(head), "\n", 3)
	for _, delimiter := range delimiters[:3] {
		n := strings.Count(lines[0], string(delimiter))
		if len(lines) > 1 && n > 0 && n == strings.Count(lines[1], string(delimiter)) {
			return r.nearestHeadingIn(head, delimiter)
		}
	}
	return record.ErrUnknownFormat
}

// isSideways reports whether some line is a metric's name followed by figures.
func (r *Reader) isSideways(head string) bool {
	for line := range strings.Lines(head) {
		cells := strings.FieldsFunc(strings.TrimSpace(line), func(c rune) bool {
			return c == '"' || slices.Contains(delimiters, c)
		})
		if r.isMetricRow(cells) {
			return true
		}
	}
	return false
}

func (r *Reader) nearestHeadingIn(head string, delimiter rune) error {
	reader := spelling.NewCSVReader(strings.TrimSpace(head), delimiter)
	headings, _ := reader.Read() // what is not CSV has no cells
	cells, _ := reader.Read()
	if len(cells) != len(headings) {
		return errNoMetric
	}
	return r.newRowReader(table{headings: headings, rows: []tableRow{{cells: cells}}}).nearestHeading()
}
