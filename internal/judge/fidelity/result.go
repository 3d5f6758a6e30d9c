// Package fidelity says how far a setup's answers lie from a reference's. That
// is a distance, and says nothing of which answers are better.
package fidelity

import "perfdb/schema"

// A Verdict is what became of the answers.
type Verdict string

// The verdicts.
const (
	Same    Verdict = "same"    // no further apart than a setup is from itself
	Shifted Verdict = "shifted" // further apart than that, as quantization leaves them
	Broken  Verdict = "broken"
	Unknown Verdict = "unknown"
)

// A Side is the probed launches of one setup.
type Side struct {
	Answers []schema.Answers // one for each launch
	Probes  []schema.Probe   // of all those launches, or some, or none
}

// A Distance is how far two sides' predictions lie apart, with 95% intervals.
// It is NULL where either side has no log probabilities.
type Distance struct {
	Top1Agreement *float64 `json:"top1_agreement"` // the share of places with the same first choice, 0 to 1
	Top1Low       *float64 `json:"top1_low"`       // the low end of its 95% interval
	Top1High      *float64 `json:"top1_high"`      // the high end
	KL            *float64 `json:"kl"`             // the KL divergence in nats a token; a lower bound, since only the top tokens are known
	KLLow         *float64 `json:"kl_low"`         // the low end of its 95% interval
	KLHigh        *float64 `json:"kl_high"`        // the high end
	NoiseKL       *float64 `json:"noise_kl"`       // the divergence of the setups from themselves
	Tokens        int      `json:"tokens"`         // the number of places compared
}

// A Part is the verdict on a part of the probe.
type Part struct {
	Verdict Verdict `json:"verdict"` // same, shifted, broken or unknown
	Distance
}

// A Result holds a candidate's answers against a reference's. Its verdict is the
// worst of the parts', and its distance that of the short texts.
type Result struct {
	Verdict Verdict `json:"verdict"` // the worst of the parts: same, shifted, broken or unknown
	Distance
	Short   *Part `json:"short_texts"`  // the short texts
	Long    *Part `json:"long_context"` // the end of the long text
	Replies *Part `json:"replies"`      // greedy replies, up to where they part
	// Provisional means that no side has two launches to show the noise between them.
	Provisional bool `json:"provisional"`
	// Reason is a clause that says why, for every verdict.
	Reason string `json:"reason"`
	// ReferenceFault is set where the reference's own replies are broken.
	ReferenceFault string `json:"reference_fault,omitempty"`
}
