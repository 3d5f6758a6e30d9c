package running

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

// Records gives a row for each point, for a program.
func (f Forecast) Records() (columns []string, rows [][]any) {
	orNull := func(value any) any {
		if value == "" || value == 0 || value == 0.0 {
			return nil
		}
		return value
	}
	workload := []string{
		"workload_id", "phase", "api", "dataset", "input_tokens", "output_tokens", "concurrency", "rate",
	}
	for _, p := range f.Points {
		row := []any{orNull(p.Run), orNull(p.Model), p.Point}
		for _, name := range workload {
			column, _ := schema.Results.Column(name)
			row = append(row, column.Get(&schema.Result{Workload: p.Workload}))
		}
		row = append(row, orNull(p.Requests), orNull(p.Duration.Seconds()), p.Repeats, p.OverCapacity, p.Time.Seconds())
		rows = append(rows, append(row, p.traceRecord()...))
	}
	return slices.Concat([]string{"name", "model", "point"}, workload,
		[]string{"requests", "duration_s", "repeats", "over_capacity", "estimated_s"}, traceColumns), rows
}

// View gives a table of the points, and the time that they will take.
func (f Forecast) View() view.Blocks {
	out := describeTraces(f.Points)
	out.Table(forecastTable(f.Points))
	first := f.Points[0]
	points := view.Count(len(f.Points), "point")
	if first.Repeats > 1 {
		points += fmt.Sprintf(" × %d repeats", first.Repeats)
	}
	model := cmp.Or(first.Model, "the served model")
	out.Line(view.Bold, fmt.Sprintf("%s on %s: about %s", points, model, view.Span(f.Time)))
	if slices.ContainsFunc(f.Points, func(p PlannedPoint) bool { return p.Assumed }) {
		out.Line(view.Faint, "~ assumes "+assumptions+".")
	}
	if f.Launches > 0 {
		out.Line(view.Faint, "Add the time to start the server, "+view.Count(f.Launches, "time")+".")
	}
	if f.Budget > f.Launches {
		longest := f.Time * time.Duration(f.Budget) / time.Duration(f.Launches)
		out.Line(view.Faint, fmt.Sprintf("--repeat auto may go on to %d launches, which would take about %s.",
			f.Budget, view.Span(longest)))
	}
	if f.SearchTime > 0 {
		out.Line(view.Bold, "The search starts from each of these, and with its confirming points takes about "+
			view.Span(f.SearchTime)+".")
	}
	if f.UnknownCapacity {
		out.Line(view.Faint,
			"Decode cells that exceed the server's KV cache will be skipped; --kv-tokens shows which.")
	}
	return out
}

func forecastTable(points []PlannedPoint) view.Table {
	table := view.Table{Columns: []view.Column{
		{Title: "run"}, {Title: "point", Right: true}, {Title: "workload"}, {Title: "dataset"},
		{Title: "requests", Right: true}, {Title: "time", Right: true},
	}}
	for _, p := range points {
		requests := ""
		if p.Requests > 0 {
			requests = view.OptionalInt(&p.Requests)
		}
		span := view.Span(p.Time)
		if p.OverCapacity {
			span = "over capacity"
		} else if p.Assumed {
			span = "~" + span
		}
		table.Add(p.Run, strconv.Itoa(p.Point), p.Label(), p.Dataset, requests, span)
	}
	table.DropEmptyColumns()
	return table
}
