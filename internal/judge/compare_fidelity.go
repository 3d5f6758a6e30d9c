package judge

import (
	"fmt"
	"slices"

	"perfdb/internal/judge/fidelity"
)

// This file holds what a comparison says of the answers.

// dropBroken keeps runs with broken answers, which are often faster, out of a side that has others.
// A candidate keeps them where its newest run is one, or most of its runs are.
func (s *Side) dropBroken(isReference bool, remarks *Remarks) {
	faults := brokenRuns(s.runs)
	broken, others := partition(s.runs, func(r run) bool { return faults[r.id()] != "" })
	if len(broken) == 0 || len(others) == 0 {
		return
	}
	isMended := faults[s.newest().RunID] == "" && isProbed(s.runs[len(s.runs)-1]) && len(broken) <= len(others)
	if isReference || isMended {
		s.runs = others
		remarks.Warnf(Serious, "%s: left out %s with broken answers: %s", s.Ref, count(len(broken), "run"), some(idsOf(broken)))
	}
}

// probedRuns returns the newest few that were probed.
func (s *Side) probedRuns() []ProbedRun {
	var newest []ProbedRun
	for _, r := range slices.Backward(s.runs) {
		if probed := ProbedRunOf(r); probed.IsProbed() && len(newest) < mostProbedRuns {
			newest = append(newest, probed)
		}
	}
	return newest
}

// addFidelity has an entry for each candidate, or none where no side was probed and no limit asks for it.
func (c *Comparison) addFidelity(options CompareOptions) {
	c.Fidelity = []Fidelity{}
	anyProbed := slices.ContainsFunc(c.Sides, func(s Side) bool { return slices.ContainsFunc(s.runs, isProbed) })
	if !anyProbed && !options.MaxShift.IsSet() {
		return
	}
	reference := c.Sides[0].probedRuns()
	for i := range c.Sides[1:] {
		side := &c.Sides[i+1]
		candidate := side.standingAnswers()
		f := NewFidelity(reference, candidate, options.MaxShift, options.Probes)
		f.Ref = side.Ref
		lacksProbe := len(reference) > 0 && len(candidate) == 0 && anyPointWorked(side.runs[len(side.runs)-1])
		if options.Gate && lacksProbe { // as for a metric that it lacks
			f.Failure = "it was not probed, and the reference was; " + probeRemedy(side.runs[len(side.runs)-1])
		}
		if f.IsBroken() {
			c.withholdGains(side.Ref)
		}
		c.Fidelity = append(c.Fidelity, f)
	}
}

// standingAnswers is probedRuns for a candidate. A broken run stands for it, and an older run never stands in for the newest.
func (s *Side) standingAnswers() []ProbedRun {
	faults := brokenRuns(s.runs)
	for _, r := range slices.Backward(s.runs) {
		if faults[r.id()] != "" {
			return []ProbedRun{ProbedRunOf(r)}
		}
	}
	if !isProbed(s.runs[len(s.runs)-1]) {
		return nil
	}
	return s.probedRuns()
}

// withholdGains takes "better" from a candidate whose answers are broken.
func (c *Comparison) withholdGains(ref string) {
	withhold := func(e *Estimate) {
		if e.Verdict == Better && e.measure.Name != "" {
			e.Verdict = NoVerdict
			e.Reason = "its answers are broken"
		}
	}
	for i := range c.Rows {
		if c.Rows[i].Ref == ref {
			withhold(&c.Rows[i].Estimate)
		}
	}
	for i := range c.Overall {
		if c.Overall[i].Ref == ref {
			withhold(&c.Overall[i].Estimate)
		}
	}
	c.Rechecks = slices.DeleteFunc(c.Rechecks, func(r Recheck) bool { return r.Ref == ref && r.Verdict == Better })
	if c.energy != nil {
		c.energy.withholdGains(ref)
	}
}

// FidelityOf returns what became of a candidate's answers, or nil where no side was probed.
func (c *Comparison) FidelityOf(ref string) *Fidelity {
	at := slices.IndexFunc(c.Fidelity, func(f Fidelity) bool { return f.Ref == ref })
	if at < 0 {
		return nil
	}
	return &c.Fidelity[at]
}

func (c *Comparison) referenceFault() string {
	if len(c.Fidelity) == 0 {
		return ""
	}
	return c.Fidelity[0].ReferenceFault
}

// withAnswers adds the answers to the clauses of a candidate's sentence. Broken ones take their place.
func (c *Comparison) withAnswers(ref string, clauses []string) []string {
	f := c.FidelityOf(ref)
	switch {
	case f == nil:
		return clauses
	case f.IsBroken() && f.ReferenceFault != "":
		return []string{f.Clause() + ", as the reference's are, so the speeds count for nothing"}
	case f.IsBroken():
		return []string{f.Clause() + ", so its speed counts for nothing"}
	case f.ReferenceFault != "":
		return slices.Insert(clauses, 0, fmt.Sprintf("the reference's answers are broken (%s)", f.ReferenceFault))
	}
	return append(clauses, f.Clause())
}

// failedAnswers says why a candidate's answers fail the gate. It warns of a shift that no limit watches.
func (c *Comparison) failedAnswers(ref string, limit ShiftLimit) []string {
	f := c.FidelityOf(ref)
	if f.Fails() {
		return []string{ref + ": " + f.Failure}
	}
	if f != nil && f.Verdict == fidelity.Shifted && !limit.IsSet() {
		c.Warnf(Serious, "%s: %s; %s", ref, f.Clause(), limitTheShift)
	}
	return nil
}

const limitTheShift = "--max-shift would limit that"
