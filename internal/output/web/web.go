// Package web writes the HTML report and serves the dashboard. Both are made of
// the same documents, whose numbers come from judge and whose tables are the
// ones that render prints in a terminal.
package web

import (
	"context"
	"strings"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A Warehouse is what a report reads.
type Warehouse interface {
	// Select returns the runs of a REF, or all runs for an empty one.
	Select(ctx context.Context, ref string) (schema.Selection, error)
	// Related returns the rows from which a comparison learns the noise.
	Related(ctx context.Context, rows []schema.Result) ([]schema.Result, error)
	ScanRequests(runID string, visit func(...schema.Request) error) error
	ScanSamples(runID string, visit func(...schema.Sample) error) error
}

// A LiveWarehouse is what the dashboard reads, for one page at a time.
type LiveWarehouse interface {
	Warehouse
	// Refresh makes it see the runs as they are now.
	Refresh()
	// Problems names the files that were skipped since.
	Problems() []string
	// List returns one page of a REF's runs, and how many it has, which may be none.
	List(ctx context.Context, ref string, page Page) (runs [][]schema.Result, total int, err error)
	// Values returns the values that each of these columns has, those of the most
	// runs first. Of a map, it returns the keys.
	Values(ctx context.Context, columns ...string) (map[string][]Value, error)
}

// A Page is a part of a list of runs. A run sorts by its highest value of the column SortBy.
type Page struct {
	SortBy      string
	Ascending   bool
	Skip, Limit int
}

// A Value is a text that some runs have in a column.
type Value struct {
	Text string
	Runs int
}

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

func first[T any](items []T, count int) []T { return items[:min(len(items), count)] }
