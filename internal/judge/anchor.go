package judge

import (
	"errors"
	"fmt"
	"slices"

	"perfdb/internal/judge/fidelity"
)

// An Anchor is the answers that a config's runs are held to. Only an accepted run
// moves it, so that small shifts cannot add up night by night.
type Anchor struct {
	// Runs is the first good probed run or the last accepted one, and then the next good runs of its config, for the noise.
	Runs []ProbedRun `json:"runs"`
	// Optional means that a later run was accepted without the probe. A run that has it is still held to these.
	Optional bool `json:"optional,omitempty"`

	config string
	place  int // of the first run in its series
}

// after returns the anchor, which may be nil, once a good run has been learnt. Configs share anchors, so none is changed.
func (a *Anchor) after(r run, place int, accepted bool) *Anchor {
	probed := ProbedRunOf(r)
	switch {
	case !probed.IsProbed():
		return a
	case a == nil || accepted:
		return &Anchor{Runs: []ProbedRun{probed}, config: r[0].ConfigID, place: place}
	}
	next := *a
	next.Optional = false
	if len(a.Runs) < mostProbedRuns && r[0].ConfigID == a.config {
		next.Runs = append(slices.Clip(a.Runs), probed)
	}
	return &next
}

// excused returns the anchor, which may be nil, for runs that need not be probed.
func (a *Anchor) excused() *Anchor {
	if a == nil {
		return nil
	}
	optional := *a
	optional.Optional = true
	return &optional
}

func (a *Anchor) runs() []ProbedRun {
	if a == nil {
		return nil
	}
	return a.Runs
}

// validate refuses the anchor of a baseline file that would check nothing.
func (a *Anchor) validate() error {
	if a == nil {
		return nil
	}
	isEmpty := func(r ProbedRun) bool { return !fidelity.IsProbed(r.best()) }
	if len(a.Runs) == 0 || len(a.Runs) > mostProbedRuns || slices.ContainsFunc(a.Runs, isEmpty) {
		return errors.New(`"fidelity" needs one to three runs, each with what its launches answered; ` +
			"remove it, or write the file again with `perfdb baseline REF --out FILE`")
	}
	return nil
}

// anchorOf returns what a standard, which may be nil, holds answers to. A config that was never probed takes the series'.
func (w *walker) anchorOf(held *standard) *Anchor {
	if held != nil && held.anchor != nil {
		return held.anchor
	}
	return w.lastAnchor.excused()
}

// learnAnswers follows standard.learn.
func (w *walker) learnAnswers(r run, held *standard, accepted bool) {
	switch {
	case isProbed(r):
		held.anchor = w.anchorOf(held).after(r, len(w.trail.Steps), accepted)
		w.lastAnchor = held.anchor
	case accepted:
		for _, s := range w.byConfig {
			s.anchor = s.anchor.excused()
		}
	}
}

// holdAnswers fails a run whose answers are broken, or cannot be held to an anchor, which may be nil.
func (f *findings) holdAnswers(r run, anchor *Anchor) {
	probed := ProbedRunOf(r)
	var reference ProbedRun
	if anchor != nil {
		reference = anchor.Runs[0]
	}
	fault := probed.FaultAgainst(reference)
	switch {
	case fault != "":
		f.brokenAnswers = true
		f.ofAnswers = BrokenAnswers + fault
	case anchor == nil || interrupted(r) || !anyPointWorked(r): // such a run fails for a better reason
	case probed.IsProbed():
		if lack := probed.lacks(reference); lack != "" {
			f.ofAnswers = fmt.Sprintf("its answers cannot be held to those of run %s: %s", reference.RunID, lack)
		}
	case !anchor.Optional:
		f.ofAnswers = "it was not probed, and the good runs before it were; " + probeRemedy(r)
	}
	if f.ofAnswers != "" {
		f.problems = slices.Insert(f.problems, 0, f.ofAnswers)
	}
}
