package view

import (
	"slices"
	"strconv"

	"perfdb/internal/slo"
	"perfdb/internal/text/few"
	"perfdb/schema"
)

// Points shows what a person reads first of one run's rows: a line for each,
// with its main metrics.
func Points(rows []schema.Result) Blocks {
	table := Table{Columns: []Column{
		{Title: "workload", Whole: true}, {Title: "repeat", Right: true}, {Title: "status", Whole: true},
		{Title: "requests", Right: true, Spare: 2}, {Title: "failed", Right: true},
		{Title: "offered/s", Right: true, Spare: 1}, {Title: "achieved/s", Right: true},
		{Title: "in flight", Right: true, Spare: 3},
		{Title: "prompt tok/s", Right: true}, {Title: "output tok/s", Right: true},
		{Title: "tok/s/user", Right: true, Spare: 4},
		{Title: "good req/s", Right: true},
		{Title: "TTFT p50", Right: true}, {Title: "TTFT p99", Right: true}, {Title: "TPOT p50", Right: true},
		{Title: "SLO", Whole: true},
	}}
	repeated := slices.ContainsFunc(rows, func(row schema.Result) bool { return row.Repeat > 0 })
	troubled := slices.ContainsFunc(rows, func(row schema.Result) bool { return row.Status != schema.StatusOK })
	for _, row := range rows {
		var repeat, status, failed Cell
		if repeated {
			repeat.Text = strconv.Itoa(row.Repeat)
		}
		if troubled {
			status = Cell{statusText(row.Status), statusStyles[row.Status]}
		}
		if row.Failed != nil && *row.Failed > 0 {
			failed = Cell{OptionalInt(row.Failed), Bad}
		}
		var achieved, inFlight *float64
		if row.Rate != nil {
			achieved, inFlight = row.RequestPerS, row.AvgActive
		}
		offered, served := Optional(row.Rate), Optional(achieved)
		if row.HasTurns() && achieved != nil {
			offered += " conv"
			served += " req"
		}
		prompt, output := row.InputTokS, row.OutputTokS
		if row.Phase == schema.PhasePrefill {
			output = nil
		} else if output != nil {
			prompt = nil
		}
		table.Rows = append(table.Rows, []Cell{
			{Text: row.Label()}, repeat, status, {Text: OptionalInt(row.Completed)}, failed,
			{Text: offered}, {Text: served}, {Text: Optional(inFlight)},
			{Text: Optional(prompt)}, {Text: Optional(output)},
			{Text: Optional(row.UserTokS)}, {Text: Optional(row.GoodputPerS)},
			{Text: Millis(row.TTFTP50)}, {Text: Millis(row.TTFTP99)}, {Text: Millis(row.TPOTP50)},
			searchCell(&row),
		})
	}
	table.DropEmptyColumns()
	out := Blocks{{Kind: KindTable, Table: table}}
	if turns := turnsTable(rows); len(turns.Rows) > 0 {
		out.Gap()
		out.Table(turns)
	}
	out.energy(rows)
	return out
}

// searchCell is empty but for a point of a search.
func searchCell(row *schema.Result) Cell {
	switch {
	case row.SearchStep == "" || row.Status == schema.StatusInterrupted:
		return Cell{}
	case slo.Judge(row, slo.Of(row)).State != slo.Holds:
		return Cell{"breaks", Bad}
	case row.SearchStep == schema.StepConfirm:
		return Cell{"confirmed", Good}
	}
	return Cell{Text: "holds"}
}

var statusStyles = map[string]Style{
	schema.StatusFailed: Bad, schema.StatusOverCapacity: Faint, schema.StatusInterrupted: Doubtful,
}

// PointWarnings gathers the rows' warnings, each once, with the points that it is about.
func PointWarnings(rows []schema.Result) []string {
	var texts []string
	labels := map[string][]string{}
	all := map[string]bool{}
	skipped := 0
	for _, row := range rows {
		label := row.Label()
		all[label] = true
		if row.Status == schema.StatusOverCapacity {
			skipped++
			if skipped > 1 { // half a matrix would say the same in other figures
				continue
			}
		}
		for _, text := range row.Warnings {
			if labels[text] == nil {
				texts = append(texts, text)
			}
			if !slices.Contains(labels[text], label) {
				labels[text] = append(labels[text], label)
			}
		}
	}
	for i, text := range texts {
		if about := labels[text]; len(about) < len(all) {
			texts[i] = few.Of(about, 2) + ": " + text
		}
	}
	return texts
}
