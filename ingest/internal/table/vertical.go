package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
)

var (
	metricHeadings = strings.Fields("metric metrics measure measurement statistic stat key name field parameter")
	valueHeadings  = strings.Fields("value values result results")

	errSideways = fmt.Errorf("%w: its metrics run down the first column, which is read only under the headings "+
		"Metric and Value, in a file of its own; transpose it, so that each metric heads a column",
		record.ErrUnknownFormat)
)

// isVertical reports whether headings are "Metric, Value", perhaps with "Unit".
func isVertical(headings []string) bool {
	is := func(i int, names ...string) bool {
		return slices.Contains(names, spelling.Squeeze(spelling.Plain(headings[i])))
	}
	return (len(headings) == 2 || len(headings) == 3 && is(2, "unit", "units")) &&
		is(0, metricHeadings...) && is(1, valueHeadings...)
}

// upright turns a vertical table into one of a single row, and leaves any other as it is.
func (t table) upright() table {
	if !isVertical(t.headings) || len(t.rows) == 0 {
		return t
	}
	turned := table{pointIsUsual: t.pointIsUsual, rows: []tableRow{{line: t.rows[0].line}}}
	for _, row := range t.rows {
		heading := spelling.Plain(row.cells[0])
		if len(row.cells) > 2 {
			heading = withUnit(heading, row.cells[2])
		}
		turned.headings = append(turned.headings, heading)
		turned.lines = append(turned.lines, row.line)
		turned.rows[0].cells = append(turned.rows[0].cells, row.cells[1])
	}
	return turned
}

func withUnit(heading, name string) string {
	name = strings.Trim(name, " ()[]")
	if spelling.IsBlank(name) || strings.Contains(heading, "("+name+")") {
		return heading
	}
	return heading + " (" + name + ")"
}

// A cellError knows its column, which in a vertical table is a line of its own.
type cellError struct {
	error
	column int
}

func (e cellError) Unwrap() error { return e.error }

func (t table) lineOf(row tableRow, err error) int {
	if cell, ok := errors.AsType[cellError](err); ok && t.lines != nil {
		return t.lines[cell.column]
	}
	return row.line
}

// isSideways reports whether some line is a metric's name followed by figures.
func (r *Reader) isSideways(head string) bool {
	for line := range strings.Lines(head) {
		cells := strings.FieldsFunc(strings.TrimSpace(line), func(c rune) bool {
			return c == '"' || slices.Contains(delimiters, c)
		})
		if len(cells) > 1 && spelling.IsQuantity(cells[1]) && r.namesMetric(cells[:1]) {
			return true
		}
	}
	return false
}
