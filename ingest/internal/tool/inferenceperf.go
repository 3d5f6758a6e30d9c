package tool

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/plan/inferenceperf"
	"perfdb/internal/text/input"
	"perfdb/schema"
)

const sourceInferencePerf = "inference-perf"

var inferencePerfReport = JSONFormat{
	Name:    "inference-perf report",
	Matches: func(r *jsondoc.Value) bool { return r.Has("load_summary", "successes", "failures") },
	Read:    readInferencePerf,
}

var inferencePerfConfig = JSONFormat{
	Name: "inference-perf config",
	Matches: func(r *jsondoc.Value) bool {
		return r.Get("load").IsObject() && (r.Has("api") || r.Has("server") || r.Has("data"))
	},
	Read: func(f *File, r *jsondoc.Value) {
		config, _ := inferenceperf.Read(asNode("", r, configDepth)) // the tool has run what perfdb could not
		f.config = &config
		f.Accompanies("it is an inference-perf config, which is read with the reports beside it")
	},
}

// configDepth reaches a config's deepest setting, as data.shared_prefix.question_len.mean.
const configDepth = 4

// asNode gives the top levels of a JSON value the form of YAML.
func asNode(key string, value *jsondoc.Value, depth int) input.Node {
	node := input.Node{Key: key}
	switch {
	case value.IsObject():
		node.Kind = input.Mapping
	case value.IsArray():
		node.Kind = input.Sequence
	case value.Value() != nil:
		node.Kind = input.Scalar
		node.Text = strings.TrimSpace(value.String())
	}
	if depth > 0 {
		for name, item := range value.All() {
			node.Items = append(node.Items, asNode(name, item, depth-1))
		}
	}
	return node
}

var inferencePerfRequests = JSONFormat{
	Name: "inference-perf requests",
	Matches: func(r *jsondoc.Value) bool {
		return r.Has("start_time", "end_time", "error") && (r.Has("info") || r.Has("computed_metrics"))
	},
	Read: readInferencePerfRequest,
	Condense: map[string]jsondoc.Condenser{
		"request": dropped, "response": dropped,
		"info.response_metrics.response_chunks": dropped, "info.response_info.response_chunks": dropped,
	},
}

func readInferencePerf(f *File, r *jsondoc.Value) {
	good, load := r.Get("successes"), r.Get("load_summary")
	if !good.Has("latency") {
		f.Accompanies("it holds the server's own metrics, not the client's measurements")
		return
	}
	var row schema.Result
	row.Source = sourceInferencePerf
	row.Concurrency = load.Count("concurrency")
	if row.Concurrency == nil { // beside it, the rate is an artefact
		row.Rate = load.Number("requested_rate")
	}
	row.DurationS = r.Number("benchmark_time_seconds")
	row.Completed = good.Count("count")
	row.Failed = r.Count("failures.count")
	rates := good.Get("throughput")
	row.InputTokS, row.OutputTokS = rates.Number("input_tokens_per_sec"), rates.Number("output_tokens_per_sec")
	row.TotalTokS, row.RequestPerS = rates.Number("total_tokens_per_sec"), rates.Number("requests_per_sec")
	row.GoodputPerS = good.Number("goodput_metrics.request_goodput")
	row.ScheduleLagP99 = record.Positive(record.Scaled(load.Number("schedule_delay.p99"), inSeconds))
	row.MeanInputTokens = good.Number("prompt_tokens.mean", "prompt_len.mean")
	inferencePerfTokens(&row, good)
	of := func(name string) stats { return statsOf(good.Get("latency."+name), "%s", inSeconds) }
	found := latencies{
		ttft: of("time_to_first_token"), tpot: of("time_per_output_token"), itl: of("inter_token_latency"),
		e2e: of("request_latency"),
	}
	extra := load.Rest()
	reported := found
	// The count of mismatches arrived with the change from stream events to tokens.
	if !good.Has("token_count_mismatches") && found.tpot[0] != nil {
		extra["time_per_stream_event_mean_ms"] = *found.tpot[0]
		found.tpot = stats{}
		found.itl = stats{}
		reported = withoutStreamEvents(reported, &row)
	}
	row.Latency, row.Extra = found.columns(), record.ExtraOf(extra)
	f.Add(nil, row).Amend(func(row *schema.Result) { row.Latency = reported.columns() })
}

// withoutStreamEvents keeps the figures that show one token for each event.
func withoutStreamEvents(l latencies, row *schema.Result) latencies {
	const cause = ": this version of inference-perf divides by stream events, not tokens"
	switch {
	case !l.bearOutTPOT(row.MeanOutputTokens):
		l.tpot = stats{}
		l.itl = stats{}
		row.Warnings = append(row.Warnings, "no TPOT or ITL"+cause)
	case l.itl[0] != nil && !agree(l.itl[0], l.tpot[0], tpotTolerance):
		l.itl = stats{}
		row.Warnings = append(row.Warnings, "no ITL"+cause)
	}
	return l
}

// inferencePerfTokens works out which of two counts the throughput rests on.
func inferencePerfTokens(row *schema.Result, good *jsondoc.Value) {
	retokenized, served := good.Number("output_len.mean"), good.Number("output_tokens.mean")
	row.TokenSource, row.MeanOutputTokens = schema.TokensFromRetokenized, cmp.Or(retokenized, served)
	used := ratio(row.OutputTokS, row.RequestPerS)
	if used != nil && served != nil && math.Abs(*used-*served) < 1e-6**served {
		row.TokenSource, row.MeanOutputTokens = schema.TokensFromUsage, served
	} else if mismatches := record.ValueOr(good.Count("token_count_mismatches"), 0); mismatches > 0 {
		row.Warnings = append(row.Warnings, fmt.Sprintf("re-tokenizing gave another count than the server's "+
			"for %d requests, so token throughput, TPOT and ITL are off", mismatches))
	}
}

// The layout of info changed twice in 2026.
func readInferencePerfRequest(f *File, r *jsondoc.Value) {
	log := f.requestLog(sourceInferencePerf)
	info := r.Get("info")
	reply := info
	if inner := info.Get("response_metrics", "response_info"); inner.IsObject() {
		reply = inner
	}
	request := schema.Request{Status: schema.StatusOK, StartMS: inMS(r.Get("start_time"))}
	request.E2E = remainder(inMS(r.Get("end_time")), request.StartMS)
	request.InputTokens = cmp.Or(info.Count("input_tokens", "request_metrics.text.input_tokens"),
		r.Count("computed_metrics.input_tokens"))
	if failure := r.Get("error"); failure.IsObject() {
		request.Status = schema.StatusFailed
		request.Error = failureCause(failure.Text("error_type") + ": " + failure.Text("error_msg"))
		log.add(request, nil)
		return
	}
	request.OutputTokens = reply.Count("server_usage.completion_tokens")
	request.CachedTokens = reply.Count("server_usage.prompt_tokens_details.cached_tokens")
	log.evidence.TokenSource = cmp.Or(log.evidence.TokenSource, schema.TokensFromUsage)
	if request.OutputTokens == nil {
		request.OutputTokens = cmp.Or(reply.Count("output_tokens"), r.Count("computed_metrics.output_tokens"))
		log.evidence.TokenSource = schema.TokensFromRetokenized
	}
	request.TTFT = inMS(r.Get("computed_metrics.time_to_first_token"))
	log.gaps.Reset()
	if chunks := reply.Get("chunk_times"); chunks.Has("0") {
		request.Chunks = new(timeStream(&request, chunks, &log.gaps))
	} else {
		timeStream(&request, reply.Get("output_token_times"), nil) // some of these events hold no token
	}
	setTPOT(&request)
	log.add(request, &log.gaps)
}

// timeStream sets a request's latencies from its arrival times, and returns their number.
func timeStream(request *schema.Request, times *jsondoc.Value, gaps *schema.Gaps) (count int) {
	var last, longest float64
	start := record.ValueOr(request.StartMS, 0)
	for at := range jsondoc.NumbersIn(times.Raw) {
		elapsed := at*inSeconds - start
		count++
		if count == 1 {
			request.TTFT = record.Positive(record.Finite(elapsed))
		} else {
			longest = max(longest, elapsed-last)
			if gaps != nil && elapsed-last < math.MaxFloat32 {
				gaps.Add(max(elapsed-last, 0))
			}
		}
		last = elapsed
	}
	request.E2E = cmp.Or(record.Positive(record.Finite(last)), request.E2E)
	request.ITLMax = record.Positive(record.Finite(longest))
	return count
}
