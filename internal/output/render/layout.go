package render

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"perfdb/internal/output/view"
)

const (
	gutter = "  "

	// Text is narrowed to the first before a spare column goes, and to the second before a table is split.
	comfortableText = 24
	narrowestText   = 12

	// One enormous cell must not pad every line of a pipe.
	widestPadding = 200
)

// A layout is some columns of a table, each with a width. A table that is too wide gives up, in
// this order: one line for its titles, the ends of long text, its spare columns, more of its
// text, and last its unity, by continuing in a second part below.
type layout []laidColumn

type laidColumn struct {
	view.Column
	index int // in the table
	width int
	cells int // the width of the widest cell
}

// measure gives each column the width of all that it holds.
func measure(t view.Table) layout {
	columns := make(layout, len(t.Columns))
	for i, column := range t.Columns {
		cells := 0
		for _, row := range t.Rows {
			cells = max(cells, runewidth.StringWidth(printable(row[i].Text)))
		}
		columns[i] = laidColumn{column, i, max(cells, runewidth.StringWidth(printable(column.Title))), cells}
	}
	return columns
}

func (l layout) width() int {
	total := len(gutter) * (len(l) - 1)
	for _, column := range l {
		total += column.width
	}
	return total
}

// aligned is the layout for an output without a width.
func (l layout) aligned() layout {
	l = slices.Clone(l)
	for i := range l {
		l[i].width = min(l[i].width, widestPadding)
	}
	return l
}

// titleWord is the width of the title's longest word, between which it may wrap.
func (c laidColumn) titleWord() (width int) {
	for word := range strings.FieldsSeq(printable(c.Title)) {
		width = max(width, runewidth.StringWidth(word))
	}
	return width
}

// narrowed takes from the widest columns until the layout fits, but none below its floor.
func (l layout) narrowed(width int, floor func(laidColumn) int) layout {
	l = slices.Clone(l)
	floors := make([]int, len(l))
	for i, column := range l {
		floors[i] = floor(column)
		l[i].width = min(column.width, max(width, floors[i]))
	}
	for excess := l.width() - width; excess > 0; excess-- {
		widest := -1
		for i, column := range l {
			if column.width > floors[i] && (widest < 0 || column.width > l[widest].width) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		l[widest].width--
	}
	return l
}

// withWrappedTitles wraps as few titles as it must, beginning with those that save the most.
func (l layout) withWrappedTitles(width int) layout {
	l = slices.Clone(l)
	saving := func(c laidColumn) int { return c.width - max(c.cells, c.titleWord()) }
	for l.width() > width {
		best := slices.MaxFunc(l, func(a, b laidColumn) int { return saving(a) - saving(b) })
		if saving(best) <= 0 {
			break
		}
		l[slices.Index(l, best)].width -= saving(best)
	}
	return l
}

// withText narrows titles, then text that may be cut, then text that wraps, down to least.
func (l layout) withText(width, least int) layout {
	down := func(isText func(laidColumn) bool) {
		l = l.narrowed(width, func(c laidColumn) int {
			if isText(c) {
				return max(min(c.cells, least), c.titleWord())
			}
			return c.width
		})
	}
	l = l.withWrappedTitles(width)
	down(func(c laidColumn) bool { return c.Cut })
	down(func(c laidColumn) bool { return !c.Right && !c.Whole })
	return l
}

// isComfortable reports whether the columns fit a width with their text easy to read.
func (l layout) isComfortable(width int) bool {
	return l.withText(width, comfortableText).width() <= width
}

func (l layout) squeezed(width int) layout {
	return l.withText(width, comfortableText).withText(width, narrowestText)
}

// fitted breaks even whole text, where nothing else is left. Only numbers can overflow.
func (l layout) fitted(width int) layout {
	return l.squeezed(width).narrowed(width, func(c laidColumn) int {
		if c.Right {
			return c.cells
		}
		return narrowestText
	})
}

// withoutSpares drops the spare columns that must go, and returns their titles in the table's order.
func (l layout) withoutSpares(width int) (kept layout, dropped []string) {
	spares := slices.DeleteFunc(slices.Clone(l), func(c laidColumn) bool { return c.Spare == 0 })
	slices.SortStableFunc(spares, func(a, b laidColumn) int { return a.Spare - b.Spare })
	kept = slices.Clone(l)
	for _, spare := range spares {
		if kept.isComfortable(width) {
			break
		}
		kept = slices.DeleteFunc(kept, func(c laidColumn) bool { return c.index == spare.index })
	}
	for _, column := range l {
		if !slices.Contains(kept, column) {
			dropped = append(dropped, column.Title)
		}
	}
	return kept, dropped
}

// parts splits a table that cannot fit. Each part begins with the columns that name a row.
func (l layout) parts(width int) []layout {
	if l.squeezed(width).width() <= width {
		return []layout{l}
	}
	keys := l.keys(width)
	var parts []layout
	part := keys
	for _, column := range l[len(keys):] {
		longer := slices.Concat(part, layout{column})
		if len(part) > len(keys) && !longer.isComfortable(width) {
			parts = append(parts, part)
			longer = slices.Concat(keys, layout{column})
		}
		part = longer
	}
	return append(parts, part)
}

// keys are the first column, and the text that follows it within half of the width.
func (l layout) keys(width int) layout {
	count := 1
	for count < len(l) && !l[count].Right && l[:count+1].squeezed(width/2).width() <= width/2 {
		count++
	}
	return l[:count]
}
