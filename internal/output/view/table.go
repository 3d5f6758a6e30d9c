package view

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// A Table is rows of text for people.
type Table struct {
	Columns []Column
	Rows    [][]Cell
}

// A Column describes the cells below it.
type Column struct {
	Title string
	Right bool // for numbers, which are never wrapped or cut
	Whole bool // for other text that is never wrapped, such as ids and dates
	Cut   bool // may lose letters where the table is too wide; other text wraps
	Ditto bool // an empty cell stands for the one above
	Spare int  // if set, a narrow terminal may leave the column out: those with 1 first, then 2, and so on
}

// A Cell is any text. Whatever lays it out makes it safe.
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

// HasHeader reports whether any column has a title.
func (t Table) HasHeader() bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Title != "" })
}

// DropEmptyColumns removes the columns in which no row has anything to say.
func (t *Table) DropEmptyColumns() {
	for i := range slices.Backward(t.Columns) {
		if slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[i].Text != "" && row[i].Text != Unknown }) {
			continue
		}
		t.deleteColumn(i)
	}
}

func (t *Table) deleteColumn(column int) {
	t.Columns = slices.Delete(t.Columns, column, column+1)
	for r := range t.Rows {
		t.Rows[r] = slices.Delete(t.Rows[r], column, column+1)
	}
}

// blankRepeats empties a column's cell where it repeats the one above.
func (t *Table) blankRepeats(column int) {
	t.Columns[column].Ditto = true
	for r := len(t.Rows) - 1; r > 0; r-- {
		if t.Rows[r][column] == t.Rows[r-1][column] {
			t.Rows[r][column].Text = ""
		}
	}
}

// joinUntitled joins each untitled column of numbers to the one before, so that one title spans both.
func (t *Table) joinUntitled() {
	for c := len(t.Columns) - 1; c > 0; c-- {
		if t.Columns[c].Title != "" {
			continue
		}
		width := 0
		for _, row := range t.Rows {
			width = max(width, utf8.RuneCountInString(row[c].Text))
		}
		for _, row := range t.Rows {
			row[c-1] = Cell{fmt.Sprintf("%s %*s", row[c-1].Text, width, row[c].Text), row[c].Style}
		}
		t.deleteColumn(c)
	}
}

func (t Table) transposed() Table {
	turned := Table{Columns: t.Columns[:1:1]}
	for _, row := range t.Rows {
		turned.Columns = append(turned.Columns, Column{Title: row[0].Text})
	}
	for c, column := range t.Columns[1:] {
		cells := []Cell{{Text: column.Title}}
		for _, row := range t.Rows {
			cells = append(cells, row[c+1])
		}
		turned.Rows = append(turned.Rows, cells)
	}
	return turned
}
