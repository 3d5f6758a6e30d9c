package stats

import (
	"math"
	"slices"
)

const (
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
