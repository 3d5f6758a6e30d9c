package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"perfdb/internal/output/view"
)

// Table writes t as Markdown if that is the format. Otherwise it fits the output's
// width; where there is none, each row is one whole line.
func (o *Output) Table(t view.Table) {
	if o.Format == FormatMarkdown {
		o.markdown(view.Block{Kind: view.KindTable, Table: t})
		return
	}
	whole := measure(t)
	if o.Width == 0 {
		o.writeRows(t, whole.aligned())
		return
	}
	kept, dropped := whole.withoutSpares(o.Width)
	for i, part := range kept.parts(o.Width) {
		shown := t
		if i > 0 {
			o.Gap()
			shown.Rows = rowsWithText(t, part[len(kept.keys(o.Width)):])
		}
		o.writeRows(shown, part.fitted(o.Width))
	}
	if len(dropped) > 0 {
		o.Line(view.Faint, "A wider window also shows: "+strings.Join(dropped, ", ")+".")
	}
}

// rowsWithText leaves out of a table's later part the rows that would only repeat their names.
func rowsWithText(t view.Table, columns layout) [][]view.Cell {
	if slices.ContainsFunc(t.Columns, func(c view.Column) bool { return c.Ditto }) {
		return t.Rows // a row may name those below it
	}
	return view.Filter(t.Rows, func(row []view.Cell) bool {
		return isHeading(row) || slices.ContainsFunc(columns, func(c laidColumn) bool { return row[c.index].Text != "" })
	})
}

func (o *Output) writeRows(t view.Table, columns layout) {
	if t.HasHeader() {
		o.writeHeader(columns)
	}
	shorten := make([]shortener, len(columns))
	for i, column := range columns {
		if column.Cut && o.Width > 0 {
			shorten[i] = shortenerFor(texts(t, column.index), column.width)
		}
	}
	for _, row := range t.Rows {
		cells := make([]laidCell, len(columns))
		for i, column := range columns {
			cell := row[column.index]
			cells[i] = laidCell{o.cellLines(cell.Text, column.width, shorten[i]), cell.Style}
		}
		o.writeRow(columns, cells)
	}
}

func texts(t view.Table, column int) []string {
	all := make([]string, len(t.Rows))
	for r, row := range t.Rows {
		all[r] = printable(row[column].Text)
	}
	return all
}

// A laidCell is a cell's text, broken into the lines of its column.
type laidCell struct {
	lines []string
	style view.Style
}

func (o *Output) cellLines(text string, width int, shorten shortener) []string {
	if whole := printable(text); o.Width == 0 || runewidth.StringWidth(whole) <= width {
		return []string{whole}
	}
	if shorten != nil {
		return []string{shorten(o.clean(text), width)}
	}
	return wrap(o.clean(text), width)
}

// writeHeader ends every title on the line above the first row.
func (o *Output) writeHeader(columns layout) {
	cells := make([]laidCell, len(columns))
	for i, column := range columns {
		cells[i] = laidCell{o.cellLines(column.Title, column.width, nil), view.Bold}
	}
	lines := height(cells)
	for i, cell := range cells {
		cells[i].lines = slices.Concat(make([]string, lines-len(cell.lines)), cell.lines)
	}
	o.writeRow(columns, cells)
}

func height(cells []laidCell) (lines int) {
	for _, cell := range cells {
		lines = max(lines, len(cell.lines))
	}
	return lines
}

func (o *Output) writeRow(columns layout, cells []laidCell) {
	for l := range height(cells) {
		padded := make([]string, len(cells))
		for i, cell := range cells {
			var text string
			if l < len(cell.lines) {
				text = cell.lines[l]
			}
			padding := strings.Repeat(" ", max(0, columns[i].width-runewidth.StringWidth(text)))
			if columns[i].Right {
				padded[i] = padding + o.paint(cell.style, text)
			} else {
				padded[i] = o.paint(cell.style, text) + padding
			}
		}
		fmt.Fprintln(o, strings.TrimRight(strings.Join(padded, gutter), " "))
	}
}
