// Package report makes a document of some runs: the charts that their data
// supports, judge's numbers and view's tables. It writes the document as one
// HTML file, or one of its charts as SVG or PNG.
package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// ErrNoRuns is the error for a report on an empty warehouse.
var ErrNoRuns = errors.New("the warehouse has no runs; add some with perfdb run or perfdb import, or try perfdb demo")

// Options adjust a report. Only Specs must be set.
type Options struct {
	Title   string
	Compare judge.CompareOptions // its Metrics also choose those of the history
	SLO     []schema.Rule        // in place of the one that the runs were measured with
	Point   string               // the label of the one workload to show requests and history of
	RunPath RunPath
	Specs   Specs
}

// Specs read the plan that a run was stored with. They are passed in, since
// package spec imports the runner.
type Specs struct {
	SLO           func(row schema.Result) []schema.Rule
	RepeatCommand func(run []schema.Result) string
	Tuning        func(row schema.Result) (tuner.Problem, bool) // false for a run that tune did not launch
}

// A RunPath is what precedes a run's id in the address of its page. It is empty
// in a file, which has no other pages.
type RunPath string

func (p RunPath) link(runID string) string {
	if p == "" {
		return ""
	}
	return string(p) + runID
}

// Select reads the runs of each REF, or of the whole warehouse if there is none.
func Select(ctx context.Context, reader warehouse.Reader, refs []string) ([]schema.Selection, error) {
	if len(refs) == 0 {
		runs, _, err := reader.List(ctx, "", warehouse.Page{})
		if err != nil {
			return nil, err
		}
		if len(runs) == 0 {
			return nil, ErrNoRuns
		}
		slices.Reverse(runs)
		return []schema.Selection{{Rows: slices.Concat(runs...)}}, nil
	}
	var selections []schema.Selection
	for _, ref := range refs {
		selection, err := reader.Select(ctx, ref)
		if err != nil {
			return nil, err
		}
		if len(selection.Rows) == 0 {
			return nil, ErrNoRuns
		}
		selections = append(selections, selection)
	}
	return selections, nil
}

// New shows every selected run. Of several selections, the first is the reference.
func New(ctx context.Context, reader warehouse.Reader, selections []schema.Selection, o Options) (*Document, error) {
	if len(selections) > 1 {
		selections = NameSides(selections)
	}
	runs := distinctRuns(selections)
	d := &Document{Title: cmp.Or(o.Title, title(selections, runs)), Simulated: simulationOfRuns(runs), chartTitle: o.Title}
	comparison := d.compare(ctx, reader, selections, o.compareOptions(runs))
	setups := groupSetups(runs, comparison, o.RunPath)
	panels := panelsOf(setups.current(), len(selections) > 1)
	colourSetups(setups, sharedCharts(setups.current(), panels))
	d.About = aboutRuns(runs, setups)

	var plots comparisonPlots
	if comparison != nil {
		plots = comparisonPlots{comparison, setups[:len(comparison.Sides)]}
		d.addComparison(plots)
	}
	if len(selections) == 1 {
		d.addTunings(ctx, reader, runs, setups, o)
	}
	if len(selections) == 1 && len(runs) == 1 {
		d.Tiles = peakTiles(setups[0].profiles)
		d.addOwnAnswers(runs[0])
	}
	d.addCapacity(ctx, reader, selections, comparison, o)
	if comparison != nil {
		d.Tiles = withAnswersTile(withFailuresTile(d.Tiles, comparison), comparison)
		d.add(conversationsSection(ctx, reader, selections, comparison, o))
		d.add(&section{ID: "points", Title: "At each point", Figures: plots.details()})
	}
	d.add(frontierSection(panels, setups))
	d.add(matrixSection(setups))
	d.add(latencySection(panels, o), energySection(panels))
	d.add(requestSections(ctx, reader, setups.current(), o.Point, len(runs) == 1)...)
	d.add(historySection(ctx, reader, runs, setups, comparison, o))
	d.add(resultsSection(runs, o.RunPath))
	d.add(provenanceSection(setups, o.Specs, len(runs) > 1, comparison != nil))
	if len(selections) == 1 {
		d.warnOfUnusedMetrics(runs, o.Compare.Metrics)
	}
	return d, ctx.Err()
}

// compare gives the document its verdict. It returns nil for one selection, and where
// several do not compare, since the other charts may still help.
func (d *Document) compare(
	ctx context.Context, reader warehouse.Reader, selections []schema.Selection, options judge.CompareOptions,
) *judge.Comparison {
	if len(selections) < 2 {
		return nil
	}
	comparison, err := judging.CompareSides(ctx, reader, selections, options)
	if err != nil {
		d.Findings = []string{"No comparison: " + err.Error()}
		d.warn(d.Findings...)
		return nil
	}
	d.Findings = findingsOf(comparison)
	d.Tiles = changeTiles(comparison)
	return comparison
}

// warnOfUnusedMetrics is for a report without a comparison, in which only the history takes metrics.
func (d *Document) warnOfUnusedMetrics(runs [][]schema.Result, metrics []schema.Metric) {
	hasHistory := slices.ContainsFunc(d.Sections, func(s *section) bool { return s.ID == "history" })
	for _, metric := range metrics {
		has := func(run []schema.Result) bool { return hasMetric(run, metric) }
		switch {
		case !metric.WithinSLO() && !slices.ContainsFunc(runs, has):
			d.warn("none of these runs has " + metric.Name + "; `perfdb show REF --json` lists what a run has")
		case !hasHistory:
			d.warn(fmt.Sprintf("%s is not drawn: a metric is for a comparison of several REFs, or a history of %d runs that have it",
				metric.Name, shortestHistory))
		}
	}
}

func hasMetric(rows []schema.Result, metric schema.Metric) bool {
	return slices.ContainsFunc(rows, func(row schema.Result) bool {
		_, has := metric.Of(&row)
		return has
	})
}

// distinctRuns returns the runs of all selections, each once, oldest first.
func distinctRuns(selections []schema.Selection) [][]schema.Result {
	var runs [][]schema.Result
	seen := map[string]bool{}
	for _, selection := range selections {
		for _, run := range selection.Runs() {
			if !seen[run[0].RunID] {
				seen[run[0].RunID] = true
				runs = append(runs, run)
			}
		}
	}
	slices.SortStableFunc(runs, func(a, b []schema.Result) int {
		return cmp.Or(a[0].StartedAt.Compare(b[0].StartedAt), cmp.Compare(a[0].RunID, b[0].RunID))
	})
	return runs
}

func title(selections []schema.Selection, runs [][]schema.Result) string {
	var refs []string
	for _, selection := range selections {
		refs = append(refs, selection.Ref)
	}
	switch {
	case len(refs) > 1:
		return strings.Join(refs[1:], ", ") + " vs " + refs[0]
	case len(runs) == 1:
		return view.Labels(runs[0][:1])[0]
	}
	return cmp.Or(refs[0], "All runs")
}

// aboutRuns says what the runs share, how many they are and when they began.
func aboutRuns(runs [][]schema.Result, setups setupList) string {
	oldest, newest := runs[0][0], runs[len(runs)-1][0]
	since, when := view.Started(&oldest), view.Started(&newest)
	if newest.StartedAt.IsZero() {
		when = ""
	} else if since != when && !oldest.StartedAt.IsZero() {
		when = since + " to " + when
	}
	count := view.Count(len(runs), "run") + " of " + view.Count(len(setups), "setup")
	if len(runs) == 1 {
		count = "run " + newest.RunID
	}
	return dotted(subjectOf(setups...).text, count, when)
}
