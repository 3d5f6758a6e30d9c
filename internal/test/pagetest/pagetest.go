// Package pagetest has a warehouse in memory, and runs to fill it, for the tests of reports and pages.
package pagetest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// Memory is a warehouse whose REFs are names, ids and run_id=ID|ID, in which an id may be cut short.
type Memory []schema.Bundle

// Select is that of the dashboard's warehouse.
func (m Memory) Select(_ context.Context, ref string) (schema.Selection, error) {
	selection := schema.Selection{Ref: ref}
	for _, bundle := range m {
		run := bundle.Results[0]
		ids, byIDs := strings.CutPrefix(ref, "run_id=")
		isIt := func(id string) bool { return strings.HasPrefix(run.RunID, id) }
		if ref == "" || ref == run.Name || ref == run.RunID || byIDs && slices.ContainsFunc(strings.Split(ids, "|"), isIt) {
			selection.Rows = append(selection.Rows, bundle.Results...)
		}
	}
	schema.SortResults(selection.Rows)
	if len(selection.Rows) == 0 && ref != "" {
		return selection, fmt.Errorf("%w %q", warehouse.ErrNoMatch, ref)
	}
	return selection, nil
}

// Skim is that of the dashboard's warehouse.
func (m Memory) Skim(ctx context.Context, ref string, _ ...string) ([]schema.Result, error) {
	selection, err := m.Select(ctx, ref)
	return selection.Rows, err
}

// List is that of the dashboard's warehouse.
func (m Memory) List(ctx context.Context, _ string, _ warehouse.Page) ([][]schema.Result, int, error) {
	all, err := m.Select(ctx, "")
	runs := all.Runs()
	slices.Reverse(runs)
	return runs, len(m), err
}

// Values is that of the dashboard's warehouse.
func (m Memory) Values(_ context.Context, columns ...string) (map[string][]warehouse.Value, error) {
	values := map[string][]warehouse.Value{}
	for _, bundle := range m {
		for _, column := range columns {
			values[column] = append(values[column], warehouse.Value{Text: bundle.Results[0].Name, Runs: 2})
		}
	}
	return values, nil
}

func (m Memory) bundle(runID string) schema.Bundle {
	return m[slices.IndexFunc(m, func(b schema.Bundle) bool { return b.Results[0].RunID == runID })]
}

// ScanRequests is that of the dashboard's warehouse.
func (m Memory) ScanRequests(_ context.Context, runID string, visit func(...schema.Request) error) error {
	return visit(m.bundle(runID).Requests...)
}

// ScanSamples is that of the dashboard's warehouse.
func (m Memory) ScanSamples(_ context.Context, runID string, visit func(...schema.Sample) error) error {
	return visit(m.bundle(runID).Samples...)
}

// ScanProbes is that of the dashboard's warehouse.
func (m Memory) ScanProbes(_ context.Context, runID string, visit func(...schema.Probe) error) error {
	return visit(m.bundle(runID).Probes...)
}

// Related is that of the dashboard's warehouse.
func (Memory) Related(context.Context, []schema.Result) ([]schema.Result, error) { return nil, nil }

// Refresh is that of the dashboard's warehouse.
func (Memory) Refresh() {}

// Problems is that of the dashboard's warehouse.
func (Memory) Problems() []string { return nil }

// Whole returns m, since nothing was pulled.
func (m Memory) Whole() (warehouse.Reader, error) { return m, nil }

// LeftOn knows no remote.
func (Memory) LeftOn(string) string { return "" }

// SweepRun is the nth synthetic run under another name, with each row edited.
func SweepRun(n int, name string, edits ...func(*schema.Result)) schema.Bundle {
	bundle := schema.Bundle{Results: testbed.Run(n).Results}
	for i := range bundle.Results {
		row := &bundle.Results[i]
		row.Name = name
		for _, edit := range edits {
			edit(row)
		}
		row.Derive()
	}
	return bundle
}

// Detailed adds requests and samples to each point.
func Detailed(bundle schema.Bundle) schema.Bundle {
	random := rand.New(rand.NewPCG(1, 2))
	for _, row := range bundle.Results {
		for _, request := range testbed.Requests(random, 50, 10) {
			request.Point = row.Point
			bundle.Requests = append(bundle.Requests, request)
		}
		for i := range 3 {
			bundle.Samples = append(bundle.Samples, schema.Sample{
				Point: row.Point, ElapsedS: float64(i) / 2, Running: new(i), Waiting: new(7), KVUsage: new(0.25),
			})
		}
	}
	return bundle
}

// WantTexts fails unless each text is in the markup, once its entities are read.
func WantTexts(t *testing.T, markup string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(markup), text) {
			t.Errorf("%q is missing", text)
		}
	}
}

// Names is that of the dashboard's warehouse.
func (Memory) Names(context.Context) ([]string, error) { return nil, nil }
