package judge

import (
	"cmp"
	"slices"
	"strings"

	"perfdb/schema"
)

// This file chooses the launches that say what a setup holds now.

// usable leaves out the answers that have no throughput to believe.
func usable(answers []answer, doubts *digest) []answer {
	contradicts := func(warning string) bool { return strings.HasPrefix(warning, "its figures contradict each other") }
	var kept []answer
	for _, a := range answers {
		place := Place{Side: cmp.Or(a.Name, a.RunID)}
		switch {
		case a.Status != schema.StatusOK:
			doubts.rankf(Ordinary, place, "left out a sweep whose status is %s", a.Status)
		case a.isUnknown():
			doubts.rankf(Ordinary, place, "%s", a.Warnings[0])
		case slices.ContainsFunc(a.Warnings, contradicts):
			doubts.rankf(Ordinary, place, "left out a sweep whose figures contradict each other")
		case a.OutputTokS != nil || a.RequestPerS != nil:
			kept = append(kept, a)
		}
	}
	return kept
}

// A sieve narrows the answers of one name, config and workload, oldest first, and says what it leaves out.
type sieve struct{ answers []answer }

func (s *sieve) newest() *answer { return &s.answers[len(s.answers)-1] }

func (s *sieve) drop(unwanted func(answer) bool, say func(string, ...any), why string) {
	name := cmp.Or(s.newest().Name, s.newest().RunID)
	var ids []string
	var kept []answer
	for _, a := range s.answers {
		if unwanted(a) {
			ids = appendNew(ids, a.RunID)
		} else {
			kept = append(kept, a)
		}
	}
	s.answers = kept
	if len(ids) > 0 {
		say("%s: left out %s %s: %s", name, count(len(ids), "run"), why, some(ids))
	}
}

func (s *sieve) point() point {
	p := point{Workload: s.newest().Workload}
	for i := range s.answers {
		p.rows = append(p.rows, &s.answers[i].Result)
	}
	return p
}

func ofRuns(ids []string) func(answer) bool {
	return func(a answer) bool { return slices.Contains(ids, a.RunID) }
}

// present returns the answers at the present level. The newest always count where they
// are the lowest, since a fleet that is too small is the worse mistake.
func (c *Capacities) present(answers []answer) []answer {
	s := sieve{answers}
	setupID := s.newest().SetupID
	s.drop(func(a answer) bool { return a.SetupID != setupID }, c.notef, "with other software than the newest")
	isFresh := func(a answer) bool { return a.StudyStage == schema.StageFinal }
	if slices.ContainsFunc(s.answers, isFresh) { // the launches by which a tuner chose a setup read high
		s.answers = slices.DeleteFunc(s.answers, func(a answer) bool { return !isFresh(a) })
	}
	s.drop(ofRuns(s.beforeAccepted()), c.notef, "from before the one tagged baseline=accept")

	s.dropMended(c.warnf)

	newest := *s.newest()
	isEarlier := func(a answer) bool { return a.RunID != newest.RunID }
	if s.point().newestRun().holdsNoLoad() {
		s.drop(isEarlier, c.warnf, "from before the newest, in which "+noLoadHolds)
		return s.answers
	}
	s.drop(func(a answer) bool { return a.Best == nil }, c.warnf, "in which "+noLoadHolds)

	before, strays := offLevel(s.point(), sloOutput)
	s.drop(ofRuns(before), c.notef, "from before the last lasting change")
	p := s.point()
	if slices.Contains(strays, newest.RunID) && *p.newestRun().center(&sloOutput) < *p.center(&sloOutput) {
		s.drop(isEarlier, c.warnf, "from before the newest, which holds far less; measure again to see if that lasts")
		return s.answers
	}
	s.drop(ofRuns(strays), c.warnf, "far from the others")
	return s.answers
}

// beforeAccepted returns the runs before the newest that is tagged baseline=accept.
func (s *sieve) beforeAccepted() []string {
	var ids []string
	accepted := 0
	for i := range s.answers {
		ids = appendNew(ids, s.answers[i].RunID)
		if steering(&s.answers[i].Result) == tagAccept && s.answers[i].Best != nil {
			accepted = len(ids) - 1
		}
	}
	return ids[:accepted]
}
