package view

import (
	"fmt"
	"math"
	"slices"
	"time"

	"perfdb/internal/judge"
)

// Check shows which run was checked, each rule with its value and headroom, and the verdict.
func Check(c *judge.Check) Judged {
	var out Blocks
	out.Paragraph(Bold, checkedRun(c))
	if setup := SetupLine(c.Setup); setup != "" {
		out.Paragraph(Plain, setup)
	}
	out.Gap()
	if len(c.Rows) > 0 {
		out.Table(ruleTable(c.Rows))
		out.Gap()
	}
	return Judged{JSON: c, CSV: checkData(c), Evidence: out, Remarks: c.Remarks, Verdict: checkVerdict(c)}
}

func checkData(c *judge.Check) Data {
	var rows [][]any
	for _, r := range c.Rows {
		rows = append(rows, withWorkload(r.Workload,
			r.Metric, r.Value, r.Min, r.Max, r.Passed, r.HeadroomPct, r.Reason, c.RunID))
	}
	for _, problem := range c.Problems {
		rows = append(rows, append(make([]any, len(workloadKeys)+4), false, nil, problem, c.RunID))
	}
	keys := []string{"metric", "value", "min", "max", "passed", "headroom_pct", "reason", "run_id"}
	return Data{slices.Concat(workloadKeys, keys), rows}
}

// checkedRun keeps yesterday's run from passing for tonight's.
func checkedRun(c *judge.Check) string {
	age, commit := "start time unknown", "commit unknown"
	if c.StartedAt != nil {
		age = "started " + ageText(c.Age) + " ago"
	}
	if c.EngineCommit != nil {
		commit = "commit " + (*c.EngineCommit)[:min(len(*c.EngineCommit), 12)]
	}
	return JoinKnown(", ", JoinKnown(" ", c.Name, "run "+c.RunID), age, commit)
}

func ageText(age time.Duration) string {
	const day = 24 * time.Hour
	if age >= 2*day {
		return Count(int(age/day), "day")
	}
	return Span(max(age, 0))
}

func ruleTable(rows []judge.CheckRow) Table {
	table := Table{Columns: []Column{
		{Whole: true}, {Title: "workload"}, {Title: "rule", Whole: true},
		{Title: "value", Right: true}, {Title: "headroom"},
	}}
	width := 0
	for _, row := range rows {
		width = max(width, len(row.Metric))
	}
	for _, row := range rows {
		mark, style := Cell{"✓", Good}, Plain
		if !row.Passed {
			mark, style = Cell{"✗", Bad}, Bad
		}
		rule := fmt.Sprintf("%-*s %s", width, row.Metric, boundText(row.Bound))
		table.Rows = append(table.Rows, []Cell{
			mark, {Text: row.Label()}, {Text: rule}, {valueText(row), style}, {headroom(row), style},
		})
	}
	table.blankRepeats(1)
	return table
}

// valueText shows more digits where rounding would hide which side of the limit a value is on.
func valueText(row judge.CheckRow) string {
	if row.Value != nil && Number(*row.Value) == Number(row.Bound.Value()) {
		return sixFigures(*row.Value)
	}
	return Optional(row.Value)
}

func headroom(row judge.CheckRow) string {
	if row.Reason != "" || row.HeadroomPct == nil {
		return statusText(row.Reason)
	}
	size := fmt.Sprintf("%.1f%%", math.Abs(*row.HeadroomPct))
	switch {
	case row.Passed:
		return size
	case row.Min != nil:
		return size + " under"
	}
	return size + " over"
}

func checkVerdict(c *judge.Check) Blocks {
	var out Blocks
	for _, problem := range c.Problems {
		out.Paragraph(Bad, "✗ "+problem)
	}
	of := Count(len(c.Rows), "limit")
	gate := "The gate"
	if c.Against != "" {
		gate += " (" + c.Against + ")"
	}
	switch {
	case c.Failed() > 0:
		out.Paragraph(Bad, fmt.Sprintf("✗ %s fails: %d of %s not met.", gate, c.Failed(), of))
	case c.Undecided():
		out.Paragraph(Doubtful, "? There is no history in "+c.Against+" to check against yet.")
	case !c.Passed:
		out.Paragraph(Bad, "✗ "+gate+" fails.")
	default:
		out.Paragraph(Good, fmt.Sprintf("✓ %s passes: %s met.", gate, of))
		var estimates []judge.Estimate
		for _, row := range c.Rows {
			if row.CatchesPct != 0 {
				estimates = append(estimates, judge.Estimate{Metric: row.Metric, DetectablePct: &row.CatchesPct})
			}
		}
		if len(estimates) > 0 {
			out.Paragraph(Faint, couldMiss+blindSpots(estimates)+".")
		}
	}
	if slices.ContainsFunc(c.Rows, func(row judge.CheckRow) bool { return row.Provisional }) {
		out.Paragraph(Faint, "The limits are provisional: they rest on an assumed noise.")
	}
	return out
}
