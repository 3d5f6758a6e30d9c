package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/slo"
	"perfdb/internal/text/compact"
	"perfdb/schema"
)

// This file lets a gate see a sweep as one run where another tool wrote a file for each load.

// IsOneLoad reports whether a run is imported and has one load, so that others may have the rest of its sweep.
func IsOneLoad(rows []schema.Result) bool {
	isImported := rows[0].Source != "" && rows[0].Source != schema.SourcePerfdb
	return isImported && !IsExcluded(&rows[0]) && slo.MayBePart(rows)
}

// SweepOf returns the rows of the runs that a gate takes together with one of them.
func SweepOf(rows []schema.Result, runID string) []schema.Result {
	for _, sweep := range sweepsOfLoads(sortedRuns(schema.Selection{Rows: rows})) {
		if slices.ContainsFunc(sweep, func(r run) bool { return r.id() == runID }) {
			return slices.Concat(sweep...)
		}
	}
	return nil
}

// gatedRuns is runsOf, with each sweep of imported loads as one run that has the id of its newest.
func (s scope) gatedRuns(selection schema.Selection) []run {
	runs := s.runsOf(selection)
	if !slices.ContainsFunc(runs, func(r run) bool { return IsOneLoad(r) }) {
		return runs
	}
	var joined []run
	for _, sweep := range sweepsOfLoads(runs) {
		joined = append(joined, asOneRun(sweep))
	}
	slices.SortStableFunc(joined, compareRuns)
	return joined
}

func asOneRun(sweep []run) run {
	if len(sweep) == 1 {
		return sweep[0]
	}
	newest := slices.MaxFunc(sweep, compareRuns)
	rows := slices.Concat(sweep...)
	for i := range rows {
		rows[i].Extra = withOwnRun(&rows[i])
		rows[i].Run = newest[0].Run
	}
	return rows
}

const ownRunKey = "own_run_id"

// withOwnRun returns a row's extra with the id that it is stored under, which a command about that load needs.
func withOwnRun(row *schema.Result) string {
	rest := "}"
	if members := strings.TrimSpace(strings.TrimPrefix(row.Extra, "{")); members != "" && members != "}" {
		rest = "," + members
	}
	return "{" + compact.Text(ownRunKey) + ":" + compact.Text(row.RunID) + rest
}

// ownRunOf is "" for a row that is no load of a sweep.
func ownRunOf(row *schema.Result) string { return gjson.Get(row.Extra, ownRunKey).String() }

// sweepsOfLoads groups runs, which are oldest first. A sweep ends at a pause, and where a load comes
// again, so that no earlier measurement stands in for one that is missing or hides one that is slow.
func sweepsOfLoads(runs []run) [][]run {
	type key struct{ name, setup string }
	var sweeps [][]run
	open := map[key]int{}
	for _, r := range inRounds(runs) {
		own := key{r[0].Name, r[0].SetupID}
		at, isOpen := open[own]
		switch {
		case !IsOneLoad(r):
			sweeps = append(sweeps, []run{r})
			if !IsExcluded(&r[0]) {
				delete(open, own)
			}
		case isOpen && continues(sweeps[at], r):
			sweeps[at] = append(sweeps[at], r)
		default:
			open[own] = len(sweeps)
			sweeps = append(sweeps, []run{r})
		}
	}
	return sweeps
}

func continues(sweep []run, next run) bool {
	pause := next[0].StartedAt.Sub(sweep[len(sweep)-1][0].StartedAt)
	return pause <= slo.LongestPause && !slices.ContainsFunc(sweep, next.sharesPoint)
}

// inRounds orders the runs of one instant, which have no order of their own: the first of each load, then the second.
func inRounds(runs []run) []run {
	type key struct {
		name, setup, workload string
		started               int64
	}
	seen := map[key]int{}
	round := map[string]int{}
	for _, r := range runs {
		own := key{r[0].Name, r[0].SetupID, r[0].WorkloadID, r[0].StartedAt.UnixMicro()}
		round[r.id()] = seen[own]
		seen[own]++
	}
	return slices.SortedStableFunc(slices.Values(runs), func(a, b run) int {
		return cmp.Or(a[0].StartedAt.Compare(b[0].StartedAt), cmp.Compare(round[a.id()], round[b.id()]))
	})
}
