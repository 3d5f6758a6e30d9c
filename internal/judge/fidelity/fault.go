package fidelity

import (
	"fmt"
	"math"

	"perfdb/schema"
)

// What counts as broken. Each lies far beyond what 4-bit weights do to a small model.
const (
	mostBadReplies     = 0.5
	leastSelfAgreement = 0.5
	// These are changes from the reference.
	badRepliesRise    = 0.2
	endlessRise       = 0.5
	selfAgreementFall = 0.15
	lossRise          = math.Ln2 // nats a token: the perplexity is twice as high
)

// IsProbed reports whether a launch answered the probe at all.
func IsProbed(a schema.Answers) bool { return a.ProbeBadReplies != nil }

// Fault says why a launch's answers are broken, or is empty. It needs only the
// columns of results. With a zero reference, it finds what needs no comparison.
func Fault(reference, launch schema.Answers) string {
	bad, agreement := launch.ProbeBadReplies, launch.ProbeSelfAgreement
	switch {
	case bad != nil && *bad >= mostBadReplies, rise(reference.ProbeBadReplies, bad) >= badRepliesRise:
		return fmt.Sprintf("%.0f%% of its replies, or of one kind of them, are empty, failed, repetitive or noise", 100**bad)
	case agreement != nil && *agreement < leastSelfAgreement,
		rise(agreement, reference.ProbeSelfAgreement) >= selfAgreementFall:
		return fmt.Sprintf("%.0f%% of the tokens in its replies, or in one kind of them, are ones that it would not choose itself",
			100*(1-*agreement))
	}
	if fault := lossFault(reference, launch); fault != "" {
		return fault
	}
	if rise(reference.ProbeEndlessReplies, launch.ProbeEndlessReplies) >= endlessRise {
		return fmt.Sprintf("%.0f%% of its short answers do not end, against %.0f%%",
			100**launch.ProbeEndlessReplies, 100**reference.ProbeEndlessReplies)
	}
	return ""
}

func lossFault(reference, launch schema.Answers) string {
	if reference.ProbeID != launch.ProbeID {
		return ""
	}
	parts := []struct {
		texts string
		rise  float64
	}{
		{"the fixed texts", rise(reference.ProbeLoss, launch.ProbeLoss)},
		{"conversations", rise(reference.ProbeTurnsLoss, launch.ProbeTurnsLoss)},
		{"the long context", rise(reference.ProbeLongLoss, launch.ProbeLongLoss)},
	}
	for _, part := range parts {
		if part.rise >= lossRise {
			return fmt.Sprintf("its perplexity on %s is %.1f times the reference's", part.texts, math.Exp(part.rise))
		}
	}
	return ""
}

// rise is 0 where either value is unknown.
func rise(from, to *float64) float64 {
	if from == nil || to == nil {
		return 0
	}
	return *to - *from
}
