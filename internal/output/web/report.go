package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/text/shell"
	"perfdb/schema"
)

// ErrNoRuns is the error for a report on an empty warehouse.
var ErrNoRuns = errors.New("the warehouse has no runs; add some with perfdb run or perfdb import, or try perfdb demo")

const (
	allSimulated    = "Simulated numbers"
	someSimulated   = "Includes simulated numbers"
	partlySimulated = "partly simulated" // in a subtitle
)

// ReportOptions adjust a report. The zero value gives the defaults.
type ReportOptions struct {
	Title   string
	Compare judge.CompareOptions // its Metrics also choose those of the history
	SLO     []schema.Rule        // in place of the one that the runs were measured with

	point  string // the label of the one workload to show requests and history of
	linked bool   // to the dashboard's pages
}

// A report builds a Document from the selected runs.
type report struct {
	ReportOptions
	*Document
	warehouse  Warehouse
	selections []schema.Selection
	runs       [][]schema.Result // of all selections, each once, oldest first
	comparison *judge.Comparison // nil where there is none
	setups     []*setup
}

// NewReport shows every run of the REFs, or of the warehouse, in the charts that
// their data supports. Of several REFs, the first is the reference.
func NewReport(ctx context.Context, warehouse Warehouse, refs []string, options ReportOptions) (*Document, error) {
	selections, err := selectAll(ctx, warehouse, refs)
	if err != nil {
		return nil, err
	}
	return reportOn(ctx, warehouse, selections, options)
}

func selectAll(ctx context.Context, warehouse Warehouse, refs []string) ([]schema.Selection, error) {
	if len(refs) == 0 {
		refs = []string{""}
	}
	selections := make([]schema.Selection, len(refs))
	for i, ref := range refs {
		var err error
		if selections[i], err = warehouse.Select(ctx, ref); err != nil {
			return nil, err
		} else if len(selections[i].Rows) == 0 {
			return nil, ErrNoRuns
		}
	}
	return selections, nil
}

func newReport(warehouse Warehouse, selections []schema.Selection, options ReportOptions) *report {
	r := &report{ReportOptions: options, Document: &Document{}, warehouse: warehouse, selections: selections}
	seen, simulated := map[string]bool{}, 0
	for _, selection := range selections {
		for _, run := range selection.Runs() {
			if seen[run[0].RunID] {
				continue
			}
			if seen[run[0].RunID], r.runs = true, append(r.runs, run); run[0].Engine == schema.EngineSim {
				simulated++
			}
		}
	}
	slices.SortStableFunc(r.runs, func(a, b []schema.Result) int {
		return cmp.Or(a[0].StartedAt.Compare(b[0].StartedAt), cmp.Compare(a[0].RunID, b[0].RunID))
	})
	if simulated == len(r.runs) {
		r.Simulated = allSimulated
	} else if simulated > 0 {
		r.Simulated = someSimulated
	}
	return r
}

func reportOn(ctx context.Context, warehouse Warehouse, selections []schema.Selection, options ReportOptions) (*Document, error) {
	r := newReport(warehouse, selections, options)
	if err := r.compare(ctx); err != nil {
		return nil, err
	}
	r.setups = r.groupSetups()
	r.introduce()
	panels := r.panels()
	r.add(r.frontierSection(panels))
	r.add(r.matrixSection())
	r.add(r.latencySection(panels))
	r.addRequestSections()
	r.add(r.historySection())
	r.add(r.resultsSection())
	r.add(r.provenanceSection())
	return r.Document, ctx.Err()
}

func (r *report) introduce() {
	var refs []string
	for _, selection := range r.selections {
		refs = append(refs, selection.Ref)
	}
	oldest, newest := r.runs[0][0], r.runs[len(r.runs)-1][0]
	title, when := cmp.Or(refs[0], "All runs"), view.Timestamp(newest.StartedAt)
	switch {
	case len(refs) > 1:
		title = strings.Join(refs[1:], ", ") + " vs " + refs[0]
	case len(r.runs) == 1:
		title, r.Tiles = runName(newest), peakTiles(r.setups[0].profiles)
	}
	if since := view.Timestamp(oldest.StartedAt); newest.StartedAt.IsZero() {
		when = ""
	} else if since != when && !oldest.StartedAt.IsZero() {
		when = since + " to " + when
	}
	count := view.Count(len(r.runs), "run") + " of " + view.Count(len(r.setups), "setup")
	if len(r.runs) == 1 {
		count = "run " + newest.RunID
	}
	r.Document.Title, r.About = cmp.Or(r.ReportOptions.Title, title), dotted(about(r.setups...), count, when)
}

func runName(run schema.Result) string { return cmp.Or(run.Name, view.ShortID(run.RunID)) }

// peakTiles describe the point with the most output.
func peakTiles(profiles []judge.Profile) (tiles []tile) {
	best, most := -1, 0.0
	for i, profile := range profiles {
		if value := profile.Center(outputThroughput); value != nil && *value > most && profile.Phase != schema.PhasePrefill {
			best, most = i, *value
		}
	}
	if best < 0 {
		return nil
	}
	for _, metric := range []schema.Metric{outputThroughput, outputPerGPU, userSpeed, medianTTFT, tailTTFT} {
		if value := profiles[best].Center(metric); value != nil && (metric != outputPerGPU || *value != most) {
			tiles = append(tiles, tile{Label: capitalized(metric.Label), Value: view.Number(*value), Unit: metric.Unit, Detail: "at " + profiles[best].Label()})
		}
	}
	if len(profiles) > 1 {
		tiles[0].Label = "Highest output throughput"
	}
	return tiles
}

// runLink is empty in a file, which has no other pages.
func (r *report) runLink(runID string) string {
	if !r.linked {
		return ""
	}
	return "/runs/" + runID
}

// command writes a command line that a shell reads as these words. It skips empty ones.
func command(words ...string) string {
	line := []string{"perfdb"}
	for _, word := range words {
		if word != "" {
			line = append(line, shell.Quote(word))
		}
	}
	return strings.Join(line, " ")
}
