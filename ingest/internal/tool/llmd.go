package tool

import (
	"cmp"
	"strings"
	"time"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

// The two versions are two formats, since both are often written for one run.
var (
	llmdReport = JSONFormat{
		Name:    "llm-d report",
		Matches: func(r *jsondoc.Value) bool { return r.Has("version", "results.request_performance.aggregate") },
		Read:    readLLMD,
		Condense: map[string]jsondoc.Condenser{
			"results.request_performance.time_series": dropped,
			"results.observability":                   dropped,
		},
	}
	llmdFirstReport = JSONFormat{
		Name:    "llm-d report 0.1",
		Matches: func(r *jsondoc.Value) bool { return r.Has("version", "scenario", "metrics.requests") },
		Read:    readLLMD,
	}
)

func readLLMD(f *File, r *jsondoc.Value) {
	var row schema.Result
	row.Source, row.SourceVersion = "llm-d-benchmark", r.Text("version")
	row.StartedAt = r.Time("run.time.start", "metrics.time.start")
	harness := r.Text("scenario.load.standardized.tool", "scenario.load.name")
	record.Tag(&row, "harness", harness)
	if r.Has("metrics") {
		row.Setup, row.Workload = llmdHosts(r.Get("scenario")), llmdHarnessLoad(r.Get("scenario.load"))
	} else {
		row.Setup, row.Workload = llmdStack(r.Get("scenario.stack")), llmdLoad(r.Get("scenario.load.standardized"))
	}
	if row.Model == "unknown" {
		row.Model = ""
	}
	llmdMetrics(&row, r.Get("results.request_performance.aggregate", "metrics"), harness)
	// From inference-perf, the duration is only the time spent sending.
	if harness != "inference-perf" && harness != "" {
		row.DurationS = r.Number("metrics.time.duration")
		span, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(r.Text("run.time.duration"), "PT")))
		if err == nil {
			row.DurationS = new(span.Seconds())
		}
	}
	if record.HasMetric(&row) || record.ValueOr(row.Failed, 0) > 0 {
		f.Add(nil, row)
	}
}

func llmdMetrics(row *schema.Result, m *jsondoc.Value, harness string) {
	row.Failed = m.Count("requests.failures")
	row.Completed = remainder(m.Count("requests.total"),
		new(record.ValueOr(row.Failed, 0)+record.ValueOr(m.Count("requests.incomplete"), 0)))
	row.MeanInputTokens = m.Number("requests.input_length.mean")
	row.MeanOutputTokens = m.Number("requests.output_length.mean")
	rates := m.Get("throughput")
	row.InputTokS = rates.Number("input_token_rate.mean", "input_tokens_per_sec")
	row.OutputTokS = rates.Number("output_token_rate.mean", "output_tokens_per_sec")
	row.TotalTokS = rates.Number("total_token_rate.mean", "total_tokens_per_sec")
	row.RequestPerS = rates.Number("request_rate.mean", "requests_per_sec")
	of := func(name string) stats { return statsIn(m.Get("latency."+name), "units") }
	found := latencies{
		ttft: of("time_to_first_token"), tpot: of("time_per_output_token"), itl: of("inter_token_latency"),
		e2e: of("request_latency"),
	}
	if harness == "guidellm" || harness == "aiperf" { // a report copies their figures by name, not by meaning
		found.tpot, found.itl = found.itl, stats{}
	}
	row.Latency = found.columns()
	implied := ratio(remainder(row.E2EMean, row.TTFTMean), new(record.ValueOr(row.MeanOutputTokens, 0)-1))
	if harness == "inference-perf" && implied != nil && record.ValueOr(row.TPOTMean, *implied) < 0.7**implied {
		row.Warnings = []string{"TPOT and ITL are too low for the other latencies: " +
			"older inference-perf divides by stream events, not tokens"}
	}
}

func llmdLoad(load *jsondoc.Value) schema.Workload {
	limit := func(name string) *float64 { return record.Positive(load.Number(name)) }
	w := schema.Workload{Concurrency: record.Rounded(limit("concurrency")), Rate: limit("rate_qps")}
	w.InputTokens = record.Positive(load.Count("input_seq_len.value"))
	w.OutputTokens = load.Count("output_seq_len.value")
	if w.Concurrency != nil && load.Text("tool") == "inference-perf" {
		w.Rate = nil
	}
	return w
}

// llmdHarnessLoad reads the load of version 0.1, which is in each harness's own terms.
func llmdHarnessLoad(load *jsondoc.Value) (w schema.Workload) {
	args := load.Get("args")
	if stage := args.Get("load.stages." + cmp.Or(load.Text("metadata.stage"), "none")); stage.IsObject() {
		w.Concurrency = stage.Count("concurrency_level")
		if w.Concurrency == nil {
			w.Rate = stage.Number("rate")
		}
		return w
	}
	if load.Text("name") != "guidellm" { // where max_concurrency is a default
		w.Concurrency, w.Rate = args.Count("max_concurrency"), args.Number("request_rate")
	}
	return w
}
