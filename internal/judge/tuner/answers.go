package tuner

import (
	"slices"

	"perfdb/internal/judge"
)

// This file keeps a setup from winning by answering wrongly.

// AnswersOf returns what a launch's answers are held to: those of the reference's first sound launch.
// They are not probed where there is none.
func (p Problem) AnswersOf(launches []Launch) judge.ProbedRun {
	for _, launch := range history(launches).of(p.Reference()) {
		if launch.Probed.IsSound() {
			return launch.Probed
		}
	}
	return judge.ProbedRun{}
}

// barBroken fails the launches whose answers are broken beside the reference's, or could not be probed as those were.
func (p Problem) barBroken(h history) {
	reference := p.AnswersOf(h)
	for i, launch := range h {
		if launch.Failure != "" {
			continue
		}
		wasToBeProbed := judge.AskedForProbe(&launch.Rows[0])
		switch fault := launch.Probed.FaultAgainst(reference); {
		case fault != "":
			h[i].Failure = judge.BrokenAnswers + fault
		case wasToBeProbed && reference.IsProbed() && !launch.Probed.IsProbed() && !launch.Setup.is(p.Reference()):
			h[i].Failure = "its answers could not be probed"
		}
	}
}

// referenceFault says why no setup's answers can be held to the reference's, with the remedy, or returns "".
func (p Problem) referenceFault(h history) string {
	own := h.of(p.Reference())
	if p.AnswersOf(h).IsProbed() {
		return ""
	}
	if at := slices.IndexFunc(own, func(l Launch) bool { return l.Probed.IsProbed() }); at >= 0 {
		return judge.BrokenAnswers + own[at].Probed.Fault() + ". Put a setup that answers well first in each --sweep; " +
			"with dummy weights, begin anew with --fidelity=false"
	}
	if p.MaxShift.IsSet() && (len(own.served()) > 0 || len(own) >= tries) {
		return "it could not be probed, so --max-shift cannot be checked. `perfdb show " + own[0].Rows[0].RunID + "` says why"
	}
	return ""
}
