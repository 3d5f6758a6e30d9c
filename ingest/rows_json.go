package ingest

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/schema"
)

// rowsJSON is objects keyed by perfdb's column names, as its --json writes them.
var rowsJSON = jsonFormat{
	name: "JSON rows",
	matches: func(record *node) bool {
		placed := record.has("concurrency") || record.has("input_tokens") || record.has("rate") || record.has("workload_id")
		return placed && slices.Contains([]string{schema.StatusFailed, schema.StatusOverCapacity}, record.text("status")) ||
			record.has("run_id", "status", "workload_id") ||
			slices.ContainsFunc(metrics, func(metric schema.Metric) bool { return record.has(metric.Name) })
	},
	read: readJSONRow,
}

// hasMetricKey reports whether a flat record has a figure under a heading that
// surely names a metric, or is mapped to one.
func (d *draft) hasMetricKey(record *node) (found bool) {
	if d.format != "" && d.format != rowsJSON.name {
		return false
	}
	for name, value := range record.all() {
		if value.Type == gjson.JSON {
			return false
		}
		if !found && len(name) < 100 && isQuantity(value.String()) {
			f := d.fieldFor(plainText(name))
			found = f.isMetric() && f.guess == ""
		}
	}
	return found
}

func readJSONRow(d *draft, record *node) {
	var headings, cells []string
	for name, value := range record.all() {
		headings = append(headings, name)
		switch value.Type {
		case gjson.Null:
			cells = append(cells, "")
		case gjson.String:
			cells = append(cells, value.Str)
		default:
			cells = append(cells, strings.TrimSpace(value.Raw))
		}
	}
	// Rows nearly always share their keys, and working out headings is the slow part.
	if d.lastRows == nil || !slices.Equal(headings, d.lastRows.headings) {
		d.lastRows = d.newTableReader(headings)
		d.lastRows.numbers.decimal = decimalPoint // JSON's own
		d.lastRows.noteAssumptions()
	}
	if err := d.lastRows.addRow(cells); err != nil {
		record.fail(err)
	}
}
