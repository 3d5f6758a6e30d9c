package report

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"perfdb/internal/output/view"
)

// Widths are in characters of a table's font.
const (
	phoneWidth    = 44
	cellPadding   = 2
	longestWhole  = 28 // text that is longer wraps, in any column but one of numbers
	leastWrapped  = 12
	mostStacked   = 20 // columns; a query's answer with more is better scrolled
	briefestLabel = 30
)

// A cell is a view.Cell as the page lays it out.
type cell struct {
	Text, Class, Link string
	Label             string // its column's title, where a phone shows the row as a card
}

// Stacks reports whether the table is too wide for a phone, which then shows each row as a card.
func (b block) Stacks() bool {
	width := 0
	for c, column := range b.Table.Columns {
		widest := min(runewidth.StringWidth(column.Title), leastWrapped)
		for _, row := range b.Table.Rows {
			own := runewidth.StringWidth(row[c].Text)
			if wraps(column, row[c]) {
				own = leastWrapped
			}
			widest = max(widest, own)
		}
		width += widest + cellPadding
	}
	return width > phoneWidth && len(b.Table.Columns) <= mostStacked
}

func wraps(column view.Column, c view.Cell) bool {
	return !column.Right && runewidth.StringWidth(c.Text) > longestWhole
}

// Heads returns the titles of the table's columns.
func (b block) Heads() (heads []cell) {
	for _, column := range b.Table.Columns {
		head := cell{Text: column.Title}
		if column.Right {
			head.Class = "right"
		}
		if runewidth.StringWidth(column.Title) > leastWrapped {
			head.Class = view.JoinKnown(" ", head.Class, "wraps")
		}
		heads = append(heads, head)
	}
	return heads
}

// Rows returns the cells of the table.
func (b block) Rows() [][]cell {
	labels := make([]string, len(b.Table.Columns))
	if b.Stacks() {
		labels = cardLabels(b.Table.Columns)
	}
	rows := make([][]cell, len(b.Table.Rows))
	for r, row := range b.Table.Rows {
		for c, column := range b.Table.Columns {
			rows[r] = append(rows[r], cell{Text: row[c].Text, Class: classOf(column, row[c]), Label: labels[c]})
		}
		if r < len(b.Links) {
			rows[r][0].Link = b.Links[r]
		}
	}
	return rows
}

// cardLabels shortens the long titles, which are the names of setups, since each card repeats them.
// The first column heads the card, and needs none.
func cardLabels(columns []view.Column) []string {
	labels := make([]string, len(columns))
	var long []string
	var places []int
	for c, column := range columns[1:] {
		labels[c+1] = column.Title
		if runewidth.StringWidth(column.Title) > briefestLabel {
			long = append(long, column.Title)
			places = append(places, c+1)
		}
	}
	for i, short := range view.Shortened(long) {
		labels[places[i]] = short
	}
	return labels
}

func classOf(column view.Column, c view.Cell) string {
	switch {
	case strings.TrimSpace(c.Text) == "":
		return ""
	case column.Right:
		return view.JoinKnown(" ", string(c.Style), "right")
	case wraps(column, c):
		return view.JoinKnown(" ", string(c.Style), "wraps")
	}
	return string(c.Style)
}
