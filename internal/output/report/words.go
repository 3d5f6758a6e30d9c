package report

import (
	"strings"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

func metricNamed(name string) schema.Metric {
	metric, err := schema.MetricNamed(name)
	if err != nil {
		panic(err) // the names are constants, or come from judge
	}
	return metric
}

var (
	outputThroughput = metricNamed("output_tok_s")
	outputPerGPU     = metricNamed("output_tok_s_per_gpu")
	promptThroughput = metricNamed("input_tok_s")
	userSpeed        = metricNamed("user_tok_s")
	medianTTFT       = metricNamed("ttft_p50_ms")
	tailTTFT         = metricNamed("ttft_p99_ms")
)

func axisLabel(metric schema.Metric) string { return metric.Label + " (" + metric.Unit + ")" }

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func lines(parts ...string) string { return view.JoinKnown("\n", parts...) }

// dotted joins the parts of a subtitle.
func dotted(parts ...string) string { return view.JoinKnown(" · ", parts...) }

// spread returns at most count items, evenly spaced from the first to the last.
func spread[T any](items []T, count int) []T {
	if len(items) <= count {
		return items
	}
	picked := make([]T, count)
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/(count-1)]
	}
	return picked
}
