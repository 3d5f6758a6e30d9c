// Package bisect finds the commit at which a noisy measurement dropped. It
// works on the measured values, and not on pass or fail. Its only input is the
// launches so far, so a search that was interrupted goes on where it stopped.
package bisect

import (
	"math"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

const (
	// leastAtEnds is the launches of each end that show the noise.
	leastAtEnds = 3
	// LeastBudget is the smallest budget with which a search can begin.
	LeastBudget = 2 * leastAtEnds
	// convincing is the odds for a drop that a sequential test reaches by chance at most one time in 20.
	convincing = 20
	// hopeless is the odds at which the ends are taken not to differ.
	hopeless = 0.25
	// A suspect is tested on fresh launches from this probability on, and named from the next.
	suspicious, certain = 0.5, 0.95
	beyondDoubt         = 0.002
)

// A Launch is one reading of one commit.
type Launch struct {
	Commit int     // from 0, which is the good end
	Stage  string  // schema.StageEnds, StageSearch or StageFinal
	Gain   float64 // the logarithm of the reading, turned so that higher is better
	Failed bool    // there is no reading
}

// A Search is a range of commits, and what has been launched.
type Search struct {
	Commits  int // with both ends
	Budget   int
	Launches []Launch
	// LeastNoise is for readings that move in steps, which can agree exactly by chance.
	LeastNoise float64
}

// A Step is the launch to make next.
type Step struct {
	Commit   int
	Stage    string
	Expected int // launches in all, roughly
}

// Next returns the launch that tells most, or false where the search is over.
func (s Search) Next() (Step, bool) {
	if len(s.Launches) >= s.Budget {
		return Step{}, false
	}
	if ends := s.ends(); ends != differ {
		return s.nextEnd(), ends == undecided
	}
	if s.shifted() >= 0 {
		return Step{}, false
	}
	belief := s.belief()
	suspect := belief.likeliest()
	step := Step{Stage: schema.StageSearch, Expected: s.expected(belief, suspect)}
	switch {
	case s.isConfirmed(suspect):
		return s.retryHidden(suspect, step)
	case suspect.probability >= suspicious:
		step.Stage = schema.StageFinal
		step.Commit = s.fewerOf(schema.StageFinal, suspect.parent, suspect.last)
	default:
		step.Commit = s.halving(belief)
	}
	return step, true
}

// The states of the test of the ends.
type endsState int

const (
	undecided endsState = iota
	differ
	alike
	faint // there may be a drop, but the budget is too small to place it
	unreadable
)

// ends asks whether the bad end is worse than the good one, by the launches made for that alone.
func (s Search) ends() endsState {
	if !s.hasReadEnds() {
		if end := s.worstEnd(); s.failures(end) >= len(s.gains(end, ""))+2 { // one failure may be an accident
			return unreadable
		}
		return undecided
	}
	change := s.drop()
	switch odds := change.OddsOfDrop(); {
	case odds >= convincing && change.Matters():
		return differ
	case odds <= hopeless, change.Negligible() && !change.Matters():
		return alike
	case s.count(schema.StageEnds) >= s.Budget/2:
		return faint
	}
	return undecided
}

// drop is the change from the good end to the bad one.
func (s Search) drop() stats.Change {
	return s.sequential(s.gains(0, schema.StageEnds), s.gains(s.last(), schema.StageEnds), stats.Spread{})
}

func (s Search) sequential(before, after []float64, others stats.Spread) stats.Change {
	noise := stats.Noise{History: others, Least: s.LeastNoise, Sequential: true}
	return stats.Compare(singles(before), singles(after), noise)
}

func singles(values []float64) stats.Sample {
	sample := make(stats.Sample, len(values))
	for i, value := range values {
		sample[i] = []float64{value}
	}
	return sample
}

func (s Search) hasReadEnds() bool {
	return min(len(s.gains(0, schema.StageEnds)), len(s.gains(s.last(), schema.StageEnds))) >= leastAtEnds
}

// worstEnd returns the end that has failed more often.
func (s Search) worstEnd() int {
	if s.failures(s.last()) > s.failures(0) {
		return s.last()
	}
	return 0
}

func (s Search) count(stage string) int {
	return len(s.without(func(l Launch) bool { return l.Stage != stage }).Launches)
}

func (s Search) nextEnd() Step {
	expected := UsualLaunches(s.last()) + max(0, len(s.Launches)-atEnds)
	return Step{Commit: s.fewerOf(schema.StageEnds, 0, s.last()), Stage: schema.StageEnds, Expected: expected}
}

// fewerOf lets two commits take turns, so that drift cannot pose as a difference.
func (s Search) fewerOf(stage string, a, b int) int {
	if len(s.gains(b, stage)) < len(s.gains(a, stage)) {
		return b
	}
	return a
}

// isConfirmed reports whether launches that played no part in choosing a suspect show its drop.
func (s Search) isConfirmed(suspect suspect) bool {
	step, measured := s.step(suspect)
	if !measured || !step.Sequential {
		return false
	}
	_, high := step.Interval()
	// Where the drop comes in many steps, no one commit explains all readings, however real its own step is.
	return high < 0 && step.Matters() && (suspect.probability >= certain || step.P() <= beyondDoubt)
}

// shifted returns an end that no longer reads as it did, by half the drop or more, or -1.
func (s Search) shifted() int {
	for _, end := range []int{0, s.last()} {
		first := s.gains(end, schema.StageEnds)
		later := s.without(func(l Launch) bool { return l.Stage == schema.StageEnds }).gains(end, "")
		if len(later) < leastAtEnds {
			continue
		}
		change := s.sequential(first, later, stats.Spread{})
		if change.P() <= beyondDoubt && math.Abs(change.Diff) >= math.Abs(s.drop().Diff)/2 {
			return end
		}
	}
	return -1
}

// step is the change across a suspect. The noise is also learnt from every other
// commit that was launched twice, which a second drop does not inflate.
func (s Search) step(suspect suspect) (change stats.Change, measured bool) {
	if suspect.parent == 0 && suspect.last == s.last() { // nothing was chosen
		return s.sequential(s.gains(0, ""), s.gains(s.last(), ""), stats.Spread{}), true
	}
	before, after := s.fresh(suspect.parent), s.fresh(suspect.last)
	if min(len(before), len(after)) < 2 {
		return stats.Change{}, false
	}
	others := s.without(func(l Launch) bool {
		return l.Stage == schema.StageFinal && (l.Commit == suspect.parent || l.Commit == suspect.last)
	})
	return s.sequential(before, after, others.noise()), true
}

// noise is the scatter between launches of one commit.
func (s Search) noise() stats.Spread {
	var noise stats.Spread
	for _, commit := range s.tried() {
		noise = noise.Plus(stats.SpreadOf(s.gains(commit, "")))
	}
	return noise
}

// retryHidden gives a commit or two that hide the culprit a second chance to start.
func (s Search) retryHidden(suspect suspect, step Step) (Step, bool) {
	const mostHidden = 2
	if suspect.last-suspect.parent-1 > mostHidden {
		return Step{}, false
	}
	for commit := suspect.parent + 1; commit < suspect.last; commit++ {
		if s.failures(commit) == 1 {
			step.Commit = commit
			return step, true
		}
	}
	return Step{}, false
}
