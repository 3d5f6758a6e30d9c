package stats

import (
	"math"
	"slices"
)

const (
	outlierAlpha = 0.01
	// straySDs is how far a stray lies from the middle of its group.
	straySDs = 5
	// medianOfHalfNormal turns a median distance into a standard deviation.
	medianOfHalfNormal = 0.6745
)

// Strays marks the values that lie too far from the middle of their group to be
// noise. Higher is better, and the noise is taken to be at least least.
//
// The yardstick is the median distance in all the groups, so up to half of the
// values may stray. least has a vote too, since one distance alone cannot tell
// a noisy machine from a broken launch.
func Strays(groups [][]float64, least float64) [][]bool {
	middles := make([]float64, len(groups))
	distances := []float64{least * medianOfHalfNormal}
	for i, group := range groups {
		if len(group) == 0 {
			continue
		}
		// Of two middle values the better counts: faults slow a server down.
		sorted := slices.Sorted(slices.Values(group))
		middles[i] = sorted[len(sorted)/2]
		for rank, value := range sorted {
			if rank != len(sorted)/2 {
				distances = append(distances, math.Abs(value-middles[i]))
			}
		}
	}
	slices.Sort(distances)
	typical := distances[(len(distances)-1)/2] / medianOfHalfNormal
	far := straySDs * max(least, typical)

	strays := make([][]bool, len(groups))
	for i, group := range groups {
		strays[i] = make([]bool, len(group))
		for j, value := range group {
			strays[i][j] = math.Abs(value-middles[i]) > far
		}
	}
	return strays
}

// Scatter returns the noise of several series in which higher is better: their
// spread without steps, strays and outliers. used holds the positions in each
// series that it rests on.
func Scatter(series [][]float64, assumed float64) (spread Spread, used [][]int) {
	type level struct {
		series    int
		positions []int
	}
	var all []level
	var groups [][]float64
	for i, values := range series {
		for _, positions := range levels(values) {
			all = append(all, level{i, positions})
			groups = append(groups, Pick(values, positions))
		}
	}
	used = make([][]int, len(series))
	for i, strays := range Strays(groups, assumed) {
		var near []int
		for j, position := range all[i].positions {
			if !strays[j] {
				near = append(near, position)
			}
		}
		values := series[all[i].series]
		kept, _ := splitOutliers(values, near, assumed)
		if len(kept) > 1 {
			spread = spread.Plus(SpreadOf(Pick(values, kept)))
			used[all[i].series] = append(used[all[i].series], kept...)
		}
	}
	return spread, used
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
