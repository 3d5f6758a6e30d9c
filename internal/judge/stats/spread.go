// Package stats tells noise from change in small samples of measurements.
//
// Every value is a natural logarithm, so a difference is a ratio and a standard
// deviation is close to a coefficient of variation. docs/statistics.md explains
// the methods and gives their measured error rates.
package stats

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// leastSD stands in for a spread of zero, which rounded or repeated values give.
const leastSD = 1e-6

// A Spread is the scatter of values around the means of their own groups.
// The zero value is no evidence at all.
type Spread struct {
	Squares float64
	DF      int // degrees of freedom
}

// SpreadOf returns the scatter of one group.
func SpreadOf(values []float64) Spread {
	if len(values) < 2 {
		return Spread{}
	}
	df := len(values) - 1
	return Spread{Squares: stat.Variance(values, nil) * float64(df), DF: df}
}

// Plus pools two spreads.
func (s Spread) Plus(other Spread) Spread {
	return Spread{Squares: s.Squares + other.Squares, DF: s.DF + other.DF}
}

// SD returns the standard deviation. It is never quite zero.
func (s Spread) SD() float64 {
	if s.DF == 0 || s.Squares <= 0 {
		return leastSD
	}
	return max(math.Sqrt(s.Squares/float64(s.DF)), leastSD)
}

// exceeds is a one-sided F test at level alpha.
func (s Spread) exceeds(other Spread, alpha float64) bool {
	if s.DF == 0 || other.DF == 0 {
		return false
	}
	ratio := s.SD() / other.SD()
	return distuv.F{D1: float64(s.DF), D2: float64(other.DF)}.Survival(ratio*ratio) < alpha
}

// Mean returns the arithmetic mean.
func Mean(values []float64) float64 {
	return stat.Mean(values, nil)
}

// Percent turns a difference of logarithms into a change in percent.
func Percent(diff float64) float64 {
	return 100 * math.Expm1(diff)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Pick returns the values at the given positions.
func Pick[T any](values []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = values[position]
	}
	return picked
}

// span returns the positions from, from+1, … to-1.
func span(from, to int) []int {
	positions := make([]int, to-from)
	for i := range positions {
		positions[i] = from + i
	}
	return positions
}

// known is the degrees of freedom of a noise that is assumed, not measured.
const known = math.MaxInt

type quantile struct {
	tail float64
	df   int
}

// Comparisons and walks ask for the same few quantiles again and again, and each takes a search.
var quantiles sync.Map

// critical returns the value that Student's t exceeds with probability tail.
func critical(tail float64, df int) float64 {
	if df == known {
		return -distuv.UnitNormal.Quantile(tail)
	}
	if value, ok := quantiles.Load(quantile{tail, df}); ok {
		return value.(float64)
	}
	value := -distuv.StudentsT{Sigma: 1, Nu: float64(df)}.Quantile(tail)
	quantiles.Store(quantile{tail, df}, value)
	return value
}

// twoSidedP returns how often Student's t is further from zero than t.
func twoSidedP(t float64, df int) float64 {
	if df == known {
		return 2 * distuv.UnitNormal.CDF(-math.Abs(t))
	}
	return 2 * distuv.StudentsT{Sigma: 1, Nu: float64(df)}.CDF(-math.Abs(t))
}

// below returns how often Student's t is less than t.
func below(t float64, df int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(df)}.CDF(t)
}

// MeanMargin returns the half-width of the 95% interval of the mean of some
// launches, and whether it rests on a noise that is assumed.
func MeanMargin(values []float64, noise Noise) (half float64, provisional bool) {
	spread := SpreadOf(values)
	root := math.Sqrt(float64(len(values)))
	if spread.DF < enoughDF {
		return critical(0.025, known) * max(noise.Assumed, spread.SD()) / root, true
	}
	return critical(0.025, spread.DF) * max(noise.Least, spread.SD()) / root, false
}
