package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/text/few"
	"perfdb/schema"
)

// Capacities shows what each setup holds within its SLO, and names the cheapest at each workload.
func Capacities(c *judge.Capacities) Judged {
	var verdict Blocks
	groups := Grouped(c.Rows, func(row judge.Capacity) string { return row.Contest() })
	for _, rows := range groups {
		text := capacitySentence(rows, c.Options)
		if len(groups) > 1 {
			text = rows[0].Shape().Label() + ": " + text
		}
		verdict.Paragraph(Bold, text)
	}
	if c.Options.Peak > 0 || c.Options.Price > 0 {
		verdict.Paragraph(Plain, "This assumes that replicas scale evenly: each holds what the measured one did, "+
			"and the traffic is spread equally among them.")
	}
	return Judged{
		JSON: c.Rows, CSV: capacityData(c.Rows), Evidence: CapacityTables(c), Remarks: c.Remarks, Verdict: verdict,
	}
}

// CapacityTables has a table for each SLO, and its footnotes.
func CapacityTables(c *judge.Capacities) Blocks {
	var out Blocks
	var setups []schema.Setup
	for _, row := range c.Rows {
		setups = append(setups, row.Setup)
	}
	if shared := SetupLine(setups...); shared != "" {
		out.Paragraph(Plain, shared)
	}
	for _, rows := range Grouped(c.Rows, func(row judge.Capacity) string { return row.SLOText }) {
		title := "Within " + strings.ReplaceAll(rows[0].SLOText, ",", ", ")
		if len(Grouped(rows, shapeLabel)) == 1 {
			title += ", at " + shapeLabel(rows[0])
		}
		out.Paragraph(Bold, title)
		out.Gap()
		out.Table(capacityTable(rows))
		out.Gap()
	}
	written := len(out)
	if slices.ContainsFunc(c.Rows, func(row judge.Capacity) bool { return row.Provisional }) {
		out.Paragraph(Faint, "* provisional: fewer than 5 launches cannot show the noise, so it is assumed.")
	}
	if slices.ContainsFunc(c.Rows, func(row judge.Capacity) bool { return row.CostPerMOutputTokens != nil }) {
		out.Paragraph(Faint, "cost/M out is for a million output tokens, and cost/M all for a million of prompt and output together, "+
			"on a replica that is kept at this load.")
	}
	if len(out) > written {
		out.Gap()
	}
	return out
}

func shapeLabel(row judge.Capacity) string { return row.Shape().Label() }

func capacityTable(rows []judge.Capacity) Table {
	table := Table{Columns: []Column{
		{Title: "workload", Whole: true}, {Title: "setup"}, {Title: "on"}, {Title: "holds", Whole: true},
		{Title: "req/s", Right: true}, {Title: "output tok/s", Right: true}, {Title: "95%", Right: true},
		{Title: "launches", Right: true, Spare: 1}, {Title: "replicas", Right: true}, {Title: "GPUs", Right: true},
		{Title: "cost/M out", Right: true}, {Title: "cost/M all", Right: true, Spare: 2}, {Title: "kW each", Right: true, Spare: 1}, {Title: "kW", Right: true},
		{Title: "note", Whole: true},
	}}
	oneShape := len(Grouped(rows, shapeLabel)) == 1
	oneMachine := len(Grouped(rows, machineOf)) == 1
	for _, row := range rows {
		var shape, machine, interval, note Cell
		if !oneShape {
			shape.Text = shapeLabel(row)
		}
		if !oneMachine {
			machine.Text = machineOf(row)
		}
		if row.HighPct != nil {
			interval = Cell{fmt.Sprintf("±%.0f%%%s", *row.HighPct, star(row.Provisional)), Faint}
		}
		if row.LessWork != nil {
			note = Cell{"less work", Bad}
		}
		if row.BrokenAnswers != nil {
			note = Cell{"broken answers", Bad}
		}
		table.Rows = append(table.Rows, []Cell{
			shape, {Text: setupName(row, rows)}, machine, heldCell(row),
			{Text: Optional(row.RequestPerS)}, {Text: Optional(row.OutputTokS)}, interval,
			{strconv.Itoa(row.Launches), Faint}, {Text: OptionalInt(row.Replicas)}, {Text: OptionalInt(row.GPUs)},
			{Text: Optional(row.CostPerMOutputTokens)}, {Text: Optional(row.CostPerMTokens)},
			{Text: Optional(row.KWPerReplica)}, {Text: Optional(row.KW)}, note,
		})
	}
	table.blankRepeats(0)
	table.DropEmptyColumns()
	return table
}

// machineOf gives the GPU count even of a simulated setup, since the costs follow from it.
func machineOf(row judge.Capacity) string {
	if IsSimulated(row.Setup) && row.GPUCount != nil {
		return Count(*row.GPUCount, "simulated GPU")
	}
	return Hardware(row.Setup)
}

// setupName adds what tells a setup from the others of its name.
func setupName(row judge.Capacity, all []judge.Capacity) string {
	var namesakes []schema.Result
	own := 0
	for _, ofSetup := range Grouped(all, func(c judge.Capacity) string { return c.Name + "\n" + c.SetupID }) {
		other := ofSetup[0]
		if other.Name != row.Name {
			continue
		}
		if other.SetupID == row.SetupID {
			own = len(namesakes)
		}
		namesake := schema.Result{Run: schema.Run{Name: other.Name}, Setup: other.Setup}
		if len(other.RunIDs) > 0 {
			namesake.RunID = other.RunIDs[len(other.RunIDs)-1]
		}
		namesakes = append(namesakes, namesake)
	}
	return Labels(namesakes)[own]
}

func heldCell(row judge.Capacity) Cell {
	if row.Held == nil {
		return Cell{"no load", Bad}
	}
	load := row.Held.LoadLabel()
	switch speed := AgentsSpeed(*row.Held); {
	case speed != "":
		load = speed
	case row.Held.HasTurns() && row.Held.Rate != nil:
		load = strings.Replace(load, "/s", " "+RateUnit(*row.Held), 1)
	case row.Held.HasTurns():
		load += " conversations"
	}
	if row.LowerBound {
		return Cell{JoinKnown(" ", load, "or more"), Doubtful}
	}
	return Cell{Text: load}
}

// capacitySentence is about the first of one workload's rows, which is the cheapest.
func capacitySentence(rows []judge.Capacity, o judge.CapacityOptions) string {
	best := rows[0]
	someDoLess := slices.ContainsFunc(rows, func(row judge.Capacity) bool { return row.LessWork != nil })
	someAreBroken := slices.ContainsFunc(rows, func(row judge.Capacity) bool { return row.BrokenAnswers != nil })
	switch {
	case best.BrokenAnswers != nil, best.Held == nil && someAreBroken:
		return "No setup with sound answers holds the SLO."
	case best.LessWork != nil, best.Held == nil && someDoLess:
		return "No setup that does all of the work holds the SLO."
	case best.Held == nil:
		return "No load holds the SLO."
	}
	text := setupName(best, rows) + " holds "
	if best.LowerBound {
		text += "at least "
	}
	text += Optional(best.RequestPerS) + " req/s (" + Optional(best.OutputTokS) + " output tok/s) within the SLO"
	if len(rows) > 1 && best.GPUCount != nil {
		text += ", and is the cheapest"
	}
	text += "."
	if best.Replicas != nil {
		text += " A peak of " + sixFigures(o.Peak) + " req/s"
		if o.Headroom > 0 {
			text += fmt.Sprintf(" with %.4g%% headroom", 100*o.Headroom)
		}
		text += " needs " + Count(*best.Replicas, "replica")
		if best.GPUs != nil {
			text += " on " + Count(*best.GPUs, "GPU")
		}
		if best.CostPerHour != nil {
			text += fmt.Sprintf(", at %.2f an hour", *best.CostPerHour)
		}
		text += "."
	}
	if best.KW != nil {
		text += " At the load that they hold, their GPUs draw " + Optional(best.KW) + " kW."
	} else if best.KWPerReplica != nil {
		text += " At that load its GPUs draw " + Optional(best.KWPerReplica) + " kW."
	}
	if best.CostPerMOutputTokens != nil {
		text += " A million output tokens cost " + Optional(best.CostPerMOutputTokens) + "."
	}
	return text
}

func capacityData(rows []judge.Capacity) Data {
	data := Data{Columns: slices.Concat([]string{"name"}, workloadKeys, []string{
		"slo", "slo_output_tok_s", "slo_request_per_s", "low_pct", "high_pct", "launches", "provisional", "lower_bound",
		"replicas", "gpus", "cost_per_m_output_tokens", "cost_per_m_tokens", "cost_per_hour", "gpu", "gpu_count",
		"less_work", "kw_per_replica", "kw", "broken_answers",
	})}
	for _, r := range rows {
		data.Rows = append(data.Rows, append([]any{r.Name}, withWorkload(r.Workload,
			r.SLOText, r.OutputTokS, r.RequestPerS, r.LowPct, r.HighPct, r.Launches, r.Provisional, r.LowerBound,
			r.Replicas, r.GPUs, r.CostPerMOutputTokens, r.CostPerMTokens, r.CostPerHour, orNull(r.GPU), r.GPUCount,
			orNull(r.LessWork), r.KWPerReplica, r.KW, orNull(r.BrokenAnswers))...))
	}
	return data
}

// Winner names the setup with the most throughput within the SLO. It is "" for another comparison.
func Winner(c *judge.Comparison) string {
	w, reference := c.Winner, c.Sides[0].Ref
	switch {
	case w == nil:
		return ""
	case w.Estimate == nil && w.Clear:
		return "The winner within the SLO is " + w.Ref + ", the reference."
	case w.Estimate == nil:
		return "No setup beats " + reference + " within the SLO."
	case !w.Clear:
		return "No setup clearly beats " + reference + " within the SLO; " + w.Ref + " measured highest."
	}
	metric := w.Estimate.Measured()
	text := fmt.Sprintf("The winner within the SLO is %s, with %s %s", w.Ref, Optional(w.Estimate.Candidate), metric.Unit)
	if strings.HasSuffix(metric.Name, "_per_gpu") {
		text += " per GPU"
	}
	if w.Estimate.ChangePct != nil {
		text += " (" + Percent(*w.Estimate.ChangePct) + ")"
	}
	if len(w.Close) > 0 {
		text += "; it is not clearly ahead of " + few.Of(w.Close, 3)
	}
	return text + "."
}

// slosOf lists the SLOs of some rows, for a line above their table. It is "" where they have none.
func slosOf[T any](rows []T, workloadOf func(T) schema.Workload) string {
	var texts []string
	for _, row := range rows {
		if text := strings.ReplaceAll(workloadOf(row).SLO(), ",", ", "); text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return "SLO: " + strings.Join(texts, "; ")
}
