package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/schema"
)

func withSeqs(gpus, seqs int) func(*schema.Result) {
	return func(row *schema.Result) {
		row.GPUCount, row.TP, row.LaunchCmd = &gpus, &gpus, ""
		row.Flags = map[string]string{"max-num-seqs": strconv.Itoa(seqs)}
	}
}

// inks returns the colours that a document's curves have under each label.
func inks(document *Document) map[string][]chart.Ink {
	found := map[string][]chart.Ink{}
	for _, f := range document.figures() {
		for _, key := range f.Legend {
			if !slices.Contains(found[key.Label], key.Ink) {
				found[key.Label] = append(found[key.Label], key.Ink)
			}
		}
	}
	return found
}

func TestAGridIsNamedAndColouredBySetup(t *testing.T) {
	t.Parallel()
	var warehouse memory
	for n := range 10 {
		warehouse = append(warehouse, sweepRun(n, "grid", withSeqs(2<<(n%2), 16<<(n/2))))
	}
	document := mustReport(t, warehouse, Options{})
	setups := map[chart.Ink]string{}
	labelled := inks(document)
	delete(labelled, "run") // the key of each history, whichever setup it follows
	for label, own := range labelled {
		if strings.Contains(label, "run ") || len(own) > 1 {
			t.Errorf("%q has the inks %v", label, own)
		}
		if strings.HasPrefix(label, "tp") {
			setups[own[0]] = label
		}
	}
	if len(setups) != chart.SeriesCount {
		t.Errorf("the colours are of %v, want 8 setups", setups)
	}
	wantTexts(t, svgOf(t, document, "frontier"), ">tp2 max-num-seqs=256<", ">grid · ")
}

func TestASetupKeepsItsColourFromPageToPage(t *testing.T) {
	t.Parallel()
	warehouse := memory{sweepRun(0, "a"), sweepRun(10, "b"), sweepRun(20, "c")}
	want := inks(mustReport(t, warehouse, Options{}, "a"))["a"]
	for _, refs := range [][]string{{"b", "a"}, {"c", "b", "a"}, nil} {
		if got := inks(mustReport(t, warehouse, Options{}, refs...)); !slices.Equal(got["a"], want) || slices.Equal(got["b"], want) {
			t.Errorf("of %q, the inks are %v; alone, a has %v", refs, got, want)
		}
	}
}

func TestSidesThatAreIDsAreCalledByWhatDiffers(t *testing.T) {
	t.Parallel()
	a, b := sweepRun(0, "grid", withSeqs(2, 64)), sweepRun(1, "grid", withSeqs(2, 256))
	document := mustReport(t, memory{a, b}, Options{}, a.Results[0].RunID, b.Results[0].RunID)
	wantTexts(t, document.Findings[0], "grid (max-num-seqs=256) vs grid (max-num-seqs=64): ")
}

func TestChartsWithNothingToCompareGiveWay(t *testing.T) {
	t.Parallel()
	ofLength := func(n int) func(*schema.Result) { return func(row *schema.Result) { row.InputTokens = &n } }
	scattered := sweepRun(10, "scattered", func(row *schema.Result) { row.InputTokens, row.Concurrency = new(10+row.Point), new(4) })
	twin := onePoint(sweepRun(20, "json", ofLength(5)))
	warehouse := memory{sweepRun(0, "a"), scattered, twin, onePoint(sweepRun(21, "csv", func(row *schema.Result) {
		row.InputTokens, row.Throughput, row.Latency = new(5), twin.Results[0].Throughput, twin.Results[0].Latency
	}))}
	if got := fmt.Sprint(chartNames(mustReport(t, warehouse, Options{}))); got != "[frontier latency latency-2]" {
		t.Errorf("the charts are %s, want only those of the sweep", got)
	}
}

func scaled(factors ...float64) func(*schema.Result) {
	return func(row *schema.Result) { row.OutputTokS = new(1000 * factors[row.Point]) }
}

func TestTheComparisonChartHasEveryCandidateAndItsCaveats(t *testing.T) {
	t.Parallel()
	someFail := func(row *schema.Result) { row.Completed, row.Failed = new(33), new(31) }
	warehouse := memory{
		sweepRun(0, "a", scaled(1, 1, 1)), sweepRun(1, "b", scaled(1.5, 1.5, 0.705)), sweepRun(2, "c", scaled(1.25, 1.25, 1.25), someFail),
	}
	document := mustReport(t, warehouse, Options{Title: "Last week"}, "a", "b", "c")
	wantTexts(t, svgOf(t, document, "comparison"), ">Last week<", ">2 candidates vs a", ">+16.6%<", ">+25.0%<",
		">b: worse at 1 point: output throughput -29.5% at 1024→128 c=64<", ">provisional: ", ">Simulated numbers<")
	wantTexts(t, svgOf(t, document, "frontier"), ">c: 93 of 192 requests failed<")
	var order []string
	for _, s := range document.Sections[:2] {
		order = append(order, s.ID)
	}
	if fmt.Sprint(order) != "[comparison differences]" {
		t.Errorf("the sections begin with %s", order)
	}
}

func TestAMetricIsNeverIgnoredSilently(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"goodput_per_s": "none of these runs has goodput_per_s", "ttft_p50_ms": "ttft_p50_ms is not drawn"} {
		options := Options{Compare: judge.CompareOptions{Metrics: []schema.Metric{metricNamed(name)}}}
		run := sweepRun(0, "a", func(row *schema.Result) { row.GoodputPerS = nil })
		wantTexts(t, fmt.Sprint(mustReport(t, memory{run}, options).Warnings), want)
	}
}

func TestAPNGWarnsOfTheLettersThatItLacks(t *testing.T) {
	t.Parallel()
	document := mustReport(t, memory{sweepRun(0, "基准测试")}, Options{})
	wantTexts(t, svgOf(t, document, "frontier"), ">基准测试<")
	if warnings := document.ChartWarnings("frontier", "svg"); len(warnings) > 0 {
		t.Errorf("an SVG warns: %q", warnings)
	}
	wantTexts(t, fmt.Sprint(document.ChartWarnings("frontier", "png")), "save the chart as SVG")
	if warnings := mustReport(t, memory{sweepRun(0, "größe")}, Options{}).ChartWarnings("frontier", "png"); len(warnings) > 0 {
		t.Errorf("a PNG that has every letter warns: %q", warnings)
	}
}

func TestNotesHaveCodeAndNameTheDashboardsFields(t *testing.T) {
	t.Parallel()
	const want = "try <code>perfdb run &lt;b&gt;</code> or <code>--long</code> on a--b &lt;i&gt; `"
	if got := prose("try `perfdb run <b>` or --long on a--b <i> `"); got != want {
		t.Errorf("got %s", got)
	}
	for sentence, want := range map[string]string{
		"so try --per-gpu, or --ignore concurrency,rate":   "so try the Per GPU box, or `concurrency,rate` in the Ignore field",
		"`perfdb show REF` tells more; --metric names one": "`perfdb show REF` tells more; the Metric field names one",
		"run `perfdb bisect --metric x`; set --ignore-eos": "run `perfdb bisect --metric x`; set --ignore-eos",
	} {
		if got := AdviseFields(sentence); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheCurvesOfOneSetupAreShadesOfItsColour(t *testing.T) {
	t.Parallel()
	for n := range 6 { // names wish for different colours
		name := fmt.Sprint("setup", n)
		document := mustReport(t, memory{detailed(sweepRun(0, name))}, Options{})
		own := inks(document)[name][0]
		lengths := mustReport(t, memory{sweepRun(0, name, func(row *schema.Result) { row.InputTokens = new(64 << row.Point) })}, Options{})
		byLoad := document.figures()[slices.Index(chartNames(document), "ttft")]
		for _, legend := range [][]chart.Key{byLoad.Legend, lengths.figures()[0].Legend} {
			got := []chart.Ink{legend[0].Ink, legend[1].Ink, legend[2].Ink}
			if !slices.Equal(got, []chart.Ink{own, own.Shade(1), own.Shade(2)}) {
				t.Errorf("%s has the ink %v, and its curves %v", name, own, got)
			}
		}
	}
}

func TestTheComparisonChartNamesThePointsThatACandidateLacks(t *testing.T) {
	t.Parallel()
	warehouse := told(
		"name=a engine_commit="+strings.Repeat("a", 40)+" | concurrency=4 output_tok_s=100 | concurrency=64 output_tok_s=900",
		"name=b engine_commit="+strings.Repeat("b", 40)+" concurrency=4 output_tok_s=150",
	)
	const gap = "Not measured at 1 point of the reference: 128→128 c=64"
	document := mustReport(t, warehouse, Options{}, "a", "b")
	wantTexts(t, htmlOf(t, document), gap)
	wantTexts(t, svgOf(t, document, "comparison"), gap, "engine_commit aaaaaaaaaaaa → bbbbbbbbbbbb ")
	if strings.Contains(svgOf(t, mustReport(t, warehouse, Options{}, "b", "a"), "comparison"), "Not measured") {
		t.Error("a candidate with a further point is said to lack one")
	}
}

func TestNewFailuresLeadTheTiles(t *testing.T) {
	t.Parallel()
	warehouse := told("name=a output_tok_s=1000,1002,998", "name=b flags.n=2 output_tok_s=1100,1102,1098 completed=44 failed=20")
	if first := mustReport(t, warehouse, Options{}, "a", "b").Tiles[0]; first.Label+" "+first.Value != "Failures worse" {
		t.Errorf("the first tile is %+v", first)
	}
	if first := mustReport(t, warehouse, Options{}, "b", "a").Tiles[0]; first.Label == "Failures" {
		t.Errorf("of the candidate that fails less, the first tile is %+v", first)
	}
}
