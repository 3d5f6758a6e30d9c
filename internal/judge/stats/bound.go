package stats

import (
	"math"
	"strconv"
)

// A Bound says how far one new launch may fall from the mean of earlier ones.
type Bound struct {
	Distance    float64
	Noise       float64 // the standard deviation of one launch
	Provisional bool    // Noise is assumed, not measured
}

// predict returns the one-sided bound that a launch crosses with probability
// alpha, around a mean that is known exactly.
func predict(noise Spread, assumed, alpha float64) Bound {
	observed := noise.SD()
	z := critical(alpha, known)
	if noise.DF < enoughDF {
		// So few launches may be a regression as well as noise, so they widen the bound only so far.
		const widest = 1.5
		believed := min(max(observed, assumed), widest*assumed)
		return Bound{Distance: z * believed, Noise: believed, Provisional: true}
	}
	// The launches after the first few have passed a measured limit, so the worst of their noise is missing.
	const missingTail = 0.06
	screened := float64(noise.DF-enoughDF) / float64(noise.DF)
	t := critical(alpha, noise.DF) * (1 + missingTail*screened)
	// Student's t is wide on few launches, and a fifth must not loosen the gate
	// unless the launches are noisier than was assumed.
	distance := min(t*observed, z*assumed+t*max(observed-assumed, 0))
	return Bound{Distance: distance, Noise: observed}
}

// Catches returns the smallest regression that crosses the bound nine times in ten.
func (b Bound) Catches() float64 {
	return b.Distance + critical(1-power, known)*b.Noise
}

// RoundOutward rounds a positive limit, not a logarithm, to three significant figures.
func RoundOutward(limit float64, up bool) float64 {
	const slack = 1e-9 // 100 × 1.1 is 110, not a hair above it
	unit := math.Pow(10, math.Floor(math.Log10(limit))-2)
	digits := math.Floor(limit/unit + slack)
	if up {
		digits = math.Ceil(limit/unit - slack)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(digits*unit, 'g', 3, 64), 64)
	return rounded
}
