package tuner

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
)

// An axis places a flag's values between 0 and 1. A choice, such as fp8 or auto, has no place and is NaN.
type axis []float64

func (s Space) axes() []axis {
	axes := make([]axis, len(s.Flags))
	for f, flag := range s.Flags {
		axes[f] = axisOf(flag.Values)
	}
	return axes
}

func axisOf(values []string) axis {
	places := make(axis, len(values))
	var sorted []float64
	for i, value := range values {
		places[i] = number(value)
		if !math.IsNaN(places[i]) {
			sorted = append(sorted, places[i])
		}
	}
	slices.Sort(sorted)
	sorted = slices.Compact(sorted)
	if len(sorted) < 2 {
		return slices.Repeat(axis{math.NaN()}, len(values))
	}
	scale := scaleOf(sorted)
	low, high := scale(sorted[0]), scale(sorted[len(sorted)-1])
	for i, place := range places {
		if !math.IsNaN(place) {
			places[i] = (scale(place) - low) / (high - low)
		}
	}
	return places
}

// scaleOf returns the scale on which like steps should have like effects.
func scaleOf(sorted []float64) func(float64) float64 {
	switch least, most := sorted[0], sorted[len(sorted)-1]; {
	case least <= 0: // 0 and -1 often mean "off", so only the order is known
		return func(x float64) float64 { return float64(slices.Index(sorted, x)) }
	case most >= 4*least: // sizes
		return math.Log
	}
	return func(x float64) float64 { return x }
}

// number reads 0.9, 8192 or 8K, and returns NaN for anything else.
func number(value string) float64 {
	x, err := strconv.ParseFloat(value, 64)
	if err == nil && !math.IsInf(x, 0) {
		return x
	}
	size, err := humanize.ParseBytes(value)
	if err != nil {
		return math.NaN()
	}
	return float64(size)
}

// distance is 1 between the ends of an axis, and NaN where either value is a choice.
func (a axis) distance(i, j int) float64 {
	if i == j {
		return 0
	}
	return math.Abs(a[i] - a[j])
}

// Sorted returns the choices as they were given, and then the numbers from the least.
func (f Flag) Sorted() []string {
	values := slices.Clone(f.Values)
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	return values
}
