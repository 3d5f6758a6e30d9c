package ingest

import (
	"cmp"
	"fmt"
	"strconv"

	"perfdb/schema"
)

const sourceVLLM = "vllm bench serve"

var vllmJSON = jsonFormat{
	name: "vllm bench serve JSON",
	matches: func(r *node) bool {
		return r.has("completed", "duration") && (r.has("output_throughput") || r.has("model_id", "request_throughput"))
	},
	read: readVLLM,
	condense: map[string]condenser{
		"generated_texts": dropped,
		"itls.#":          condenseGaps,
		"errors.#":        condenseError,
	},
}

func readVLLM(d *draft, r *node) {
	row := servingResult(r)
	row.Source, row.StartedAt, row.Model = sourceVLLM, r.time("date"), r.text("model_id")
	row.Failed = cmp.Or(r.count("failed"), remainder(r.count("num_prompts"), row.Completed))
	row.API = cmp.Or(apiOfBackend(r.text("backend")), apiOfBackend(r.text("endpoint_type")))
	if apiOfBackend(r.text("endpoint_type")) == schema.APIChat { // for some versions, backend was a mere default
		row.API = schema.APIChat
	}
	if r.has("endpoint_type") { // older scripts re-tokenized the text
		row.TokenSource = schema.TokensFromUsage
	}
	setBurstiness(&row, r.number("burstiness"))
	if strategy := r.text("ramp_up_strategy"); strategy != "" {
		row.Rate = nil
		row.Options = with(row.Options, "ramp", fmt.Sprintf("%s %s to %s", strategy, r.text("ramp_up_start_rps"), r.text("ramp_up_end_rps")))
	}
	extra := r.rest()
	for name, value := range extra {
		if text, isText := value.(string); isText && name != "tokenizer_id" { // label, and --metadata
			d.label(&row, name, text)
			delete(extra, name)
		}
	}
	tag(&row, "backend", r.text("backend"))
	row.Extra = extraOf(extra)
	d.add(servingRequests(r), row)
}

// label keeps a user's own pair as a tag. One that names a column of the setup fills it too.
func (d *draft) label(row *schema.Result, name, value string) {
	tag(row, name, value)
	f := d.fieldFor(name)
	if f.key.Column.Group == "Setup" && f.key.Column.Kind != schema.Map && f.key.Column.Get(row) == nil && !isBlank(value) {
		cells := &tableReader{draft: d, numbers: numberStyle{decimal: decimalPoint}}
		_ = cells.readCell(row, f, value) // a value that does not fit the column is still a tag
	}
}

// servingResult reads the figures that SGLang's benchmark inherited from vLLM's.
func servingResult(r *node) schema.Result {
	var row schema.Result
	row.Concurrency, row.Rate = r.count("max_concurrency"), r.number("request_rate")
	row.DurationS, row.Completed = r.number("duration"), r.count("completed")
	row.MeanInputTokens = ratio(r.number("total_input_tokens"), row.Completed)
	row.MeanOutputTokens = ratio(r.number("total_output_tokens"), row.Completed)
	row.OutputTokS, row.InputTokS = r.number("output_throughput"), r.number("input_throughput")
	row.TotalTokS = r.number("total_token_throughput", "total_throughput")
	row.RequestPerS, row.GoodputPerS = r.number("request_throughput"), r.number("request_goodput", "request_goodput:")
	completeThroughput(&row.Throughput)
	row.Latency = latencies{
		ttft: r.stats("%s_ttft_ms", inMilliseconds),
		tpot: r.stats("%s_tpot_ms", inMilliseconds),
		itl:  r.stats("%s_itl_ms", inMilliseconds),
		e2e:  r.stats("%s_e2el_ms", inMilliseconds).or(r.stats("%s_e2e_latency_ms", inMilliseconds)),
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
	if row.Rate != nil && valueOr(burstiness, 1) != 1 {
		row.Options = map[string]string{"arrival": "gamma", "burstiness": strconv.FormatFloat(*burstiness, 'g', -1, 64)}
	}
}
