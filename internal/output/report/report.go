// Package report makes a document of some runs: the charts that their data
// supports, judge's numbers and view's tables. It writes the document as one
// HTML file, or one of its charts as SVG or PNG.
package report

import (
	"cmp"
	"context"
	"errors"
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
	runs := distinctRuns(selections)
	d := &Document{Title: cmp.Or(o.Title, title(selections, runs)), Simulated: simulationOfRuns(runs)}

	var comparison *judge.Comparison
	if len(selections) > 1 {
		var err error
		comparison, err = judging.CompareSides(ctx, reader, selections, o.compareOptions(runs))
		if err != nil { // the other charts may still help
			d.Findings = []string{"No comparison: " + err.Error()}
			d.warn(d.Findings...)
		} else {
			d.Findings = findingsOf(comparison)
			d.Tiles = changeTiles(comparison)
			d.add(comparisonSection(comparison))
		}
	}

	if len(selections) == 1 {
		d.addTunings(ctx, reader, runs, o)
	}

	setups := groupSetups(runs, comparison, o.RunPath)
	d.About = aboutRuns(runs, setups)
	if len(selections) == 1 && len(runs) == 1 {
		d.Tiles = peakTiles(setups[0].profiles)
	}
	d.addCapacity(ctx, reader, selections, comparison, o)
	panels := panelsOf(setups.current(), len(selections) > 1)
	d.add(frontierSection(panels, setups))
	d.add(matrixSection(setups))
	d.add(latencySection(panels, o))
	d.add(requestSections(ctx, reader, setups.current(), o.Point, len(runs) == 1)...)
	d.add(historySection(ctx, reader, runs, o))
	d.add(resultsSection(runs, o.RunPath))
	d.add(provenanceSection(setups, o.Specs, len(runs) > 1, comparison != nil))
	return d, ctx.Err()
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
		return view.RunName(runs[0][0])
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

// peakTiles describe the point with the most output.
func peakTiles(profiles []judge.Profile) []tile {
	var best *judge.Profile
	most := 0.0
	for _, profile := range profiles {
		value := profile.Center(outputThroughput)
		if value != nil && *value > most && profile.Phase != schema.PhasePrefill {
			best, most = &profile, *value
		}
	}
	if best == nil {
		return nil
	}
	var tiles []tile
	for _, metric := range []schema.Metric{outputThroughput, outputPerGPU, userSpeed, medianTTFT, tailTTFT} {
		value := best.Center(metric)
		if value == nil || metric == outputPerGPU && *value == most {
			continue
		}
		tiles = append(tiles, tile{
			Label: capitalized(metric.Label), Value: view.Number(*value), Unit: metric.Unit,
			Detail: lines("at "+best.Label(), meanOf(*best)),
		})
	}
	tiles = append(tiles, cacheTiles(best.Newest())...)
	if len(profiles) > 1 {
		tiles[0].Label = "Highest output throughput"
	}
	return tiles
}

// meanOf says what a point's values are the mean of. It is empty for one measurement.
func meanOf(point judge.Profile) string {
	if launches := point.Launches(); launches > 1 {
		return "geometric mean of " + view.Count(launches, "launch")
	}
	if repeats := point.Repeats(); repeats > 1 {
		return "geometric mean of " + view.Count(repeats, "repeat")
	}
	return ""
}
