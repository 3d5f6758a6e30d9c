package runner

import (
	"context"
	"fmt"
	"math"
	"slices"

	"perfdb/schema"
)

const (
	searchPrecision = 1.04
	searchStart     = 16
	// A rate this far below the start that still breaks the SLO will not be cured
	// by less, and each halving takes longer.
	lowestRateShare = 1.0 / 32
)

// startingPoint gives a search somewhere to begin.
func (p Plan) startingPoint(point Point) Point {
	if p.FindMax && point.Concurrency == 0 && point.Rate == 0 {
		point.Concurrency = searchStart
	}
	return point
}

// A search finds, for each point of a plan, the highest load that holds its SLO.
type search struct {
	run     *run
	indexes map[string]int           // the point of each workload that has been tried
	tried   map[string]schema.Result // by workload, in this repeat
	repeat  int
}

func searchAll(ctx context.Context, r *run) error {
	indexes := map[string]int{}
	for _, row := range r.options.Finished {
		indexes[row.WorkloadID] = row.Point
	}
	for repeat := range r.repeats() {
		s := search{run: r, indexes: indexes, tried: map[string]schema.Result{}, repeat: repeat}
		for _, row := range r.options.Finished {
			if row.Repeat == repeat {
				s.tried[row.WorkloadID] = row
			}
		}
		for _, point := range r.plan.Points {
			if err := s.from(ctx, r.plan.startingPoint(point)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) from(ctx context.Context, start Point) error {
	if !kindOf(start).hasLoad() {
		_, err := s.try(ctx, start.WithDefaults())
		return err
	}
	b := bracket{whole: true, least: 1, most: float64(s.run.target.maxOpen)}
	load := float64(start.Concurrency)
	if start.Rate > 0 {
		b = bracket{least: max(start.Rate*lowestRateShare, minRate), most: maxRate}
		load = start.Rate
	}
	for more := true; more; load, more = b.next() {
		row, err := s.try(ctx, start.atLoad(load))
		if err != nil {
			return err
		}
		b.record(load, holds(&row, s.run.plan.SLO))
	}
	return nil
}

// try measures a point, unless this repeat has its row.
func (s *search) try(ctx context.Context, point Point) (schema.Result, error) {
	id := s.run.workload(point).WorkloadID
	s.run.step++
	if row, known := s.tried[id]; known {
		return row, nil
	}
	index, err := s.indexOf(id)
	if err != nil {
		return schema.Result{}, err
	}
	row, err := s.run.measure(ctx, point, schema.Position{Point: index, Repeat: s.repeat})
	s.tried[id] = row
	return row, err
}

// indexOf numbers workloads as they first come up, alike in every repeat.
func (s *search) indexOf(workloadID string) (int, error) {
	if index, known := s.indexes[workloadID]; known {
		return index, nil
	}
	if len(s.indexes) >= MaxPoints {
		return 0, fmt.Errorf("the search reached the limit of %d points in a run; search fewer workloads", MaxPoints)
	}
	next := 0
	for _, index := range s.indexes {
		next = max(next, index+1)
	}
	s.indexes[workloadID] = next
	return next, nil
}

// atLoad raises Requests with the load, since too few would pass any SLO.
func (p Point) atLoad(load float64) Point {
	if p.Rate > 0 {
		p.Requests = max(p.Requests, int(float64(p.Requests)*load/p.Rate))
		p.Rate = load
		return p.WithDefaults()
	}
	p.Concurrency = int(load)
	if p.Requests > 0 {
		p.Requests = max(p.Requests, 2*p.Concurrency)
	}
	return p.WithDefaults()
}

// A bracket closes in on the highest load that holds: it doubles until one
// breaks, then halves the ratio between the two.
type bracket struct {
	whole        bool
	least, most  float64
	held, broken float64 // 0 until one is seen
}

func (b *bracket) record(load float64, held bool) {
	if held {
		b.held = load
	} else {
		b.broken = load
	}
}

func (b *bracket) next() (load float64, more bool) {
	switch {
	case b.broken == 0:
		return min(2*b.held, b.most), b.held < b.most
	case b.whole:
		middle := math.Round(math.Sqrt(max(b.held, 1) * b.broken))
		return min(max(middle, b.held+1), b.broken-1), b.broken-1 > b.held*searchPrecision
	case b.held == 0:
		return b.broken / 2, b.broken/2 >= b.least
	}
	middle := math.Sqrt(b.held * b.broken)
	scale := math.Pow(10, 2-math.Floor(math.Log10(middle))) // three digits read well
	return math.Round(middle*scale) / scale, b.broken > b.held*searchPrecision
}

// holds reports whether a point met every rule with no failed request.
func holds(row *schema.Result, slo []schema.Rule) bool {
	if row.Status != schema.StatusOK || row.Failed != nil && *row.Failed > 0 {
		return false
	}
	// Behind a cap on concurrency, overload shows only as late sends.
	capped := row.Rate != nil && row.Concurrency != nil
	if capped && row.ScheduleLagP99 != nil && exceeds(*row.ScheduleLagP99, 1, row.E2EP50) {
		return false
	}
	return !slices.ContainsFunc(slo, func(rule schema.Rule) bool {
		value, known := rule.Metric.Of(row)
		return !known || !rule.Holds(value)
	})
}
