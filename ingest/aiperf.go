package ingest

import (
	"cmp"
	"strings"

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
	row := aiperfFigures(r)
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
		row.Warnings = []string{strings.TrimSpace("requests failed with " + r.text("error_summary.0.error_details.code") + " " + failureCause(cause))}
	}
	aiperfConfig(&row, r.get("input_config"))
	for _, endpoint := range r.get("telemetry_data.endpoints").all() {
		for _, gpu := range endpoint.get("gpus").all() {
			row.GPU = cmp.Or(row.GPU, gpu.text("gpu_name"))
		}
	}
	d.add(nil, row)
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
	row.MeanInputTokens, row.MeanOutputTokens = average("input_sequence_length"), average("output_sequence_length")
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
	load := config
	if nested := config.get("loadgen", "perf_analyzer.stimulus"); nested.IsObject() {
		load = nested
	}
	for _, phase := range config.get("phases").all() {
		if phase.text("kind", "name") != "warmup" {
			load = phase
		}
	}
	row.Concurrency, row.Rate = load.count("concurrency"), load.number("request_rate", "rate")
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

// aiperfRecords is profile_export.jsonl, with a line for each request.
var aiperfRecords = jsonFormat{
	name:    "AIPerf requests",
	matches: func(r *node) bool { return r.has("metadata.request_start_ns", "metrics") },
	read:    readAIPerfRecord,
}

func readAIPerfRecord(d *draft, r *node) {
	log := d.requestLog(sourceAIPerf)
	meta, values := r.get("metadata"), r.get("metrics")
	if meta.text("benchmark_phase") == "warmup" {
		return
	}
	milliseconds := func(name string) *float64 {
		metric := values.get(name)
		if u := units[metric.text("unit")]; u.kind == kindTime {
			return scaled(metric.number("value"), u.factor)
		}
		return nil
	}
	request := schema.Request{
		Status: schema.StatusOK, StartMS: ratio(meta.number("request_start_ns"), new(1e6)),
		TTFT: milliseconds("time_to_first_token"), TPOT: milliseconds("inter_token_latency"), E2E: milliseconds("request_latency"),
		InputTokens: values.count("input_sequence_length.value"), OutputTokens: values.count("output_sequence_length.value"),
	}
	if failure := r.get("error"); failure.IsObject() {
		request.Status = schema.StatusFailed
		request.Error = failureCause(failure.text("code") + " " + failure.text("type"))
	}
	log.gaps.Reset()
	if chunks := values.get("inter_chunk_latency"); chunks.text("unit") == "ms" {
		count, longest := 1, 0.0
		for _, gap := range chunks.get("value").all() {
			count, longest = count+1, max(longest, valueOr(finite(gap.Num), 0))
			log.gaps.Add(valueOr(finite(gap.Num), 0))
		}
		request.Chunks, request.ITLMax = &count, &longest
	}
	log.add(request, &log.gaps)
}
