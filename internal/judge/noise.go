package judge

import (
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

const (
	// recentLaunches is how far back a group's launches still say how noisy it is today.
	recentLaunches = 100
	// With this share of its requests failing, a point shows a fault and not the machine's noise.
	faultyShare = 0.01
)

// A NoiseSource is the runs of one name, apart from the sides, that gave a comparison its noise.
type NoiseSource struct {
	Name   string   `json:"name"`    // the runs' name
	RunIDs []string `json:"run_ids"` // their ids
}

// A past holds the other launches of the sides' models and GPUs.
type past struct {
	runs   []run
	groups []map[string]point // of one name and config, each by workload id
}

// newPast leaves out faulty runs, and the sides' own launches, which would otherwise count twice.
func newPast(related []schema.Result, sides []Side) past {
	own := map[string]bool{}
	for _, side := range sides {
		for _, p := range side.points {
			for _, row := range p.rows {
				own[launchKey(row)] = true
			}
		}
	}
	unfit := map[string]bool{}
	for i := range related {
		row := &related[i]
		if faulty(row) || ProbedRunOf(related[i:i+1]).Fault() != "" || row.RunStatus == schema.RunInterrupted || steering(row) == tagExclude {
			unfit[row.RunID] = true
		}
	}
	var rows []schema.Result
	for i := range related {
		row := &related[i]
		if !own[launchKey(row)] && !unfit[row.RunID] && sharesMachine(row, sides) {
			rows = append(rows, *row)
		}
	}
	p := past{runs: sortedRuns(schema.Selection{Rows: rows})}
	for _, alike := range groupAlike(p.runs, relaunchedNames(slices.Concat(p.runs...))) {
		byWorkload := map[string]point{}
		for _, at := range pointsOf(alike...) {
			byWorkload[at.WorkloadID] = at
		}
		p.groups = append(p.groups, byWorkload)
	}
	return p
}

func faulty(row *schema.Result) bool {
	return row.Status == schema.StatusFailed || tallyOf([]*schema.Result{row}).Rate() >= faultyShare
}

func sharesMachine(row *schema.Result, sides []Side) bool {
	for i := range sides {
		setup := &sides[i].Setup
		if row.Model != "" && row.Model == setup.Model && gpu.Same(row.GPU, setup.GPU) && row.Engine == setup.Engine {
			return true
		}
	}
	return false
}

// groupAlike groups the runs that should differ only by noise and lasting changes.
func groupAlike(runs []run, relaunched map[[2]string]bool) [][]run {
	return groupBy(runs, func(r run) [2]string {
		key := [2]string{r[0].Name, r[0].ConfigID}
		// People give each trial a new name. Where the launch is known, the setup tells what is alike.
		// A bisection's commits may differ in what no setup records.
		if !relaunched[key] && r[0].LaunchCmd != "" && r[0].StudyID == "" {
			return [2]string{"", r[0].SetupID}
		}
		return key
	})
}

// groupBy keeps the order of the items, and of the groups' first items.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		at, seen := index[key]
		if !seen {
			at = len(groups)
			index[key] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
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

// pastNoise is the scatter between earlier launches, and the runs that show it.
type pastNoise struct {
	spread stats.Spread
	runIDs []string
}

// noise is that of a measure's mean over the pairs' workloads.
func (p past) noise(pairs []pair, m measure) pastNoise {
	var reference, candidate []string
	for _, pair := range pairs {
		reference = append(reference, pair.reference.WorkloadID)
		candidate = append(candidate, pair.candidate.WorkloadID)
	}
	launches := p.launchesAt(reference, m)
	if !slices.Equal(reference, candidate) {
		launches = append(launches, p.launchesAt(candidate, m)...)
	}
	if len(launches) == 0 {
		return pastNoise{}
	}
	series := make([][]float64, len(launches))
	for i, alike := range launches {
		for _, launch := range alike {
			series[i] = append(series[i], m.gain(launch.mean))
		}
	}
	spread, used := stats.Scatter(series, m.assumedNoise())
	noise := pastNoise{spread: spread}
	for i, positions := range used {
		for _, launch := range stats.Pick(launches[i], positions) {
			noise.runIDs = append(noise.runIDs, launch.runIDs...)
		}
	}
	return noise
}

// launchesAt returns the recent launches of each group that has several at these workloads.
func (p past) launchesAt(workloadIDs []string, m measure) [][]launchMean {
	var all [][]launchMean
	for _, group := range p.groups {
		points := make([]point, len(workloadIDs))
		for i, id := range workloadIDs {
			points[i] = group[id]
		}
		if launches, _ := acrossPoints(points, m); len(launches) > 1 {
			all = append(all, launches[max(0, len(launches)-recentLaunches):])
		}
	}
	return all
}

// A launchMean is the mean of one launch's logarithms at several points.
type launchMean struct {
	mean   float64
	runIDs []string
}

// acrossPoints returns the launches that measured every point.
func acrossPoints(points []point, m measure) (launches []launchMean, everyLaunch bool) {
	var all []group
	for _, p := range points {
		all = append(all, slices.DeleteFunc(p.launches(m), hasZero)...)
	}
	byLaunch := groupBy(all, func(g group) string { return g.key })
	for _, parts := range byLaunch {
		if len(parts) == len(points) {
			launches = append(launches, launchMean{stats.Mean(logs(averages(parts))), runIDsOf(parts)})
		}
	}
	return launches, len(launches) == len(byLaunch)
}

func runIDsOf(launches []group) []string {
	var ids []string
	for _, launch := range launches {
		for _, row := range launch.rows {
			ids = appendNew(ids, row.RunID)
		}
	}
	return ids
}

// addNoiseSources names the runs of a past that were used, once each.
func (c *Comparison) addNoiseSources(p past, used map[string]bool) {
	for _, r := range p.runs {
		if !used[r.id()] {
			continue
		}
		at := slices.IndexFunc(c.NoiseSources, func(s NoiseSource) bool { return s.Name == r[0].Name })
		if at < 0 {
			at = len(c.NoiseSources)
			c.NoiseSources = append(c.NoiseSources, NoiseSource{Name: r[0].Name})
		}
		c.NoiseSources[at].RunIDs = appendNew(c.NoiseSources[at].RunIDs, r.id())
	}
}
