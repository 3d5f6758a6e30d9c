package render

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/text/compact"
)

// Data writes rows of plain values in the output's format: nil, strings,
// booleans, numbers, times, and maps and lists of those. JSON is an array of
// objects, and it and CSV keep every digit.
func (o *Output) Data(columns []string, rows [][]any) {
	o.Stream(columns, slices.Values(rows))
}

// Stream is Data for rows that need not fit in memory as JSON or CSV.
func (o *Output) Stream(columns []string, rows iter.Seq[[]any]) {
	switch o.Format {
	case FormatJSON:
		o.jsonArray(distinct(columns), rows)
	case FormatCSV:
		o.csv(columns, rows)
	default:
		o.dataTable(columns, rows)
	}
}

func (o *Output) jsonArray(keys []string, rows iter.Seq[[]any]) {
	out := bufio.NewWriter(o)
	var element bytes.Buffer
	encoder := json.NewEncoder(&element)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("  ", "  ")
	opening, closing := "[\n  ", "[]"
	for row := range rows {
		element.Reset()
		if o.fail(encoder.Encode(object{keys, row})); o.err != nil {
			return
		}
		fmt.Fprintf(out, "%s%s", opening, bytes.TrimSpace(element.Bytes()))
		opening, closing = ",\n  ", "\n]"
	}
	fmt.Fprintln(out, closing)
	o.fail(out.Flush())
}

// distinct renames repeated columns as DuckDB does, since a JSON reader would keep only one.
func distinct(columns []string) []string {
	taken := map[string]bool{}
	keys := make([]string, len(columns))
	for i, column := range columns {
		keys[i] = column
		for n := 1; taken[keys[i]]; n++ {
			keys[i] = column + "_" + strconv.Itoa(n)
		}
		taken[keys[i]] = true
	}
	return keys
}

// An object keeps its keys in order, which a map would not.
type object struct {
	keys   []string
	values []any
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([]string, len(o.keys))
	for i, key := range o.keys {
		value, err := compact.JSON(o.values[i])
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", key, err)
		}
		name, _ := compact.JSON(key) // a string always encodes
		members[i] = name + ":" + value
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func (o *Output) csv(columns []string, rows iter.Seq[[]any]) {
	writer := csv.NewWriter(o)
	record := make([]string, len(columns))
	for i, column := range columns {
		record[i] = escapeFormula(column)
	}
	o.fail(writer.Write(record))
	for row := range rows {
		for i, value := range row {
			if text, isText := value.(string); isText {
				record[i] = escapeFormula(text)
			} else {
				record[i] = o.exactText(value)
			}
		}
		if o.fail(writer.Write(record)); o.err != nil {
			return
		}
	}
	writer.Flush()
}

// exactText is empty for NULL, and JSON for everything but text and times.
func (o *Output) exactText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case time.Time:
		return value.Format(time.RFC3339Nano)
	}
	text, err := compact.JSON(value)
	o.fail(err)
	if text == "null" {
		return ""
	}
	return text
}

func (o *Output) dataTable(columns []string, rows iter.Seq[[]any]) {
	table := Table{Columns: make([]Column, len(columns))}
	for i, name := range columns {
		table.Columns[i].Title = name
	}
	for row := range rows {
		cells := make([]Cell, len(row))
		for i, value := range row {
			cells[i] = o.dataCell(value)
			switch value.(type) {
			case int, int64, float64, json.Number:
				table.Columns[i].Right = true
			}
		}
		table.Rows = append(table.Rows, cells)
	}
	if o.Format == FormatMarkdown || totalWidth(table.naturalWidths()) <= Width || len(columns) == 1 {
		o.Table(table)
		return
	}
	o.records(table)
}

func (o *Output) dataCell(value any) Cell {
	switch value := value.(type) {
	case nil:
		return Cell{"NULL", Faint}
	case float64:
		return Cell{Text: sixFigures(value)}
	case time.Time:
		return Cell{Text: value.Format(time.RFC3339)}
	}
	return Cell{Text: o.exactText(value)}
}

// sixFigures drops the digits that no measurement has, but none before the point.
func sixFigures(x float64) string {
	if size := math.Abs(x); size >= 1e5 && size < 1e21 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

// records writes a table that is too wide as a block for each row, with no value cut.
func (o *Output) records(wide Table) {
	if len(wide.Rows) == 0 {
		for _, column := range wide.Columns {
			o.Line(Bold, column.Title)
		}
	}
	for r, row := range wide.Rows {
		if r > 0 {
			o.Gap()
		}
		record := Table{Columns: make([]Column, 2)}
		for i, cell := range row {
			record.Rows = append(record.Rows, []Cell{{wide.Columns[i].Title, Bold}, cell})
		}
		o.Table(record)
	}
}
