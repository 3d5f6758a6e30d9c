package tool

import (
	"cmp"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

var llmperfJSON = JSONFormat{
	Name: "LLMPerf summary",
	Matches: func(r *jsondoc.Value) bool {
		return r.Has("results_ttft_s_mean") || r.Has("results_num_completed_requests", "results_number_errors")
	},
	Read: readLLMPerf,
}

// LLMPerf's inter-token latency includes the first token, so it has no column.
func readLLMPerf(f *File, r *jsondoc.Value) {
	var row schema.Result
	row.Source = "llmperf"
	row.StartedAt = r.Time("timestamp")
	row.Model = r.Text("model")
	row.InputTokens, row.OutputTokens = r.Count("mean_input_tokens"), r.Count("mean_output_tokens")
	row.Concurrency = r.Count("num_concurrent_requests")
	row.Completed, row.Failed = r.Count("results_num_completed_requests"), r.Count("results_number_errors")
	row.OutputTokS = r.Number("results_mean_output_throughput_token_per_s")
	row.RequestPerS = ratio(r.Number("results_num_completed_requests_per_min"), new(60))
	row.MeanInputTokens = r.Number("results_number_input_tokens_mean")
	row.MeanOutputTokens = r.Number("results_number_output_tokens_mean")
	row.TokenSource = schema.TokensFromRetokenized
	of := func(name string) stats {
		found := statsOf(r, "results_"+name+"_s_quantiles_%s", inSeconds)
		found[0] = cmp.Or(found[0], record.Scaled(r.Number("results_"+name+"_s_mean"), inSeconds))
		return found
	}
	row.Latency = latencies{ttft: of("ttft"), e2e: of("end_to_end_latency")}.columns()
	extra := r.Rest()
	for name, value := range extra {
		text, isText := value.(string)
		if isText && !strings.HasPrefix(name, "results_") && name != "version" && name != "name" {
			f.label(&row, name, text) // --metadata
			delete(extra, name)
		}
	}
	row.Extra = record.ExtraOf(extra)
	f.Add(nil, row)
}
