package web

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

func (r *report) forests() []*figure {
	reference, candidates := r.comparison.Sides[0], r.comparison.Sides[1:]
	var summaries, details []*figure
	for _, side := range candidates {
		versus, shared := side.Ref+" vs "+reference.Ref, aboutSetups(reference.Setup, side.Setup)
		if headlines := r.headlines(side.Ref); len(headlines) > 0 {
			f := forest(versus, dotted(briefly(judge.Differences(reference.Setup, side.Setup)), headlines[0].where, shared), reference.Ref, headlines)
			f.Height, f.Wide, f.Caveat = 30, len(candidates) == 1, r.failures(side.Ref)
			summaries = append(summaries, f)
		}
		for _, changes := range r.changesByMetric(side.Ref) {
			if len(changes) < 2 || len(candidates) > mostDetailedCandidates {
				continue
			}
			subtitle := dotted(versus, shared)
			if len(changes) > mostForestRows {
				subtitle = fmt.Sprintf("the %d largest of %d changes · %s", mostForestRows, len(changes), subtitle)
			}
			f := forest(capitalized(describe(changes[0].Metric).Label)+" at each point", subtitle, reference.Ref, largest(changes))
			f.Caveat, details = r.failures(side.Ref), append(details, f)
		}
	}
	return append(summaries, details...)
}

// failures tells of the points where a candidate fails more than the reference, for which a forest has no row.
func (r *report) failures(ref string) string {
	var failing []judge.Row
	for _, row := range r.comparison.Rows {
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
	for _, i := range slices.Sorted(slices.Values(first(order, mostForestRows))) {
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

func forest(title, subtitle, reference string, changes []change) *figure {
	f := &figure{Name: "comparison", Chart: chart.Chart{
		Title: title, Subtitle: subtitle, X: chart.Axis{Label: "change (%, log scale) and its 95% interval", Scale: chart.Ratio},
	}}
	var rows chart.Intervals
	for _, c := range changes {
		row := chart.Interval{
			Value: ratio(c.ChangePct), Low: ratio(c.LowPct), High: ratio(c.HighPct), Look: verdictLooks[c.Verdict],
			Text: c.percent(), Remark: string(c.Verdict), Hint: chart.Hint{Tip: c.tip(reference)},
		}
		row.Hollow = c.Provisional
		rows, f.Y.Names = append(rows, row), append(f.Y.Names, c.label)
	}
	for _, verdict := range []judge.Verdict{judge.Better, judge.Worse, judge.Same, judge.Inconclusive} {
		if slices.ContainsFunc(changes, func(c change) bool { return c.Verdict == verdict }) {
			f.Legend = append(f.Legend, chart.Key{Label: string(verdict), Look: verdictLooks[verdict]})
		}
	}
	if slices.ContainsFunc(changes, func(c change) bool { return c.Provisional }) {
		f.Legend = append(f.Legend, chart.Key{Label: "hollow: provisional", Look: chart.Look{Ink: chart.Faint, Hollow: true, Line: chart.NoLine}})
	}
	f.Add(chart.Rule{At: 1, Vertical: true, Ink: chart.Text, Line: chart.Thin}, rows)
	return f
}
