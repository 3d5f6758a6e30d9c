package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"perfdb/internal/app/running"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

func dryRun(env *environment, plan running.Plan) error {
	forecast, err := plan.Forecast()
	if err != nil {
		return err
	}
	if env.out.ForPeople() {
		printForecast(env.out, forecast)
	} else {
		printForecastData(env.out, forecast.Points)
	}
	if forecast.ForOneGPU {
		env.log.Notef("the concurrency is for one GPU; a real run multiplies it by the server's, or by --gpus")
	}
	return nil
}

func printForecastData(out *render.Output, points []running.PlannedPoint) {
	orNull := func(value any) any {
		if value == "" || value == 0 || value == 0.0 {
			return nil
		}
		return value
	}
	workload := []string{
		"workload_id", "phase", "api", "dataset", "input_tokens", "output_tokens", "concurrency", "rate",
	}
	var rows [][]any
	for _, p := range points {
		row := []any{orNull(p.Run), orNull(p.Model), p.Point}
		for _, name := range workload {
			column, _ := schema.Results.Column(name)
			row = append(row, column.Get(&schema.Result{Workload: p.Workload}))
		}
		row = append(row, orNull(p.Requests), orNull(p.Duration.Seconds()), p.Repeats, p.OverCapacity, p.Time.Seconds())
		rows = append(rows, row)
	}
	out.Data(slices.Concat([]string{"name", "model", "point"}, workload,
		[]string{"requests", "duration_s", "repeats", "over_capacity", "estimated_s"}), rows)
}

func printForecast(out *render.Output, forecast running.Forecast) {
	out.Table(forecastTable(forecast.Points))
	first := forecast.Points[0]
	points := view.Count(len(forecast.Points), "point")
	if first.Repeats > 1 {
		points += fmt.Sprintf(" × %d repeats", first.Repeats)
	}
	model := cmp.Or(first.Model, "the served model")
	out.Line(view.Bold, fmt.Sprintf("%s on %s: about %s", points, model, view.Span(forecast.Time)))
	if slices.ContainsFunc(forecast.Points, func(p running.PlannedPoint) bool { return p.Assumed }) {
		out.Line(view.Faint, "~ assumes "+running.Assumptions+".")
	}
	if forecast.Launches > 0 {
		out.Line(view.Faint, "Add the time to start the server, "+view.Count(forecast.Launches, "time")+".")
	}
	if forecast.Searches {
		out.Line(view.Faint, "The search starts from each of these, and takes about ten times as long.")
	}
	if forecast.UnknownCapacity {
		out.Line(view.Faint,
			"Decode cells that exceed the server's KV cache will be skipped; --kv-tokens shows which.")
	}
}

func forecastTable(points []running.PlannedPoint) view.Table {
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
