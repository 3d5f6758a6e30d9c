package table

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/meaning"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// ObjectFormat is the name of the format that AddObject reads.
const ObjectFormat = "JSON rows"

var metricColumns = schema.Metrics()

// IsRow reports whether an object is keyed by perfdb's column names, as its --json writes
// them, or is a row of llama-bench or llama-batched-bench.
func IsRow(object *jsondoc.Value) bool {
	if !object.IsObject() {
		return false
	}
	placed := slices.ContainsFunc([]string{"concurrency", "input_tokens", "rate", "workload_id"},
		func(column string) bool { return object.Has(column) })
	return placed && slices.Contains([]string{schema.StatusFailed, schema.StatusOverCapacity}, object.Text("status")) ||
		object.Has("run_id", "status", "workload_id") ||
		object.Has("build_commit", "n_gen", "avg_ts") || object.Has("pp", "tg", "speed_tg") ||
		slices.ContainsFunc(metricColumns, func(metric schema.Metric) bool { return object.Has(metric.Name) })
}

// HasMetricKey reports whether a flat object has a figure under a heading that
// surely names a metric, or is mapped to one.
func (r *Reader) HasMetricKey(object *jsondoc.Value) (found bool) {
	for name, value := range object.All() {
		if value.Type == gjson.JSON {
			return false
		}
		if !found && len(name) < 100 && spelling.IsQuantity(value.String()) {
			f := r.glossary.ListedField(spelling.Plain(name))
			found = f.IsMetric() && f.Doubt == meaning.Certain
		}
	}
	return found
}

// AddObject takes an object as a row under its keys, for End to read.
func (r *Reader) AddObject(object *jsondoc.Value) {
	var headings, cells []string
	for name, value := range object.All() {
		headings = append(headings, name)
		switch value.Type {
		case gjson.Null:
			cells = append(cells, "")
		case gjson.String:
			cells = append(cells, strings.Clone(value.Str))
		default:
			cells = append(cells, strings.Clone(strings.TrimSpace(value.Raw)))
		}
	}
	if len(r.tables) == 0 || !slices.Equal(headings, r.tables[len(r.tables)-1].Headings) {
		found := grid.Grid{Medium: grid.Objects, Headings: headings, Decimal: spelling.DecimalPoint}
		r.tables = append(r.tables, table{Grid: found})
	}
	last := &r.tables[len(r.tables)-1]
	last.Rows = append(last.Rows, grid.Row{Line: object.Line(), Cells: cells})
}
