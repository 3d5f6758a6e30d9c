package judge

import (
	"slices"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// This file chooses what a gate sees of a run: its points, or the answers of its sweeps.

// pointsOf returns the points that the gate's limits are held against.
func (g Gate) pointsOf(r run) []point {
	switch b := g.Baseline; {
	case b == nil:
		return newScope(g.Metrics, g.SLO).pointsOf(r)
	case b.verdict != nil:
		return b.verdict.scope.pointsOf(r)
	}
	var slos []string
	var loads []point
	for _, p := range byPoint(g.Baseline.Limits) {
		if p.point.SLO() == "" {
			loads = append(loads, p.point)
		} else {
			slos = appendNew(slos, p.point.SLO())
		}
	}
	var rows run
	for _, rules := range g.slosFor(r, slos) {
		for _, a := range answersOf(r, rules) {
			rows = append(rows, a.Result)
		}
	}
	points := pointsOf(r)
	if len(slos) > 0 { // the other loads are in the answers
		partners := matchPoints(loads, points)
		var limited []point
		for j, p := range points {
			if slices.Contains(partners, j) || p.Phase == schema.PhasePrefill {
				limited = append(limited, p)
			}
		}
		points = limited
	}
	return append(pointsOf(rows), points...)
}

// slosFor returns the SLOs to read a run by, given those of a file's limits. A
// plain sweep takes the file's. A search chose its loads for its own, and keeps it.
func (g Gate) slosFor(r run, ofLimits []string) [][]schema.Rule {
	switch {
	case len(g.SLO) > 0:
		return [][]schema.Rule{g.SLO}
	case slo.IsSearch(&r[0]):
		return [][]schema.Rule{slo.Of(&r[0])}
	}
	var all [][]schema.Rule
	for _, text := range ofLimits {
		if rules, err := slo.Parse(text); err == nil {
			all = append(all, rules)
		}
	}
	return all
}

// pointsOfRule returns where a rule must hold. A search overloads its server
// on purpose, so there it is the load that was found.
func (g Gate) pointsOfRule(r run, rule schema.Rule) []point {
	s := newScope(nil, g.SLO)
	switch {
	case rule.Metric.WithinSLO():
		s.metrics = []measure{measureOf(rule.Metric)}
	case !slo.IsSearch(&r[0]):
		return pointsOf(r)
	}
	return s.pointsOf(r)
}

// WithinSLO reports whether any limit is on a sweep within an SLO.
func (b *Baseline) WithinSLO() bool {
	return slices.ContainsFunc(b.Limits, func(l Limit) bool { return l.SLO() != "" })
}

// canBeLevel is false for a sweep in which no load is known to hold.
func canBeLevel(p point) bool { return p.SLO() == "" || scope{}.hasValue([]point{p}) }

// limitsAnotherPath reports whether a file fails a search for lack of loads that an earlier one happened to try.
func (g Gate) limitsAnotherPath(r run, found *findings) bool {
	b := g.Baseline
	isFile := b != nil && b.verdict == nil && len(b.RunIDs) > 0
	return isFile && !b.WithinSLO() && slo.IsSearch(&r[0]) && !interrupted(r) && len(found.missing) > 0
}
