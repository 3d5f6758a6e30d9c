package fidelity

import (
	"fmt"
	"slices"

	"perfdb/schema"
)

// derailment says where most replies take a token that the reference all but rules out.
// The mean divergence misses that, since a reply counts only up to where it parts.
func derailment(reference, candidate launch) string {
	groups := []struct {
		name string
		has  func(kind string) bool
	}{
		{"replies", func(string) bool { return true }},
		{"replies in conversations", func(kind string) bool { return kind == schema.TextTurns }},
		{"replies in the long context", func(kind string) bool { return kind == schema.TextLong }},
	}
	for _, group := range groups {
		derailed, all := 0, 0
		for key, x := range reference.texts {
			y := candidate.texts[key]
			if key.pass != schema.PassWarm || !group.has(x[0].Kind) || len(y) == 0 || x[0].PromptID != y[0].PromptID {
				continue
			}
			all++
			if derails(x, y) {
				derailed++
			}
		}
		if 3*derailed > 2*all {
			return fmt.Sprintf("%d of its %d %s take a token that the reference rules out", derailed, all, group.name)
		}
	}
	return ""
}

func derails(reference, candidate []schema.Probe) bool {
	const nats = 3 // below the first choice: a twentieth of its probability
	for i := range min(len(reference), len(candidate)) {
		x, y := &reference[i], &candidate[i]
		if !canCompare(x, y) {
			return false
		}
		if *x.TokenID != *y.TokenID {
			gap := x.TopLogprobs[0] - x.TopLogprobs[len(x.TopLogprobs)-1]
			return !slices.Contains(x.TopTokenIDs, *y.TokenID) && gap > nats
		}
	}
	return false
}
