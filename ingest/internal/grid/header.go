package grid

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
func (f Finder) IsDelimited(head string) bool {
	return f.findHeader(head).delimiter != 0
}

// findHeader looks for a line that names a metric, with a row of values under
// it. A line of prose with commas has none.
func (f Finder) findHeader(text string) header {
	text = spelling.WithLineFeeds(text[:min(len(text), record.HeadSize)])
	var markdown, drawn bool
	for line := range strings.Lines(text) {
		markdown = markdown || isMarkdownRule(strings.TrimSpace(line))
		drawn = drawn || isDrawnRule(line)
	}
	at := header{line: 1}
	for line := range strings.Lines(text) {
		at.delimiter = f.delimiterOf(line, text[at.offset:])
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
func (f Finder) delimiterOf(line, rest string) (best rune) {
	widest := 0
	for _, delimiter := range delimiters {
		if !strings.ContainsRune(line, delimiter) && (delimiter != ',' || len(line) > 40) || spelling.IsEmptyRow(line) {
			continue
		}
		reader := spelling.NewCSVReader(rest, delimiter)
		headings, _ := reader.Read() // a line that is not CSV has no headings
		if IsVertical(headings) || f.headsSideways(headings, rest, delimiter) {
			return delimiter
		}
		if len(headings) > widest && !slices.ContainsFunc(headings, isFigure) &&
			f.hasValues(reader, len(headings)) && (f.Sink.ListsMetric(headings) || f.Sink.NamesMetric(headings)) {
			widest, best = len(headings), delimiter
		}
	}
	return best
}

// headsSideways reports whether a line is like "Metric,base,tuned", with metrics under it.
func (f Finder) headsSideways(headings []string, rest string, delimiter rune) bool {
	if len(headings) < 2 || delimiter == '|' || !slices.Contains(MetricHeadings[:2], spelling.Squeeze(headings[0])) {
		return false
	}
	return f.IsSideways(rest)
}

// isFigure tells a row of values, such as "TTFT,120 ms", from a header, which may have "99%".
func isFigure(cell string) bool { return spelling.IsQuantity(cell) && !strings.Contains(cell, "%") }

// hasValues reports whether what follows a header of this width looks like its rows.
func (f Finder) hasValues(reader *csv.Reader, width int) bool {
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
		case len(cells) > width && f.Sink.NamesMetric(cells): // the real header, under a title
			return false
		case len(cells) == width && width > 1 && !strings.ContainsAny(cells[0], " ("):
			return true
		}
	}
	return false
}

// IsSideways reports whether some line is a metric's name followed by figures.
func (f Finder) IsSideways(head string) bool {
	for line := range strings.Lines(head) {
		cells := strings.FieldsFunc(strings.TrimSpace(line), func(c rune) bool {
			return c == '"' || slices.Contains(delimiters, c)
		})
		if f.IsMetricRow(cells) {
			return true
		}
	}
	return false
}

// MetricHeadings head a column of metrics' names, and valueHeadings one of their figures.
var (
	MetricHeadings = strings.Fields("metric metrics measure measurement statistic stat key name field parameter")
	ValueHeadings  = strings.Fields("value values result results")
)

// IsVertical reports whether headings are "Metric, Value", perhaps with "Unit".
func IsVertical(headings []string) bool {
	is := func(i int, names ...string) bool {
		return slices.Contains(names, spelling.Squeeze(spelling.Plain(headings[i])))
	}
	return (len(headings) == 2 || len(headings) == 3 && is(2, "unit", "units")) &&
		is(0, MetricHeadings...) && is(1, ValueHeadings...)
}

// IsMetricRow reports whether cells are a metric's name and a figure.
func (f Finder) IsMetricRow(cells []string) bool {
	return len(cells) > 1 && spelling.IsQuantity(cells[1]) && f.Sink.NamesMetric(cells[:1])
}

// FirstRow returns the first two lines of text as a table, if they have as many cells.
func FirstRow(text string) (found Grid, ok bool) {
	for _, delimiter := range delimiters[:3] {
		reader := spelling.NewCSVReader(strings.TrimSpace(text), delimiter)
		headings, _ := reader.Read() // what is not CSV has no cells
		cells, _ := reader.Read()
		if len(headings) > 1 && len(cells) == len(headings) {
			return Grid{Headings: headings, Rows: []Row{{Cells: cells}}}, true
		}
	}
	return found, false
}
