package judge

import (
	"slices"

	"perfdb/internal/judge/fidelity"
)

// This file holds a run's token rows against its anchor, for a check or a line of status.
// A vetting does the same for the runs before it.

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
	c.doubtAnchor(anchor, checked)
	if checked.steering() == tagAccept && ProbedRunOf(checked).Fault() != "" {
		c.Warnf(Serious, "baseline=accept has no effect on a run whose answers are broken without any reference; "+
			"with dummy weights, measure without --fidelity")
	}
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

// doubtAnchor warns of a first night that was broken in a way that only a sound one shows.
func (c *Check) doubtAnchor(anchor *Anchor, checked run) {
	own := ProbedRunOf(checked)
	if anchor == nil || !own.IsSound() {
		return
	}
	if fault := anchor.Runs[0].FaultAgainst(own); fault != "" {
		c.Warnf(Serious, "the answers are held to those of run %s, which are broken beside this run's (%s); "+
			"if this run is the sound one: %s", anchor.Runs[0].RunID, fault, AcceptCommand(checked))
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

// sinceAnchor returns the probed steps that lead from the anchor of the last one to it, with both.
// It leaves out other configs from the first turn of that step's own.
func sinceAnchor(steps []Step) []*Step {
	last := &steps[len(steps)-1]
	path := []*Step{&steps[last.anchor.place]}
	hasBegun := path[0].Rows[0].ConfigID == last.Rows[0].ConfigID
	for i := last.anchor.place + 1; i < len(steps)-1; i++ {
		step := &steps[i]
		isOwn := step.Rows[0].ConfigID == last.Rows[0].ConfigID
		hasBegun = hasBegun || isOwn
		if (isOwn || !hasBegun) && !step.Excluded && !step.brokenAnswers && isProbed(step.Rows) {
			path = append(path, step)
		}
	}
	return append(path, last)
}

// shiftOnset finds where the runs that lead to the last step passed the limit. That is after the last one that the
// vetting left, and no later than the next that it barred. It halves those between, which failed for other reasons.
func shiftOnset(steps []Step, limit ShiftLimit, probes *Probes) Onset {
	anchor, path := steps[len(steps)-1].anchor, sinceAnchor(steps)
	good, bad := len(path)-2, len(path)-1
	for ; good > 0 && !path[good].learnt; good-- {
		if path[good].barred {
			bad = good
		}
	}
	for bad-good > 1 {
		middle := (good + bad) / 2
		if !probes.has(ProbedRunOf(path[middle].Rows)) {
			break
		}
		if f := fidelityTo(anchor, path[middle].Rows, limit, probes); f.Fails() {
			bad = middle
		} else {
			good = middle
		}
	}
	onset := newOnset(&path[good].Rows[0], &path[bad].Rows[0], &path[len(path)-1].Rows[0])
	onset.BadRuns = len(path) - bad
	return onset
}
