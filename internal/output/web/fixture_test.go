package web

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"perfdb/internal/test/testbed"
	"perfdb/schema"
)

// memory is a warehouse whose REFs are names, ids and run_id=ID.
type memory []schema.Bundle

func (m memory) Select(_ context.Context, ref string) (schema.Selection, error) {
	selection := schema.Selection{Ref: ref}
	for _, bundle := range m {
		if run := bundle.Results[0]; ref == "" || ref == run.Name || strings.TrimPrefix(ref, "run_id=") == run.RunID {
			selection.Rows = append(selection.Rows, bundle.Results...)
		}
	}
	if schema.SortResults(selection.Rows); len(selection.Rows) == 0 && ref != "" {
		return selection, fmt.Errorf("no run matches %q", ref)
	}
	return selection, nil
}

func (m memory) List(ctx context.Context, _ string, _ Page) ([][]schema.Result, int, error) {
	all, err := m.Select(ctx, "")
	return all.Runs(), len(m), err
}

func (m memory) Values(_ context.Context, columns ...string) (map[string][]Value, error) {
	values := map[string][]Value{}
	for _, bundle := range m {
		for _, column := range columns {
			values[column] = append(values[column], Value{bundle.Results[0].Name, 2})
		}
	}
	return values, nil
}

func (m memory) bundle(runID string) schema.Bundle {
	return m[slices.IndexFunc(m, func(b schema.Bundle) bool { return b.Results[0].RunID == runID })]
}

func (m memory) ScanRequests(runID string, visit func(...schema.Request) error) error {
	return visit(m.bundle(runID).Requests...)
}

func (m memory) ScanSamples(runID string, visit func(...schema.Sample) error) error {
	return visit(m.bundle(runID).Samples...)
}

func (memory) Related(context.Context, []schema.Result) ([]schema.Result, error) { return nil, nil }
func (memory) Refresh()                                                          {}
func (memory) Problems() []string                                                { return nil }

// sweepRun is the nth synthetic run under another name, with each row edited.
func sweepRun(n int, name string, edits ...func(*schema.Result)) schema.Bundle {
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

// detailed adds requests and samples to each point.
func detailed(bundle schema.Bundle) schema.Bundle {
	random := rand.New(rand.NewPCG(1, 2))
	for _, row := range bundle.Results {
		for _, request := range testbed.Requests(random, 50, 10) {
			request.Point = row.Point
			bundle.Requests = append(bundle.Requests, request)
		}
		for i := range 3 {
			bundle.Samples = append(bundle.Samples, schema.Sample{Point: row.Point, ElapsedS: float64(i) / 2, Running: new(i), Waiting: new(7), KVUsage: new(0.25)})
		}
	}
	return bundle
}

// matrixRun has a prefill row for each context, and decode cells of which the heaviest are over capacity.
func matrixRun(n int, name string, contexts, concurrencies int) schema.Bundle {
	template := sweepRun(n, name).Results[0]
	var bundle schema.Bundle
	for c := range contexts {
		for k := -1; k < concurrencies; k++ {
			row := template
			row.Point, row.Phase, row.InputTokens, row.Concurrency = len(bundle.Results), schema.PhaseDecode, new(8192*(c+1)), new(k+1)
			row.OutputTokS, row.UserTokS = new(float64(100*(k+1)+n)), new(100/float64(c+k+2))
			if k < 0 {
				row.Phase, row.Concurrency = schema.PhasePrefill, new(1)
			} else if c == contexts-1 && k == concurrencies-1 {
				row.Outcome, row.Throughput, row.Latency = schema.Outcome{Status: schema.StatusOverCapacity}, schema.Throughput{}, schema.Latency{}
			}
			row.Derive()
			bundle.Results = append(bundle.Results, row)
		}
	}
	return bundle
}

func mustReport(t *testing.T, warehouse memory, options ReportOptions, refs ...string) *Document {
	t.Helper()
	document, err := NewReport(t.Context(), warehouse, refs, options)
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func htmlOf(t *testing.T, document *Document) string {
	t.Helper()
	var out bytes.Buffer
	if err := document.WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func svgOf(t *testing.T, document *Document, name string) string {
	t.Helper()
	var out bytes.Buffer
	if err := document.WriteChart(&out, name, "svg"); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func chartNames(document *Document) (names []string) {
	for _, s := range document.Sections {
		for _, f := range s.Figures {
			names = append(names, f.Name)
		}
	}
	return names
}

// wantTexts fails unless each text is in the markup, once its entities are read.
func wantTexts(t *testing.T, markup string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(markup), text) {
			t.Errorf("%q is missing", text)
		}
	}
}
