package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"perfdb/internal/text/suggest"
)

// A Metric is a column of results that says how fast a setup is. Its traits
// come from the tags of its field, so nothing is read into its name.
type Metric struct {
	Name           string // the column, as "ttft_p50_ms"
	Label          string // for a sentence, as "TTFT p50"
	Unit           string // as "tok/s", "req/s" or "ms"
	HigherIsBetter bool

	// Family is the quantity of single requests that the metric summarizes, and
	// Statistic is how, as "mean" or "p99". A rate of the whole point has neither.
	Family    string
	Statistic string
	// ScalesWithGPUs marks a total over the deployment, which two replicas would
	// double. Only such a metric is divided by the GPU count.
	ScalesWithGPUs bool
	// AssumedNoise is the scatter between launches, as a fraction, to expect
	// where too few exist to show it.
	AssumedNoise float64
}

// Values of Metric.Family.
const (
	FamilyTTFT      = "ttft"
	FamilyTPOT      = "tpot"
	FamilyITL       = "itl"
	FamilyE2E       = "e2e"
	FamilyUserSpeed = "user_speed"

	FamilyFirstTurnTTFT = "first_turn_ttft"
	FamilyLaterTurnTTFT = "later_turn_ttft"
)

// Metrics lists every metric, in column order.
func Metrics() []Metric { return slices.Clone(catalogue()) }

var catalogue = sync.OnceValue(func() []Metric {
	var metrics []Metric
	for _, column := range Results.Columns {
		if metric, ok := column.Metric(); ok {
			metrics = append(metrics, metric)
		}
	}
	return metrics
})

var named = sync.OnceValue(func() []Metric { return slices.Concat(catalogue(), SLOMetrics()) })

// Metric returns the metric that the column holds, if it holds one. Its field has these tags:
//
//	better        higher or lower
//	unit, label   the unit, and the name for a sentence
//	noise         AssumedNoise, as 0.04
//	scales        yes or no, for ScalesWithGPUs; a latency needs none
//	family, stat  for a statistic over single requests, as ttft and p99
func (c Column[T]) Metric() (Metric, bool) {
	better := c.tag.Get("better")
	if better == "" {
		return Metric{}, false
	}
	noise, _ := strconv.ParseFloat(c.tag.Get("noise"), 64) // a test holds every metric's tags
	return Metric{
		Name:           c.Name,
		Label:          c.tag.Get("label"),
		Unit:           c.Unit,
		HigherIsBetter: better == "higher",
		Family:         c.tag.Get("family"),
		Statistic:      c.tag.Get("stat"),
		ScalesWithGPUs: c.tag.Get("scales") == "yes",
		AssumedNoise:   noise,
	}, true
}

// IsLatency reports whether the metric is a time that requests took, in milliseconds.
func (m Metric) IsLatency() bool { return m.Family != "" && m.Unit == "ms" }

// MetricNamed finds a metric by its column's name, in any letter case. The
// error suggests the nearest names.
func MetricNamed(name string) (Metric, error) {
	metrics, wanted := named(), strings.ToLower(strings.TrimSpace(name))
	for i := range metrics {
		if metrics[i].Name == wanted {
			return metrics[i], nil
		}
	}
	names := make([]string, len(metrics))
	for i, metric := range metrics {
		names[i] = metric.Name
	}
	if hint := suggest.Hint(name, names); hint != "" {
		return Metric{}, fmt.Errorf("unknown metric %q%s", name, hint)
	}
	return Metric{}, fmt.Errorf("unknown metric %q; the metrics are %s", name, strings.Join(names, ", "))
}

// MetricOf finds the metric that is a statistic of a family, as "p99" of FamilyTTFT.
func MetricOf(family, statistic string) (Metric, bool) {
	for _, metric := range catalogue() {
		if metric.Family != "" && metric.Family == family && metric.Statistic == statistic {
			return metric, true
		}
	}
	return Metric{}, false
}

// Of returns the metric's value in row, and whether the row has one.
func (m Metric) Of(row *Result) (float64, bool) {
	if m.WithinSLO() {
		return m.ofAnswer(row)
	}
	column, ok := Results.Column(m.Name)
	if !ok {
		return 0, false
	}
	value, ok := column.Get(row).(float64)
	return value, ok
}
