package report

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

func onePoint(bundle schema.Bundle) schema.Bundle {
	bundle.Results = bundle.Results[:1]
	return bundle
}

func TestReportShowsOnlyWhatTheDataSupports(t *testing.T) {
	t.Parallel()
	bare := func(row *schema.Result) { row.Latency, row.UserTokS = schema.Latency{}, nil }
	for name, test := range map[string]struct {
		warehouse  memory
		refs, want string
	}{
		"one point":       {memory{onePoint(sweepRun(0, "a"))}, "", ""},
		"only throughput": {memory{sweepRun(0, "a", bare)}, "", ""},
		"a sweep":         {memory{sweepRun(0, "a")}, "", "frontier latency latency-2"},
		"with requests":   {memory{detailed(onePoint(sweepRun(0, "a")))}, "", "ttft tpot itl timeline kv"},
		"a matrix":        {memory{matrixRun(0, "a", 2, 3)}, "", "frontier heatmap prefill latency latency-2"},
		"two REFs":        {memory{detailed(onePoint(sweepRun(0, "a"))), onePoint(sweepRun(10, "b"))}, "a b", "comparison frontier ttft tpot itl"},
		"three nights":    {memory{onePoint(sweepRun(0, "a")), onePoint(sweepRun(1, "a")), onePoint(sweepRun(2, "a"))}, "a", "history"},
	} {
		document := mustReport(t, test.warehouse, Options{}, strings.Fields(test.refs)...)
		if got := strings.Join(chartNames(document), " "); got != test.want {
			t.Errorf("%s: the charts are %q, want %q", name, got, test.want)
		}
	}
	if _, err := Select(t.Context(), memory{}, nil); !errors.Is(err, ErrNoRuns) {
		t.Errorf("an empty warehouse gives %v", err)
	}
}

func TestComparisonAndCurvesHaveTheJudgesNumbers(t *testing.T) {
	t.Parallel()
	warehouse := memory{sweepRun(0, "a"), sweepRun(1, "a"), sweepRun(30, "b"), sweepRun(31, "b")}
	selections, _ := Select(t.Context(), warehouse, []string{"a", "b"})
	want, err := judge.Compare(selections, judge.CompareOptions{})
	if err != nil {
		t.Fatal(err)
	}
	document := mustReport(t, warehouse, Options{}, "a", "b")
	page, latency := htmlOf(t, document), svgOf(t, document, "latency")
	wantTexts(t, page, want.Summary[0], "flags.max-num-seqs", "Simulated numbers", "--max-num-seqs 512", "perfdb run --name b", want.Sides[0].RunIDs[0])
	wantTexts(t, svgOf(t, document, "comparison"), "flags.max-num-seqs 64 → 512")
	for _, row := range want.Rows {
		wantTexts(t, page, fmt.Sprintf("%s, %s", view.Percent(*row.ChangePct), row.Verdict),
			fmt.Sprintf("95%% interval: %s to %s", view.Percent(*row.LowPct), view.Percent(*row.HighPct)))
		if row.Metric == tailTTFT.Name {
			wantTexts(t, latency, "TTFT p99: "+view.Millis(row.Reference), "TTFT p99: "+view.Millis(row.Candidate), "simulated")
		}
	}
}

func TestSidesThatCannotPairStillGetCharts(t *testing.T) {
	t.Parallel()
	document := mustReport(t, memory{sweepRun(0, "a"), sweepRun(1, "b", func(row *schema.Result) { row.InputTokens = new(9) })}, Options{}, "a", "b")
	wantTexts(t, strings.Join(document.Warnings, "\n"), "no workload in common", "--ignore")
	if names := chartNames(document); slices.Contains(names, "comparison") || !slices.Contains(names, "frontier") {
		t.Errorf("the charts are %q", names)
	}
}

func TestFrontierRingsWhatNothingBeats(t *testing.T) {
	t.Parallel()
	at := func(gpus *int, pairs ...float64) func(*schema.Result) {
		return func(row *schema.Result) {
			row.GPUCount, row.UserTokS, row.OutputTokS = gpus, &pairs[2*row.Point], &pairs[2*row.Point+1]
		}
	}
	rings := func(gpus *int) (ringed []string) {
		document := mustReport(t, memory{sweepRun(0, "a", at(new(1), 90, 100, 60, 400, 20, 500)), sweepRun(1, "b", at(gpus, 80, 200, 50, 700, 30, 1200))}, Options{})
		f := document.Sections[0].Figures[0]
		for _, layer := range f.Layers {
			for _, point := range layer.(chart.Curve).Points {
				if point.Ring {
					ringed = append(ringed, fmt.Sprint(point.X, "/", point.Y))
				}
			}
		}
		return append(slices.Sorted(slices.Values(ringed)), f.Y.Label)
	}
	if got, want := fmt.Sprint(rings(new(2))), "[30/600 60/400 90/100 output throughput per GPU (tok/s)]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := fmt.Sprint(rings(nil)), "[30/1200 50/700 60/400 80/200 90/100 output throughput (tok/s)]"; got != want {
		t.Errorf("without a GPU count: got %s, want %s", got, want)
	}
}

func TestLatencyHasTheSLO(t *testing.T) {
	t.Parallel()
	warehouse := memory{sweepRun(0, "a", func(row *schema.Result) { row.Spec = `{"slo":["ttft_p90_ms<=2s"]}` })}
	wantTexts(t, svgOf(t, mustReport(t, warehouse, Options{}), "latency"), "TTFT p90 against load", "SLO 2,000 ms")
	given, _ := schema.ParseRules("ttft_p50_ms<=70")
	wantTexts(t, svgOf(t, mustReport(t, warehouse, Options{SLO: given}), "latency"), "TTFT p50 against load", "SLO 70.0 ms")
}

func TestHeatMapHasItsOverCapacityCell(t *testing.T) {
	t.Parallel()
	wantTexts(t, svgOf(t, mustReport(t, memory{matrixRun(0, "a", 2, 3)}, Options{}), "heatmap"),
		"16K context, 3 at once\nover capacity", "8K context, 3 at once\noutput throughput: 300 tok/s")
}

func TestRequestChartsAgreeWithTheStoredRow(t *testing.T) {
	t.Parallel()
	bundle := detailed(onePoint(sweepRun(0, "a")))
	bundle.Requests[3].Status, bundle.Requests[3].TTFT = schema.StatusFailed, new(1e6)
	var summary schema.Summary
	for i := range bundle.Requests {
		summary.Add(&bundle.Requests[i], nil)
	}
	row := &bundle.Results[0]
	summary.Fill(row, 1)
	document := mustReport(t, memory{bundle}, Options{})
	wantTexts(t, svgOf(t, document, "ttft"), "TTFT p50: "+view.Millis(row.TTFTP50), "TTFT p99: "+view.Millis(row.TTFTP99), "of 49 requests")
	wantTexts(t, svgOf(t, document, "tpot"), "TPOT p90: "+view.Millis(row.TPOTP90))
	wantTexts(t, svgOf(t, document, "timeline"), "open at the client: 50\n", "running on the server: 2\n", "waiting in its queue: 7\n")
	wantTexts(t, svgOf(t, document, "kv"), "KV cache in use: 25.0%")
}

func TestHistoryHasTheBaselineAndNamesTheChange(t *testing.T) {
	t.Parallel()
	var warehouse memory
	for night := range 24 {
		warehouse = append(warehouse, onePoint(sweepRun(night%10, "nightly", func(row *schema.Result) {
			row.RunID, row.LaunchID, row.Tags = schema.HashID(night), schema.HashID(night), nil
			if row.StartedAt, row.Driver = time.Date(2026, 3, 1+night, 0, 0, 0, 0, time.UTC), "570"; night >= 16 {
				*row.OutputTokS, row.Driver = *row.OutputTokS*0.8, "580"
			}
		})))
	}
	selection, _ := warehouse.Select(t.Context(), "nightly")
	history, _ := judge.NewHistory(selection, nil)
	baseline, _ := judge.NewBaseline(selection, judge.BaselineOptions{})
	document := mustReport(t, warehouse, Options{}, "nightly")
	wantTexts(t, svgOf(t, document, "history"), ">"+view.Percent(history.Changes[0].ChangePct)+"<", ">driver 570 → 580<",
		"floor "+view.Number(*baseline.Limits[0].Min))
}

func TestReportOnTwoRunsIsUnderAMegabyte(t *testing.T) {
	t.Parallel()
	for _, size := range [][2]int{{6, 8}, {12, 12}, {7, 21}, {20, 40}} {
		warehouse := memory{matrixRun(0, "a", size[0], size[1]), matrixRun(10, "b", size[0], size[1])}
		if size[0] == 6 {
			warehouse[0], warehouse[1] = detailed(warehouse[0]), detailed(warehouse[1])
		}
		page := htmlOf(t, mustReport(t, warehouse, Options{}, "a", "b"))
		if t.Logf("matrices of %v: %d bytes", size, len(page)); len(page) >= 1e6 {
			t.Error("too large")
		}
	}
}

func TestChartAsPNGAndByAWrongName(t *testing.T) {
	t.Parallel()
	document := mustReport(t, memory{sweepRun(0, "a")}, Options{})
	var out bytes.Buffer
	if err := document.WriteChart(&out, "Frontier", "png"); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&out)
	if err != nil {
		t.Fatal(err)
	}
	inked := 0
	wantR, _, wantB, _ := document.figures()[0].Legend[0].Ink.RGBA()
	for x := range picture.Bounds().Dx() {
		for y := 0; y < picture.Bounds().Dy(); y += 2 {
			if r, _, b, _ := picture.At(x, y).RGBA(); r == wantR && b == wantB {
				inked++
			}
		}
	}
	if inked < 1000 {
		t.Errorf("%d pixels have the curve's colour", inked)
	}
	wantTexts(t, fmt.Sprint(document.WriteChart(&out, "frontiers", "svg")), `no chart "frontiers"`, "latency-2", "TPOT p50 against load")
}

func TestOddValuesBreakNoChart(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 7))
	numbers := []any{nil, 0.0, 1e-9, 1.0, 1.0, 1e12, -5.0}
	spoil := func(row *schema.Result) {
		for _, column := range schema.Results.Columns {
			switch {
			case random.IntN(4) > 0:
			case column.Kind == schema.Float:
				_ = column.Set(row, numbers[random.IntN(len(numbers))])
			case column.Kind == schema.Int && column.Group != "Position":
				_ = column.Set(row, []any{nil, 0, 1}[random.IntN(3)])
			}
		}
	}
	for round := range 25 {
		warehouse := memory{detailed(sweepRun(0, "a", spoil)), sweepRun(1, "a", spoil), sweepRun(2, "a", spoil), detailed(sweepRun(3, "b", spoil))}
		page := htmlOf(t, mustReport(t, warehouse, Options{}, [][]string{{"a", "b"}, {"b"}, nil}[round%3]...))
		for _, broken := range []string{"NaN", "Inf"} {
			if at := strings.Index(page, broken); at >= 0 {
				t.Fatalf("round %d: %s", round, page[at-150:at+50])
			}
		}
	}
}

func TestRepeatsHaveOneMeanInEveryPart(t *testing.T) {
	t.Parallel()
	run := matrixRun(0, "a", 2, 2)
	const cell = 2 // 8K context, 2 at once
	for repeat, value := range []*float64{new(410.0), new(910.0), nil} {
		row := run.Results[cell]
		row.Repeat, row.OutputTokS = repeat, value
		if value == nil {
			row.Status = schema.StatusFailed
		}
		run.Results = append(run.Results, row)
	}
	run.Results = slices.Delete(run.Results, cell, cell+1)

	document := mustReport(t, memory{run}, Options{})
	if tile := document.Tiles[0]; tile.Value != "611" || !strings.HasSuffix(tile.Detail, "geometric mean of 2 repeats") {
		t.Errorf("the first tile is %+v", tile)
	}
	wantTexts(t, svgOf(t, document, "heatmap"), "2 at once\noutput throughput: 611 tok/s", "geometric mean")
	wantTexts(t, svgOf(t, document, "latency"), "output throughput: 611 tok/s\ngeometric mean of 2 repeats")
	wantTexts(t, htmlOf(t, mustReport(t, memory{run, matrixRun(10, "b", 2, 2)}, Options{})), ">611<", view.PeakNote)
}
