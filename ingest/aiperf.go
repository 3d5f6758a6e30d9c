package ingest

import (
	"cmp"
	"path/filepath"
	"slices"

	"perfdb/schema"
)

const (
	sourceAIPerf    = "aiperf"
	sourceGenAIPerf = "genai-perf"
)

// aiperfJSON is the summary of AIPerf, and of GenAI-Perf before it.
var aiperfJSON = jsonFormat{
	name: "AIPerf JSON",
	matches: func(r *node) bool {
		return r.has("request_throughput.unit") || r.has("input_config", "error_request_count")
	},
	read:     readAIPerf,
	condense: map[string]condenser{"sessions": dropped},
}

func readAIPerf(d *draft, r *node) {
	config := r.get("input_config")
	load, pooled := d.aiperfLoad(config)
	if load == nil {
		return
	}
	row := aiperfFigures(r)
	if pooled {
		row.Warnings = []string{"it pools several phases of load"}
	} else {
		row.Concurrency, row.Rate = load.count("concurrency"), load.number("request_rate", "rate")
	}
	row.Source, row.SourceVersion = sourceGenAIPerf, r.text("aiperf_version")
	if r.has("was_cancelled") || r.has("aiperf_version") || r.has("benchmark_duration") {
		row.Source = sourceAIPerf
	}
	row.StartedAt = cmp.Or(row.StartedAt, r.time("start_time"))
	if r.get("was_cancelled").Bool() || r.text("is_complete") == "false" {
		row.RunStatus = schema.RunInterrupted
	}
	if row.Failed == nil && r.get("error_summary").IsArray() {
		row.Failed = new(0)
		for _, kind := range r.get("error_summary").all() {
			*row.Failed += valueOr(kind.count("count"), 0)
		}
	}
	if cause := r.text("error_summary.0.error_details.type"); cause != "" {
		row.Warnings = append(row.Warnings, "requests failed: "+failureCause(r.text("error_summary.0.error_details.code")+" "+cause))
	}
	aiperfConfig(&row, config)
	for _, endpoint := range r.get("telemetry_data.endpoints").all() {
		for _, gpu := range endpoint.get("gpus").all() {
			row.GPU = cmp.Or(row.GPU, gpu.text("gpu_name"))
		}
	}
	d.add(nil, row)
}

// aiperfPhase returns NAME for a file in phases/NAME, where AIPerf reports each
// phase again, warm-up included. Nothing in the file tells them apart.
func (d *draft) aiperfPhase() string {
	if folder := filepath.Dir(d.path); filepath.Base(filepath.Dir(folder)) == "phases" {
		return filepath.Base(folder)
	}
	return ""
}

// aiperfLoad finds the load that a report measured. It is nil for a report that adds nothing.
func (d *draft) aiperfLoad(config *node) (load *node, pooled bool) {
	var measured []*node
	for _, phase := range config.get("phases").all() {
		if phase.text("kind", "name") != "warmup" && !phase.get("exclude_from_results").Bool() {
			measured = append(measured, phase)
		}
	}
	own := slices.IndexFunc(measured, func(phase *node) bool { return phase.text("name") == d.aiperfPhase() })
	switch nested := config.get("loadgen", "perf_analyzer.stimulus"); {
	case nested.IsObject():
		return nested, false
	case measured == nil:
		return config, false
	case d.aiperfPhase() == "":
		return measured[0], len(measured) > 1
	case own < 0:
		d.nothing = "it is AIPerf's warm-up"
	case d.inFolder && len(measured) == 1:
		d.nothing = "it repeats AIPerf's report of the whole run"
	default:
		return measured[own], false
	}
	return nil, false
}

// aiperfFigures reads the metrics, in which inter-token latency is TPOT.
func aiperfFigures(r *node) (row schema.Result) {
	average := func(name string) *float64 { return r.number(name + ".avg") }
	row.Completed, row.Failed = r.count("request_count.avg"), r.count("error_request_count.avg")
	if row.Completed == nil && row.Failed != nil {
		row.Completed = new(0)
	}
	row.DurationS = scaled(r.get("benchmark_duration").statsIn("unit")[0], 1/inSeconds)
	row.StartedAt = unixTime(valueOr(average("min_request_timestamp"), 0) / 1e9)
	row.OutputTokS, row.TotalTokS = average("output_token_throughput"), average("total_token_throughput")
	row.RequestPerS, row.GoodputPerS = average("request_throughput"), cmp.Or(average("goodput"), average("request_goodput"))
	row.InputTokS = remainder(row.TotalTokS, row.OutputTokS)
	row.MeanInputTokens = r.number("input_sequence_length.avg", "num_input_token.avg")
	row.MeanOutputTokens = r.number("output_sequence_length.avg", "num_output_token.avg")
	of := func(name string) stats { return r.get(name).statsIn("unit") }
	row.Latency = latencies{
		ttft: of("time_to_first_token"), tpot: of("inter_token_latency"), itl: of("inter_chunk_latency"), e2e: of("request_latency"),
	}.columns()
	return row
}

// aiperfConfig reads four layouts: AIPerf's with phases and with loadgen, and GenAI-Perf's nested and flat.
func aiperfConfig(row *schema.Result, config *node) {
	row.Model = config.text("models.items.0.name", "endpoint.model_names.0", "model_names.0", "model.0", "model")
	row.URL = config.text("endpoint.urls.0", "endpoint.url", "u")
	switch api := config.text("endpoint.type", "endpoint_type"); api {
	case schema.APIChat, schema.APICompletions:
		row.API = api
	}
	row.InputTokens = positive(config.count("datasets.0.prompts.isl.mean", "datasets.0.prompts.isl.value", "input.prompt.input_tokens.mean"))
	row.OutputTokens = config.count("datasets.0.prompts.osl.mean", "datasets.0.prompts.osl.value", "input.prompt.output_tokens.mean")
	// GenAI-Perf writes its default lengths even beside a file of prompts, and -1 for none.
	length := func(paths ...string) *int { return rounded(positive(config.number(paths...))) }
	row.InputTokens = cmp.Or(row.InputTokens, nominal(length("input.synthetic_tokens.mean", "synthetic_input_tokens_mean"), row.MeanInputTokens))
	row.OutputTokens = cmp.Or(row.OutputTokens, length("input.output_tokens.mean", "output_tokens_mean"))
	row.TokenSource = schema.TokensFromRetokenized
	if config.get("endpoint.use_server_token_count").Bool() {
		row.TokenSource = schema.TokensFromUsage
	}
}
