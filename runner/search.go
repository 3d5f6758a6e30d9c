package runner

import (
	"cmp"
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
	indexes map[visit]int // the point of each, alike in every repeat
	repeat  int

	finished map[visit]schema.Result // of this repeat, from an earlier try
	visits   map[string]int          // how often this repeat has come to each workload
}

// A visit is one of the times that a search offers a workload. Each is a point of its own.
type visit struct {
	workloadID string
	number     int
}

func searchAll(ctx context.Context, r *run) error {
	indexes := map[visit]int{}
	finished := map[int]map[visit]schema.Result{}
	for _, row := range slices.SortedFunc(slices.Values(r.options.Finished), byPoint) {
		if finished[row.Repeat] == nil {
			finished[row.Repeat] = map[visit]schema.Result{}
		}
		v := visit{workloadID: row.WorkloadID}
		for finished[row.Repeat][v].Status != "" {
			v.number++
		}
		finished[row.Repeat][v] = row
		indexes[v] = row.Point
	}
	for repeat := range r.repeats() {
		s := search{run: r, indexes: indexes, repeat: repeat, finished: finished[repeat], visits: map[string]int{}}
		if err := s.eachPoint(ctx); err != nil {
			return err
		}
	}
	return nil
}

func byPoint(a, b schema.Result) int { return cmp.Compare(a.Point, b.Point) }

// eachPoint searches once for all the points that differ only in their load, from the first.
func (s *search) eachPoint(ctx context.Context) error {
	searched := map[string]bool{}
	for _, point := range s.run.plan.Points {
		point = s.run.plan.startingPoint(point)
		sweep := sweepID(s.run.workload(point.WithDefaults()))
		if searched[sweep] {
			continue
		}
		searched[sweep] = true
		if err := s.from(ctx, point); err != nil {
			return err
		}
	}
	return nil
}

func sweepID(w schema.Workload) string { return w.Within("").WorkloadID }

func (s *search) from(ctx context.Context, start Point) error {
	d := s.run.kinds.of(start).dial(start)
	if d == nil {
		_, err := s.try(ctx, start.WithDefaults(), approach{seed: s.run.plan.Seed})
		return err
	}
	if d.whole {
		d.most = min(d.most, float64(s.run.target.maxOpen))
	}
	c := climb{dial: d, rules: s.run.plan.SLO}
	c.measure = func(p Point, step string) (schema.Result, error) {
		return s.try(ctx, p, approach{step, d.seed(p, s.run.plan.Seed)})
	}
	if last, known := s.lastAnswer(d); known {
		return c.from(min(max(last, d.least), d.most), firstStride)
	}
	return c.from(d.start, 0)
}

// lastAnswer finds a dial's value in Options.StartFrom.
func (s *search) lastAnswer(d *dial) (value float64, known bool) {
	own := s.run.workload(d.at(d.start))
	for _, last := range slices.Backward(s.run.options.StartFrom) {
		ratio := slo.Load(&last) / slo.Load(&own)
		if sweepID(last) == sweepID(own) && !math.IsInf(ratio, 0) && ratio > 0 {
			return d.round(d.start * ratio), true
		}
	}
	return 0, false
}

// try measures a point, unless an earlier try at this repeat has its row.
func (s *search) try(ctx context.Context, point Point, how approach) (schema.Result, error) {
	id := s.run.workload(point).WorkloadID
	v := visit{id, s.visits[id]}
	s.visits[id]++
	s.run.step++
	if row, known := s.finished[v]; known {
		return row, nil
	}
	index, err := s.indexOf(v)
	if err != nil {
		return schema.Result{}, err
	}
	return s.run.measure(ctx, point, schema.Position{Point: index, Repeat: s.repeat}, how)
}

// indexOf numbers visits as they first come up.
func (s *search) indexOf(v visit) (int, error) {
	if index, known := s.indexes[v]; known {
		return index, nil
	}
	if len(s.indexes) >= MaxPoints {
		return 0, fmt.Errorf("the search reached the limit of %d points in a run; search fewer workloads", MaxPoints)
	}
	next := 0
	for _, index := range s.indexes {
		next = max(next, index+1)
	}
	s.indexes[v] = next
	return next, nil
}
