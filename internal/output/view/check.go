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
	judged := Judged{JSON: c, CSV: checkData(c), Remarks: c.Remarks}
	if len(c.Runs) == 0 {
		judged.Evidence, judged.Verdict = checkEvidence(c), checkVerdict(c)
		return judged
	}
	failed, undecided := 0, 0
	for _, member := range c.Runs {
		judged.Evidence = slices.Concat(judged.Evidence, checkEvidence(member), checkVerdict(member))
		judged.Evidence.Gap()
		if member.Undecided() {
			undecided++
		} else if !member.Passed {
			failed++
		}
	}
	switch all := Count(len(c.Runs), "run"); {
	case failed > 0:
		judged.Verdict.Paragraph(Bad, fmt.Sprintf("✗ %s fails for %d of %s.", gateName(c), failed, all))
	case undecided > 0:
		judged.Verdict.Paragraph(Doubtful, fmt.Sprintf("? There is no history yet for %d of %s; none fails.", undecided, all))
	default:
		judged.Verdict.Paragraph(Good, fmt.Sprintf("✓ %s passes for each of %s.", gateName(c), all))
	}
	return judged
}

func checkEvidence(c *judge.Check) Blocks {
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
	return out
}

func checkData(c *judge.Check) Data {
	var rows [][]any
	for _, member := range c.Members() {
		for _, r := range member.Rows {
			rows = append(rows, withWorkload(r.Workload,
				r.Metric, r.Value, r.Min, r.Max, r.Passed, r.HeadroomPct, r.Reason, r.RunID))
		}
		for _, problem := range member.Problems {
			rows = append(rows, append(make([]any, len(workloadKeys)+4), false, nil, problem, member.RunID))
		}
	}
	keys := []string{"metric", "value", "min", "max", "passed", "headroom_pct", "reason", "run_id"}
	return Data{slices.Concat(workloadKeys, keys), rows}
}

func gateName(c *judge.Check) string {
	if c.Against == "" {
		return "The gate"
	}
	return "The gate (" + c.Against + ")"
}

// checkedRun keeps yesterday's run from passing for tonight's.
func checkedRun(c *judge.Check) string {
	age, commit := "start time unknown", "commit unknown"
	if c.StartedAt != nil {
		age = "started " + ageText(c.Age) + " ago"
	}
	if c.Age < -time.Minute {
		age = "dated " + ageText(-c.Age) + " ahead"
	}
	if c.DateGuessed {
		age += " (guessed from its file)"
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
	gate := gateName(c)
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
	out.throttling(c.Throttling)
	if slices.ContainsFunc(c.Rows, func(row judge.CheckRow) bool { return row.Provisional }) {
		out.Paragraph(Faint, "The limits are provisional: they rest on an assumed noise.")
	} else if len(c.NoiseRunIDs) > 0 {
		out.Paragraph(Faint, noiseSource(c.NoiseRunIDs))
	}
	for _, line := range onsetLines(c) {
		out.Paragraph(Plain, line)
	}
	if c.BisectCommand != "" {
		out.Paragraph(Plain, bisectAdvice)
		out.Code("sh", c.BisectCommand)
	}
	if c.AcceptCommand != "" {
		advice := "If the change is meant, accept it with:"
		if c.AgainstFile {
			advice = "If the change is meant, accept it with this, and then write " + c.Against + " again as you did before:"
		}
		out.Paragraph(Plain, advice)
		out.Code("sh", c.AcceptCommand)
	}
	return out
}

const bisectAdvice = "To find the commit, run this with your repository and your way to serve a commit:"

func onsetLines(c *judge.Check) []string {
	if c.LastGoodRunID == nil {
		return nil
	}
	where := "The last good run is " + *c.LastGoodRunID
	if *c.FirstBadRunID != c.RunID {
		where += ", and the first bad one " + *c.FirstBadRunID
	}
	lines := []string{where + "."}
	if c.CommitRange != nil {
		lines = append(lines, "The commits between them: "+*c.CommitRange)
	}
	if changes := changesText(c.Changes); changes != "" {
		lines = append(lines, "Changed since: "+changes+".")
	} else if len(c.Changes) == 0 {
		lines = append(lines, "Nothing that is recorded of the setup has changed since.")
	}
	return lines
}
