package tool

import (
	"cmp"
	"path/filepath"
	"slices"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

const (
	sourceAIPerf    = "aiperf"
	sourceGenAIPerf = "genai-perf"
)

// aiperfJSON is the summary of AIPerf, and of GenAI-Perf before it.
var aiperfJSON = JSONFormat{
	Name: "AIPerf JSON",
	Matches: func(r *jsondoc.Value) bool {
		return r.Has("request_throughput.unit") || r.Has("input_config", "error_request_count")
	},
	Read:     readAIPerf,
	Condense: map[string]jsondoc.Condenser{"sessions": dropped},
}

func readAIPerf(f *File, r *jsondoc.Value) {
	config := r.Get("input_config")
	load, pooled := f.aiperfLoad(config)
	if load == nil {
		return
	}
	row := aiperfFigures(r)
	if pooled {
		row.Warnings = []string{"it pools several phases of load"}
	} else {
		row.Concurrency, row.Rate = load.Count("concurrency"), load.Number("request_rate", "rate")
	}
	row.Source, row.SourceVersion = sourceGenAIPerf, r.Text("aiperf_version")
	if r.Has("was_cancelled") || r.Has("aiperf_version") || r.Has("benchmark_duration") {
		row.Source = sourceAIPerf
	}
	row.StartedAt = cmp.Or(row.StartedAt, r.Time("start_time"))
	if r.Get("was_cancelled").Bool() || r.Text("is_complete") == "false" {
		row.RunStatus = schema.RunInterrupted
	}
	if row.Failed == nil && r.Get("error_summary").IsArray() {
		row.Failed = new(0)
		for _, kind := range r.Get("error_summary").All() {
			*row.Failed += record.ValueOr(kind.Count("count"), 0)
		}
	}
	if cause := r.Text("error_summary.0.error_details.type"); cause != "" {
		code := r.Text("error_summary.0.error_details.code")
		row.Warnings = append(row.Warnings, "requests failed: "+failureCause(code+" "+cause))
	}
	aiperfConfig(&row, config)
	for _, endpoint := range r.Get("telemetry_data.endpoints").All() {
		for _, gpu := range endpoint.Get("gpus").All() {
			row.GPU = cmp.Or(row.GPU, gpu.Text("gpu_name"))
		}
	}
	f.Add(nil, row)
}

// aiperfPhase returns NAME for a file in phases/NAME, where AIPerf reports each
// phase again, warm-up included. Nothing in the file tells them apart.
func (f *File) aiperfPhase() string {
	if folder := filepath.Dir(f.Path); filepath.Base(filepath.Dir(folder)) == "phases" {
		return filepath.Base(folder)
	}
	return ""
}

// aiperfLoad finds the load that a report measured. It is nil for a report that adds nothing.
func (f *File) aiperfLoad(config *jsondoc.Value) (load *jsondoc.Value, pooled bool) {
	var measured []*jsondoc.Value
	for _, phase := range config.Get("phases").All() {
		if phase.Text("kind", "name") != "warmup" && !phase.Get("exclude_from_results").Bool() {
			measured = append(measured, phase)
		}
	}
	own := slices.IndexFunc(measured, func(phase *jsondoc.Value) bool { return phase.Text("name") == f.aiperfPhase() })
	switch nested := config.Get("loadgen", "perf_analyzer.stimulus"); {
	case nested.IsObject():
		return nested, false
	case measured == nil:
		return config, false
	case f.aiperfPhase() == "":
		return measured[0], len(measured) > 1
	case own < 0:
		f.Accompanies("it is AIPerf's warm-up")
	case f.InFolder && len(measured) == 1:
		f.Accompanies("it repeats AIPerf's report of the whole run")
	default:
		return measured[own], false
	}
	return nil, false
}

// aiperfFigures reads the metrics, in which inter-token latency is TPOT.
func aiperfFigures(r *jsondoc.Value) (row schema.Result) {
	average := func(name string) *float64 { return r.Number(name + ".avg") }
	row.Completed, row.Failed = r.Count("request_count.avg"), r.Count("error_request_count.avg")
	if row.Completed == nil && row.Failed != nil {
		row.Completed = new(0)
	}
	row.DurationS = record.Scaled(statsIn(r.Get("benchmark_duration"), "unit")[0], 1/inSeconds)
	row.StartedAt = record.UnixTime(record.ValueOr(average("min_request_timestamp"), 0) / 1e9)
	row.OutputTokS, row.TotalTokS = average("output_token_throughput"), average("total_token_throughput")
	row.RequestPerS = average("request_throughput")
	row.GoodputPerS = cmp.Or(average("goodput"), average("request_goodput"))
	row.InputTokS = remainder(row.TotalTokS, row.OutputTokS)
	row.MeanInputTokens = r.Number("input_sequence_length.avg", "num_input_token.avg")
	row.MeanOutputTokens = r.Number("output_sequence_length.avg", "num_output_token.avg")
	of := func(name string) stats { return statsIn(r.Get(name), "unit") }
	row.Latency = latencies{
		ttft: of("time_to_first_token"), tpot: of("inter_token_latency"), itl: of("inter_chunk_latency"),
		e2e: of("request_latency"),
	}.columns()
	return row
}

// aiperfConfig reads four layouts: AIPerf's with phases and with loadgen, and GenAI-Perf's nested and flat.
func aiperfConfig(row *schema.Result, config *jsondoc.Value) {
	row.Model = config.Text("models.items.0.name", "endpoint.model_names.0", "model_names.0", "model.0", "model")
	row.URL = config.Text("endpoint.urls.0", "endpoint.url", "u")
	switch api := config.Text("endpoint.type", "endpoint_type"); api {
	case schema.APIChat, schema.APICompletions:
		row.API = api
	}
	row.InputTokens = record.Positive(config.Count("datasets.0.prompts.isl.mean", "datasets.0.prompts.isl.value",
		"input.prompt.input_tokens.mean"))
	row.OutputTokens = config.Count("datasets.0.prompts.osl.mean", "datasets.0.prompts.osl.value",
		"input.prompt.output_tokens.mean")
	// GenAI-Perf writes its default lengths even beside a file of prompts, and -1 for none.
	length := func(paths ...string) *int { return record.Rounded(record.Positive(config.Number(paths...))) }
	row.InputTokens = cmp.Or(row.InputTokens,
		nominal(length("input.synthetic_tokens.mean", "synthetic_input_tokens_mean"), row.MeanInputTokens))
	row.OutputTokens = cmp.Or(row.OutputTokens, length("input.output_tokens.mean", "output_tokens_mean"))
	row.TokenSource = schema.TokensFromRetokenized
	if config.Get("endpoint.use_server_token_count").Bool() {
		row.TokenSource = schema.TokensFromUsage
	}
}
