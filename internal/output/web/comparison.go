package web

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A table with more rows starts folded.
const shortTable = 12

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
	s.Above = blocks(view.SetupDifferences(c))
	s.Folds = []fold{{
		Title: "Every change with its interval", Open: len(c.Rows) <= shortTable,
		Blocks: blocks(view.Changes(c)),
	}}
	if len(c.Sides) == 2 {
		r.Tiles = changeTiles(r.headlines(c.Sides[1].Ref))
	}
	r.add(s)
	return nil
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
		if row.Ref == ref && !view.IsOutcome(row) {
			changes = append(changes, change{row.Label(), ref, row.Label(), row.Estimate})
		}
	}
	return view.Grouped(changes, func(c change) string { return c.Metric })
}

// headlines returns a candidate's mean change in each metric, or the change at its only point.
func (r *report) headlines(ref string) (headlines []change) {
	for _, changes := range r.changesByMetric(ref) {
		i := slices.IndexFunc(r.comparison.Overall, func(o judge.Overall) bool { return o.Ref == ref && o.Metric == changes[0].Metric })
		headline := changes[0]
		if i >= 0 {
			overall := r.comparison.Overall[i]
			headline.where, headline.Estimate = "geometric mean of "+view.Count(overall.Points, "point"), overall.Estimate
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

func (c change) percent() string {
	if c.ChangePct == nil {
		return view.Unknown
	}
	return view.Percent(*c.ChangePct)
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
		reference+": "+view.Optional(c.Reference)+" "+metric.Unit, c.ref+": "+view.Optional(c.Candidate)+" "+metric.Unit)
	if c.LowPct != nil {
		tip = lines(tip, "95% interval: "+view.Percent(*c.LowPct)+" to "+view.Percent(*c.HighPct))
	}
	return lines(tip, fmt.Sprintf("launches: %d and %d", c.NReference, c.NCandidate))
}

var verdictStyles = map[judge.Verdict]view.Style{judge.Better: view.Good, judge.Worse: view.Bad}

func changeTiles(headlines []change) (tiles []tile) {
	for _, c := range first(headlines, 6) {
		detail := lines(view.Optional(c.Reference)+" → "+view.Optional(c.Candidate)+" "+describe(c.Metric).Unit, c.where)
		if c.Provisional {
			detail = lines(detail, "provisional")
		}
		tiles = append(tiles, tile{
			Label: capitalized(c.label), Value: c.percent(), Unit: string(c.Verdict), Style: verdictStyles[c.Verdict],
			Detail: detail,
		})
	}
	return tiles
}
