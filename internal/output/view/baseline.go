package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// Baseline shows limits with how sharp each is and where they come from.
func Baseline(b *judge.Baseline) Judged {
	var out Blocks
	out.Paragraph(Bold, JoinKnown(": ", "Baseline of "+b.Ref, SetupLine(b.Setup)))
	if slos := slosOf(b.Limits, func(l judge.Limit) schema.Workload { return l.Workload }); slos != "" {
		out.Paragraph(Plain, slos)
	}
	out.Gap()
	out.Table(limitTable(b.Limits))
	out.Gap()
	out.Paragraph(Faint, "Limits: "+b.Method+".")
	out.Paragraph(Faint, "typical: the level of the good runs. detects: the smallest regression that the limit "+
		"finds nine times in ten.")
	if slices.ContainsFunc(b.Limits, func(l judge.Limit) bool { return l.Provisional }) {
		out.Paragraph(Faint, fmt.Sprintf("* provisional: under %d launches cannot show the noise, so it is assumed.",
			stats.EnoughLaunches))
	}
	out.Paragraph(Faint, "From "+Count(len(b.RunIDs), "run")+": "+idList(b.RunIDs))
	if len(b.NoiseRunIDs) > 0 && !slices.Equal(b.NoiseRunIDs, b.RunIDs) {
		out.Paragraph(Faint, noiseSource(b.NoiseRunIDs))
	}
	if note := anchorNote(b.Fidelity); note != "" {
		out.Paragraph(Faint, note)
	}
	return Judged{JSON: b, CSV: baselineData(b), Simulated: IsSimulated(b.Setup), Evidence: out, Remarks: b.Remarks}
}

func baselineData(b *judge.Baseline) Data {
	var rows [][]any
	for _, l := range b.Limits {
		rows = append(rows, withWorkload(l.Workload,
			l.Metric, l.Min, l.Max, l.Center, l.N, l.Provisional, l.NoisePct, l.CatchesPct, l.PastFailed, l.PastRuns))
	}
	keys := []string{
		"metric", "min", "max", "center", "n", "provisional", "noise_pct", "catches_pct", "past_failed", "past_runs",
	}
	return Data{slices.Concat(workloadKeys, keys), rows}
}

func limitTable(limits []judge.Limit) Table {
	table := Table{Columns: []Column{
		{Title: "workload"}, {Title: "metric", Whole: true}, {Title: "limit", Right: true},
		{Title: "typical", Right: true}, {Title: "launches", Right: true}, {Title: "noise", Right: true},
		{Title: "detects", Right: true}, {Title: "past runs", Right: true},
	}}
	for _, l := range limits {
		past := Cell{Text: fmt.Sprintf("%d of %d beyond", l.PastFailed, l.PastRuns)}
		if l.PastFailed > 0 {
			past.Style = Doubtful
		}
		table.Rows = append(table.Rows, []Cell{
			{Text: l.Label()}, {Text: l.Metric}, {boundText(l.Bound), Bold},
			{Text: Number(l.Center)}, {Text: strconv.Itoa(l.N)},
			{Text: fmt.Sprintf("%.1f%%%s", l.NoisePct, star(l.Provisional))}, {Text: Percent(l.CatchesPct)}, past,
		})
	}
	table.blankRepeats(0)
	return table
}

func noiseSource(runIDs []string) string {
	return "The noise is measured on " + Count(len(runIDs), "good run") + ": " + idList(runIDs)
}

func idList(runIDs []string) string {
	const most = 8
	var ids []string
	for _, id := range runIDs {
		ids = append(ids, ShortID(id))
	}
	if len(ids) > most {
		ids = slices.Concat(ids[:2], []string{"…"}, ids[len(ids)-2:])
	}
	return strings.Join(ids, " ")
}
