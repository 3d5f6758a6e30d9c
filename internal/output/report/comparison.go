package report

import (
	"fmt"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
)

// A table with more rows starts folded.
const shortTable = 12

const mostTiles = 6

func comparisonSection(c *judge.Comparison) *section {
	return &section{
		ID: "comparison", Title: "Comparison", Notes: c.Notes, doubts: c.Ranked(),
		Above:   blocks(view.SetupDifferences(c)),
		Figures: forests(c),
		Folds: []fold{
			{Title: "Every change with its interval", Open: len(c.Rows) <= shortTable, Blocks: blocks(view.Changes(c))},
		},
	}
}

// A change is a row of a forest plot.
type change struct {
	label string
	ref   string
	where string
	judge.Estimate
}

func changesByMetric(comparison *judge.Comparison, ref string) [][]change {
	var changes []change
	for _, row := range view.MetricRows(comparison, ref) {
		changes = append(changes, change{row.Label(), ref, row.Label(), row.Estimate})
	}
	return view.Grouped(changes, func(c change) string { return c.Metric })
}

// headlinesOf returns a candidate's mean change in each metric, or the change at its only point.
func headlinesOf(comparison *judge.Comparison, ref string) (headlines []change) {
	for _, changes := range changesByMetric(comparison, ref) {
		headline := changes[0]
		overall, isMean := view.OverallOf(comparison, ref, headline.Metric)
		if isMean {
			headline.where = "geometric mean of " + view.Count(overall.Points, "point")
			headline.Estimate = overall.Estimate
		}
		headline.label = headline.Measured().Label
		if !isMean && len(changes) > 1 {
			headline.label += " at " + headline.where
		}
		headlines = append(headlines, headline)
	}
	return headlines
}

func (c change) verdict() string {
	if c.Provisional {
		return string(c.Verdict) + ", provisional"
	}
	return string(c.Verdict)
}

func (c change) tip(reference string) string {
	metric := c.Measured()
	tip := lines(metric.Label+" "+view.OptionalPercent(c.ChangePct)+", "+c.verdict(), c.where,
		reference+": "+view.Optional(c.Reference)+" "+metric.Unit,
		c.ref+": "+view.Optional(c.Candidate)+" "+metric.Unit)
	if c.LowPct != nil {
		tip = lines(tip, "95% interval: "+view.Percent(*c.LowPct)+" to "+view.Percent(*c.HighPct))
	}
	return lines(tip, fmt.Sprintf("launches: %d and %d", c.NReference, c.NCandidate))
}

var verdictStyles = map[judge.Verdict]view.Style{judge.Better: view.Good, judge.Worse: view.Bad}

// changeTiles has the headlines of a lone candidate.
func changeTiles(comparison *judge.Comparison) (tiles []tile) {
	if len(comparison.Sides) != 2 {
		return nil
	}
	for _, c := range view.First(headlinesOf(comparison, comparison.Sides[1].Ref), mostTiles) {
		values := view.Optional(c.Reference) + " → " + view.Optional(c.Candidate) + " " + c.Measured().Unit
		detail := lines(values, c.where)
		if c.Provisional {
			detail = lines(detail, "provisional")
		}
		tiles = append(tiles, tile{
			Label: capitalized(c.label), Value: view.OptionalPercent(c.ChangePct), Unit: string(c.Verdict),
			Style: verdictStyles[c.Verdict], Detail: detail,
		})
	}
	return tiles
}
