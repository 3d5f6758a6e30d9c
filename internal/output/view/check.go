package view

import (
	"fmt"
	"math"
	"slices"
	"time"

	"perfdb/internal/judge"
	"perfdb/schema"
)

// Check gives the verdict, each rule with its value and headroom, and what has changed since the last good run.
func Check(c *judge.Check) Judged {
	judged := Judged{JSON: c, CSV: checkData(c), Remarks: c.Remarks}
	for _, member := range c.Members() {
		judged.Launches.launch(JoinKnown(" ", member.Name, "run "+member.RunID), member.Setup)
		judged.Simulated = judged.Simulated || IsSimulated(member.Setup)
	}
	if len(c.Runs) == 0 {
		judged.Verdict = checkVerdict(c)
		judged.Evidence = checkEvidence(c)
		judged.Details = checkDetails(c)
		return judged
	}
	judged.Verdict = verdictOnRuns(c)
	labels := checkedLabels(c.Runs)
	judged.Evidence.Table(checkedRunsTable(c.Runs, labels))
	var passing Blocks
	for i, member := range c.Runs {
		part := &judged.Evidence
		if member.Passed {
			part = &passing
		}
		part.Gap()
		part.Heading(JoinKnown(" ", labels[i], "run "+ShortID(member.RunID)))
		part.Add(slices.Concat(checkVerdict(member), checkEvidence(member), checkDetails(member))...)
	}
	judged.Details.Fold("The runs that pass", passing)
	return judged
}

func verdictOnRuns(c *judge.Check) Blocks {
	failed, undecided := 0, 0
	for _, member := range c.Runs {
		if member.Undecided() {
			undecided++
		} else if !member.Passed {
			failed++
		}
	}
	var out Blocks
	switch all := Count(len(c.Runs), "run"); {
	case failed > 0:
		out.Paragraph(Bad, fmt.Sprintf("✗ %s fails for %d of %s.", gateName(c), failed, all))
	case undecided > 0:
		out.Paragraph(Doubtful, fmt.Sprintf("? There is no history yet for %d of %s; none fails.", undecided, all))
	default:
		out.Paragraph(Good, fmt.Sprintf("✓ %s passes for each of %s.", gateName(c), all))
	}
	return out
}

// checkedLabels tells apart the configs that take turns under one name. The setup's own line tells series apart.
func checkedLabels(runs []*judge.Check) []string {
	rows := make([]schema.Result, len(runs))
	series := make([]string, len(runs))
	for i, c := range runs {
		rows[i] = schema.Result{Run: schema.Run{RunID: c.RunID, Name: c.Name}, Setup: c.Setup}
		series[i] = c.Name + "\n" + SetupLine(c.Setup)
	}
	labels := names(rows)
	for _, alike := range groupedPlaces(series) {
		if len(Grouped(picked(rows, alike), func(row schema.Result) string { return row.SetupID })) == 1 {
			continue
		}
		for i, label := range Labels(picked(rows, alike)) {
			labels[alike[i]] = label
		}
	}
	return labels
}

func checkedRunsTable(runs []*judge.Check, labels []string) Table {
	table := Table{Columns: []Column{
		{Whole: true}, {Title: "run", Whole: true}, {Title: "name"}, {Title: "setup"}, {Title: "result"},
	}}
	for i, c := range runs {
		mark, result := Cell{"✗", Bad}, "fails"
		switch {
		case c.Passed:
			mark, result = Cell{"✓", Good}, Count(len(c.Rows), "limit")+" met"
		case c.Undecided():
			mark, result = Cell{"?", Doubtful}, "no history yet"
		case c.Failed() > 0:
			result = limitsNotMet(c)
		}
		table.Rows = append(table.Rows, []Cell{
			mark, {Text: ShortID(c.RunID)}, {Text: labels[i]}, {Text: SetupLine(c.Setup)}, {result, mark.Style},
		})
	}
	return table
}

func limitsNotMet(c *judge.Check) string {
	return fmt.Sprintf("%d of %s not met", c.Failed(), Count(len(c.Rows), "limit"))
}

func checkEvidence(c *judge.Check) Blocks {
	out := ruleTables(c.Rows)
	out.Gap()
	if c.Fidelity != nil && !c.NoHistory && c.Against != "" {
		out.Add(Fidelity(*c.Fidelity)...)
	}
	out.Paragraph(Plain, checkedRun(c))
	if setup := SetupLine(c.Setup); setup != "" {
		out.Paragraph(Plain, setup)
	}
	for _, line := range onsetLines(c) {
		out.Paragraph(Plain, line)
	}
	var estimates []judge.Estimate
	for _, row := range c.Rows {
		if row.CatchesPct != 0 {
			estimates = append(estimates, judge.Estimate{Metric: row.Metric, DetectablePct: &row.CatchesPct})
		}
	}
	if c.Passed && len(estimates) > 0 {
		out.Paragraph(Plain, couldMiss+blindSpots(estimates)+".")
	}
	if slices.ContainsFunc(c.Rows, func(row judge.CheckRow) bool { return row.Provisional }) {
		out.Paragraph(Faint, "The limits are provisional: too few runs have passed to measure the noise, so it is assumed.")
	}
	return out
}

// ruleTables keeps the limits that are not met from being lost among many that are.
func ruleTables(rows []judge.CheckRow) Blocks {
	const short = 12
	failed := Filter(rows, func(row judge.CheckRow) bool { return !row.Passed })
	passed := Filter(rows, func(row judge.CheckRow) bool { return row.Passed })
	var out Blocks
	if len(failed) > 0 && len(passed) > short {
		var met Blocks
		met.Table(ruleTable(passed))
		out.Table(ruleTable(failed))
		out.Fold("The limits that are met", met)
	} else if len(rows) > 0 {
		out.Table(ruleTable(rows))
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
	gate := gateName(c)
	switch {
	case c.Failed() > 0:
		out.Paragraph(Bad, fmt.Sprintf("✗ %s fails: %s.", gate, limitsNotMet(c)))
	case c.Undecided():
		out.Paragraph(Doubtful, "? There is no history in "+c.Against+" to check against yet.")
	case !c.Passed:
		out.Paragraph(Bad, "✗ "+gate+" fails.")
	default:
		out.Paragraph(Good, fmt.Sprintf("✓ %s passes: %s met.", gate, Count(len(c.Rows), "limit")))
	}
	for _, problem := range c.Problems {
		out.Paragraph(Bad, "✗ "+problem)
	}
	out.throttling(c.Throttling)
	return out
}

func checkDetails(c *judge.Check) Blocks {
	var method, details Blocks
	isProvisional := slices.ContainsFunc(c.Rows, func(row judge.CheckRow) bool { return row.Provisional })
	if len(c.NoiseRunIDs) > 0 && !isProvisional {
		method.Paragraph(Faint, noiseSource(c.NoiseRunIDs))
	}
	details.Fold(methodFold, method)
	details.Fold(adviceFold, checkAdvice(c))
	return details
}

func checkAdvice(c *judge.Check) Blocks {
	var out Blocks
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
