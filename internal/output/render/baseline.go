package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/judge/stats"
)

// Baseline writes limits with how sharp each is and where they come from.
func (o *Output) Baseline(b *judge.Baseline) {
	switch o.Format {
	case FormatJSON:
		o.JSON(b)
		return
	case FormatCSV:
		var rows [][]any
		for _, l := range b.Limits {
			rows = append(rows, withWorkload(l.Workload,
				l.Metric, l.Min, l.Max, l.Center, l.N, l.Provisional, l.NoisePct, l.CatchesPct, l.PastFailed, l.PastRuns))
		}
		o.Data(slices.Concat(workloadKeys, []string{
			"metric", "min", "max", "center", "n", "provisional", "noise_pct", "catches_pct", "past_failed", "past_runs",
		}), rows)
		return
	}
	o.paragraph(Bold, JoinKnown(": ", "Baseline of "+b.Ref, SetupLine(b.Setup)))
	o.Gap()
	o.Table(limitTable(b.Limits))
	o.Gap()
	o.paragraph(Faint, "Limits: "+b.Method+".")
	o.paragraph(Faint, "catches: the smallest regression that fails nine times in ten. would fail: past runs beyond it.")
	if slices.ContainsFunc(b.Limits, func(l judge.Limit) bool { return l.Provisional }) {
		o.paragraph(Faint, fmt.Sprintf("* provisional: under %d launches cannot show the noise, so it is assumed.", stats.EnoughLaunches))
	}
	o.paragraph(Faint, "From "+Count(len(b.RunIDs), "run")+": "+idList(b.RunIDs))
	o.pastedRemarks(b.Remarks)
}

func limitTable(limits []judge.Limit) Table {
	table := Table{Columns: []Column{
		{Title: "workload"}, {Title: "metric", Whole: true}, {Title: "limit", Right: true}, {Title: "center", Right: true},
		{Title: "launches", Right: true}, {Title: "noise", Right: true}, {Title: "catches", Right: true}, {Title: "would fail", Right: true},
	}}
	for _, l := range limits {
		past := Cell{Text: fmt.Sprintf("%d of %d", l.PastFailed, l.PastRuns)}
		if l.PastFailed > 0 {
			past.Style = Doubtful
		}
		table.Rows = append(table.Rows, []Cell{
			{Text: l.Label()}, {Text: l.Metric}, {boundText(l.Bound), Bold}, {Text: Number(l.Center)}, {Text: strconv.Itoa(l.N)},
			{Text: fmt.Sprintf("%.1f%%%s", l.NoisePct, star(l.Provisional))}, {Text: Percent(l.CatchesPct)}, past,
		})
	}
	table.onceEach(0)
	return table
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
