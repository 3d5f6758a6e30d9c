package schema

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"perfdb/internal/text/suggest"
)

// A Metric is a column of results that says how fast a setup is.
type Metric struct {
	Name           string // the column, as "ttft_p50_ms"
	Label          string // for a sentence, as "TTFT p50"
	Unit           string // "tok/s", "req/s" or "ms"
	HigherIsBetter bool
}

// Metrics lists every metric, in column order.
func Metrics() []Metric { return slices.Clone(catalogue()) }

var catalogue = sync.OnceValue(func() []Metric {
	var metrics []Metric
	for _, column := range Results.Columns {
		if better := column.tag.Get("better"); better != "" {
			metrics = append(metrics, Metric{
				Name:           column.Name,
				Label:          column.tag.Get("label"),
				Unit:           column.tag.Get("unit"),
				HigherIsBetter: better == "higher",
			})
		}
	}
	return metrics
})

// MetricNamed finds a metric by its column's name, in any letter case. The
// error suggests the nearest names.
func MetricNamed(name string) (Metric, error) {
	metrics := catalogue()
	names := make([]string, len(metrics))
	for i, metric := range metrics {
		names[i] = metric.Name
	}
	if i := slices.Index(names, strings.ToLower(strings.TrimSpace(name))); i >= 0 {
		return metrics[i], nil
	}
	if hint := suggest.Hint(name, names); hint != "" {
		return Metric{}, fmt.Errorf("unknown metric %q%s", name, hint)
	}
	return Metric{}, fmt.Errorf("unknown metric %q; the metrics are %s", name, strings.Join(names, ", "))
}

// Of returns the metric's value in row, and whether the row has one.
func (m Metric) Of(row *Result) (float64, bool) {
	column, ok := Results.Column(m.Name)
	if !ok {
		return 0, false
	}
	value, ok := column.Get(row).(float64)
	return value, ok
}
