package judge

import (
	"fmt"
	"maps"
	"slices"

	"perfdb/schema"
)

// This file keeps a gate from averaging the nights of a table that has no dates.

// isUndated reports whether a row's file gave no date. Its repeats may then be the nights of a file that grows.
func isUndated(row *schema.Result) bool {
	return row.Source != schema.SourcePerfdb && row.Origins["started_at"] != ""
}

// LastRound returns a selection whose newest run has only the last row of each
// load. It reports false where that run has a date, or no load twice.
func LastRound(selection schema.Selection) (schema.Selection, bool) {
	newest := selection.Newest()
	if len(newest) == 0 || !isUndated(&newest[0]) {
		return selection, false
	}
	last := map[string]int{}
	for i := range newest {
		last[newest[i].WorkloadID] = i
	}
	rows := slices.Clone(selection.Rows[:len(selection.Rows)-len(newest)])
	for i := range newest {
		if last[newest[i].WorkloadID] == i {
			rows = append(rows, newest[i])
		}
	}
	selection.Rows = rows
	return selection, len(last) < len(newest)
}

// IsLastRoundShort reports whether a run has fewer rows of some load, as when its last night was cut short.
func IsLastRoundShort(run []schema.Result) bool {
	rows := map[string]int{}
	for i := range run {
		rows[run[i].WorkloadID]++
	}
	counts := slices.Collect(maps.Values(rows))
	return slices.Min(counts) < slices.Max(counts)
}

// UndatedRepeats is the warning for a run of which LastRound leaves something out.
func UndatedRepeats(row *schema.Result) string {
	return fmt.Sprintf("run %s (%s) has several rows of one load and no dates, so they may be repeats or a row from each night, "+
		"and the last row of each load must also pass alone; give the file a date column, since rows of one date are repeats, "+
		"or import it each night", row.RunID, row.Name)
}

// tonight is newestRun, but only its last row where the others may be of earlier nights.
func (p point) tonight() point {
	p = p.newestRun()
	if isUndated(p.rows[0]) {
		p.rows = p.rows[len(p.rows)-1:]
	}
	return p
}

func (c *Comparison) doubtRepeats() {
	for _, side := range c.Sides[1:] {
		newest := side.runs[len(side.runs)-1]
		if _, mayBeNights := LastRound(schema.Selection{Rows: newest}); mayBeNights {
			c.Warn(Doubt{Rank: Serious, Text: UndatedRepeats(&newest[0])}.Of(side.Ref))
		}
	}
}
