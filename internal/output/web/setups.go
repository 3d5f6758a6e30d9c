package web

import (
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
}

func (s *setup) newest() []schema.Result { return s.runs[len(s.runs)-1] }

// groupSetups puts the sides of the comparison first, and then the newest.
func (r *report) groupSetups() []*setup {
	setups, taken := r.comparedSetups()
	byKey, configs := map[[2]string]*setup{}, map[[2]string]bool{}
	for _, side := range setups {
		configs[[2]string{side.newest()[0].Name, side.newest()[0].ConfigID}] = true
	}
	sides := len(setups)
	for _, run := range slices.Backward(r.runs) {
		key, config := [2]string{run[0].Name, run[0].SetupID}, [2]string{run[0].Name, run[0].ConfigID}
		if taken[run[0].RunID] {
			continue
		} else if byKey[key] == nil {
			byKey[key] = &setup{label: runName(run[0]), superseded: configs[config]}
			setups, configs[config] = append(setups, byKey[key]), true
		}
		byKey[key].runs = append(byKey[key].runs, run)
	}
	for i, s := range setups {
		if i >= sides {
			slices.Reverse(s.runs)
		}
		s.index, s.profiles = i, judge.Profiles(slices.Concat(s.runs...))
	}
	tellApart(setups)
	for _, s := range setups {
		if r.Simulated == someSimulated && s.newest()[0].Engine == schema.EngineSim {
			s.label += " (simulated)"
		}
	}
	return setups
}

func (r *report) comparedSetups() (setups []*setup, taken map[string]bool) {
	if r.comparison == nil {
		return nil, nil
	}
	byID := map[string][]schema.Result{}
	for _, run := range r.runs {
		byID[run[0].RunID] = run
	}
	taken = map[string]bool{}
	for _, side := range r.comparison.Sides {
		s := &setup{label: side.Ref}
		for _, runID := range side.RunIDs {
			s.runs, taken[runID] = append(s.runs, byID[runID]), true
		}
		if name := s.newest()[0].Name; strings.HasPrefix(name, side.Ref+"/") {
			s.label = name
		}
		setups = append(setups, s)
	}
	return setups, taken
}

// tellApart adds to equal labels the first thing in which all of their setups differ.
func tellApart(setups []*setup) {
	for _, alike := range view.Grouped(setups, func(s *setup) string { return s.label }) {
		if len(alike) == 1 {
			continue
		}
		details, marks := make([]schema.Setup, len(alike)), make([]string, len(alike))
		for i, s := range alike {
			details[i], marks[i] = s.newest()[0].Setup, "run "+view.ShortID(s.newest()[0].RunID)
		}
		for _, difference := range judge.Differences(details...) {
			if values := differenceMarks(difference); len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(alike) {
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
		if marks[i] = key + " unset"; value != nil && key == "commit" {
			marks[i] = key + " " + view.ShortID(*value)
		} else if value != nil {
			marks[i] = key + " " + *value
		}
	}
	return marks
}

// current leaves a config's earlier software to the history, once the colours run out.
func (r *report) current() []*setup {
	if len(r.setups) <= chart.SeriesCount {
		return r.setups
	}
	return slices.DeleteFunc(slices.Clone(r.setups), func(s *setup) bool { return s.superseded })
}

// about names what setups share. A chart may travel alone, so it says what is simulated.
func about(setups ...*setup) string {
	details := make([]schema.Setup, len(setups))
	for i, s := range setups {
		details[i] = s.newest()[0].Setup
	}
	return aboutSetups(details...)
}

func aboutSetups(setups ...schema.Setup) string {
	line := view.SetupLine(setups...)
	if isSimulated := func(s schema.Setup) bool { return s.Engine == schema.EngineSim }; slices.ContainsFunc(setups, isSimulated) && !strings.Contains(line, schema.EngineSim) {
		return view.JoinKnown(", ", line, partlySimulated)
	}
	return line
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
	for _, points := range view.Grouped(served, func(p judge.Profile) string { return schema.HashID(p.Shape(), p.Rate != nil) }) {
		sweeps = append(sweeps, sweep{s, points[0].Shape(), points[0].Rate != nil, points})
	}
	return sweeps
}

// loadLabel is what a workload's label has beyond its shape, as "c=32".
func loadLabel(w schema.Workload) string {
	return strings.TrimSpace(strings.TrimPrefix(w.Label(), w.Shape().Label()))
}
