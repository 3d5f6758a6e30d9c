package report

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A setup is the runs that are drawn as one: a side of the comparison, or those
// with one name and setup_id.
type setup struct {
	name     string // the side's REF, or that of the runs
	label    string
	brief    string // for a legend
	look     chart.Look
	index    int
	runs     [][]schema.Result // oldest first
	profiles []judge.Profile
	answers  *judge.Fidelity // of a candidate that was probed
	// superseded is set where a newer one has the same name and config.
	superseded bool
	// markSimulated is set where it is simulated, and others on the page are not.
	markSimulated bool
	runPath       RunPath
}

func (s *setup) newest() []schema.Result { return s.runs[len(s.runs)-1] }

// A setupList has the sides of the comparison first, and then the newest.
type setupList []*setup

// groupSetups takes runs oldest first, and a comparison that may be nil.
func groupSetups(runs [][]schema.Result, comparison *judge.Comparison, runPath RunPath) setupList {
	runs = judge.Runs(slices.Concat(runs...))
	var setups setupList
	if comparison != nil {
		setups = comparedSetups(runs, comparison)
	}
	setups = append(setups, otherSetups(runs, setups)...)
	mixed := simulationOfRuns(runs) == someSimulated
	for i, s := range setups {
		s.index = i
		s.runPath = runPath
		s.profiles = judge.Profiles(slices.Concat(s.runs...))
		s.markSimulated = mixed && view.IsSimulated(s.newest()[0].Setup)
	}
	setups.current().label(comparison != nil)
	return setups
}

func (l setupList) label(compared bool) {
	labels := l.labelledBy(view.Labels)
	briefs := labels
	if l.areFew() || compared { // else each chart has its own
		briefs = l.labelledBy(view.BriefLabels)
	}
	for i, s := range l {
		s.label, s.brief = labels[i], briefs[i]
	}
}

// labelledBy names the setups by what tells them from each other.
func (l setupList) labelledBy(labelsOf func([]schema.Result) []string) []string {
	rows := make([]schema.Result, len(l))
	for i, s := range l {
		rows[i] = s.newest()[0]
		rows[i].Name = s.name
	}
	labels := labelsOf(rows)
	for i, s := range l {
		if s.markSimulated {
			labels[i] += " (simulated)"
		}
	}
	return labels
}

// otherSetups groups the runs that belong to none of the sides.
func otherSetups(runs [][]schema.Result, sides setupList) setupList {
	type key struct{ name, id string }
	taken := map[string]bool{}
	configs := map[key]bool{}
	for _, side := range sides {
		configs[key{side.newest()[0].Name, side.newest()[0].ConfigID}] = true
		for _, run := range side.runs {
			taken[run[0].RunID] = true
		}
	}
	var setups setupList
	bySetup := map[key]*setup{}
	for _, run := range slices.Backward(runs) {
		if taken[run[0].RunID] {
			continue
		}
		id, config := key{run[0].Name, run[0].SetupID}, key{run[0].Name, run[0].ConfigID}
		if bySetup[id] == nil {
			bySetup[id] = &setup{name: run[0].Name, superseded: configs[config]}
			configs[config] = true
			setups = append(setups, bySetup[id])
		}
		bySetup[id].runs = append(bySetup[id].runs, run)
	}
	for _, s := range setups {
		slices.Reverse(s.runs)
	}
	return setups
}

func comparedSetups(runs [][]schema.Result, c *judge.Comparison) setupList {
	byID := map[string][]schema.Result{}
	for _, run := range runs {
		byID[run[0].RunID] = run
	}
	var setups setupList
	for _, side := range c.Sides {
		s := &setup{name: side.Ref, answers: c.FidelityOf(side.Ref)}
		for _, runID := range side.RunIDs {
			s.runs = append(s.runs, byID[runID])
		}
		if name := s.newest()[0].Name; strings.HasPrefix(name, side.Ref+"/") {
			s.name = name
		}
		setups = append(setups, s)
	}
	return setups
}

// ofRun returns the setup that a run belongs to, or nil.
func (l setupList) ofRun(runID string) *setup {
	for _, s := range l {
		if slices.ContainsFunc(s.runs, func(run []schema.Result) bool { return run[0].RunID == runID }) {
			return s
		}
	}
	return nil
}

// areFew reports whether each setup can have a colour of its own.
func (l setupList) areFew() bool { return len(l) <= chart.SeriesCount }

// current leaves a config's earlier software to the history, once the colours run out.
func (l setupList) current() setupList {
	if l.areFew() {
		return l
	}
	return view.Filter(l, func(s *setup) bool { return !s.superseded })
}

// A sweep is one setup's points that differ only in load, the lightest first.
type sweep struct {
	*setup
	shape  schema.Workload // without that load
	open   bool            // the load is a rate
	points []judge.Profile
	legend string // what tells its setup from the others of its panel
}

func (s *setup) sweeps() []sweep {
	var sweeps []sweep
	served := slices.DeleteFunc(slices.Clone(s.profiles), func(p judge.Profile) bool {
		return p.Phase == schema.PhasePrefill || p.Center(outputThroughput) == nil && p.Center(medianTTFT) == nil
	})
	shapeKey := func(p judge.Profile) string { return fmt.Sprint(p.Shape().WorkloadID, p.Rate != nil) }
	for _, points := range view.Grouped(served, shapeKey) {
		sweeps = append(sweeps, sweep{s, points[0].Shape(), points[0].Rate != nil, points, s.brief})
	}
	return sweeps
}
