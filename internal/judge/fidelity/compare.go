package fidelity

import "perfdb/schema"

// Compare holds a candidate's answers against a reference's.
func Compare(reference, candidate Side) Result {
	var first schema.Answers
	if len(reference.Answers) > 0 {
		first = reference.Answers[0]
	}
	for _, launch := range candidate.Answers {
		if fault := Fault(first, launch); fault != "" {
			return Result{Verdict: Broken, Reason: fault}
		}
	}
	return Result{Verdict: Unknown, Reason: "their log probabilities are not compared"}
}
