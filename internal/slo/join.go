package slo

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/schema"
)

// longestPause is how far apart in time two loads of one sweep may be.
const longestPause = 6 * time.Hour

// JoinLoads makes one run, with the id of the newest, of those that each have one load of a
// sweep, as where a tool writes a file for each. It takes and returns runs oldest first.
func JoinLoads[Run ~[]schema.Result](runs []Run) []Run {
	type key struct {
		name, setup, slo string
		excluded         bool
	}
	var joined []Run
	alike := map[key][]Run{}
	for _, r := range runs {
		if !hasOneLoad(r) {
			joined = append(joined, r)
			continue
		}
		excluded := strings.EqualFold(strings.TrimSpace(r[0].Tags["baseline"]), "exclude")
		k := key{sweepName(&r[0]), r[0].SetupID, Text(Of(&r[0])), excluded}
		alike[k] = append(alike[k], r)
	}
	for _, group := range alike {
		for _, sweep := range deal(group) {
			joined = append(joined, merge(sweep))
		}
	}
	slices.SortFunc(joined, func(a, b Run) int { return schema.CompareResults(&a[0], &b[0]) })
	return joined
}

func hasOneLoad(rows []schema.Result) bool {
	differs := func(row schema.Result) bool { return row.WorkloadID != rows[0].WorkloadID }
	return !slices.ContainsFunc(rows, differs) && !IsSearch(&rows[0]) && rows[0].RunStatus != schema.RunInterrupted
}

var (
	number    = regexp.MustCompile(`\d+(\.\d+)?`)
	timestamp = regexp.MustCompile(`\d{8}[-_T]\d{6}`)
)

// sweepName puts a * for the load and the time in the name of an imported run, which is often its file's.
func sweepName(row *schema.Result) string {
	if row.Source == schema.SourcePerfdb {
		return row.Name
	}
	name := timestamp.ReplaceAllString(row.Name, "*")
	for _, at := range slices.Backward(number.FindAllStringIndex(name, -1)) {
		if value, _ := strconv.ParseFloat(name[at[0]:at[1]], 64); value == Load(&row.Workload) {
			return name[:at[0]] + "*" + name[at[1]:]
		}
	}
	return name
}

// deal makes a sweep of the first run at each load, another of the second, and so on. A pause starts afresh.
func deal[Run ~[]schema.Result](runs []Run) [][]Run {
	var sweeps [][]Run
	next := map[string]int{} // the place after the last sweep that has a workload
	first := 0               // the first sweep since the last pause
	for i, r := range runs {
		if i > 0 && r[0].StartedAt.Sub(runs[i-1][0].StartedAt) > longestPause {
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

// merge gives the rows of earlier runs to the newest, as further points.
func merge[Run ~[]schema.Result](runs []Run) Run {
	rows := slices.Clone(runs[len(runs)-1])
	if runs[0][0].Name != rows[0].Name {
		for i := range rows {
			rows[i].Name = sweepName(&rows[i])
		}
	}
	for _, r := range runs[:len(runs)-1] {
		point := rows[len(rows)-1].Point + 1
		for _, row := range r {
			row.Run = rows[0].Run
			row.Point = point
			rows = append(rows, row)
		}
	}
	return rows
}
