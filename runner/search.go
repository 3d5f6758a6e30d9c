package runner

import (
	"context"
	"fmt"
	"math"
	"slices"

	"perfdb/internal/slo"
	"perfdb/schema"
)

const (
	searchStart = 16
	firstStride = 1.08 // from the answer of an earlier search
)

// startingPoint gives a search somewhere to begin.
func (p Plan) startingPoint(point Point) Point {
	if p.FindMax && point.Concurrency == 0 && point.Rate == 0 && point.Trace == "" {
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
	d := s.run.kinds.of(start).dial(start)
	if d == nil {
		_, err := s.try(ctx, start.WithDefaults())
		return err
	}
	b := bracket{whole: d.whole, least: d.least, most: d.most}
	if d.whole {
		b.most = min(b.most, float64(s.run.target.maxOpen))
	}
	load := d.start
	if last, known := s.lastAnswer(d); known {
		load = min(max(last, b.least), b.most)
		b.stride = firstStride
	}
	for more := true; more; load, more = b.next() {
		row, err := s.try(ctx, d.at(load))
		if err != nil {
			return err
		}
		b.record(load, holds(&row, s.run.plan.SLO))
	}
	return nil
}

// lastAnswer finds a dial's value in Options.StartFrom.
func (s *search) lastAnswer(d *dial) (value float64, known bool) {
	own := s.run.workload(d.at(d.start))
	for _, last := range slices.Backward(s.run.options.StartFrom) {
		ratio := slo.Load(&last) / slo.Load(&own)
		if last.Within("").WorkloadID == own.Within("").WorkloadID && !math.IsInf(ratio, 0) && ratio > 0 {
			return d.round(d.start * ratio), true
		}
	}
	return 0, false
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

func holds(row *schema.Result, rules []schema.Rule) bool {
	return slo.Judge(row, rules).State == slo.Holds
}
