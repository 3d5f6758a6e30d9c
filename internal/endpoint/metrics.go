package endpoint

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is one reading of /metrics: its counters and gauges by exact name.
type Metrics map[string][]Series

// A Series is one labelled value, such as one data-parallel engine's.
type Series struct {
	Labels map[string]string
	Value  float64
}

// Metrics reads the server's Prometheus page.
func (c *Client) Metrics(ctx context.Context) (Metrics, error) {
	page, err := c.ask(ctx, http.MethodGet, c.metrics, nil)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(withoutBuckets(page)))
	if err != nil {
		return nil, fmt.Errorf("%s is not Prometheus text: %s", printable(c.metrics), c.Scrub(err.Error()))
	}
	metrics := Metrics{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			if metric.Histogram != nil || metric.Summary != nil {
				continue
			}
			// A series has one of the three, and the getters give 0 for the others.
			value := metric.GetGauge().GetValue() + metric.GetCounter().GetValue() + metric.GetUntyped().GetValue()
			series := Series{Labels: map[string]string{}, Value: value}
			for _, label := range metric.GetLabel() {
				series.Labels[label.GetName()] = label.GetValue()
			}
			metrics[name] = append(metrics[name], series)
		}
	}
	return metrics, nil
}

// withoutBuckets drops most of a page before it is parsed, which happens on the
// cores that time the streams.
func withoutBuckets(page []byte) []byte {
	kept := make([]byte, 0, len(page))
	for line := range bytes.Lines(page) {
		if name, _, _ := bytes.Cut(line, []byte("{")); !bytes.HasSuffix(name, []byte("_bucket")) {
			kept = append(kept, line...)
		}
	}
	return kept
}

// First returns the series of the first name that the page has. Engines rename
// their metrics, and some versions expose both spellings.
func (m Metrics) First(names ...string) []Series {
	for _, name := range names {
		if series := m[name]; len(series) > 0 {
			return series
		}
	}
	return nil
}
