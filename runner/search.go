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

func (p *pass) searchAll(ctx context.Context) error {
	for _, row := range p.options.Finished {
		p.searched[row.WorkloadID] = row.Point
	}
	for repeat := range p.plan.Repeat {
		tried := map[string]schema.Result{}
		for _, row := range p.options.Finished {
			if row.Repeat == repeat {
				tried[row.WorkloadID] = row
			}
		}
		for _, point := range p.plan.Points {
			if err := p.search(ctx, p.plan.startingPoint(point), repeat, tried); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) search(ctx context.Context, start Point, repeat int, tried map[string]schema.Result) error {
	b := bracket{whole: true, least: 1, most: float64(p.maxOpen)}
	load := float64(start.Concurrency)
	if start.Rate > 0 {
		b, load = bracket{least: max(start.Rate*lowestRateShare, minRate), most: maxRate}, start.Rate
	}
	for more := true; more; load, more = b.next() {
		point := start.atLoad(load)
		id := p.workload(point).WorkloadID
		p.step++
		row, known := tried[id]
		if !known {
			index, err := p.pointOf(id)
			if err == nil {
				row, err = p.runPoint(ctx, point, schema.Position{Point: index, Repeat: repeat})
			}
			if err != nil {
				return err
			}
			tried[id] = row
		}
		if point.Phase == schema.PhasePrefill { // it has no load to vary
			return nil
		}
		b.record(load, holds(&row, p.plan.SLO))
	}
	return nil
}

// pointOf numbers workloads as they first come up, alike in every repeat.
func (p *pass) pointOf(workloadID string) (int, error) {
	if index, known := p.searched[workloadID]; known {
		return index, nil
	}
	if len(p.searched) >= MaxPoints {
		return 0, fmt.Errorf("the search reached the limit of %d points in a run; search fewer workloads", MaxPoints)
	}
	next := 0
	for _, index := range p.searched {
		next = max(next, index+1)
	}
	p.searched[workloadID] = next
	return next, nil
}

// atLoad raises Requests with the load, since too few would pass any SLO.
func (p Point) atLoad(load float64) Point {
	if p.Rate > 0 {
		p.Requests = max(p.Requests, int(float64(p.Requests)*load/p.Rate))
		p.Rate = load
	} else if p.Concurrency = int(load); p.Requests > 0 && p.Phase != schema.PhasePrefill {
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
	if row.Rate != nil && row.Concurrency != nil && row.ScheduleLagP99 != nil && exceeds(*row.ScheduleLagP99, 1, row.E2EP50) {
		return false
	}
	return !slices.ContainsFunc(slo, func(rule schema.Rule) bool {
		value, known := rule.Metric.Of(row)
		return !known || !rule.Holds(value)
	})
}
