package main

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"perfdb/internal/measure/experiment"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

// A plannedPoint is a row of --dry-run.
type plannedPoint struct {
	name  string
	job   *spec.Job
	index int
	schema.Workload
	experiment.Forecast
}

func (r *runRequest) dryRun(env *environment) error {
	var points []plannedPoint
	for _, run := range r.runs {
		job, err := run.Spec.Job(max(1, run.Stated.GPUs))
		if err != nil {
			return err
		}
		if err := job.CheckDatasets(); err != nil {
			return err
		}
		for i, point := range job.Points {
			points = append(points, plannedPoint{run.Labels.Name, &job, i, point.Workload(job.Plan), experiment.Estimate(job.Plan, point)})
		}
	}
	if env.out.ForPeople() {
		r.printPlan(env.out, points)
	} else {
		printPlanData(env.out, points)
	}
	if r.spec.PerGPU() && r.runs[0].Stated.GPUs == 0 {
		env.log.Notef("the concurrency is for one GPU; a real run multiplies it by the server's, or by --gpus")
	}
	return nil
}

func printPlanData(out *render.Output, points []plannedPoint) {
	orNull := func(value any) any {
		if value == "" || value == 0 || value == 0.0 {
			return nil
		}
		return value
	}
	workloadColumns := []string{"workload_id", "phase", "api", "dataset", "input_tokens", "output_tokens", "concurrency", "rate"}
	var rows [][]any
	for _, p := range points {
		row := []any{orNull(p.name), orNull(p.job.Model), p.index}
		for _, name := range workloadColumns {
			column, _ := schema.Results.Column(name)
			row = append(row, column.Get(&schema.Result{Workload: p.Workload}))
		}
		rows = append(rows, append(row, orNull(p.Requests), orNull(p.job.Points[p.index].WithDefaults().Duration.Seconds()), p.job.Repeat, p.OverCapacity, p.Time.Seconds()))
	}
	columns := append([]string{"name", "model", "point"}, workloadColumns...)
	out.Data(append(columns, "requests", "duration_s", "repeats", "over_capacity", "estimated_s"), rows)
}

func (r *runRequest) printPlan(out *render.Output, points []plannedPoint) {
	table := view.Table{Columns: []view.Column{
		{Title: "run"}, {Title: "point", Right: true}, {Title: "workload"}, {Title: "dataset"},
		{Title: "requests", Right: true}, {Title: "time", Right: true},
	}}
	var total time.Duration
	assumed, decodes := false, false
	for _, p := range points {
		requests, span := "", view.Span(p.Time)
		if p.Requests > 0 {
			requests = view.OptionalInt(&p.Requests)
		}
		if p.OverCapacity {
			span = "over capacity"
		} else if p.Assumed {
			span = "~" + span
		}
		table.Add(p.name, strconv.Itoa(p.index), p.Label(), p.Dataset, requests, span)
		total += (p.Time + p.job.Pause) * time.Duration(p.job.Repeat)
		assumed, decodes = assumed || p.Assumed, decodes || p.Phase == schema.PhaseDecode
	}
	table.DropEmptyColumns()
	out.Table(table)
	job := points[0].job
	summary := view.Count(len(points), "point")
	if job.Repeat > 1 {
		summary += fmt.Sprintf(" × %d repeats", job.Repeat)
	}
	out.Line(view.Bold, fmt.Sprintf("%s on %s: about %s", summary, cmp.Or(job.Model, "the served model"), view.Span(total-job.Pause)))
	if assumed {
		out.Line(view.Faint, "~ assumes "+experiment.Assumptions+".")
	}
	if r.runs[0].Start != "" {
		out.Line(view.Faint, fmt.Sprintf("Add the time to start the server, %s.", view.Count(len(r.runs)*job.Repeat, "time")))
	}
	if job.FindMax {
		out.Line(view.Faint, "The search starts from each of these, and takes about ten times as long.")
	}
	if decodes && job.KVTokens == 0 && !job.IgnoreCapacity {
		out.Line(view.Faint, "Decode cells that exceed the server's KV cache will be skipped; --kv-tokens shows which.")
	}
}
