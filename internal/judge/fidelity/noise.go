package fidelity

import (
	"cmp"
	"math"
	"slices"

	"perfdb/schema"
)

// mostExcused is the most noise of its own that a candidate may plead. More is a change in itself.
const mostExcused = 1e-3

// A floor is how far a setup lies from itself, and the upper bound of that.
type floor struct{ kl, high float64 }

func byHigh(a, b floor) int { return cmp.Compare(a.high, b.high) }

func highest(floors ...floor) floor { return slices.MaxFunc(floors, byHigh) }

func floorOf(noise sample) floor {
	if len(noise) == 0 {
		return floor{}
	}
	kl, _ := noise.intervals()
	return floor{noise.total().meanKL(), kl.high}
}

// floor returns the noise that a section's verdict allows for.
func (s section) floor(reference, candidate []launch) floor {
	pleaded := s.noise(candidate)
	return highest(s.noise(reference), floor{min(pleaded.kl, mostExcused), min(pleaded.high, mostExcused)})
}

// noise is a side against itself: within its launches, between them, and from rounding.
func (s section) noise(side []launch) floor {
	within := sample{}
	var pairs []floor
	for i, a := range side {
		s.add(a, s.again[0], a, s.again[1], within)
		for _, b := range side[:i] {
			between := sample{}
			s.between(b, a, between)
			pairs = append(pairs, floorOf(between))
		}
	}
	rounding := s.rounding(side[0])
	noise := highest(floorOf(within), floor{rounding, rounding})
	if len(pairs) == 0 {
		return noise
	}
	// The closest pair, so that one launch that went astray cannot excuse a shift.
	return highest(noise, slices.MinFunc(pairs, byHigh))
}

// rounding is the divergence that comes of rounding the logits anew. Two passes
// over 16-bit logits are often equal to the bit, and then show none of the noise
// that another batch would bring. The gaps between the top tokens show the step.
func (s section) rounding(l launch) float64 {
	var steps, spreads []float64
	for key, text := range l.texts {
		if !slices.Contains(s.passes, key.pass) || !s.has(text[0].Kind) {
			continue
		}
		for i := range text {
			if hasLogprobs(&text[i]) {
				steps = append(steps, logitStep(&text[i]))
				spreads = append(spreads, spread(&text[i]))
			}
		}
	}
	if len(steps) == 0 {
		return 0
	}
	slices.Sort(steps)
	slices.Sort(spreads) // so that the sum does not depend on the map's order
	sum := 0.0
	for _, one := range spreads {
		sum += one
	}
	// Rounding adds a variance of step²/12 to a logit on each side, and KL is half the variance.
	step := steps[len(steps)/2]
	return step * step / 12 * sum / float64(len(spreads))
}

// logitStep returns the coarsest step of a 16-bit logit that divides every gap, or 0.
func logitStep(row *schema.Probe) float64 {
	const coarsest, finest, tolerance = 0.25, 1.0 / 64, 3e-4
	for step := coarsest; step >= finest; step /= 2 {
		misses := func(logprob float64) bool {
			return math.Abs(math.Remainder(row.TopLogprobs[0]-logprob, step)) > tolerance
		}
		if !slices.ContainsFunc(row.TopLogprobs, misses) {
			return step
		}
	}
	return 0
}

// spread is how much a prediction can be moved: 0 where one token is certain.
func spread(row *schema.Probe) float64 {
	spread := 1.0
	for _, logprob := range row.TopLogprobs {
		spread -= math.Exp(2 * logprob)
	}
	return max(spread, 0)
}
