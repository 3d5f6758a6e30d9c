package report

import (
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A simulation says how much of some numbers is simulated. It is empty if none is.
type simulation string

const (
	allSimulated  simulation = "Simulated numbers"
	someSimulated simulation = "Includes simulated numbers"
)

func simulationOf(setups []schema.Setup) simulation {
	switch len(view.Filter(setups, view.IsSimulated)) {
	case 0:
		return ""
	case len(setups):
		return allSimulated
	}
	return someSimulated
}

func simulationOfRuns(runs [][]schema.Result) simulation { return simulationOf(setupsOf(runs)) }

func setupsOf(runs [][]schema.Result) []schema.Setup {
	setups := make([]schema.Setup, len(runs))
	for i, run := range runs {
		setups[i] = run[0].Setup
	}
	return setups
}

// A subject is what the setups of a chart have in common.
type subject struct {
	text      string
	simulated simulation
	name      string    // of all its setups, which their legend then leaves out
	setups    setupList // where they are known
}

func newSubject(setups ...schema.Setup) subject {
	s := subject{text: view.SetupLine(setups...), simulated: simulationOf(setups)}
	if s.simulated == someSimulated { // where all are, the line has the simulator's name
		s.text = view.JoinKnown(", ", s.text, "partly simulated")
	}
	return s
}

func subjectOf(setups ...*setup) subject {
	details := make([]schema.Setup, len(setups))
	for i, s := range setups {
		details[i] = s.newest()[0].Setup
	}
	about := newSubject(details...)
	if len(setups) > 1 && len(view.Grouped(setups, func(s *setup) string { return s.name })) == 1 {
		about.name = setups[0].name
	}
	about.setups = setups
	return about
}
