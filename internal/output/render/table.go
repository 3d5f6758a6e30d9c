package render

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// A Table is text laid out for people.
type Table struct {
	Columns []Column
	Rows    [][]Cell
}

// A Column describes the cells below it. A table whose titles are all empty has no header.
type Column struct {
	Title string
	Right bool // for numbers, which are never wrapped or cut
	Whole bool // for other text that is never wrapped, such as ids and dates
	Cut   bool // may lose its end where the table is too wide; other text wraps
}

// A Cell is any text: Output.Table makes it safe.
type Cell struct {
	Text  string
	Style Style
}

// Add appends a row of plain cells.
func (t *Table) Add(texts ...string) {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	t.Rows = append(t.Rows, row)
}

// DropEmptyColumns removes the columns in which no row has anything to say.
func (t *Table) DropEmptyColumns() {
	for i := range slices.Backward(t.Columns) {
		if slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[i].Text != "" && row[i].Text != Unknown }) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, i, i+1)
		for r := range t.Rows {
			t.Rows[r] = slices.Delete(t.Rows[r], i, i+1)
		}
	}
}

const (
	gutter         = "  "
	narrowestCut   = 14
	narrowestWraps = 10
)

// Table writes t as Markdown if that is the format, and otherwise within Width columns.
func (o *Output) Table(t Table) {
	if o.kept(Block{Table: &t}) {
		return
	}
	if o.Format == FormatMarkdown {
		o.markdownTable(t)
		return
	}
	widths := t.fittedWidths()
	var lines [][]string
	if slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Title != "" }) {
		header := make([]Cell, len(t.Columns))
		for i, column := range t.Columns {
			header[i] = Cell{column.Title, Bold}
		}
		lines = append(lines, o.fitRow(t.Columns, widths, header))
	}
	for _, row := range t.Rows {
		lines = append(lines, o.fitRow(t.Columns, widths, row))
	}
	var laidOut bytes.Buffer
	writer := newTableWriter(&laidOut, t.Columns)
	o.fail(writer.Bulk(lines))
	o.fail(writer.Render())
	for line := range strings.Lines(laidOut.String()) {
		fmt.Fprintln(o, strings.TrimRight(line, " \n"))
	}
}

func newTableWriter(out *bytes.Buffer, columns []Column) *tablewriter.Table {
	alignment := make([]tw.Align, len(columns))
	for i, column := range columns {
		if alignment[i] = tw.AlignLeft; column.Right {
			alignment[i] = tw.AlignRight
		}
	}
	return tablewriter.NewTable(out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: gutter, Overwrite: true}),
		tablewriter.WithRowAlignmentConfig(tw.CellAlignment{PerColumn: alignment}),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithEastAsian(tw.Off))
}

func (t Table) naturalWidths() []int {
	widths := make([]int, len(t.Columns))
	for i, column := range t.Columns {
		widths[i] = runewidth.StringWidth(Printable(column.Title))
		for _, row := range t.Rows {
			widths[i] = max(widths[i], runewidth.StringWidth(Printable(row[i].Text)))
		}
	}
	return widths
}

func totalWidth(widths []int) int {
	total := len(gutter) * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	return total
}

// fittedWidths narrows the widest columns that may be cut, and then the widest
// that may wrap, until the table fits.
func (t Table) fittedWidths() []int {
	widths := t.naturalWidths()
	for i := range widths {
		if !t.Columns[i].Right {
			widths[i] = min(widths[i], Width)
		}
	}
	narrow := func(floor int, allowed func(Column) bool) {
		for totalWidth(widths) > Width {
			widest := -1
			for i, width := range widths {
				if allowed(t.Columns[i]) && width > floor && (widest < 0 || width > widths[widest]) {
					widest = i
				}
			}
			if widest < 0 {
				return
			}
			widths[widest]--
		}
	}
	narrow(narrowestCut, func(c Column) bool { return c.Cut })
	narrow(narrowestWraps, func(c Column) bool { return !c.Right && !c.Whole })
	return widths
}

func (o *Output) fitRow(columns []Column, widths []int, row []Cell) []string {
	fitted := make([]string, len(row))
	for i, cell := range row {
		text := Printable(cell.Text)
		if columns[i].Cut {
			text = runewidth.Truncate(text, widths[i], "…")
		}
		lines := wrap(text, widths[i])
		for l := range lines {
			lines[l] = o.paint(cell.Style, lines[l])
		}
		fitted[i] = strings.Join(lines, "\n")
	}
	return fitted
}

// wrap breaks text at spaces, and inside a word only where it is too long for a line.
func wrap(text string, width int) []string {
	var lines []string
	for {
		line := runewidth.Truncate(text[:min(len(text), 16*(width+1))], width, "")
		if line == text || line == "" {
			return append(lines, text)
		}
		if space := strings.LastIndexByte(text[:len(line)+1], ' '); space > 0 {
			line = text[:space]
		}
		lines, text = append(lines, line), strings.TrimPrefix(text[len(line):], " ")
	}
}

func (o *Output) markdownTable(t Table) {
	titles, rules := make([]Cell, len(t.Columns)), make([]string, len(t.Columns))
	for i, column := range t.Columns {
		if titles[i].Text, rules[i] = column.Title, "---"; column.Right {
			rules[i] = "--:"
		}
	}
	writeRow := func(row []Cell) {
		for _, cell := range row {
			fmt.Fprintf(o, "| %s ", markdownCell(cell))
		}
		fmt.Fprintln(o, "|")
	}
	writeRow(titles)
	fmt.Fprintf(o, "|%s|\n", strings.Join(rules, "|"))
	for _, row := range t.Rows {
		writeRow(row)
	}
	fmt.Fprintln(o)
}

func markdownCell(cell Cell) string {
	text := escapeMarkdown(cell.Text)
	if cell.Style == Bold && text != "" {
		return "**" + text + "**"
	}
	return text
}
