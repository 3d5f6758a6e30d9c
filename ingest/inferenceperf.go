package ingest

import (
	"cmp"
	"fmt"
	"math"

	"perfdb/schema"
)

const sourceInferencePerf = "inference-perf"

var inferencePerfReport = jsonFormat{
	name:    "inference-perf report",
	matches: func(r *node) bool { return r.has("load_summary", "successes", "failures") },
	read:    readInferencePerf,
}

var inferencePerfConfig = jsonFormat{
	name: "inference-perf config",
	matches: func(r *node) bool {
		return r.get("load").IsObject() && (r.has("api") || r.has("server") || r.has("data"))
	},
	read: func(d *draft, r *node) {
		d.config, d.nothing = r, "it is an inference-perf config, which is read with the reports beside it"
	},
}

var inferencePerfRequests = jsonFormat{
	name: "inference-perf requests",
	matches: func(r *node) bool {
		return r.has("start_time", "end_time", "error") && (r.has("info") || r.has("computed_metrics"))
	},
	read: readInferencePerfRequest,
	condense: map[string]condenser{
		"request": dropped, "response": dropped,
		"info.response_metrics.response_chunks": dropped, "info.response_info.response_chunks": dropped,
	},
}

func readInferencePerf(d *draft, r *node) {
	good, load := r.get("successes"), r.get("load_summary")
	if !good.has("latency") {
		d.nothing = "it holds the server's own metrics, not the client's measurements"
		return
	}
	var row schema.Result
	row.Source = sourceInferencePerf
	if row.Concurrency = load.count("concurrency"); row.Concurrency == nil { // beside it, the rate is an artefact
		row.Rate = load.number("requested_rate")
	}
	row.DurationS, row.Completed, row.Failed = r.number("benchmark_time_seconds"), good.count("count"), r.count("failures.count")
	rates := good.get("throughput")
	row.InputTokS, row.OutputTokS = rates.number("input_tokens_per_sec"), rates.number("output_tokens_per_sec")
	row.TotalTokS, row.RequestPerS = rates.number("total_tokens_per_sec"), rates.number("requests_per_sec")
	row.GoodputPerS = good.number("goodput_metrics.request_goodput")
	row.ScheduleLagP99 = positive(scaled(load.number("schedule_delay.p99"), inSeconds))
	row.MeanInputTokens = good.number("prompt_tokens.mean", "prompt_len.mean")
	inferencePerfTokens(&row, good)
	of := func(name string) stats { return good.get("latency."+name).stats("%s", inSeconds) }
	found := latencies{ttft: of("time_to_first_token"), tpot: of("time_per_output_token"), itl: of("inter_token_latency"), e2e: of("request_latency")}
	extra := load.rest()
	// The count of mismatches arrived with the change from stream events to tokens.
	if !good.has("token_count_mismatches") && found.tpot[0] != nil {
		extra["time_per_stream_event_mean_ms"], found.tpot, found.itl = *found.tpot[0], stats{}, stats{}
		row.Warnings = append(row.Warnings, "no TPOT or ITL: this version of inference-perf divides by stream events, not tokens")
	}
	row.Latency, row.Extra = found.columns(), extraOf(extra)
	d.add(nil, row)
}

// inferencePerfTokens works out which of two counts the throughput rests on.
func inferencePerfTokens(row *schema.Result, good *node) {
	retokenized, served := good.number("output_len.mean"), good.number("output_tokens.mean")
	row.TokenSource, row.MeanOutputTokens = schema.TokensFromRetokenized, cmp.Or(retokenized, served)
	if used := ratio(row.OutputTokS, row.RequestPerS); used != nil && served != nil && math.Abs(*used-*served) < 1e-6**served {
		row.TokenSource, row.MeanOutputTokens = schema.TokensFromUsage, served
	} else if mismatches := valueOr(good.count("token_count_mismatches"), 0); mismatches > 0 {
		row.Warnings = append(row.Warnings, fmt.Sprintf(
			"re-tokenizing gave another count than the server's for %d requests, so token throughput, TPOT and ITL are off", mismatches))
	}
}

// The layout of info changed twice in 2026.
func readInferencePerfRequest(d *draft, r *node) {
	log := d.requestLog(sourceInferencePerf)
	info := r.get("info")
	reply := info
	if inner := info.get("response_metrics", "response_info"); inner.IsObject() {
		reply = inner
	}
	request := schema.Request{Status: schema.StatusOK, StartMS: inMS(r.get("start_time"))}
	request.E2E = remainder(inMS(r.get("end_time")), request.StartMS)
	request.InputTokens = cmp.Or(info.count("input_tokens", "request_metrics.text.input_tokens"), r.count("computed_metrics.input_tokens"))
	if failure := r.get("error"); failure.IsObject() {
		request.Status, request.Error = schema.StatusFailed, failureCause(failure.text("error_type")+": "+failure.text("error_msg"))
		log.add(request, nil)
		return
	}
	request.OutputTokens, request.CachedTokens = reply.count("server_usage.completion_tokens"), reply.count("server_usage.prompt_tokens_details.cached_tokens")
	if log.evidence.TokenSource = cmp.Or(log.evidence.TokenSource, schema.TokensFromUsage); request.OutputTokens == nil {
		request.OutputTokens = cmp.Or(reply.count("output_tokens"), r.count("computed_metrics.output_tokens"))
		log.evidence.TokenSource = schema.TokensFromRetokenized
	}
	request.TTFT = inMS(r.get("computed_metrics.time_to_first_token"))
	log.gaps.Reset()
	if chunks := reply.get("chunk_times"); chunks.has("0") {
		request.Chunks = new(timeStream(&request, chunks, &log.gaps))
	} else {
		timeStream(&request, reply.get("output_token_times"), nil) // some of these events hold no token
	}
	setTPOT(&request)
	log.add(request, &log.gaps)
}

// timeStream sets a request's latencies from its arrival times, and returns their number.
func timeStream(request *schema.Request, times *node, gaps *schema.Gaps) (count int) {
	var last, longest float64
	start := valueOr(request.StartMS, 0)
	for at := range numbersIn(times.Raw) {
		elapsed := at*inSeconds - start
		if count++; count == 1 {
			request.TTFT = positive(finite(elapsed))
		} else if longest = max(longest, elapsed-last); gaps != nil && elapsed-last < math.MaxFloat32 {
			gaps.Add(max(elapsed-last, 0))
		}
		last = elapsed
	}
	request.E2E, request.ITLMax = cmp.Or(positive(finite(last)), request.E2E), positive(finite(longest))
	return count
}
