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
func (r *Reader) AddObject(object *jsondoc.Value) { r.addRow(object, nil) }

// AddListed takes the rows that a script has put in a list, as {"model": …, "results": […]}.
// Each must give its load, which a single request does not, and gets the setup around the list.
func (r *Reader) AddListed(wrapper *jsondoc.Value) (found bool) {
	var shared []member
	for _, m := range membersOf(wrapper) {
		group := r.glossary.FieldFor(m.name).Key.Column.Group
		if m.value.Type != gjson.JSON && (group == "Setup" || group == "Workload") {
			shared = append(shared, m)
		}
	}
	for _, list := range membersOf(wrapper) {
		rows := r.listedRows(list.value)
		for _, row := range rows {
			r.addRow(row, shared)
		}
		if len(rows) > 0 {
			r.Notef("read the rows under %.40q that give a load and a metric, and no other figure", list.name)
			found = true
		}
	}
	return found
}

// listedRows gives up on a list whose start has no row, since it may hold every request.
func (r *Reader) listedRows(list *jsondoc.Value) (rows []*jsondoc.Value) {
	const patience = 20
	others := 0
	for _, item := range list.All() {
		switch {
		case !list.IsArray() || rows == nil && others > patience:
			return nil
		case r.isListedRow(item):
			rows = append(rows, item)
		default:
			others++
		}
	}
	return rows
}

// isListedRow passes over the rows in perfdb's own baselines and verdicts, which have a workload's id.
func (r *Reader) isListedRow(row *jsondoc.Value) bool {
	if !row.IsObject() || row.Has("workload_id") || !IsRow(row) && !r.HasMetricKey(row) {
		return false
	}
	return slices.ContainsFunc(membersOf(row), func(m member) bool {
		column := r.glossary.FieldFor(m.name).Column()
		return column == "concurrency" || column == "rate"
	})
}

type member struct {
	name  string
	value *jsondoc.Value
}

func membersOf(object *jsondoc.Value) (members []member) {
	for name, value := range object.All() {
		members = append(members, member{name, value})
	}
	return members
}

func (r *Reader) addRow(object *jsondoc.Value, shared []member) {
	var headings, cells []string
	for _, m := range append(membersOf(object), shared...) {
		name, value := m.name, m.value
		if len(shared) > 0 && slices.Contains(headings, name) {
			continue
		}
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
