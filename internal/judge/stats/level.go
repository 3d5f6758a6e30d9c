package stats

import (
	"math"
	"slices"
)

const outlierAlpha = 0.01

// Singles returns a sample of launches with one value each.
func Singles(values []float64) Sample {
	return slices.Collect(slices.Chunk(values, 1))
}

// levels returns the positions between one step and the next.
func levels(values []float64) [][]int {
	steps, _ := Steps(values)
	var parts [][]int
	from := 0
	for _, step := range steps {
		parts, from = append(parts, span(from, step.At)), step.At
	}
	return append(parts, span(from, len(values)))
}

// splitOutliers is Rosner's generalized ESD test on the values at positions,
// for up to a fifth of them. It has little power on a few values, so there a
// value is also an outlier if it is far outside both the assumed noise and the
// others' spread.
func splitOutliers(values []float64, positions []int, assumed float64) (kept, outliers []int) {
	if len(positions) < 3 {
		return positions, nil
	}
	rest, count := slices.Clone(positions), 0
	for range max(1, len(positions)/5) {
		sample := Pick(values, rest)
		i := furthest(sample)
		others := slices.Delete(slices.Clone(sample), i, i+1)
		gap, sd, n := math.Abs(sample[i]-Mean(others)), SpreadOf(others).SD(), float64(len(sample))
		if gap <= assumed {
			break
		}
		outliers, rest = append(outliers, rest[i]), slices.Delete(rest, i, i+1)
		significant := twoSidedP(gap/sd/math.Sqrt(n/(n-1)), len(others)-1) < outlierAlpha/n
		if significant || len(sample) <= EnoughLaunches && gap > 5*max(assumed, sd) {
			count = len(outliers)
		}
	}
	kept = slices.Concat(rest, outliers[count:])
	slices.Sort(kept)
	return kept, slices.Sorted(slices.Values(outliers[:count]))
}

func furthest(values []float64) int {
	mean, best := Mean(values), 0
	for i, value := range values {
		if math.Abs(value-mean) > math.Abs(values[best]-mean) {
			best = i
		}
	}
	return best
}
