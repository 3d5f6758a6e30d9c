package endpoint

import (
	"bytes"
	"context"
	"fmt"
	"strings"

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
	page, err := c.metricsPage(ctx)
	if err != nil {
		return nil, err
	}
	metrics, err := ParseMetrics(page)
	if err != nil {
		return nil, fmt.Errorf("%s is not Prometheus text: %s", printable(c.metrics), c.Scrub(err.Error()))
	}
	return metrics, nil
}

// ParseMetrics reads Prometheus text. Its error may quote the page.
func ParseMetrics(page []byte) (Metrics, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(plainSeries(page)))
	if err != nil {
		return nil, err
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

// metricsPage follows TensorRT-LLM, whose /metrics is a list in JSON. It is not read
// again, since that takes the entries from whoever else collects them.
func (c *Client) metricsPage(ctx context.Context) ([]byte, error) {
	if moved := c.movedMetrics.Load(); moved != nil {
		return c.get(ctx, moved)
	}
	page, err := c.get(ctx, c.metrics)
	if err != nil || !bytes.HasPrefix(page, []byte("[")) {
		return page, err
	}
	moved := c.metrics.JoinPath("../prometheus/metrics")
	page, err = c.get(ctx, moved)
	if err != nil {
		return nil, fmt.Errorf("%s is JSON, as TensorRT-LLM's is, which has %s only with return_perf_metrics: true "+
			"in its options: %w", printable(c.metrics), printable(moved), err)
	}
	c.movedMetrics.Store(moved)
	return page, nil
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

// Has reports whether the name of any series begins so.
func (m Metrics) Has(prefix string) bool {
	for name := range m {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// DynamoPrefix returns what the series of a Dynamo front end begin with, which
// its operator may choose. It is "" for another page.
func (m Metrics) DynamoPrefix() string {
	const usual = "dynamo_frontend_"
	if m.Has(usual) {
		return usual
	}
	for name := range m {
		if prefix, found := strings.CutSuffix(name, "_model_kv_cache_block_size"); found {
			return prefix + "_"
		}
	}
	return ""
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
