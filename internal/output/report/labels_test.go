package report

import (
	"slices"
	"strings"
	"testing"

	"perfdb/schema"
)

func measured(row *schema.Result) { row.Engine = "vllm" }

func TestChartFileSaysSimulatedWhateverItsSubtitle(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a long name ", 20)
	run := sweepRun(0, "a", func(row *schema.Result) { row.EngineVersion, row.Model = long, long })
	wantTexts(t, svgOf(t, mustReport(t, memory{run}, Options{}), "frontier"), ">Simulated numbers<")
	if svg := svgOf(t, mustReport(t, memory{sweepRun(0, "a", measured)}, Options{}), "frontier"); strings.Contains(svg, "imulated") {
		t.Error("a measured run is called simulated")
	}
}

func TestOnlyAComparisonDrawsUnlikeSetupsTogether(t *testing.T) {
	t.Parallel()
	mixed := memory{sweepRun(0, "a", measured), sweepRun(10, "b")}
	wantTexts(t, svgOf(t, mustReport(t, mixed, Options{}, "a", "b"), "frontier"), ">Includes simulated numbers<", ">b (simulated)<", ">a<")
	models := memory{sweepRun(0, "a"), sweepRun(10, "b", func(row *schema.Result) { row.Model, row.BaseModel = "Other-70B", "Other-70B" })}
	for _, warehouse := range []memory{mixed, models} {
		if names := chartNames(mustReport(t, warehouse, Options{})); !slices.Contains(names, "frontier-2") {
			t.Errorf("the charts are %q, want a frontier for each setup", names)
		}
	}
}

func TestLegendNamesAnotherDataset(t *testing.T) {
	t.Parallel()
	warehouse := memory{sweepRun(0, "a"), sweepRun(10, "b", func(row *schema.Result) { row.Dataset = "sharegpt" })}
	wantTexts(t, svgOf(t, mustReport(t, warehouse, Options{}), "frontier"), ">b (sharegpt)<")
}

func TestComparisonSaysWhereTheCandidateFails(t *testing.T) {
	t.Parallel()
	candidate := sweepRun(30, "b", func(row *schema.Result) {
		if row.Point == 2 {
			row.Outcome, row.Throughput, row.Latency = schema.Outcome{Status: schema.StatusFailed}, schema.Throughput{}, schema.Latency{}
		}
	})
	document := mustReport(t, memory{sweepRun(0, "a"), candidate}, Options{}, "a", "b")
	const want = "Worse at 1024→128 c=64: was ok, is failed<"
	wantTexts(t, svgOf(t, document, "comparison"), ">Simulated numbers<", ">"+want)
	wantTexts(t, htmlOf(t, document), want)
	wantTexts(t, document.Tiles[1].Detail, "geometric mean of 2 points")
}

func TestDistributionsSayWhatTheyLeaveOut(t *testing.T) {
	t.Parallel()
	wantTexts(t, htmlOf(t, mustReport(t, memory{detailed(matrixRun(0, "a", 3, 3))}, Options{})), "This shows 8 of 12 points")
}

func TestAChartIsSimulatedByItsEngineAndNotByItsName(t *testing.T) {
	t.Parallel()
	const name = "perfdb-sim against partly simulated"
	document := mustReport(t, memory{matrixRun(0, "b", 2, 3)}, Options{})
	wantTexts(t, svgOf(t, document, "heatmap"), ">Simulated numbers<")

	run := matrixRun(0, name, 2, 3)
	for i := range run.Results {
		measured(&run.Results[i])
	}
	svg := svgOf(t, mustReport(t, memory{run}, Options{}), "heatmap")
	wantTexts(t, svg, name)
	if strings.Contains(svg, "imulated numbers") {
		t.Error("a measured run is called simulated")
	}
}
