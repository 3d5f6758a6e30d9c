package judge

import (
	"testing"

	"perfdb/schema"
)

// Each case gives one column the traits of a metric that the catalogue may come to hold.
func TestAMetricIsJudgedByItsTraits(t *testing.T) {
	efficiency := schema.Metric{Name: "total_tok_s", HigherIsBetter: true, AssumedNoise: 0.02}
	power := schema.Metric{Name: "e2e_p99_ms", ScalesWithGPUs: true, AssumedNoise: 0.05}
	for _, test := range []struct {
		metric schema.Metric
		want   string
	}{
		{efficiency, "total_tok_s"},
		{power, "e2e_p99_ms_per_gpu"},
	} {
		c := mustCompare(t, CompareOptions{Metrics: []schema.Metric{test.metric}, PerGPU: true},
			"gpu_count=1 concurrency=16 total_tok_s=5 e2e_p99_ms=700",
			"gpu_count=2 concurrency=32 total_tok_s=5 e2e_p99_ms=1400")
		row := c.Rows[0]
		if row.Metric != test.want {
			t.Errorf("the metric is %s, want %s", row.Metric, test.want)
		}
		wantNear(t, "the change of "+row.Metric, *row.ChangePct, 0)
		wantNear(t, "the noise of "+row.Metric, *row.NoisePct, 100*test.metric.AssumedNoise)
	}
}
