package slo

import (
	"slices"
	"strings"
	"time"

	"perfdb/schema"
)

// LongestPause is how far apart in time two loads of one sweep may be.
const LongestPause = 6 * time.Hour

// JoinLoads makes one run, with the id of the newest, of those that each have one load of a
// sweep, as where a tool writes a file for each. It takes and returns runs oldest first.
func JoinLoads[Run ~[]schema.Result](runs []Run) []Run {
	var joined []Run
	for _, sweep := range gather(runs) {
		joined = append(joined, sweep.merged())
	}
	slices.SortFunc(joined, func(a, b Run) int { return schema.CompareResults(&a[0], &b[0]) })
	return joined
}

// EndingIn returns the runs that JoinLoads makes into the one with an id.
func EndingIn[Run ~[]schema.Result](runs []Run, runID string) []Run {
	for _, sweep := range gather(runs) {
		if sweep.newest()[0].RunID == runID {
			return sweep.runs
		}
	}
	return nil
}

// A gathering is the runs of one sweep, oldest first.
type gathering[Run ~[]schema.Result] struct {
	name string
	runs []Run
}

func (g gathering[Run]) newest() Run { return g.runs[len(g.runs)-1] }

func gather[Run ~[]schema.Result](runs []Run) []gathering[Run] {
	type key struct {
		name, setup, slo string
		excluded         bool
	}
	var sweeps []gathering[Run]
	var parts []Run
	names := namebook{}
	for _, r := range runs {
		if !MayBePart(r) {
			sweeps = append(sweeps, gathering[Run]{runs: []Run{r}})
			continue
		}
		parts = append(parts, r)
		names.add(&r[0])
	}
	alike := map[key][]Run{}
	for _, r := range parts {
		excluded := strings.EqualFold(strings.TrimSpace(r[0].Tags["baseline"]), "exclude")
		k := key{names.sweepName(&r[0]), r[0].SetupID, Text(Of(&r[0])), excluded}
		alike[k] = append(alike[k], r)
	}
	for k, group := range alike {
		for _, sweep := range deal(group) {
			sweeps = append(sweeps, gathering[Run]{k.name, sweep})
		}
	}
	return sweeps
}

// MayBePart reports whether a run has one load, so that others may have the rest of its sweep.
func MayBePart(rows []schema.Result) bool {
	differs := func(row schema.Result) bool { return row.WorkloadID != rows[0].WorkloadID }
	return !slices.ContainsFunc(rows, differs) && !IsSearch(&rows[0]) && rows[0].RunStatus != schema.RunInterrupted
}

// deal makes a sweep of the first run at each load, another of the second, and so on. A pause starts afresh.
func deal[Run ~[]schema.Result](runs []Run) [][]Run {
	var sweeps [][]Run
	next := map[string]int{} // the place after the last sweep that has a workload
	first := 0               // the first sweep since the last pause
	for i, r := range runs {
		if i > 0 && r[0].StartedAt.Sub(runs[i-1][0].StartedAt) > LongestPause {
			first = len(sweeps)
		}
		at := max(next[r[0].WorkloadID], first)
		if at == len(sweeps) {
			sweeps = append(sweeps, nil)
		}
		sweeps[at] = append(sweeps[at], r)
		next[r[0].WorkloadID] = at + 1
	}
	return sweeps
}

// merged gives the rows of earlier runs to the newest, as further points.
func (g gathering[Run]) merged() Run {
	if len(g.runs) == 1 {
		return g.newest()
	}
	rows := slices.Clone(g.newest())
	if g.runs[0][0].Name != rows[0].Name {
		for i := range rows {
			rows[i].Name = g.name
		}
	}
	for _, r := range g.runs[:len(g.runs)-1] {
		point := rows[len(rows)-1].Point + 1
		for _, row := range r {
			row.Run = rows[0].Run
			row.Point = point
			rows = append(rows, row)
		}
	}
	return rows
}
