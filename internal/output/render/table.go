package render

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"perfdb/internal/output/view"
)

const (
	gutter         = "  "
	narrowestCut   = 14
	narrowestWraps = 10
)

// Table writes t as Markdown if that is the format, and otherwise within Width columns.
func (o *Output) Table(t view.Table) {
	if o.Format == FormatMarkdown {
		o.markdown(view.Block{Kind: view.KindTable, Table: t})
		return
	}
	widths := fittedWidths(t)
	var lines [][]string
	if t.HasHeader() {
		header := make([]view.Cell, len(t.Columns))
		for i, column := range t.Columns {
			header[i] = view.Cell{Text: column.Title, Style: view.Bold}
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

func newTableWriter(out *bytes.Buffer, columns []view.Column) *tablewriter.Table {
	alignment := make([]tw.Align, len(columns))
	for i, column := range columns {
		alignment[i] = tw.AlignLeft
		if column.Right {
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

func naturalWidths(t view.Table) []int {
	widths := make([]int, len(t.Columns))
	for i, column := range t.Columns {
		widths[i] = runewidth.StringWidth(printable(column.Title))
		for _, row := range t.Rows {
			widths[i] = max(widths[i], runewidth.StringWidth(printable(row[i].Text)))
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
func fittedWidths(t view.Table) []int {
	widths := naturalWidths(t)
	for i := range widths {
		if !t.Columns[i].Right {
			widths[i] = min(widths[i], Width)
		}
	}
	narrow := func(floor int, allowed func(view.Column) bool) {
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
	narrow(narrowestCut, func(c view.Column) bool { return c.Cut })
	narrow(narrowestWraps, func(c view.Column) bool { return !c.Right && !c.Whole })
	return widths
}

func (o *Output) fitRow(columns []view.Column, widths []int, row []view.Cell) []string {
	fitted := make([]string, len(row))
	for i, cell := range row {
		text := printable(cell.Text)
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
		lines = append(lines, line)
		text = strings.TrimPrefix(text[len(line):], " ")
	}
}
