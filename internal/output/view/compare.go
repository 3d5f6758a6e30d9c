package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"perfdb/internal/judge"
	"perfdb/internal/text/few"
	"perfdb/schema"
)

// A comparisonView collects the blocks of one comparison.
type comparisonView struct {
	*judge.Comparison
	out    Blocks
	titles map[string]string // of each REF, short enough to head a column
	label  func(schema.Workload) string
	marked bool // a table has marks in place of the verdicts' names
}

func newComparisonView(c *judge.Comparison) *comparisonView {
	v := &comparisonView{Comparison: c, label: labeller(c.Rows), titles: map[string]string{}}
	for _, side := range c.Sides {
		v.titles[side.Ref] = side.Ref
	}
	return v
}

// Comparison gives a sentence for each candidate, the changes, and what differs between
// the setups. With long, every row has its values and interval, where a matrix or
// several candidates would get only a mark.
func Comparison(c *judge.Comparison, long bool, medium Medium) Judged {
	v := newComparisonView(c)
	if medium != Page {
		v.sharedSetup("")
		v.shortenTitles()
		v.out.Gap()
	}
	v.changes(long)
	v.footnotes()
	starIsExplained := !c.NoiseGiven && provisionalNote(v.estimates(), false) != ""
	v.out.Add(distances(c.Fidelity, starIsExplained)...)
	v.equalSpeed()
	if medium == Page {
		v.sharedSetup("In common: ")
	}
	v.setupDifferences()

	judged := Judged{JSON: c, CSV: comparisonData(c), Verdict: comparisonVerdict(c), Evidence: v.out, Remarks: c.Remarks}
	judged.Details.Fold(methodFold, v.method())
	for _, side := range c.Sides {
		judged.Launches.launch(side.Ref, side.Setup)
		judged.Simulated = judged.Simulated || IsSimulated(side.Setup)
	}
	return judged
}

func comparisonVerdict(c *judge.Comparison) Blocks {
	var out Blocks
	if c.Gate != nil && c.Gate.Passed {
		out.Paragraph(Good, "✓ No regression found.")
	} else if c.Gate != nil {
		out.Paragraph(Bad, "✗ The gate fails: "+strings.Join(c.Gate.Reasons, "; ")+".")
		out.throttling(c.Gate.Throttling)
	}
	if winner := Winner(c); winner != "" {
		out.Paragraph(Bold, winner)
	}
	if worse := worseCandidates(c); len(out) == 0 && len(c.Sides) > 2 && len(worse) > 0 {
		// The first line stands alone, and must not be the sentence of one that did well.
		out.Paragraph(Bad, fmt.Sprintf("✗ %d of %d candidates did worse than %s: %s.",
			len(worse), len(c.Sides)-1, c.Sides[0].Ref, few.Of(worse, 3)))
	}
	titles, reference := sideTitles(c.Sides), c.Sides[0].Ref
	for i, sentence := range c.Summary {
		pair := c.Sides[i+1].Ref + " vs " + reference
		out.Paragraph(Bold, strings.Replace(sentence, pair, titles[i+1]+" vs "+titles[0], 1))
	}
	return out
}

// worseCandidates lose in the first metric, have new failures, or answer wrongly.
func worseCandidates(c *judge.Comparison) (refs []string) {
	for _, side := range c.Sides[1:] {
		breaks := func(row judge.Row) bool { return row.Ref == side.Ref && IsOutcome(row) && row.Verdict == judge.Worse }
		if c.Headline(side.Ref).Verdict == judge.Worse || slices.ContainsFunc(c.Rows, breaks) || c.FidelityOf(side.Ref).IsBroken() {
			refs = append(refs, side.Ref)
		}
	}
	return refs
}

// SetupDifferences is the part of a comparison that says what differs between the setups, for a page.
func SetupDifferences(c *judge.Comparison) Blocks {
	v := newComparisonView(c)
	v.setupDifferences()
	return v.out
}

// Changes is the part of a comparison that gives every change with its interval, for a page.
func Changes(c *judge.Comparison) Blocks {
	v := newComparisonView(c)
	v.changes(true)
	v.footnotes()
	v.out.Add(v.method()...)
	return v.out
}

func (v *comparisonView) changes(long bool) {
	if slos := slosOf(v.Rows, func(row judge.Row) schema.Workload { return row.Workload }); slos != "" {
		v.out.Paragraph(Plain, slos)
	}
	if len(v.Sides) > 2 && !long && !isMatrix(MetricRows(v.Comparison, v.Sides[1].Ref)) {
		v.sideBySide()
	} else {
		for _, side := range v.Sides[1:] {
			v.candidate(side.Ref, long)
		}
	}
}

func comparisonData(c *judge.Comparison) Data {
	var rows [][]any
	add := func(ref string, workload []any, e judge.Estimate) {
		rows = append(rows, slices.Concat([]any{ref}, workload, []any{
			e.Metric, e.Reference, e.Candidate, e.ChangePct, e.LowPct, e.HighPct,
			e.NReference, e.NCandidate, string(e.Verdict), e.Provisional,
		}))
	}
	for _, row := range c.Rows {
		add(row.Ref, withWorkload(row.Workload), row.Estimate)
	}
	for _, overall := range c.Overall {
		add(overall.Ref, withWorkload(schema.Workload{WorkloadID: "overall"}), overall.Estimate)
	}
	rows = append(rows, fidelityRows(c.Fidelity)...)
	columns := slices.Concat([]string{"ref"}, workloadKeys, []string{
		"metric", "reference", "candidate", "change_pct", "low_pct", "high_pct",
		"n_reference", "n_candidate", "verdict", "provisional",
	})
	return Data{columns, rows}
}

// labeller tells apart the workloads that have one label.
func labeller(rows []judge.Row) func(schema.Workload) string {
	ids := map[string]string{}
	ambiguous := map[string]bool{}
	for _, row := range rows {
		if id, seen := ids[row.Label()]; seen && id != row.WorkloadID {
			ambiguous[row.Label()] = true
		}
		ids[row.Label()] = row.WorkloadID
	}
	return func(w schema.Workload) string {
		if ambiguous[w.Label()] {
			return JoinKnown(" ", w.Label(), w.API, w.Dataset, ShortID(w.WorkloadID))
		}
		return w.Label()
	}
}

// IsOutcome reports whether a row is about a point's status or failures, and not about a metric.
func IsOutcome(row judge.Row) bool {
	return row.Metric == judge.MetricStatus || judge.IsShortfall(row.Metric)
}

// MetricRows returns a candidate's rows that are about a metric.
func MetricRows(c *judge.Comparison, ref string) []judge.Row {
	return Filter(c.Rows, func(row judge.Row) bool { return row.Ref == ref && !IsOutcome(row) })
}

func (v *comparisonView) sharedSetup(lead string) {
	var setups []schema.Setup
	for _, side := range v.Sides {
		setups = append(setups, side.Setup)
	}
	if shared := SetupLine(setups...); shared != "" {
		v.out.Paragraph(Plain, lead+shared)
	}
}

// shortenTitles gives letters, and says so, where two REFs would not fit above their numbers.
func (v *comparisonView) shortenTitles() {
	const room = 30
	reference, candidate := v.Sides[0].Ref, v.Sides[1].Ref
	if len(v.Sides) == 2 && runewidth.StringWidth(reference+candidate) > room {
		v.titles[reference], v.titles[candidate] = "A", "B"
		v.out.Paragraph(Plain, "A: "+reference)
		v.out.Paragraph(Plain, "B: "+candidate)
	}
}

func byMetric(row judge.Row) string   { return row.Metric }
func byWorkload(row judge.Row) string { return row.WorkloadID }

// OverallOf returns a candidate's mean change in a metric, if it has several points.
func OverallOf(c *judge.Comparison, ref, metric string) (judge.Overall, bool) {
	i := slices.IndexFunc(c.Overall, func(o judge.Overall) bool { return o.Ref == ref && o.Metric == metric })
	if i < 0 {
		return judge.Overall{}, false
	}
	return c.Overall[i], true
}

func (v *comparisonView) candidate(ref string, long bool) {
	rows := MetricRows(v.Comparison, ref)
	if len(rows) == 0 {
		return
	}
	if !long && isMatrix(rows) {
		for _, ofMetric := range Grouped(rows, byMetric) {
			v.changeGrid(ofMetric)
		}
		return
	}
	table := Table{Columns: []Column{
		{}, {Title: v.titles[v.Sides[0].Ref], Right: true}, {Title: v.titles[ref], Right: true},
		{Title: "change", Right: true}, {Title: "95% interval", Right: true, Spare: 2},
		{Title: "launches", Right: true, Spare: 1}, {Title: "verdict", Whole: true},
	}}
	if len(Grouped(rows, byWorkload)) == 1 {
		table.Columns[0].Title = v.pairLabel(rows[0])
		for _, row := range rows {
			table.Rows = append(table.Rows, estimateCells(row.Metric, row.Estimate))
		}
	} else {
		for _, ofMetric := range Grouped(rows, byMetric) {
			v.addMetric(&table, ofMetric)
		}
	}
	v.out.Table(table)
	v.out.Gap()
}

func (v *comparisonView) addMetric(table *Table, rows []judge.Row) {
	heading := make([]Cell, len(table.Columns))
	heading[0] = Cell{rows[0].Metric, Bold}
	table.Rows = append(table.Rows, heading)
	for _, row := range rows {
		table.Rows = append(table.Rows, estimateCells("  "+v.pairLabel(row), row.Estimate))
	}
	if overall, ok := OverallOf(v.Comparison, rows[0].Ref, rows[0].Metric); ok {
		table.Rows = append(table.Rows, estimateCells("  geometric mean", overall.Estimate))
	}
}

// pairLabel adds the candidate's load where it is not the reference's.
func (v *comparisonView) pairLabel(row judge.Row) string {
	load := func(w schema.Workload) string { // with the cap of an open loop
		return JoinKnown(" ", w.Shape().LoadLabel(), w.LoadLabel())
	}
	label := v.label(row.Workload)
	if row.PairedWith == nil || load(*row.PairedWith) == load(row.Workload) {
		return label
	}
	if load(row.Workload) == "" {
		label += " c=?"
	}
	return label + " vs " + cmp.Or(load(*row.PairedWith), "?")
}

func estimateCells(name string, e judge.Estimate) []Cell {
	style := verdictStyles[e.Verdict]
	return []Cell{
		{Text: name}, {Text: Optional(e.Reference)}, {Text: Optional(e.Candidate)},
		{OptionalPercent(e.ChangePct), style}, {intervalText(e), Faint},
		{fmt.Sprintf("%d, %d", e.NReference, e.NCandidate), Faint},
		{string(e.Verdict) + star(e.Provisional), style},
	}
}

func intervalText(e judge.Estimate) string {
	if e.LowPct == nil {
		return Unknown
	}
	return strings.TrimSuffix(Percent(*e.LowPct), "%") + " to " + Percent(*e.HighPct)
}
