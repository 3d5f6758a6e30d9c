package judge

import (
	"math"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A measure is a metric, perhaps divided by the GPU count.
type measure struct {
	schema.Metric // as it is reported
	column        schema.Metric
	perGPU        bool
}

func measureOf(metric schema.Metric) measure {
	return measure{Metric: metric, column: metric}
}

func measuresOf(metrics []schema.Metric) []measure {
	var measures []measure
	for _, metric := range metrics {
		measures = appendNew(measures, measureOf(metric))
	}
	return measures
}

func measureNamed(name string) measure {
	metric, err := schema.MetricNamed(name)
	if err != nil {
		panic(err) // the names are constants
	}
	return measureOf(metric)
}

var (
	outputThroughput = measureNamed("output_tok_s")
	inputThroughput  = measureNamed("input_tok_s")
	totalThroughput  = measureNamed("total_tok_s")
	userSpeed        = measureNamed("user_tok_s")
	wholeLatency     = measureNamed("e2e_p50_ms")
	sloOutput        = measureNamed(schema.MetricSLOOutput)
	usualLatencies   = []measure{measureNamed("ttft_p50_ms"), measureNamed("ttft_p99_ms"), measureNamed("tpot_p50_ms")}
)

var (
	prefillMeasures = append([]measure{inputThroughput}, usualLatencies...)
	sloMeasures     = measuresOf(schema.SLOMetrics())
	serveMeasures   = append([]measure{outputThroughput}, usualLatencies...)
	turnMeasures    = append(slices.Clone(serveMeasures), measureNamed("later_turn_ttft_p50_ms"))
)

// defaultMeasures starts with the throughput that the workload is about. Callers share the slice.
func defaultMeasures(w schema.Workload) []measure {
	switch {
	case w.SLO() != "":
		return sloMeasures
	case w.Phase == schema.PhasePrefill:
		return prefillMeasures
	}
	if w.HasTurns() {
		return turnMeasures
	}
	return serveMeasures
}

// overGPUs divides a total over the whole deployment, and leaves other measures alone.
func (m measure) overGPUs() measure {
	if m.ScalesWithGPUs {
		m.Name += "_per_gpu"
		m.Label += " per GPU"
		m.ScalesWithGPUs = false
		m.perGPU = true
	}
	return m
}

func (m measure) of(row *schema.Result) (float64, bool) {
	value, ok := m.column.Of(row)
	if !ok || row.Status != schema.StatusOK || m.perGPU && gpus(&row.Setup) == 0 {
		return 0, false
	}
	if m.perGPU {
		value /= float64(gpus(&row.Setup))
	}
	return value, true
}

// gpus is 0 where the count is unknown.
func gpus(setup *schema.Setup) int {
	if setup.GPUCount == nil {
		return 0
	}
	return max(*setup.GPUCount, 0)
}

// assumedNoise is the scatter between launches to expect where too few exist to show it.
func (m measure) assumedNoise() float64 { return m.AssumedNoise }

// gain turns a logarithm so that higher is better, and back.
func (m measure) gain(x float64) float64 {
	if m.HigherIsBetter {
		return x
	}
	return -x
}

// lossPct is the change in percent that is worse by distance, a logarithm.
func (m measure) lossPct(distance float64) float64 {
	return stats.Percent(m.gain(-distance))
}

// direction is the verdict on a change that is real.
func (m measure) direction(diff float64) Verdict {
	if m.gain(diff) > 0 {
		return Better
	}
	return Worse
}

// average is the geometric mean, exact where the values are equal. A zero has
// no logarithm, so with one among them it is the arithmetic mean.
func average(values []float64) float64 {
	if !positive(values) {
		return stats.Mean(values)
	}
	sum := 0.0
	for _, value := range values {
		sum += math.Log(value / values[0])
	}
	return values[0] * math.Exp(sum/float64(len(values)))
}

func positive(values []float64) bool {
	for _, value := range values {
		if value <= 0 {
			return false
		}
	}
	return true
}

func logs(values []float64) []float64 {
	result := make([]float64, len(values))
	for i, value := range values {
		result[i] = math.Log(value)
	}
	return result
}
