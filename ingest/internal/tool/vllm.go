package tool

import (
	"cmp"
	"fmt"
	"strconv"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

const (
	sourceVLLM = "vllm bench serve"

	// SGLang's rate, where the dataset gives each request's time.
	traceArrivals = "trace"
)

var vllmJSON = JSONFormat{
	Name: "vllm bench serve JSON",
	Matches: func(r *jsondoc.Value) bool {
		return r.Has("completed", "duration") && (r.Has("output_throughput") || r.Has("model_id", "request_throughput"))
	},
	Read: readVLLM,
	Condense: map[string]jsondoc.Condenser{
		"generated_texts": dropped,
		"itls.#":          condenseGaps,
		"errors.#":        condenseError,
	},
}

func readVLLM(f *File, r *jsondoc.Value) {
	row := servingResult(r)
	row.Source = sourceVLLM
	row.StartedAt = r.Time("date")
	row.Model = r.Text("model_id")
	row.Failed = cmp.Or(r.Count("failed"), remainder(r.Count("num_prompts"), row.Completed))
	row.API = cmp.Or(apiOfBackend(r.Text("backend")), apiOfBackend(r.Text("endpoint_type")))
	if apiOfBackend(r.Text("endpoint_type")) == schema.APIChat { // for some versions, backend was a mere default
		row.API = schema.APIChat
	}
	if r.Has("endpoint_type") { // older scripts re-tokenized the text
		row.TokenSource = schema.TokensFromUsage
	}
	setBurstiness(&row, r.Number("burstiness"))
	if strategy := r.Text("ramp_up_strategy"); strategy != "" {
		row.Rate = nil
		row.Options = record.With(row.Options, "ramp",
			fmt.Sprintf("%s %s to %s", strategy, r.Text("ramp_up_start_rps"), r.Text("ramp_up_end_rps")))
	}
	var turns conversations
	isMultiTurn := r.Has("multi_turn_concurrency")
	if isMultiTurn {
		turns = conversationsOf(r)
		setPrefixRatios(&row, r)
	}
	swept := f.sweptIn(r)
	extra := r.Rest()
	if isMultiTurn {
		delete(extra, "mode")
		turns.describe(&row, extra)
	}
	if swept != nil {
		swept.takeFrom(extra)
	}
	for name, value := range extra {
		if text, isText := value.(string); isText && name != "tokenizer_id" { // label, and --metadata
			f.label(&row, name, text)
			delete(extra, name)
		}
	}
	record.Tag(&row, "backend", r.Text("backend"))
	row.Extra = record.ExtraOf(extra)
	var run *record.Run
	if swept != nil {
		row.SteadyOutputTokS = steadyRate(r)
		run = f.addSwept(swept, servingRequests(r), row)
	} else {
		run = f.Add(servingRequests(r), row)
		setSteadyRate(run, steadyRate(r))
	}
	run.Lengths = turns.lengths()
}

// steadyRate is the output throughput while the load was at its full concurrency.
func steadyRate(r *jsondoc.Value) *float64 {
	return record.Positive(r.Number("steady_state.output_throughput"))
}

func setSteadyRate(run *record.Run, rate *float64) {
	if rate != nil {
		run.Amend(func(row *schema.Result) { row.SteadyOutputTokS = rate })
	}
}

// servingResult reads the figures that SGLang's benchmark inherited from vLLM's.
func servingResult(r *jsondoc.Value) schema.Result {
	var row schema.Result
	row.Concurrency = r.Count("max_concurrency")
	if r.Text("request_rate") == traceArrivals {
		row.Options = map[string]string{"arrival": traceArrivals}
	} else {
		row.Rate = r.Number("request_rate")
	}
	row.DurationS, row.Completed = r.Number("duration"), r.Count("completed")
	row.MeanInputTokens = ratio(r.Number("total_input_tokens"), row.Completed)
	row.MeanOutputTokens = ratio(r.Number("total_output_tokens"), row.Completed)
	row.OutputTokS, row.InputTokS = r.Number("output_throughput"), r.Number("input_throughput")
	row.TotalTokS = r.Number("total_token_throughput", "total_throughput")
	row.RequestPerS, row.GoodputPerS = r.Number("request_throughput"), r.Number("request_goodput", "request_goodput:")
	completeThroughput(&row.Throughput)
	row.Latency = latencies{
		ttft: statsOf(r, "%s_ttft_ms", inMilliseconds),
		tpot: statsOf(r, "%s_tpot_ms", inMilliseconds),
		itl:  statsOf(r, "%s_itl_ms", inMilliseconds),
		e2e:  statsOf(r, "%s_e2el_ms", inMilliseconds).or(statsOf(r, "%s_e2e_latency_ms", inMilliseconds)),
	}.columns()
	return row
}

// completeThroughput derives the input or the total rate from the other two.
func completeThroughput(t *schema.Throughput) {
	t.TotalTokS = cmp.Or(t.TotalTokS, sum(t.InputTokS, t.OutputTokS))
	t.InputTokS = cmp.Or(t.InputTokS, remainder(t.TotalTokS, t.OutputTokS))
}

func apiOfBackend(backend string) string {
	switch backend {
	case "openai-chat", "sglang-oai-chat", "vllm-chat", "lmdeploy-chat":
		return schema.APIChat
	case "openai", "vllm", "sglang-oai", "lmdeploy":
		return schema.APICompletions
	}
	return ""
}

// setBurstiness records arrivals that are not Poisson, as perfdb's own runs do.
func setBurstiness(row *schema.Result, burstiness *float64) {
	if row.Rate != nil && record.ValueOr(burstiness, 1) != 1 {
		row.Options = map[string]string{"arrival": "gamma", "burstiness": strconv.FormatFloat(*burstiness, 'g', -1, 64)}
	}
}
