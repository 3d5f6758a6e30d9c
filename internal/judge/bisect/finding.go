package bisect

import (
	"math"

	"perfdb/internal/judge/stats"
)

// A Verdict says how far a search got.
type Verdict string

// The verdicts.
const (
	Found       Verdict = "found"       // one commit, confirmed against its parent
	Hidden      Verdict = "hidden"      // a confirmed drop, across commits that do not start
	Unconfirmed Verdict = "unconfirmed" // the ends differ, but the budget ran out
	NoDrop      Verdict = "no_drop"     // the bad end was not shown to be worse
	Unsteady    Verdict = "unsteady"    // an end no longer reads as it did
	Unreadable  Verdict = "unreadable"  // an end gives no reading
)

// A Finding is what a search has shown.
type Finding struct {
	Verdict Verdict
	// The culprit is after Parent and at most Last, with this probability.
	// For Unreadable and Unsteady, Last is the end at fault.
	Parent, Last int
	Probability  float64
	Faint        bool // with NoDrop: a larger budget might show one

	Drop *stats.Change // from the good end to the bad one; nil where too few launches gave a reading
	Step *stats.Change // from Parent to Last, on fresh launches; nil unless it is confirmed
	// Rest holds the parts of the range before and after the step that drop as well, or gain.
	Rest    []Part
	Skipped []int
}

// A Part is a stretch of commits and the change across it.
type Part struct {
	From, To int
	Change   stats.Change
}

// Finding returns what the launches so far show.
func (s Search) Finding() Finding {
	var f Finding
	for _, commit := range s.tried() {
		if s.isSkipped(commit) {
			f.Skipped = append(f.Skipped, commit)
		}
	}
	if !s.hasReadEnds() {
		f.Verdict = Unreadable
		f.Last = s.worstEnd()
		return f
	}
	f.Drop = new(s.drop())
	if ends := s.ends(); ends != differ {
		f.Verdict = NoDrop
		f.Faint = ends != alike
		return f
	}
	if end := s.shifted(); end >= 0 {
		f.Verdict = Unsteady
		f.Last = end
		return f
	}
	belief := s.belief()
	suspect := belief.likeliest()
	f.Verdict = Found
	if !s.isConfirmed(suspect) {
		f.Verdict = Unconfirmed
		suspect = belief.likelyRange()
	} else {
		step, _ := s.step(suspect)
		f.Step = &step
		f.Rest = s.rest(suspect)
	}
	if f.Verdict == Found && suspect.last-suspect.parent > 1 {
		f.Verdict = Hidden
	}
	f.Parent, f.Last, f.Probability = suspect.parent, suspect.last, suspect.probability
	return f
}

// rest tests the two stretches that a step leaves, each once.
func (s Search) rest(suspect suspect) []Part {
	const (
		alpha      = 0.02 // two-sided
		leastShare = 0.1  // of the whole drop
	)
	var parts []Part
	for _, part := range []Part{{From: 0, To: suspect.parent}, {From: suspect.last, To: s.last()}} {
		if part.From == part.To {
			continue
		}
		others := s.without(func(l Launch) bool { return l.Commit == part.From || l.Commit == part.To })
		part.Change = stats.Compare(singles(s.gains(part.From, "")), singles(s.gains(part.To, "")),
			stats.Noise{History: others.noise(), Least: s.LeastNoise})
		large := part.Change.Matters() && math.Abs(part.Change.Diff) >= leastShare*math.Abs(s.drop().Diff)
		if large && part.Change.P() <= alpha {
			parts = append(parts, part)
		}
	}
	return parts
}
