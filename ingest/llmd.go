package ingest

import (
	"cmp"
	"strings"
	"time"

	"perfdb/schema"
)

// The two versions are two formats, since both are often written for one run.
var (
	llmdReport = jsonFormat{
		name:    "llm-d report",
		matches: func(r *node) bool { return r.has("version", "results.request_performance.aggregate") },
		read:    readLLMD,
		condense: map[string]condenser{
			"results.request_performance.time_series": dropped,
			"results.observability":                   dropped,
		},
	}
	llmdFirstReport = jsonFormat{
		name:    "llm-d report 0.1",
		matches: func(r *node) bool { return r.has("version", "scenario", "metrics.requests") },
		read:    readLLMD,
	}
)

func readLLMD(d *draft, r *node) {
	var row schema.Result
	row.Source, row.SourceVersion = "llm-d-benchmark", r.text("version")
	row.StartedAt = r.time("run.time.start", "metrics.time.start")
	harness := r.text("scenario.load.standardized.tool", "scenario.load.name")
	tag(&row, "harness", harness)
	if r.has("metrics") {
		row.Setup, row.Workload = llmdHosts(r.get("scenario")), llmdHarnessLoad(r.get("scenario.load"))
	} else {
		row.Setup, row.Workload = llmdStack(r.get("scenario.stack")), llmdLoad(r.get("scenario.load.standardized"))
	}
	if row.Model == "unknown" {
		row.Model = ""
	}
	llmdMetrics(&row, r.get("results.request_performance.aggregate", "metrics"), harness)
	// From inference-perf, the duration is only the time spent sending.
	if harness != "inference-perf" && harness != "" {
		row.DurationS = r.number("metrics.time.duration")
		if span, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(r.text("run.time.duration"), "PT"))); err == nil {
			row.DurationS = new(span.Seconds())
		}
	}
	if hasMetric(&row) || valueOr(row.Failed, 0) > 0 {
		d.add(nil, row)
	}
}

func llmdMetrics(row *schema.Result, m *node, harness string) {
	row.Failed = m.count("requests.failures")
	row.Completed = remainder(m.count("requests.total"), new(valueOr(row.Failed, 0)+valueOr(m.count("requests.incomplete"), 0)))
	row.MeanInputTokens, row.MeanOutputTokens = m.number("requests.input_length.mean"), m.number("requests.output_length.mean")
	rates := m.get("throughput")
	row.InputTokS = rates.number("input_token_rate.mean", "input_tokens_per_sec")
	row.OutputTokS = rates.number("output_token_rate.mean", "output_tokens_per_sec")
	row.TotalTokS = rates.number("total_token_rate.mean", "total_tokens_per_sec")
	row.RequestPerS = rates.number("request_rate.mean", "requests_per_sec")
	of := func(name string) stats { return m.get("latency." + name).statsIn("units") }
	found := latencies{ttft: of("time_to_first_token"), tpot: of("time_per_output_token"), itl: of("inter_token_latency"), e2e: of("request_latency")}
	if harness == "guidellm" || harness == "aiperf" { // a report copies their figures by name, not by meaning
		found.tpot, found.itl = found.itl, stats{}
	}
	row.Latency = found.columns()
	implied := ratio(remainder(row.E2EMean, row.TTFTMean), new(valueOr(row.MeanOutputTokens, 0)-1))
	if harness == "inference-perf" && implied != nil && valueOr(row.TPOTMean, *implied) < 0.7**implied {
		row.Warnings = []string{"TPOT and ITL are too low for the other latencies: older inference-perf divides by stream events, not tokens"}
	}
}

func llmdLoad(load *node) schema.Workload {
	limit := func(name string) *float64 { return positive(load.number(name)) }
	w := schema.Workload{Concurrency: rounded(limit("concurrency")), Rate: limit("rate_qps")}
	w.InputTokens, w.OutputTokens = positive(load.count("input_seq_len.value")), load.count("output_seq_len.value")
	if w.Concurrency != nil && load.text("tool") == "inference-perf" {
		w.Rate = nil
	}
	return w
}

// llmdHarnessLoad reads the load of version 0.1, which is in each harness's own terms.
func llmdHarnessLoad(load *node) (w schema.Workload) {
	args := load.get("args")
	if stage := args.get("load.stages." + cmp.Or(load.text("metadata.stage"), "none")); stage.IsObject() {
		if w.Concurrency = stage.count("concurrency_level"); w.Concurrency == nil {
			w.Rate = stage.number("rate")
		}
		return w
	}
	if load.text("name") != "guidellm" { // where max_concurrency is a default
		w.Concurrency, w.Rate = args.count("max_concurrency"), args.number("request_rate")
	}
	return w
}
