package runner

import (
	"context"
	"errors"
	"fmt"

	"perfdb/schema"
)

// A pass is one call of Run.
type pass struct {
	*Runner
	sink    Sink
	options Options

	step, steps int
	searched    map[string]int     // the point of each workload that a search has tried
	contexts    map[sharing]uint64 // the marker of each decode prompt that cells share
	chunkTokens float64            // see weighChunks
	woken       bool               // the default warm-up is done
	draining    bool               // the server may still hold cancelled streams
	doubted     *generator         // of the last point, if the server may have died in it
}

// Run measures every point and hands its rows to the sink. A point whose requests
// all fail is a row, not an error. The error is the context's, the sink's, or
// says that the server is gone while points remain.
func (r *Runner) Run(ctx context.Context, sink Sink, options Options) error {
	defer r.closeIdle()
	p := &pass{Runner: r, sink: sink, options: options, searched: map[string]int{}, contexts: map[sharing]uint64{}}
	if r.plan.FindMax {
		return p.searchAll(ctx)
	}
	finished := map[[2]int]bool{}
	for _, row := range options.Finished {
		finished[[2]int{row.Point, row.Repeat}] = true
	}
	p.steps = r.plan.Repeat * len(r.plan.Points)
	for repeat := range r.plan.Repeat {
		for index, point := range r.plan.Points {
			if p.step++; finished[[2]int{index, repeat}] {
				continue
			}
			if _, err := p.runPoint(ctx, point.WithDefaults(), schema.Position{Point: index, Repeat: repeat}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Runner) workload(point Point) schema.Workload {
	workload := point.Workload(r.plan)
	if file := r.sources[point.Dataset].file; file != nil {
		workload.Options[datasetHashOption] = file.Hash
		workload.Identify()
	}
	return workload
}

func (p *pass) runPoint(ctx context.Context, point Point, position schema.Position) (schema.Result, error) {
	row := schema.Result{Position: position, Workload: p.workload(point)}
	if err := ctx.Err(); err != nil {
		return row, err
	}
	if reason := p.overCapacity(point); reason != "" {
		row.Status, row.Warnings = schema.StatusOverCapacity, []string{reason}
		return row, p.sink.Point(row, nil)
	}
	if err := p.checkAlive(ctx); err != nil {
		return row, err
	}
	m := &measurement{pass: p, point: point, row: &row, requests: p.generator(point)}
	samples, err := m.take(ctx)
	if err != nil {
		return row, err
	}
	return row, p.sink.Point(row, samples)
}

// checkAlive spares a long plan from failing, or waiting, point after point.
func (p *pass) checkAlive(ctx context.Context) error {
	requests := p.doubted
	if p.doubted = nil; requests == nil {
		return nil
	}
	for i, client := range p.streams {
		err := p.sendProbe(ctx, client, requests.short(0).body).Err
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if isUnreachable(err) || errors.Is(err, errStalled) {
			return fmt.Errorf("%s stopped answering, so the remaining points were not run (%w); check its log and restart it", p.servers[i], err)
		}
	}
	return nil
}
