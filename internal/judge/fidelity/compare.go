package fidelity

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"perfdb/schema"
)

// Compare holds a candidate's answers against a reference's. One broken launch
// makes the candidate broken, while the reference's broken launches are left out.
func Compare(reference, candidate Side) Result {
	standard, referenceFault := soundest(reference.Answers)
	result := distances(sound(launchesOf(reference.Probes), standard), launchesOf(candidate.Probes))
	result.ReferenceFault = referenceFault
	switch {
	case !slices.ContainsFunc(candidate.Answers, IsProbed):
		return Result{Verdict: Unknown, Reason: "it was not probed", ReferenceFault: referenceFault}
	case !IsProbed(standard):
		result = Result{Verdict: Unknown, Reason: "the reference was not probed"}
	case referenceFault != "":
		result = Result{Verdict: Unknown, Reason: "the reference's own answers are broken", ReferenceFault: referenceFault}
	}
	for _, launch := range candidate.Answers {
		if fault := Fault(standard, launch); fault != "" {
			result.Verdict, result.Reason = Broken, fault
			break
		}
	}
	return result
}

// soundest returns the first launch in which the others find no fault, or else the first with its fault.
func soundest(launches []schema.Answers) (standard schema.Answers, fault string) {
	launches = slices.DeleteFunc(slices.Clone(launches), func(a schema.Answers) bool { return !IsProbed(a) })
	if len(launches) == 0 {
		return schema.Answers{}, ""
	}
	standard = launches[0]
	for _, other := range launches[1:] {
		if Fault(other, standard) != "" && Fault(standard, other) == "" {
			standard = other
		}
	}
	return standard, Fault(schema.Answers{}, standard)
}

func sound(launches []launch, standard schema.Answers) []launch {
	return slices.DeleteFunc(launches, func(l launch) bool { return Fault(standard, l.answers) != "" })
}

func distances(reference, candidate []launch) Result {
	if len(reference) == 0 || len(candidate) == 0 {
		return Result{Verdict: Unknown, Reason: "the probe's rows of one side are not in this warehouse"}
	}
	for _, a := range reference {
		for _, b := range candidate {
			if reason := obstacle(a, b); reason != "" {
				return Result{Verdict: Unknown, Reason: reason}
			}
		}
	}
	// Decoding and a long context are at least as noisy as a short prefill.
	noise := shortTexts.floor(reference, candidate)
	short := shortTexts.judge(reference, candidate, noise)
	result := Result{
		Short:       short,
		Long:        longText.judge(reference, candidate, highest(noise, longText.floor(reference, candidate))),
		Replies:     replies.judge(reference, candidate, highest(noise, replies.floor(reference, candidate))),
		Provisional: !hasTwoLaunches(reference) && !hasTwoLaunches(candidate),
	}
	main := cmp.Or(short, result.Replies)
	if main == nil {
		return Result{Verdict: Unknown, Reason: "they have no log probabilities in common, but its replies look sound"}
	}
	result.Distance = main.Distance
	result.Verdict = Same
	result.Reason = sameTop(main) + ", within the noise"
	result.worsen(main, "")
	result.worsen(result.Long, " in the long context")
	result.worsen(result.Replies, " in its replies")
	for _, l := range candidate {
		if fault := derailment(reference[0], l); fault != "" && result.Verdict != Broken {
			result.Verdict, result.Reason = Broken, fault
		}
		if failed := l.failedScores(); failed > reference[0].failedScores() && result.Verdict != Broken {
			result.Verdict = Unknown
			result.Reason = fmt.Sprintf("the server failed to score %d of the texts", failed)
		}
	}
	return result
}

var severity = map[Verdict]int{Same: 0, Shifted: 1, Broken: 2}

func (r *Result) worsen(part *Part, where string) {
	if part != nil && severity[part.Verdict] > severity[r.Verdict] {
		r.Verdict = part.Verdict
		r.Reason = sameTop(part) + where
	}
}

func sameTop(part *Part) string { return AgreementText(*part.Top1Agreement) + " same top token" }

// AgreementText rounds down, so that 100% means every token.
func AgreementText(share float64) string { return fmt.Sprintf("%.1f%%", math.Floor(1000*share)/10) }

func hasTwoLaunches(side []launch) bool {
	return slices.ContainsFunc(side, func(l launch) bool { return l.id != side[0].id })
}
