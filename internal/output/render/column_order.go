package render

import (
	"slices"
	"strings"
)

// The columns of results and of list in perfdb 0.1.0, in its order. A script may read CSV by position.
var releasedColumns = strings.Fields(`
	run_id name started_at updated_at run_status source source_version spec host url tags config_id setup_id model
	base_model model_revision served_model engine engine_version engine_commit image quantization kv_cache_dtype
	gpu gpu_count gpu_memory_gb power_limit_w driver tp dp pp launch_cmd flags env origins point repeat launch_id
	workload_id phase api dataset input_tokens output_tokens concurrency rate workload_options status warnings
	duration_s completed failed output_tok_s steady_output_tok_s input_tok_s total_tok_s request_per_s user_tok_s
	output_tok_s_per_gpu goodput_per_s ttft_mean_ms ttft_p50_ms ttft_p90_ms ttft_p95_ms ttft_p99_ms tpot_mean_ms
	tpot_p50_ms tpot_p90_ms tpot_p95_ms tpot_p99_ms itl_mean_ms itl_p50_ms itl_p90_ms itl_p95_ms itl_p99_ms
	e2e_mean_ms e2e_p50_ms e2e_p90_ms e2e_p95_ms e2e_p99_ms token_source mean_input_tokens mean_output_tokens
	avg_active prefix_hit_rate preemptions kv_usage_max client_cpu schedule_lag_p99_ms extra points
	max_output_tok_s
`)

// columnOrder returns the places of columns in the order to write them: in CSV, later ones follow the released ones.
func (o *Output) columnOrder(columns []string) []int {
	var first, last []int
	for i, name := range columns {
		if o.Format != FormatCSV || slices.Contains(releasedColumns, name) {
			first = append(first, i)
		} else {
			last = append(last, i)
		}
	}
	return append(first, last...)
}

func inOrder[T any](values []T, order []int) []T {
	ordered := make([]T, len(order))
	for i, place := range order {
		ordered[i] = values[place]
	}
	return ordered
}
