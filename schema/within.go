package schema

import "maps"

// The metrics of a sweep over load. No row stores them: they are what the
// highest load that holds an SLO delivered.
const (
	MetricSLOOutput   = "slo_output_tok_s"
	MetricSLORequests = "slo_request_per_s"
)

// SLOMetrics lists them. MetricNamed knows them too.
func SLOMetrics() []Metric {
	metrics := []Metric{
		{Name: MetricSLOOutput, Label: "output throughput within the SLO", Unit: "tok/s"},
		{Name: MetricSLORequests, Label: "request throughput within the SLO", Unit: "req/s"},
	}
	for i := range metrics {
		metrics[i].HigherIsBetter = true
		metrics[i].ScalesWithGPUs = true
		metrics[i].AssumedNoise = 0.04
	}
	return metrics
}

// WithinSLO reports whether the metric is one of SLOMetrics.
func (m Metric) WithinSLO() bool { return m.Name == MetricSLOOutput || m.Name == MetricSLORequests }

// ofAnswer reads a metric of SLOMetrics off a row that stands for a sweep.
func (m Metric) ofAnswer(row *Result) (float64, bool) {
	value := row.OutputTokS
	if m.Name == MetricSLORequests {
		value = row.RequestPerS
	}
	if value == nil || row.SLO() == "" {
		return 0, false
	}
	return *value, true
}

const (
	sloOption   = "slo"
	sweptOption = "swept"
)

// Within returns the workload that stands for a sweep over this one's load. It is
// the same whatever loads were tried, and another for each SLO. No stored row has it.
func (w Workload) Within(slo string) Workload {
	swept := "concurrency"
	if w.Rate != nil {
		swept = "rate"
	}
	w = w.Shape()
	options := map[string]string{sloOption: slo, sweptOption: swept}
	maps.Copy(options, w.Options)
	w.Options = options
	w.Identify()
	return w
}

// SLO is that of a workload from Within, and "" for any other.
func (w Workload) SLO() string { return w.Options[sloOption] }

// withoutSLO undoes what Within added.
func (w Workload) withoutSLO() Workload {
	w.Options = maps.Clone(w.Options)
	delete(w.Options, sloOption)
	delete(w.Options, sweptOption)
	return w
}
