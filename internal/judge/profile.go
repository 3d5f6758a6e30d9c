package judge

import (
	"slices"

	"perfdb/schema"
)

// A Profile is what some runs measured at one workload.
type Profile struct {
	schema.Workload
	point point
}

// Profiles pools rows by workload, in order of phase, lengths and load.
func Profiles(rows []schema.Result) []Profile {
	var profiles []Profile
	for _, p := range pointsOf(sortedRuns(schema.Selection{Rows: rows})...) {
		profiles = append(profiles, Profile{p.Workload, p})
	}
	return profiles
}

// Center returns the value that a comparison gives for these runs: the
// geometric mean over their launches. It is nil where none has the metric.
func (p Profile) Center(metric schema.Metric) *float64 {
	return center(p.point.launches(measureOf(metric)))
}

// Launches counts the lives of the server that measured the workload.
func (p Profile) Launches() int { return p.measured().launchCount() }

// Repeats counts the measurements of the workload, in all launches.
func (p Profile) Repeats() int { return len(p.measured().rows) }

// measured leaves out the rows that failed or were not run.
func (p Profile) measured() point {
	notOK := func(row *schema.Result) bool { return row.Status != schema.StatusOK }
	return point{p.Workload, slices.DeleteFunc(slices.Clone(p.point.rows), notOK)}
}

// Newest returns the last row at the workload.
func (p Profile) Newest() *schema.Result { return p.point.rows[len(p.point.rows)-1] }

// Measured returns the estimate's metric, which a comparison may have divided by the GPUs.
func (e Estimate) Measured() schema.Metric { return e.measure.Metric }

// Frontier returns the pairs of speed per user and throughput that no other
// beats on both counts, fastest for a user first.
func Frontier(pairs [][2]float64) [][2]float64 {
	all := make(curve, len(pairs))
	for i, pair := range pairs {
		all[i] = tradeoff{pair[0], pair[1]}
	}
	var best [][2]float64
	for _, t := range all.frontier() {
		best = append(best, [2]float64{t.speed, t.throughput})
	}
	return best
}
