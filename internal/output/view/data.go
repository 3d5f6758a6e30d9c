package view

import (
	"encoding/json"
	"fmt"
	"time"

	"perfdb/internal/text/compact"
)

// Data is rows of plain values, for programs: nil, strings, booleans, numbers,
// times, and maps and lists of those.
type Data struct {
	Columns []string
	Rows    [][]any
}

// Table shows the values to people, with numbers rounded to six figures.
func (d Data) Table() Table {
	table := Table{Columns: make([]Column, len(d.Columns))}
	for i, name := range d.Columns {
		table.Columns[i].Title = name
	}
	for _, row := range d.Rows {
		cells := make([]Cell, len(row))
		for i, value := range row {
			cells[i] = valueCell(value)
			switch value.(type) {
			case int, int64, float64, json.Number:
				table.Columns[i].Right = true
			}
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

func valueCell(value any) Cell {
	switch value := value.(type) {
	case nil:
		return Cell{"NULL", Faint}
	case float64:
		return Cell{Text: sixFigures(value)}
	case time.Time:
		return Cell{Text: value.Format(time.RFC3339)}
	}
	text, err := ExactText(value)
	if err != nil { // JSON has no spelling for it
		text = fmt.Sprint(value)
	}
	return Cell{Text: text}
}

// ExactText keeps every digit. It is empty for NULL, and JSON for everything but text and times.
func ExactText(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case time.Time:
		return value.Format(time.RFC3339Nano), nil
	}
	text, err := compact.JSON(value)
	if text == "null" {
		return "", nil
	}
	return text, err
}
