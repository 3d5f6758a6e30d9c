package table

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// ObjectFormat is the name of the format that AddObject reads.
const ObjectFormat = "JSON rows"

// IsRow reports whether an object is keyed by perfdb's column names, as its --json writes them.
func IsRow(object *jsondoc.Value) bool {
	if !object.IsObject() {
		return false
	}
	placed := slices.ContainsFunc([]string{"concurrency", "input_tokens", "rate", "workload_id"},
		func(column string) bool { return object.Has(column) })
	return placed && slices.Contains([]string{schema.StatusFailed, schema.StatusOverCapacity}, object.Text("status")) ||
		object.Has("run_id", "status", "workload_id") ||
		slices.ContainsFunc(metrics, func(metric schema.Metric) bool { return object.Has(metric.Name) })
}

// HasMetricKey reports whether a flat object has a figure under a heading that
// surely names a metric, or is mapped to one.
func (r *Reader) HasMetricKey(object *jsondoc.Value) (found bool) {
	for name, value := range object.All() {
		if value.Type == gjson.JSON {
			return false
		}
		if !found && len(name) < 100 && spelling.IsQuantity(value.String()) {
			f := r.fieldFor(spelling.Plain(name))
			found = f.isMetric() && f.guess == ""
		}
	}
	return found
}

// AddObject reads an object as a row under its keys. An error is left on the object.
func (r *Reader) AddObject(object *jsondoc.Value) {
	var headings, cells []string
	for name, value := range object.All() {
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
	if r.objects == nil || !slices.Equal(headings, r.objects.headings) {
		r.objects = r.newRowReader(headings)
		r.objects.numbers.Decimal = spelling.DecimalPoint // JSON's own
		r.objects.noteAssumptions()
	}
	object.Fail(r.objects.addRow(cells))
}
