package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
)

const (
	mostForestRows = 30
	// Beyond this many candidates, only their means over the points are drawn.
	mostDetailedCandidates = 2
)

func forests(c *judge.Comparison) []*figure {
	reference, candidates := c.Sides[0], c.Sides[1:]
	var summaries, details []*figure
	for _, side := range candidates {
		versus := side.Ref + " vs " + reference.Ref
		about := newSubject(reference.Setup, side.Setup)
		caveat := failures(c, side.Ref)
		if headlines := headlinesOf(c, side.Ref); len(headlines) > 0 {
			f := forest(versus, caveat, reference.Ref, headlines)
			f.describe(about, briefly(judge.Differences(reference.Setup, side.Setup)), headlines[0].where)
			f.Height = 30
			f.Wide = len(candidates) == 1
			summaries = append(summaries, f)
		}
		for _, changes := range changesByMetric(c, side.Ref) {
			if len(changes) < 2 || len(candidates) > mostDetailedCandidates {
				continue
			}
			which := ""
			if len(changes) > mostForestRows {
				which = fmt.Sprintf("the %d largest of %d changes", mostForestRows, len(changes))
			}
			title := capitalized(changes[0].Measured().Label) + " at each point"
			f := forest(title, caveat, reference.Ref, largest(changes))
			f.describe(about, which, versus)
			details = append(details, f)
		}
	}
	return append(summaries, details...)
}

// failures tells of the points where a candidate fails more than the reference, for which a forest has no row.
func failures(c *judge.Comparison, ref string) string {
	var failing []judge.Row
	for _, row := range c.Rows {
		if row.Ref == ref && view.IsOutcome(row) && row.Verdict == judge.Worse {
			failing = append(failing, row)
		}
	}
	if len(failing) == 0 {
		return ""
	}
	text := fmt.Sprintf("Worse at %s: %s", failing[0].Label(), failing[0].Reason)
	if len(failing) > 1 {
		text += "; it also fails at " + view.Count(len(failing)-1, "more point")
	}
	return text
}

// briefly names the first differences, for a chart that travels without their table.
func briefly(differences []judge.Difference) string {
	const most = 2
	if len(differences) > most {
		return view.Count(len(differences), "difference") + " in the setup"
	}
	var texts []string
	for _, difference := range differences {
		texts = append(texts, difference.String())
	}
	return strings.Join(texts, ", ")
}

// largest keeps the changes that a forest has room for, in their order.
func largest(changes []change) []change {
	size := func(c change) float64 { return math.Abs(math.Log(ratio(c.ChangePct))) }
	order := make([]int, len(changes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(changes[b]), size(changes[a])) })
	var kept []change
	for _, i := range slices.Sorted(slices.Values(view.First(order, mostForestRows))) {
		kept = append(kept, changes[i])
	}
	return kept
}

// ratio is 0 where there is none.
func ratio(pct *float64) float64 {
	if pct == nil {
		return 0
	}
	return 1 + *pct/100
}

var verdictLooks = map[judge.Verdict]chart.Look{
	judge.Better:       {Ink: chart.Good, Shape: chart.Circle},
	judge.Worse:        {Ink: chart.Bad, Shape: chart.Diamond},
	judge.Same:         {Ink: chart.Text, Shape: chart.Square},
	judge.Inconclusive: {Ink: chart.Muted, Shape: chart.Triangle},
}

func forest(title, caveat, reference string, changes []change) *figure {
	f := &figure{Name: "comparison", Chart: chart.Chart{
		Title: title, Caveat: caveat,
		X: chart.Axis{Label: "change (%, log scale) and its 95% interval", Scale: chart.Ratio},
	}}
	var rows chart.Intervals
	for _, c := range changes {
		row := chart.Interval{
			Value: ratio(c.ChangePct), Low: ratio(c.LowPct), High: ratio(c.HighPct), Look: verdictLooks[c.Verdict],
			Text: view.OptionalPercent(c.ChangePct), Remark: string(c.Verdict), Hint: chart.Hint{Tip: c.tip(reference)},
		}
		row.Hollow = c.Provisional
		rows = append(rows, row)
		f.Y.Names = append(f.Y.Names, c.label)
	}
	for _, verdict := range []judge.Verdict{judge.Better, judge.Worse, judge.Same, judge.Inconclusive} {
		if slices.ContainsFunc(changes, func(c change) bool { return c.Verdict == verdict }) {
			f.Legend = append(f.Legend, chart.Key{Label: string(verdict), Look: verdictLooks[verdict]})
		}
	}
	if slices.ContainsFunc(changes, func(c change) bool { return c.Provisional }) {
		hollow := chart.Look{Ink: chart.Faint, Hollow: true, Line: chart.NoLine}
		f.Legend = append(f.Legend, chart.Key{Label: "hollow: provisional", Look: hollow})
	}
	f.Add(chart.Rule{At: 1, Vertical: true, Ink: chart.Text, Line: chart.Thin}, rows)
	return f
}
