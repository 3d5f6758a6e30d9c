package schema

import (
	"slices"
	"testing"
)

func TestEveryMetricStatesItsTraits(t *testing.T) {
	for _, column := range Results.Columns {
		metric, ok := column.Metric()
		if !ok {
			continue
		}
		if better := column.tag.Get("better"); better != "higher" && better != "lower" {
			t.Errorf(`%s needs better:"higher" or better:"lower"`, metric.Name)
		}
		if metric.Label == "" || metric.Unit == "" {
			t.Errorf("%s needs the tags label and unit", metric.Name)
		}
		if metric.AssumedNoise <= 0 || metric.AssumedNoise >= 1 {
			t.Errorf(`%s needs its scatter between launches as a fraction, as noise:"0.04"`, metric.Name)
		}
		if (metric.Family == "") != (metric.Statistic == "") {
			t.Errorf("%s needs both of the tags family and stat, or neither", metric.Name)
		}
		if found, _ := MetricOf(metric.Family, metric.Statistic); metric.Family != "" && found != metric {
			t.Errorf("%s has the family and stat of %s", metric.Name, found.Name)
		}
		if !metric.IsLatency() && !slices.Contains([]string{"yes", "no"}, column.tag.Get("scales")) {
			t.Errorf(`%s needs scales:"yes" if two replicas would double it, and else scales:"no"`, metric.Name)
		}
	}
}

func TestTraitsComeFromTagsAndNotFromNames(t *testing.T) {
	type row struct {
		Efficiency *float64 `json:"ttft_tok_s" unit:"tok/J" better:"higher" scales:"no" noise:"0.02" label:"efficiency"`
		Power      *float64 `json:"power_p99_ms" unit:"W" better:"lower" scales:"yes" noise:"0.05" label:"power"`
	}
	want := []Metric{
		{Name: "ttft_tok_s", Label: "efficiency", Unit: "tok/J", HigherIsBetter: true, AssumedNoise: 0.02},
		{Name: "power_p99_ms", Label: "power", Unit: "W", ScalesWithGPUs: true, AssumedNoise: 0.05},
	}
	for i, column := range tableOf[row]("rows").Columns {
		if got, _ := column.Metric(); got != want[i] || got.IsLatency() {
			t.Errorf("got %+v, want %+v, which is no latency", got, want[i])
		}
	}
}

func TestARuleNeedsOnlyItsMetricsName(t *testing.T) {
	summary := Summary{SLO: []Rule{{Metric: Metric{Name: "ttft_p99_ms"}, AtMost: true, Bound: 100}}}
	for _, ttft := range []float64{50, 150} {
		summary.Add(&Request{Status: StatusOK, TTFT: &ttft}, nil)
	}
	var row Result
	summary.Fill(&row, 1)
	if row.GoodputPerS == nil || *row.GoodputPerS != 1 {
		t.Errorf("goodput is %v, want 1", row.GoodputPerS)
	}
}

func TestAShapeLeavesOutOnlyTheSweptLoad(t *testing.T) {
	shape := func(concurrency *int, rate *float64) Workload {
		return Workload{InputTokens: new(128), OutputTokens: new(64), Concurrency: concurrency, Rate: rate}.Shape()
	}
	closed := shape(new(8), nil)
	if closed.Label() != "128→64" || closed.WorkloadID != shape(new(16), nil).WorkloadID {
		t.Errorf("closed loops do not share the shape %s", closed.Label())
	}
	capped := shape(new(8), new(5.0))
	if capped.Label() != "128→64 c=8" || capped.WorkloadID != shape(new(8), new(9.0)).WorkloadID {
		t.Errorf("open loops under one cap do not share the shape %s", capped.Label())
	}
	if capped.WorkloadID == shape(new(16), new(5.0)).WorkloadID {
		t.Error("open loops under different caps share a shape")
	}
}
