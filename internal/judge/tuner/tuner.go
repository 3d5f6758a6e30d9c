// Package tuner decides which setup of a sweep to launch next, so as to find the
// best within a budget, and says what the launches came to. It keeps no state:
// each answer follows from the launches so far. docs/tuning.md explains the method.
package tuner

import (
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/schema"
)

// A Problem is what is to be tuned.
type Problem struct {
	Space
	Metric schema.Metric
	Budget int // launches, the final ones included; at least LeastBudget
	Seed   uint64
	// MaxShift is how far a winner's answers may lie from the reference's. Whoever has the token rows fails the launches past it.
	MaxShift judge.ShiftLimit
	// Start is the command as it was typed. Only part of one is stored, so where
	// it is empty, a setup's command is the one that its launch recorded.
	Start string
	// Process is the id under which new launches are stored. A resumed tuning has another.
	Process string
}

// A Step is a launch to make.
type Step struct {
	Setup Setup
	// Stage is schema.StageSearch for the launches that choose the challenger, of which the best
	// reads too high, and schema.StageFinal for those that hold it against the reference.
	Stage string
}

// MostLaunches is the largest budget. The model's cost grows with the cube of the launches.
const MostLaunches = 200

const (
	// mostPairs is the final launches a side where the budget has room to spare.
	mostPairs = 5
	// hopeless is how many launches may fail, with none that served, before the command itself is blamed.
	hopeless = 6
)

// A Split is how a budget is spent at most.
type Split struct {
	Search, Final int  // launches
	Whole         bool // every setup is launched
	Refused       int  // setups that are known not to start; counted only in a small space
}

// LeastBudget is a launch of the reference and of one other setup in each stage.
// Of two setups there is nothing to search.
func (s Space) LeastBudget() int {
	if s.Size() == 2 {
		return 2
	}
	return 4
}

// Split divides the budget between the stages.
func (p Problem) Split() Split {
	if p.Size() == 2 {
		return Split{Final: 2 * min(p.Budget/2, mostPairs), Whole: true}
	}
	// Three a side are the fewest that measure their own noise.
	pairs := min(p.Budget/4, max(p.Budget/10, 3), mostPairs)
	split := Split{Search: p.Budget - 2*pairs, Final: 2 * pairs}
	if p.Size() > min(mostListed, 10*float64(p.Budget)) { // too large to fit, whatever is refused
		return split
	}
	size := len(p.startable())
	split.Refused = int(p.Size()) - size
	if spare := p.Budget - size; spare >= 2 {
		split.Whole = true
		split.Final = 2 * min(spare/2, max(3, spare/3), mostPairs)
		split.Search = min(p.Budget-split.Final, mostVisits*size)
	}
	return split
}

// Next returns the launch to make, and false when the tuning is over.
func (p Problem) Next(launches []Launch) (Step, bool) {
	h := history(launches)
	if len(h) >= p.Budget || h.isHopeless() || p.obstacle(h) != "" || p.referenceFault(h) != "" {
		return Step{}, false
	}
	split := p.Split()
	if len(h) < split.Search {
		setup := p.search(h, split.Whole)
		if setup != nil {
			return Step{Setup: setup, Stage: schema.StageSearch}, true
		}
	}
	setup, more := p.final(h, split.Final/2)
	return Step{Setup: setup, Stage: schema.StageFinal}, more
}

// Expected returns how many launches there are likely to be in all, when a step is next.
func (p Problem) Expected(launches []Launch, next Step) int {
	h, split := history(launches), p.Split()
	if next.Stage == schema.StageFinal {
		left := split.Final - 2*len(p.pairs(h.sinceSearch(), p.challenger(h)))
		if next.Setup.is(p.Reference()) {
			left--
		}
		return min(p.Budget, len(h)+max(1, left))
	}
	if split.Whole { // few setups are launched again
		return max(int(p.Size())-split.Refused, len(h)+1) + split.Final
	}
	return p.Budget
}

// isHopeless reports whether the fault is in the request, so that no other setup will mend it.
func (h history) isHopeless() bool {
	lacksMetric := slices.ContainsFunc(h, func(l Launch) bool { return l.Failure == notMeasured })
	ran := h.where(func(l Launch) bool { return l.Failure == "" || strings.HasPrefix(l.Failure, BreaksSLO) })
	return len(ran) == 0 && (len(h) >= hopeless || lacksMetric)
}

// challenger returns the setup to hold against the reference: the best of the others
// that never failed. It is nil where there is none.
func (p Problem) challenger(h history) Setup {
	barred := func(setup Setup) bool { return setup.is(p.Reference()) || len(h.of(setup).failed()) > 0 }
	for _, launch := range slices.Backward(h.sinceSearch()) {
		if !barred(launch.Setup) {
			return launch.Setup
		}
	}
	if p.Size() == 2 && !barred(p.list()[1]) {
		return p.list()[1]
	}
	searched := h.at(schema.StageSearch)
	contenders := slices.DeleteFunc(p.useful(searched).setups(), barred)
	if len(contenders) == 0 {
		return nil
	}
	return p.fit(searched, carefulFit).best(contenders)
}
