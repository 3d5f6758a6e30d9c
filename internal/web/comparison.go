package web

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/render"
	"perfdb/internal/web/chart"
	"perfdb/schema"
)

const (
	mostForestRows = 30
	// Beyond this many candidates, only their means over the points are drawn.
	mostDetailedCandidates = 2
	// A table with more rows starts folded.
	shortTable = 12
)

// compare adds the comparison, or says why there is none, since the other charts may still help.
func (r *report) compare(ctx context.Context) (err error) {
	if len(r.selections) < 2 {
		return nil
	}
	options := r.Compare
	if options.History, err = r.warehouse.Related(ctx, slices.Concat(r.runs...)); err != nil {
		return err
	}
	c, refusal := judge.Compare(r.selections, options)
	if r.comparison = c; refusal != nil {
		r.Findings = []string{"No comparison: " + refusal.Error()}
		r.warn(r.Findings[0])
		return nil //nolint:nilerr // the document carries it
	}
	r.Findings = c.Summary
	r.warn(c.Warnings...)
	s := &section{ID: "comparison", Title: "Comparison", Notes: c.Notes, Figures: r.forests()}
	s.Above = comparisonBlocks(judge.Comparison{Sides: c.Sides, Differences: c.Differences})
	s.Folds = []fold{{
		Title: "Every change with its interval", Open: len(c.Rows) <= shortTable,
		Blocks: comparisonBlocks(*c)[len(s.Above):],
	}}
	s.Above = slices.DeleteFunc(s.Above, func(b block) bool { return b.Line.Text == aboutSetups(sideSetups(c)...) && b.Table == nil })
	if len(c.Sides) == 2 {
		r.Tiles = changeTiles(r.headlines(c.Sides[1].Ref))
	}
	r.add(s)
	return nil
}

// comparisonBlocks returns the tables of compare --long, without what a page says elsewhere.
func comparisonBlocks(c judge.Comparison) []block {
	c.Summary, c.Remarks = nil, judge.Remarks{}
	return blocks(func(o *render.Output) { o.Comparison(&c, true, o) })
}

func sideSetups(c *judge.Comparison) []schema.Setup {
	setups := make([]schema.Setup, len(c.Sides))
	for i, side := range c.Sides {
		setups[i] = side.Setup
	}
	return setups
}

// A change is a row of a forest plot.
type change struct {
	label string
	ref   string
	where string
	judge.Estimate
}

func (r *report) changesByMetric(ref string) [][]change {
	var changes []change
	for _, row := range r.comparison.Rows {
		if row.Ref == ref && row.Metric != judge.MetricStatus && row.Metric != judge.MetricFailures {
			changes = append(changes, change{row.Label(), ref, row.Label(), row.Estimate})
		}
	}
	return render.Grouped(changes, func(c change) string { return c.Metric })
}

// headlines returns a candidate's mean change in each metric, or the change at its only point.
func (r *report) headlines(ref string) (headlines []change) {
	for _, changes := range r.changesByMetric(ref) {
		i := slices.IndexFunc(r.comparison.Overall, func(o judge.Overall) bool { return o.Ref == ref && o.Metric == changes[0].Metric })
		headline := changes[0]
		if i >= 0 {
			overall := r.comparison.Overall[i]
			headline.where, headline.Estimate = "geometric mean of "+render.Count(overall.Points, "point"), overall.Estimate
		}
		if headline.label = describe(headline.Metric).Label; i < 0 && len(changes) > 1 {
			headline.label += " at " + headline.where
		}
		headlines = append(headlines, headline)
	}
	return headlines
}

// describe also knows the metrics that a comparison has divided by the GPUs.
func describe(name string) schema.Metric {
	metric, err := schema.MetricNamed(name)
	if err != nil {
		metric = metricNamed(strings.TrimSuffix(name, "_per_gpu"))
		metric.Label += " per GPU"
	}
	return metric
}

func (r *report) forests() []*figure {
	reference, candidates := r.comparison.Sides[0], r.comparison.Sides[1:]
	var summaries, details []*figure
	for _, side := range candidates {
		versus, shared := side.Ref+" vs "+reference.Ref, aboutSetups(reference.Setup, side.Setup)
		if headlines := r.headlines(side.Ref); len(headlines) > 0 {
			f := forest(versus, joinKnown(" · ", headlines[0].where, shared), reference.Ref, headlines)
			f.Height, f.Wide = 30, len(candidates) == 1
			summaries = append(summaries, f)
		}
		for _, changes := range r.changesByMetric(side.Ref) {
			if len(changes) < 2 || len(candidates) > mostDetailedCandidates {
				continue
			}
			subtitle := joinKnown(" · ", versus, shared)
			if len(changes) > mostForestRows {
				subtitle = fmt.Sprintf("the %d largest of %d changes · %s", mostForestRows, len(changes), subtitle)
			}
			details = append(details, forest(capitalized(describe(changes[0].Metric).Label)+" at each point", subtitle, reference.Ref, largest(changes)))
		}
	}
	return append(summaries, details...)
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
		Title: title, Subtitle: subtitle, X: chart.Axis{Label: "change (%), with its 95% interval", Scale: chart.Ratio},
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

func (c change) percent() string {
	if c.ChangePct == nil {
		return render.Unknown
	}
	return render.Percent(*c.ChangePct)
}

func (c change) verdict() string {
	if c.Provisional {
		return string(c.Verdict) + ", provisional"
	}
	return string(c.Verdict)
}

func (c change) tip(reference string) string {
	metric := describe(c.Metric)
	tip := lines(metric.Label+" "+c.percent()+", "+c.verdict(), c.where,
		reference+": "+render.Optional(c.Reference)+" "+metric.Unit, c.ref+": "+render.Optional(c.Candidate)+" "+metric.Unit)
	if c.LowPct != nil {
		tip = lines(tip, "95% interval: "+render.Percent(*c.LowPct)+" to "+render.Percent(*c.HighPct))
	}
	return lines(tip, fmt.Sprintf("launches: %d and %d", c.NReference, c.NCandidate))
}

var verdictStyles = map[judge.Verdict]render.Style{judge.Better: render.Good, judge.Worse: render.Bad}

func changeTiles(headlines []change) (tiles []tile) {
	for _, c := range first(headlines, 6) {
		tiles = append(tiles, tile{
			Label: capitalized(c.label), Value: c.percent(), Unit: string(c.Verdict), Style: verdictStyles[c.Verdict],
			Detail: render.Optional(c.Reference) + " → " + render.Optional(c.Candidate) + " " + describe(c.Metric).Unit,
		})
		if c.Provisional {
			tiles[len(tiles)-1].Detail += " · provisional"
		}
	}
	return tiles
}
