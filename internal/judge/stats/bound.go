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

// Predict returns the one-sided bound that a new launch crosses by chance with
// probability alpha. It is at least 1%.
func Predict(values []float64, assumed, alpha float64) Bound {
	n, observed := len(values), SpreadOf(values).SD()
	bound := Bound{Noise: observed, Provisional: n < EnoughLaunches}
	switch {
	case bound.Provisional:
		bound.Noise = max(assumed, observed)
		bound.Distance = critical(alpha, known) * bound.Noise
	case observed <= assumed:
		// Student's t is wide on few launches; a fifth must not loosen the gate.
		bound.Distance = min(critical(alpha, n-1)*observed, critical(alpha, known)*assumed)
	default:
		bound.Distance = critical(alpha, n-1) * observed
	}
	bound.Distance = max(bound.Distance*math.Sqrt(1+1/float64(n)), leastChange)
	return bound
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
