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
	label    string
	index    int
	runs     [][]schema.Result // oldest first
	profiles []judge.Profile
	// superseded is set where a newer one has the same name and config.
	superseded bool
	runPath    RunPath
}

func (s *setup) newest() []schema.Result { return s.runs[len(s.runs)-1] }

// A setupList has the sides of the comparison first, and then the newest.
type setupList []*setup

// groupSetups takes runs oldest first, and a comparison that may be nil.
func groupSetups(runs [][]schema.Result, comparison *judge.Comparison, runPath RunPath) setupList {
	runs = judge.Runs(slices.Concat(runs...))
	var setups setupList
	if comparison != nil {
		setups = comparedSetups(runs, comparison.Sides)
	}
	setups = append(setups, otherSetups(runs, setups)...)
	tellApart(setups)
	mixed := simulationOfRuns(runs) == someSimulated
	for i, s := range setups {
		s.index = i
		s.runPath = runPath
		s.profiles = judge.Profiles(slices.Concat(s.runs...))
		if mixed && view.IsSimulated(s.newest()[0].Setup) {
			s.label += " (simulated)"
		}
	}
	return setups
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
			bySetup[id] = &setup{label: view.RunName(run[0]), superseded: configs[config]}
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

func comparedSetups(runs [][]schema.Result, sides []judge.Side) setupList {
	byID := map[string][]schema.Result{}
	for _, run := range runs {
		byID[run[0].RunID] = run
	}
	var setups setupList
	for _, side := range sides {
		s := &setup{label: side.Ref}
		for _, runID := range side.RunIDs {
			s.runs = append(s.runs, byID[runID])
		}
		if name := s.newest()[0].Name; strings.HasPrefix(name, side.Ref+"/") {
			s.label = name
		}
		setups = append(setups, s)
	}
	return setups
}

// tellApart adds to equal labels the first thing in which all of their setups differ.
func tellApart(setups []*setup) {
	for _, alike := range view.Grouped(setups, func(s *setup) string { return s.label }) {
		if len(alike) == 1 {
			continue
		}
		details := make([]schema.Setup, len(alike))
		marks := make([]string, len(alike))
		for i, s := range alike {
			details[i] = s.newest()[0].Setup
			marks[i] = "run " + view.ShortID(s.newest()[0].RunID)
		}
		for _, difference := range judge.Differences(details...) {
			values := differenceMarks(difference)
			if distinct := slices.Compact(slices.Sorted(slices.Values(values))); len(distinct) == len(alike) {
				marks = values
				break
			}
		}
		for i, s := range alike {
			s.label += " (" + marks[i] + ")"
		}
	}
}

func differenceMarks(difference judge.Difference) []string {
	key := strings.NewReplacer("flags.", "", "env.", "", "engine_", "").Replace(difference.Key)
	marks := make([]string, len(difference.Values))
	for i, value := range difference.Values {
		switch {
		case value == nil:
			marks[i] = key + " unset"
		case difference.Key == "engine_commit":
			marks[i] = key + " " + view.ShortID(*value)
		default:
			marks[i] = key + " " + *value
		}
	}
	return marks
}

// current leaves a config's earlier software to the history, once the colours run out.
func (l setupList) current() setupList {
	if len(l) <= chart.SeriesCount {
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
}

func (s *setup) sweeps() []sweep {
	var sweeps []sweep
	served := slices.DeleteFunc(slices.Clone(s.profiles), func(p judge.Profile) bool {
		return p.Phase == schema.PhasePrefill || p.Center(outputThroughput) == nil && p.Center(medianTTFT) == nil
	})
	shapeKey := func(p judge.Profile) string { return fmt.Sprint(p.Shape().WorkloadID, p.Rate != nil) }
	for _, points := range view.Grouped(served, shapeKey) {
		sweeps = append(sweeps, sweep{s, points[0].Shape(), points[0].Rate != nil, points})
	}
	return sweeps
}
