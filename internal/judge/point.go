package judge

import (
	"cmp"
	"fmt"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A point is the rows of one workload in any number of runs, oldest first.
type point struct {
	schema.Workload
	rows []*schema.Result
}

// pointsOf returns the points of runs in order of phase, lengths and load.
func pointsOf(runs ...run) []point {
	var points []point
	index := map[string]int{}
	for _, r := range runs {
		for i := range r {
			if r[i].Status == schema.StatusInterrupted { // neither a measurement nor a failure
				continue
			}
			at, seen := index[r[i].WorkloadID]
			if !seen {
				at, index[r[i].WorkloadID] = len(points), len(points)
				points = append(points, point{Workload: r[i].Workload})
			}
			points[at].rows = append(points[at].rows, &r[i])
		}
	}
	slices.SortFunc(points, func(a, b point) int { return compareWorkloads(&a.Workload, &b.Workload) })
	return points
}

func compareWorkloads(a, b *schema.Workload) int {
	return cmp.Or(cmp.Compare(b.Phase, a.Phase), // serve, prefill, decode
		compareKnown(a.InputTokens, b.InputTokens), compareKnown(a.OutputTokens, b.OutputTokens),
		compareKnown(a.Concurrency, b.Concurrency), compareKnown(a.Rate, b.Rate),
		cmp.Compare(a.WorkloadID, b.WorkloadID))
}

func compareKnown[T int | float64](a, b *T) int {
	return cmp.Compare(orZero(a), orZero(b))
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

// A group is the values of one measure in one launch or one run.
type group struct {
	key    string
	rows   []*schema.Result
	values []float64
}

func launchKey(row *schema.Result) string {
	if row.LaunchID == "" {
		return fmt.Sprintf("%s/%d/%d", row.RunID, row.Point, row.Repeat)
	}
	return row.LaunchID
}

func (p point) launches(m measure) []group { return p.groups(m, launchKey) }

func (p point) runs(m measure) []group {
	return p.groups(m, func(row *schema.Result) string { return row.RunID })
}

func (p point) groups(m measure, keyOf func(*schema.Result) string) []group {
	var groups []group
	index := map[string]int{}
	for _, row := range p.rows {
		value, ok := m.of(row)
		if !ok {
			continue
		}
		key := keyOf(row)
		at, seen := index[key]
		if !seen {
			at, index[key] = len(groups), len(groups)
			groups = append(groups, group{key: key})
		}
		groups[at].rows, groups[at].values = append(groups[at].rows, row), append(groups[at].values, value)
	}
	return groups
}

// eachLaunch gives the mean of each launch that has no zero, with its rows.
func (p point) eachLaunch(m *measure, yield func(value float64, rows []*schema.Result)) {
	if len(p.rows) == 1 { // as at most points of most runs, of which a walk sees thousands
		if value, ok := m.of(p.rows[0]); ok && value > 0 {
			yield(value, p.rows)
		}
		return
	}
	for _, launch := range p.launches(*m) {
		if !hasZero(launch) {
			yield(average(launch.values), launch.rows)
		}
	}
}

// center is the mean over the launches, or nil where there is none.
func (p point) center(m *measure) *float64 {
	if len(p.rows) > 1 {
		return center(p.launches(*m))
	}
	if value, ok := m.of(p.rows[0]); ok {
		return &value
	}
	return nil
}

func (p point) launchCount() int {
	keys := map[string]bool{}
	for _, row := range p.rows {
		keys[launchKey(row)] = true
	}
	return len(keys)
}

// averages returns one value per group.
func averages(groups []group) []float64 {
	values := make([]float64, len(groups))
	for i, g := range groups {
		values[i] = average(g.values)
	}
	return values
}

// center gives each group the same weight. It is nil where there is none.
func center(groups []group) *float64 {
	if len(groups) == 0 {
		return nil
	}
	return new(average(averages(groups)))
}

func hasZero(g group) bool { return !positive(g.values) }

func sampleOf(launches []group) stats.Sample {
	sample := make(stats.Sample, len(launches))
	for i, launch := range launches {
		sample[i] = logs(launch.values)
	}
	return sample
}

// status is that of the newest run at the point: ok if any repeat was.
func (p point) status() string {
	newest := p.rows[len(p.rows)-1]
	for _, row := range p.rows {
		if row.RunID == newest.RunID && row.Status == schema.StatusOK {
			return schema.StatusOK
		}
	}
	return cmp.Or(newest.Status, schema.StatusFailed)
}

// bestStatus is ok if any run was, so that a reference's bad night excuses no candidate.
func (p point) bestStatus() string {
	if slices.ContainsFunc(p.rows, func(row *schema.Result) bool { return row.Status == schema.StatusOK }) {
		return schema.StatusOK
	}
	return p.status()
}

func tallyOf(rows []*schema.Result) stats.Tally { return failedRequests.tally(rows) }

// mean averages a column over the rows that have it.
func (p point) mean(column func(*schema.Result) *float64) (float64, bool) {
	var values []float64
	for _, row := range p.rows {
		if value := column(row); value != nil {
			values = append(values, *value)
		}
	}
	return stats.Mean(values), len(values) > 0
}
