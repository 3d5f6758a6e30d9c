package report

import (
	"bytes"
	"testing"

	"perfdb/internal/plan/spec"
	"perfdb/internal/test/pagetest"
	"perfdb/schema"
)

type memory = pagetest.Memory

var (
	sweepRun  = pagetest.SweepRun
	detailed  = pagetest.Detailed
	wantTexts = pagetest.WantTexts
)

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

func mustReport(t *testing.T, warehouse memory, options Options, refs ...string) *Document {
	t.Helper()
	selections, err := Select(t.Context(), warehouse, refs)
	if err != nil {
		t.Fatal(err)
	}
	options.Specs = Specs{SLO: spec.SLOOf, RepeatCommand: spec.RepeatCommand}
	document, err := New(t.Context(), warehouse, selections, options)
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
	for _, f := range document.figures() {
		names = append(names, f.Name)
	}
	return names
}
