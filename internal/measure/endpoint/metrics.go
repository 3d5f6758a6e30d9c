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
	families, err := parser.TextToMetricFamilies(bytes.NewReader(plainSeries(page)))
	if err != nil {
		return nil, fmt.Errorf("%s is not Prometheus text: %s", printable(c.metrics), c.Scrub(err.Error()))
	}
	metrics := Metrics{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			series := Series{Labels: map[string]string{}, Value: metric.GetUntyped().GetValue()}
			for _, label := range metric.GetLabel() {
				series.Labels[label.GetName()] = label.GetValue()
			}
			metrics[name] = append(metrics[name], series)
		}
	}
	return metrics, nil
}

// plainSeries drops histograms, which are most of a page that is parsed on the
// cores that time the streams. It drops comments and mends line ends too, since
// the parser refuses a page for a repeated # TYPE or a missing last newline.
func plainSeries(page []byte) []byte {
	kept := make([]byte, 0, len(page)+1)
	for line := range bytes.Lines(page) {
		line = bytes.TrimSpace(line)
		end := bytes.IndexAny(line, "{ \t")
		if len(line) == 0 || line[0] == '#' || end > 0 && isOfHistogram(line[:end]) {
			continue
		}
		kept = append(append(kept, line...), '\n')
	}
	return kept
}

func isOfHistogram(name []byte) bool {
	suffix := string(name[bytes.LastIndexByte(name, '_')+1:])
	return suffix == "bucket" || suffix == "sum" || suffix == "count"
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
