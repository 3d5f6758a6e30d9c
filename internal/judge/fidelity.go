package judge

import (
	"slices"

	"github.com/tidwall/gjson"

	"perfdb/internal/judge/fidelity"
	"perfdb/schema"
)

// A Fidelity holds the answers of a candidate, or of a checked run, against their reference.
type Fidelity struct {
	Ref string `json:"ref"` // the candidate or the checked run
	fidelity.Result
	ReferenceRunIDs []string `json:"reference_run_ids"` // the runs whose answers are the reference
	// Failure says why the answers fail a gate: they are broken, past its limit, or not there to be held to it.
	Failure string `json:"failure,omitempty"`
}

// BrokenAnswers begins what is said of a run or a setup whose answers are broken.
const BrokenAnswers = "its answers are broken: "

const measureWithProbe = "measure it with `perfdb run --fidelity`"

// AskedForProbe reports whether a row's run had --fidelity, whatever came of it.
func AskedForProbe(row *schema.Result) bool { return gjson.Get(row.Spec, "fidelity").Bool() }

// probeRemedy tells a run that was not asked for the probe from one whose probe failed.
func probeRemedy(unprobed run) string {
	if AskedForProbe(&unprobed[0]) {
		return "its probe failed, and `perfdb show " + unprobed.id() + "` says why"
	}
	return measureWithProbe
}

// NewFidelity compares the first run of each side. The others show the noise, where they answer
// as it does. A side that was not probed is empty. Broken answers are found without token rows.
func NewFidelity(reference, candidate []ProbedRun, limit ShiftLimit, probes *Probes) Fidelity {
	f := Fidelity{ReferenceRunIDs: []string{}}
	var first ProbedRun
	if len(reference) > 0 {
		first = reference[0]
		f.ReferenceRunIDs = []string{first.RunID}
	}
	fault := ""
	for i := 0; i < len(candidate) && fault == ""; i++ {
		fault = candidate[i].FaultAgainst(first)
	}
	f.Verdict = fidelity.Unknown
	switch {
	case len(candidate) == 0:
		f.Reason = "it was not probed; " + measureWithProbe
	case len(reference) == 0:
		f.Reason = "the reference was not probed; " + measureWithProbe
	case fault != "":
		f.Result = probes.compare(reference[:1], candidate[:1])
	default:
		reference = probes.alike(reference)
		f.Result = probes.compare(reference, probes.alike(candidate))
		for _, other := range reference[1:] {
			f.ReferenceRunIDs = append(f.ReferenceRunIDs, other.RunID)
		}
	}
	f.ReferenceFault = first.Fault()
	if fault != "" {
		f.Verdict = fidelity.Broken
		f.Reason = fault
	}
	if f.IsBroken() {
		f.Failure = BrokenAnswers + f.Reason
	} else {
		f.Failure = limit.breach(f.Result, first)
	}
	if !f.Fails() && f.Verdict != fidelity.Unknown {
		f.holdEachLaunch(reference, candidate[0], limit, probes)
	}
	return f
}

// holdEachLaunch lets no launch hide in the mean of a run's others.
func (f *Fidelity) holdEachLaunch(reference []ProbedRun, candidate ProbedRun, limit ShiftLimit, probes *Probes) {
	const inOne = "in one of its launches, "
	lacksScores := limit.IsSet() && candidate.lacks(reference[0]) != ""
	if len(candidate.Launches) < 2 || f.Verdict == fidelity.Same && !lacksScores {
		return
	}
	for _, launch := range probes.compareLaunches(reference, candidate) {
		if launch.Verdict == fidelity.Broken {
			f.Verdict, f.Reason = fidelity.Broken, inOne+launch.Reason
			f.Failure = BrokenAnswers + f.Reason
			return
		}
		if breach := limit.breach(launch, reference[0]); breach != "" {
			f.Failure = inOne + breach
		}
	}
}

// IsBroken is false for nil.
func (f *Fidelity) IsBroken() bool { return f != nil && f.Verdict == fidelity.Broken }

// Fails is false for nil.
func (f *Fidelity) Fails() bool { return f != nil && f.Failure != "" }

// Clause is what a headline says of the answers, as "answers shifted (97.9% same top token)".
func (f *Fidelity) Clause() string {
	switch f.Verdict {
	case fidelity.Same:
		return "answers the same"
	case fidelity.Shifted, fidelity.Broken:
		return "answers " + string(f.Verdict) + " (" + f.Reason + ")"
	}
	return "answers not compared"
}

// A NamedPart is the verdict on a part of the probe.
type NamedPart struct {
	Name string
	*fidelity.Part
}

// Parts returns those that could be compared.
func (f *Fidelity) Parts() []NamedPart {
	parts := []NamedPart{{"short texts", f.Short}, {"long context", f.Long}, {"replies", f.Replies}}
	return slices.DeleteFunc(parts, func(part NamedPart) bool { return part.Part == nil })
}
