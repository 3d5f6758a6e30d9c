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
	"perfdb/internal/text/lazy"
)

const (
	mostForestRows = 30
	// Beyond this many candidates, only their headlines are drawn.
	mostDetailedCandidates = 2
)

// A comparisonPlots draws the forest plots of a comparison.
type comparisonPlots struct {
	*judge.Comparison
	sides setupList // in the comparison's order
}

// summary has the headlines of every candidate. It is nil where none has any.
func (p comparisonPlots) summary() *figure {
	candidates := p.Sides[1:]
	var changes []change
	for _, side := range candidates {
		changes = append(changes, headlinesOf(p.Comparison, side.Ref)...)
	}
	if len(changes) == 0 {
		return nil
	}
	where := changes[0].where
	if slices.ContainsFunc(changes, func(c change) bool { return c.where != where }) {
		where = "not all over the same points"
	}
	var f *figure
	if len(candidates) == 1 {
		differences, _ := p.KnownDifferences()
		f = p.forest(p.versus(1), candidates, changes)
		f.describe(subjectOf(p.sides...), briefly(differences), where)
		f.Height = 30
	} else {
		title := view.Count(len(candidates), "candidate") + " vs " + p.sides[0].brief
		f = p.forest(title, candidates, p.underMetrics(changes))
		f.describe(subjectOf(p.sides...), where)
	}
	f.Wide = true
	return f
}

func (p comparisonPlots) versus(side int) string {
	return p.sides[side].brief + " vs " + p.sides[0].brief
}

func (p comparisonPlots) briefOf(ref string) string {
	return p.sides[slices.IndexFunc(p.Sides, func(side judge.Side) bool { return side.Ref == ref })].brief
}

// underMetrics gathers the candidates' changes under a heading for each metric.
func (p comparisonPlots) underMetrics(changes []change) (rows []change) {
	for _, ofMetric := range view.Grouped(changes, func(c change) string { return c.label }) {
		rows = append(rows, change{heading: capitalized(ofMetric[0].label)})
		for _, c := range ofMetric {
			c.label = p.briefOf(c.ref)
			rows = append(rows, c)
		}
	}
	return rows
}

// details has a chart of the points for each metric of each candidate, if those are few.
func (p comparisonPlots) details() (figures []*figure) {
	if len(p.Sides)-1 > mostDetailedCandidates {
		return nil
	}
	for side := 1; side < len(p.Sides); side++ {
		for _, changes := range changesByMetric(p.Comparison, p.Sides[side].Ref) {
			if len(changes) < 2 {
				continue
			}
			which := ""
			if len(changes) > mostForestRows {
				which = fmt.Sprintf("the %d largest of %d changes", mostForestRows, len(changes))
			}
			f := p.forest(capitalized(changes[0].Measured().Label)+" at each point", p.Sides[side:side+1], largest(changes))
			f.describe(subjectOf(p.sides[0], p.sides[side]), which, p.versus(side))
			f.doubts = slices.Insert(f.doubts, 0, serious(f.Caveat)) // a page has it once, on the summary
			f.Caveat = ""
			figures = append(figures, f)
		}
	}
	return figures
}

// caveat names the losses and the gaps that the candidates' means hide.
func (p comparisonPlots) caveat(candidates []judge.Side) string {
	var found []string
	for _, side := range candidates {
		for _, loss := range slices.Concat(losses(p.Comparison, side.Ref), gaps(p.Comparison, side.Ref)) {
			if len(candidates) > 1 {
				found = append(found, p.briefOf(side.Ref)+": "+loss)
			} else {
				found = append(found, capitalized(loss))
			}
		}
	}
	return lines(found...)
}

// briefly names the first differences, for a chart that travels without their table.
func briefly(differences []judge.Difference) string {
	const most = 2
	if len(differences) > most {
		return view.Count(len(differences), "difference") + " in the setup"
	}
	var texts []string
	for _, difference := range differences {
		texts = append(texts, longHash.ReplaceAllString(difference.String(), "$1"))
	}
	return strings.Join(texts, ", ")
}

// longHash matches a whole commit or digest, and keeps as much as tells it apart.
var longHash = lazy.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{20,}\b`)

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

func (p comparisonPlots) forest(title string, candidates []judge.Side, changes []change) *figure {
	reference := p.Sides[0].Ref
	f := &figure{Name: "comparison", doubts: withoutFailures(p.Ranked()), Chart: chart.Chart{
		Title: title, Caveat: p.caveat(candidates),
		X: chart.Axis{Label: "change (%, log scale) and its 95% interval", Scale: chart.Ratio},
	}}
	var rows chart.Intervals
	for _, c := range changes {
		f.Y.Names = append(f.Y.Names, c.label)
		if c.heading != "" {
			rows = append(rows, chart.Interval{Heading: c.heading})
			continue
		}
		row := chart.Interval{
			Value: ratio(c.ChangePct), Low: ratio(c.LowPct), High: ratio(c.HighPct), Look: verdictLooks[c.Verdict],
			Text: view.OptionalPercent(c.ChangePct), Remark: string(c.Verdict), Hint: chart.Hint{Tip: c.tip(reference)},
		}
		row.Hollow = c.Provisional
		rows = append(rows, row)
	}
	for _, verdict := range []judge.Verdict{judge.Better, judge.Worse, judge.Same, judge.Inconclusive} {
		if slices.ContainsFunc(changes, func(c change) bool { return c.Verdict == verdict }) {
			f.Legend = append(f.Legend, chart.Key{Label: string(verdict), Look: verdictLooks[verdict]})
		}
	}
	if slices.ContainsFunc(changes, func(c change) bool { return c.Provisional }) {
		hollow := chart.Look{Ink: chart.Faint, Hollow: true, Line: chart.NoLine}
		f.Legend = append(f.Legend, chart.Key{Label: "hollow: provisional", Look: hollow})
		f.doubts = slices.Insert(f.doubts, 0, serious("provisional: the noise between launches is assumed, not measured"))
	}
	f.Add(chart.Rule{At: 1, Vertical: true, Ink: chart.Text, Line: chart.Thin}, rows)
	return f
}
