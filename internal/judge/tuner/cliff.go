package tuner

import (
	"math"
	"math/rand/v2"
)

// A cliff is a plane through the space, beyond which every score is lower by the same step, as where
// the batch outgrows the KV cache. The best setup often lies at its edge, which no smooth model finds.
// It has a term for each flag and one for its place, each with a standard normal prior.
type cliff []float64

// side is 1 or -1.
func (c cliff) side(axes []axis, setup Setup) float64 {
	along, length := 0.0, 0.0
	for f, a := range axes {
		place := a[setup[f]]
		if math.IsNaN(place) {
			place = float64(setup[f]) / float64(max(len(a)-1, 1))
		}
		slope := c[f] * math.Abs(c[f]) // so that few flags matter to most cliffs
		along += slope * (place - 0.5)
		length += slope * slope
	}
	return math.Copysign(1, along-0.3*c[len(axes)]*math.Sqrt(length))
}

// moved returns a cliff nearby or, at times, any other. The move keeps the prior as it is.
func (c cliff) moved(random *rand.Rand) cliff {
	step := []float64{0.15, 0.4, 1}[random.IntN(3)]
	next := make(cliff, len(c))
	for i := range c {
		next[i] = math.Sqrt(1-step*step)*c[i] + step*random.NormFloat64()
	}
	return next
}
