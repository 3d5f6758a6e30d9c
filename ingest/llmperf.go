package ingest

import (
	"cmp"
	"strings"

	"perfdb/schema"
)

var llmperfJSON = jsonFormat{
	name: "LLMPerf summary",
	matches: func(r *node) bool {
		return r.has("results_ttft_s_mean") || r.has("results_num_completed_requests", "results_number_errors")
	},
	read: readLLMPerf,
}

// LLMPerf's inter-token latency includes the first token, so it has no column.
func readLLMPerf(d *draft, r *node) {
	var row schema.Result
	row.Source, row.StartedAt, row.Model = "llmperf", r.time("timestamp"), r.text("model")
	row.InputTokens, row.OutputTokens = r.count("mean_input_tokens"), r.count("mean_output_tokens")
	row.Concurrency = r.count("num_concurrent_requests")
	row.Completed, row.Failed = r.count("results_num_completed_requests"), r.count("results_number_errors")
	row.OutputTokS = r.number("results_mean_output_throughput_token_per_s")
	row.RequestPerS = ratio(r.number("results_num_completed_requests_per_min"), new(60))
	row.MeanInputTokens, row.MeanOutputTokens = r.number("results_number_input_tokens_mean"), r.number("results_number_output_tokens_mean")
	row.TokenSource = schema.TokensFromRetokenized
	of := func(name string) stats {
		found := r.stats("results_"+name+"_s_quantiles_%s", inSeconds)
		found[0] = cmp.Or(found[0], scaled(r.number("results_"+name+"_s_mean"), inSeconds))
		return found
	}
	row.Latency = latencies{ttft: of("ttft"), e2e: of("end_to_end_latency")}.columns()
	extra := r.rest()
	for name, value := range extra {
		if text, isText := value.(string); isText && !strings.HasPrefix(name, "results_") && name != "version" && name != "name" {
			d.label(&row, name, text) // --metadata
			delete(extra, name)
		}
	}
	row.Extra = extraOf(extra)
	d.add(nil, row)
}
