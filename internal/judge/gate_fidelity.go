package judge

import (
	"slices"

	"perfdb/internal/judge/fidelity"
)

// This file holds a run's token rows against its anchor, for a check or a line of status.
// Like a rule, a limit on the shift is held against the run in question, and plays no part in the walk.

// fidelityTo compares a run with an anchor, which may be nil.
func fidelityTo(anchor *Anchor, r run, limit ShiftLimit, probes *Probes) Fidelity {
	own := ProbedRunOf(r).Alone()
	reference := slices.DeleteFunc(slices.Clone(anchor.runs()), func(p ProbedRun) bool { return p.RunID == r.id() })
	isAnchor := anchor != nil && anchor.Runs[0].RunID == r.id()
	f := Fidelity{ReferenceRunIDs: []string{}}
	switch {
	case len(own) == 0 || own[0].Fault() != "" || anchor != nil && !isAnchor:
		f = NewFidelity(reference, own, limit, probes)
	case isAnchor:
		f.Result = fidelity.Result{Verdict: fidelity.Same, Reason: "this run is the reference"}
	default:
		f.Result = fidelity.Result{Verdict: fidelity.Unknown, Reason: "the limits come from no run that was probed"}
		f.Failure = limit.breach(f.Result, ProbedRun{})
	}
	f.Ref = nameOf(r)
	return f
}

// checkAnswers gives a check its Fidelity, after the gate's hold, and fails it where the shift is past the limit.
func (g Gate) checkAnswers(c *Check, checked run, found *findings) {
	anchor := g.anchor()
	if !isProbed(checked) && found.ofAnswers == "" && !g.MaxShift.IsSet() {
		return
	}
	limit := g.MaxShift
	if g.NoHistory && isProbed(checked) { // the gate cannot pass as it is
		limit = ShiftLimit{}
	}
	f := fidelityTo(anchor, checked, limit, g.Probes)
	c.Fidelity = &f
	switch {
	case found.ofAnswers != "":
		f.Failure = found.ofAnswers
	case f.Fails():
		if found.passes() {
			g.traceShift(c, checked)
		}
		found.failf("%s", f.Failure)
	case f.Verdict == fidelity.Shifted && !limit.IsSet():
		c.Warnf(Serious, "%s against run %s; %s", f.Clause(), f.ReferenceRunIDs[0], limitTheShift)
	}
}

func (g Gate) anchor() *Anchor {
	if g.Baseline == nil {
		return nil
	}
	return g.Baseline.Fidelity
}

// traceShift says where a shift began that is all that fails a check, and how to accept it.
func (g Gate) traceShift(c *Check, checked run) {
	if g.anchor() == nil || g.Baseline.verdict == nil || !isProbed(checked) {
		return
	}
	verdict := g.Baseline.verdict
	c.Onset = shiftOnset(verdict.steps, g.MaxShift, g.Probes)
	if verdict.member && c.Acceptable {
		c.AcceptCommand = AcceptCommand(checked)
	}
}

// sinceAnchor returns the probed runs that lead from the anchor of the last step to it, with both.
// It leaves out other configs from the first turn of that step's own.
func sinceAnchor(steps []Step) []run {
	last := &steps[len(steps)-1]
	runs := []run{steps[last.anchor.place].Rows}
	hasBegun := runs[0][0].ConfigID == last.Rows[0].ConfigID
	for _, step := range steps[last.anchor.place+1 : len(steps)-1] {
		isOwn := step.Rows[0].ConfigID == last.Rows[0].ConfigID
		hasBegun = hasBegun || isOwn
		if (isOwn || !hasBegun) && !step.Excluded && !step.brokenAnswers && isProbed(step.Rows) {
			runs = append(runs, step.Rows)
		}
	}
	return append(runs, last.Rows)
}

// shiftOnset finds by halving where the runs that lead to the last step passed the limit, so it reads few of them.
func shiftOnset(steps []Step, limit ShiftLimit, probes *Probes) Onset {
	anchor, runs := steps[len(steps)-1].anchor, sinceAnchor(steps)
	good, bad := 0, len(runs)-1
	for bad-good > 1 {
		middle := (good + bad) / 2
		if !probes.has(ProbedRunOf(runs[middle])) {
			break
		}
		if f := fidelityTo(anchor, runs[middle], limit, probes); f.Fails() {
			bad = middle
		} else {
			good = middle
		}
	}
	onset := newOnset(&runs[good][0], &runs[bad][0], &runs[len(runs)-1][0])
	onset.BadRuns = len(runs) - bad
	return onset
}
