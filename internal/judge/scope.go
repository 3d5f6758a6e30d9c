package judge

import (
	"slices"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// A scope is what a question looks at. The zero value is a gate's: the default metrics at every point.
type scope struct {
	metrics []measure
	slo     []schema.Rule // in place of the runs' own
	points  func(schema.Workload) bool
	// everyLoad keeps the points of a search for the metrics that are not within an SLO.
	// A gate cannot, since the next search may try other loads.
	everyLoad bool
	// reads overrules the metrics and the SLO on which runs are read within one.
	reads reading
}

type reading int

const (
	asAsked reading = iota
	everyRun
	noRun
)

func newScope(metrics []schema.Metric, rules []schema.Rule) scope {
	if len(rules) == 0 {
		rules = nil
	}
	return scope{metrics: measuresOf(metrics), slo: rules}
}

// AsksWithinSLO reports whether metrics or an SLO ask to read even a plain sweep within an SLO.
func AsksWithinSLO(metrics []schema.Metric, rules []schema.Rule) bool {
	return newScope(metrics, rules).asksWithinSLO()
}

func (s scope) asksWithinSLO() bool {
	return s.slo != nil || slices.ContainsFunc(s.metrics, func(m measure) bool { return m.WithinSLO() })
}

func (s scope) namesOthers() bool {
	return slices.ContainsFunc(s.metrics, func(m measure) bool { return !m.WithinSLO() })
}

// measures returns the named metrics that suit a workload. The answer of a sweep is never left without one.
func (s scope) measures(w schema.Workload) []measure {
	within := w.SLO() != ""
	unsuited := func(m measure) bool { return m.WithinSLO() != within }
	named := s.metrics
	if slices.ContainsFunc(named, unsuited) {
		named = slices.DeleteFunc(slices.Clone(named), unsuited)
	}
	if len(named) > 0 || len(s.metrics) > 0 && !within {
		return named
	}
	return defaultMeasures(w)
}

// runsOf splits rows by run, oldest first.
func (s scope) runsOf(selection schema.Selection) []run {
	if s.asksWithinSLO() {
		return slo.JoinLoads(sortedRuns(selection))
	}
	return sortedRuns(selection)
}

// readsWithinSLO reports whether the answers of a run's sweeps are in the scope.
func (s scope) readsWithinSLO(r run) bool {
	if s.reads != asAsked {
		return s.reads == everyRun
	}
	wantsLoads := s.everyLoad && s.namesOthers()
	return s.asksWithinSLO() || slo.IsSearch(&r[0]) && !wantsLoads
}

// rowsOf returns a run as the scope sees it, in which a row may stand for a sweep.
func (s scope) rowsOf(r run) run {
	if !s.readsWithinSLO(r) {
		return r
	}
	var rows run
	for _, a := range answersOf(r, s.slo) {
		rows = append(rows, a.Result)
	}
	isSearch := slo.IsSearch(&r[0])
	for _, sweep := range slo.Sweeps(r) {
		switch {
		case sweep[0].Phase == schema.PhasePrefill && len(s.metrics) == 0:
		case !s.namesOthers():
			continue
		case isSearch && !s.everyLoad:
			sweep = sweep[:1] // where it starts
		}
		for _, row := range sweep {
			rows = append(rows, *row)
		}
	}
	return rows
}

func (s scope) pointsOf(runs ...run) []point {
	seen := make([]run, len(runs))
	for i, r := range runs {
		seen[i] = s.rowsOf(r)
	}
	points := pointsOf(seen...)
	if s.points == nil {
		return points
	}
	return slices.DeleteFunc(points, func(p point) bool { return !s.points(p.Workload) })
}

func (s scope) hasValue(points []point) bool {
	found := false
	for _, p := range points {
		measures := s.measures(p.Workload)
		for i := 0; i < len(measures) && !found; i++ {
			p.eachLaunch(&measures[i], func(float64, []*schema.Result) { found = true })
		}
	}
	return found
}
