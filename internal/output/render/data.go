package render

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/output/view"
	"perfdb/internal/text/compact"
	"perfdb/schema"
)

// Data writes rows of plain values in the output's format: nil, strings,
// booleans, numbers, times, and maps and lists of those. JSON is an array of
// objects, and it and CSV keep every digit.
func (o *Output) Data(columns []string, rows [][]any) {
	o.Stream(columns, slices.Values(rows))
}

// Stream is Data for rows that need not fit in memory as JSON or CSV.
func (o *Output) Stream(columns []string, rows iter.Seq[[]any]) {
	o.brokenOff = false
	switch o.Format {
	case FormatJSON:
		o.jsonArray(distinct(columns), rows)
	case FormatCSV:
		o.csv(columns, rows)
	default:
		o.dataTable(view.Data{Columns: columns, Rows: slices.Collect(rows)}.Table())
	}
}

// BreakOff is for the rows of a Stream to say that they end in an error.
// JSON then stays unclosed, so that no reader takes it for the whole answer.
func (o *Output) BreakOff() { o.brokenOff = true }

// Answer is Stream for a named query, whose rows are meant to be read down a table. A narrow
// terminal cuts the names, and leaves out the spare columns in their order.
func (o *Output) Answer(columns []string, rows iter.Seq[[]any], spare []string) {
	if o.Format != FormatTable {
		o.Stream(columns, rows)
		return
	}
	table := view.Data{Columns: columns, Rows: slices.Collect(rows)}.Table()
	for i, name := range columns {
		table.Columns[i].Cut = name == "name" || name == "model" || name == "gpu"
		table.Columns[i].Spare = slices.Index(spare, name) + 1
	}
	o.Table(table)
}

func (o *Output) jsonArray(keys []string, rows iter.Seq[[]any]) {
	out := bufio.NewWriter(o)
	var element bytes.Buffer
	opening, closing := "[\n  ", "[]"
	for row := range rows {
		element.Reset()
		o.fail(writeObject(&element, keys, row))
		if o.err != nil {
			return
		}
		fmt.Fprintf(out, "%s%s", opening, element.Bytes())
		opening, closing = ",\n  ", "\n]"
	}
	if !o.brokenOff {
		fmt.Fprintln(out, closing)
	}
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

// writeObject keeps the keys in order, which a map would not.
func writeObject(to *bytes.Buffer, keys []string, values []any) error {
	members := make([]string, len(keys))
	for i, key := range keys {
		value, err := compact.JSON(values[i])
		if err != nil {
			return fmt.Errorf("column %s: %w", key, err)
		}
		members[i] = compact.Text(key) + ":" + value
	}
	return json.Indent(to, []byte("{"+strings.Join(members, ",")+"}"), "  ", "  ")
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
			text, err := view.ExactText(value)
			o.fail(err)
			if _, isText := value.(string); isText {
				text = escapeFormula(text)
			}
			record[i] = text
		}
		if len(record) == 1 && record[0] == "" { // readers skip a blank line
			writer.Flush()
			fmt.Fprintln(o, `""`)
		} else {
			o.fail(writer.Write(record))
		}
		if o.err != nil {
			return
		}
	}
	writer.Flush()
}

func (o *Output) dataTable(table view.Table) {
	if o.Format == FormatMarkdown || o.Width == 0 || len(table.Columns) == 1 || measure(table).isComfortable(o.Width) {
		o.Table(table)
		return
	}
	o.records(table)
}

// records writes a table that is too wide as a block for each row, with no value cut.
func (o *Output) records(wide view.Table) {
	if len(wide.Rows) == 0 {
		for _, column := range wide.Columns {
			o.Line(view.Bold, column.Title)
		}
	}
	for r, row := range wide.Rows {
		if r > 0 {
			o.Gap()
		}
		record := view.Table{Columns: make([]view.Column, 2)}
		for i, cell := range row {
			record.Rows = append(record.Rows, []view.Cell{{Text: wide.Columns[i].Title, Style: view.Bold}, cell})
		}
		o.Table(record)
	}
}

// Rows writes whole rows of results, with every column, as JSON or CSV.
func (o *Output) Rows(rows []schema.Result) {
	columns := schema.Results.Names()
	order := o.columnOrder(columns)
	o.Stream(inOrder(columns, order), func(yield func([]any) bool) {
		for i := range rows {
			if !yield(inOrder(schema.Results.Values(&rows[i]), order)) {
				return
			}
		}
	})
}

// Runs writes a line for each run.
func (o *Output) Runs(runs [][]schema.Result) {
	if o.ForPeople() {
		o.Print(view.Runs(runs))
		return
	}
	data := view.RunsData(runs)
	order := o.columnOrder(data.Columns)
	for i, row := range data.Rows {
		data.Rows[i] = inOrder(row, order)
	}
	o.Data(inOrder(data.Columns, order), data.Rows)
}
