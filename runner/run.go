package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"perfdb/runner/internal/api"
	"perfdb/runner/internal/watch"
	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

// Run measures every point and hands its rows to the sink. A point whose requests
// all fail is a row, not an error. The error is the context's, the sink's, or
// says that the server is gone while points remain.
func (r *Runner) Run(ctx context.Context, sink Sink, options Options) error {
	defer r.target.closeIdle()
	options.Finished = slices.DeleteFunc(slices.Clone(options.Finished), func(row schema.Result) bool {
		return row.Status == schema.StatusInterrupted
	})
	run := &run{plan: r.plan, target: r.target, files: r.files, sink: sink, options: options}
	run.kinds = newKinds(r.excerpts)
	if r.plan.FindMax {
		return searchAll(ctx, run)
	}
	return run.measureAll(ctx)
}

// A run is one call of Run, and what each point leaves for the next.
type run struct {
	plan   Plan
	target *target
	files
	sink    Sink
	options Options
	kinds   kindList

	step, steps int
	warmedUp    bool       // the default warm-up is done
	draining    bool       // the server may still hold streams that did not complete
	healthCheck *generator // set if the server may have died in the last point
}

// repeats yields the number of each pass over the points.
func (r *run) repeats() iter.Seq[int] {
	if len(r.options.Repeats) > 0 {
		return slices.Values(r.options.Repeats)
	}
	return func(yield func(int) bool) {
		for repeat := range r.plan.Repeat {
			if !yield(repeat) {
				return
			}
		}
	}
}

func (r *run) measureAll(ctx context.Context) error {
	finished := map[schema.Position]bool{}
	for _, row := range r.options.Finished {
		finished[schema.Position{Point: row.Point, Repeat: row.Repeat}] = true
	}
	r.steps = cmp.Or(len(r.options.Repeats), r.plan.Repeat) * len(r.plan.Points)
	for repeat := range r.repeats() {
		for index, point := range r.plan.Points {
			r.step++
			position := schema.Position{Point: index, Repeat: repeat}
			if finished[position] {
				continue
			}
			if _, err := r.measure(ctx, point.WithDefaults(), position, approach{seed: r.plan.Seed}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) workload(point Point) schema.Workload { return r.files.workload(r.plan, point) }

// An approach is what a search may choose for a point besides its load and length.
type approach struct {
	searchStep string
	seed       uint64
}

// measure gives the sink a point's rows, and returns its result.
func (r *run) measure(ctx context.Context, point Point, position schema.Position, how approach) (schema.Result, error) {
	row := schema.Result{Position: position, Workload: r.workload(point)}
	row.SearchStep = how.searchStep
	if err := ctx.Err(); err != nil {
		return row, err
	}
	kind := r.kinds.of(point)
	if reason := kind.overCapacity(point, r.target); reason != "" {
		row.Status = schema.StatusOverCapacity
		row.Warnings = []string{reason}
		return row, r.sink.Point(row, nil)
	}
	if err := r.checkHealth(ctx); err != nil {
		return row, err
	}

	plan := r.plan
	plan.Seed = how.seed
	m := newMeasurement(&plan, r.target, point, position, r.datasets[point.datasetKey()])
	m.sink = r.sink
	m.progress.to = r.options.Progress
	m.progress.point = Progress{Workload: row.Workload, Step: r.step, Steps: r.steps}
	m.progress.point.Confirming = how.searchStep == schema.StepConfirm
	if point.Warmup == nil && !r.warmedUp {
		m.isFirst = true
		r.warmedUp = true
	}
	d := kind.newDriver(m)
	m.metrics = &watch.Sampler{
		Server:   r.target.metrics,
		Draining: r.draining,
		Traffic:  func() watch.Traffic { return m.traffic(d.isCold()) },
	}
	samples, err := m.take(ctx, d, append([]Sampler{m.metrics}, r.options.Samplers...), &row)
	err = cmp.Or(m.dataset.rows.err(), err)
	if err != nil && errors.Is(err, ctx.Err()) && r.options.KeepInterrupted {
		return row, cmp.Or(m.keepInterrupted(row), err)
	}
	if err != nil {
		return row, err
	}

	r.draining = m.tally.Completed < m.tally.Requests
	r.healthCheck = nil
	if m.tally.Failed > 0 {
		r.healthCheck = m.requests
	}
	return row, r.sink.Point(row, samples)
}

// checkHealth spares a long plan from failing, or waiting, point after point.
func (r *run) checkHealth(ctx context.Context) error {
	if r.healthCheck == nil {
		return nil
	}
	for i, client := range r.target.streams {
		request := r.healthCheck.short(0)
		err := client.Probe(ctx, request.Body, request.Output, r.plan.StallTimeout).Err
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if api.IsUnreachable(err) || errors.Is(err, wire.ErrStalled) {
			return fmt.Errorf("%s stopped answering, so the remaining points were not run (%w); "+
				"check its log and restart it", r.target.servers[i], err)
		}
	}
	return nil
}
