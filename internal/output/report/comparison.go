package report

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A table with more rows starts folded.
const shortTable = 12

const (
	mostTiles = 7
	// The table of more changes starts folded, since the chart above it has their means.
	fewChanges = 8
)

// addComparison adds the changes, the answers, what differs, and throughput at equal speed per user.
func (d *Document) addComparison(plots comparisonPlots) {
	c := plots.Comparison
	changes := &section{
		ID: "comparison", Title: "Changes", Notes: c.Notes, doubts: c.Ranked(), Folds: []fold{changesFold(c)},
	}
	if summary := plots.summary(); summary != nil {
		changes.Figures = []*figure{summary}
	}
	d.add(changes,
		answersSection(view.Fidelity(c.Fidelity...)),
		&section{ID: "differences", Title: "What differs", Above: blocks(view.SetupDifferences(c))},
		&section{ID: "equal-speed", Title: "At equal speed per user", Above: blocks(view.EqualSpeeds(c))})
}

func changesFold(c *judge.Comparison) fold {
	return fold{Title: "Every change with its interval", Open: len(c.Rows) <= fewChanges, Blocks: blocks(view.Changes(c))}
}

// NameSides calls a side whose REF is run ids by its name, with what tells it from the other sides,
// or else from the name's other runs.
func NameSides(selections []schema.Selection) []schema.Selection {
	rows := make([]schema.Result, len(selections))
	for i, selection := range selections {
		rows[i] = selection.Newest()[0]
		if !isOfIDs(selection) {
			rows[i].Name = selection.Ref
		}
	}
	named := slices.Clone(selections)
	for i, label := range view.Labels(rows) {
		switch {
		case !isOfIDs(named[i]):
		case label == rows[i].Name:
			named[i].Ref = label + " (" + view.Occasion(rows[i]) + ")"
		default:
			named[i].Ref = label
		}
	}
	return named
}

func isOfIDs(s schema.Selection) bool {
	const shortestID = 8
	return strings.HasPrefix(s.Ref, "run_id=") || len(s.Ref) >= shortestID && strings.HasPrefix(s.Rows[0].RunID, s.Ref)
}

// A change is a row of a forest plot.
type change struct {
	label string
	ref   string
	where string
	judge.Estimate
	heading string // makes it a row that only names those below
}

func changesByMetric(comparison *judge.Comparison, ref string) [][]change {
	var changes []change
	for _, row := range view.MetricRows(comparison, ref) {
		changes = append(changes, change{label: row.Label(), ref: ref, where: row.Label(), Estimate: row.Estimate})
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

func (c change) interval() string {
	if c.LowPct == nil {
		return ""
	}
	return "95% interval: " + view.Percent(*c.LowPct) + " to " + view.Percent(*c.HighPct)
}

func (c change) tip(reference string) string {
	metric := c.Measured()
	tip := lines(metric.Label+" "+view.OptionalPercent(c.ChangePct)+", "+c.verdict(), c.where,
		reference+": "+view.Optional(c.Reference)+" "+metric.Unit,
		c.ref+": "+view.Optional(c.Candidate)+" "+metric.Unit)
	return lines(tip, c.interval(), fmt.Sprintf("launches: %d and %d", c.NReference, c.NCandidate))
}

var verdictStyles = map[judge.Verdict]view.Style{judge.Better: view.Good, judge.Worse: view.Bad}

// changeTiles has the headlines of a lone candidate.
func changeTiles(comparison *judge.Comparison) (tiles []tile) {
	if len(comparison.Sides) != 2 {
		return nil
	}
	for _, c := range view.First(headlinesOf(comparison, comparison.Sides[1].Ref), mostTiles) {
		values := view.Optional(c.Reference) + " → " + view.Optional(c.Candidate) + " " + c.Measured().Unit
		tiles = append(tiles, tile{
			Label: capitalized(c.label), Value: view.OptionalPercent(c.ChangePct), Unit: c.verdict(),
			Style: verdictStyles[c.Verdict], Detail: lines(c.interval(), values, c.where),
		})
	}
	return tiles
}

// withFailuresTile puts a lone candidate's new failures before its speeds, which they put in doubt.
func withFailuresTile(tiles []tile, c *judge.Comparison) []tile {
	if len(c.Sides) != 2 {
		return tiles
	}
	failing := failingPoints(c, c.Sides[1].Ref)
	if len(failing) == 0 {
		return tiles
	}
	failures := tile{
		Label: "Failures", Value: string(judge.Worse), Style: view.Bad, Detail: "at " + view.Count(len(failing), "point"),
	}
	return view.First(slices.Insert(tiles, 0, failures), mostTiles)
}
