package judge

import (
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// recentLaunches is how far back a group's launches still say how noisy it is today.
const recentLaunches = 100

// A past holds the other launches of the sides' models and GPUs, in groups of
// one name and config, each by workload id.
type past []map[string]point

// newPast leaves out the sides' own launches, which would otherwise count twice.
func newPast(related []schema.Result, sides ...*Side) past {
	own := map[string]bool{}
	for _, side := range sides {
		for _, p := range side.points {
			for _, row := range p.rows {
				own[launchKey(row)] = true
			}
		}
	}
	var rows []schema.Result
	for i := range related {
		row := &related[i]
		alike := func(s *Side) bool {
			return row.Model != "" && row.Model == s.Setup.Model && row.GPU == s.Setup.GPU && row.Engine == s.Setup.Engine
		}
		if !own[launchKey(row)] && steering(row) != tagExclude && slices.ContainsFunc(sides, alike) {
			rows = append(rows, *row)
		}
	}
	var order [][2]string
	runs := map[[2]string][]run{}
	relaunched := relaunchedNames(rows)
	for _, r := range sortedRuns(schema.Selection{Rows: rows}) {
		key := [2]string{r[0].Name, r[0].ConfigID}
		// People give each trial a new name. Where the launch is known, the setup tells what is alike.
		if !relaunched[key] && r[0].LaunchCmd != "" {
			key = [2]string{"", r[0].SetupID}
		}
		if runs[key] == nil {
			order = append(order, key)
		}
		runs[key] = append(runs[key], r)
	}
	groups := make(past, len(order))
	for i, key := range order {
		groups[i] = map[string]point{}
		for _, p := range pointsOf(runs[key]...) {
			groups[i][p.WorkloadID] = p
		}
	}
	return groups
}

// relaunchedNames reports for each name and config whether it has several launches.
func relaunchedNames(rows []schema.Result) map[[2]string]bool {
	relaunched, launches := map[[2]string]bool{}, map[[3]string]string{}
	for i := range rows {
		row := &rows[i]
		at := [3]string{row.Name, row.ConfigID, row.WorkloadID}
		if first, seen := launches[at]; !seen {
			launches[at] = launchKey(row)
		} else if first != launchKey(row) {
			relaunched[[2]string{row.Name, row.ConfigID}] = true
		}
	}
	return relaunched
}

// spread returns the scatter between launches of a measure's mean over the pairs' workloads.
func (p past) spread(pairs []pair, m measure) stats.Spread {
	var reference, candidate []string
	for _, pair := range pairs {
		reference, candidate = append(reference, pair.reference.WorkloadID), append(candidate, pair.candidate.WorkloadID)
	}
	spread := p.spreadAt(reference, m)
	if !slices.Equal(reference, candidate) {
		spread = spread.Plus(p.spreadAt(candidate, m))
	}
	return spread
}

func (p past) spreadAt(workloadIDs []string, m measure) stats.Spread {
	var spread stats.Spread
	for _, group := range p {
		points := make([]point, len(workloadIDs))
		for i, id := range workloadIDs {
			points[i] = group[id]
		}
		if means, _ := acrossPoints(points, m); len(means) > 1 {
			spread = spread.Plus(stats.Scatter(means[max(0, len(means)-recentLaunches):], m.assumedNoise()))
		}
	}
	return spread
}
