package tool

import (
	"cmp"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

var trtllmReport = JSONFormat{
	Name:    "trtllm-bench report",
	Matches: func(r *jsondoc.Value) bool { return r.Has("performance.request_throughput_req_s") },
	Read: func(f *File, r *jsondoc.Value) {
		row := trtllmResult(r)
		row.Extra = record.ExtraOf(r.Get("performance").Rest())
		f.addTRTLLM(row)
	},
}

// figures are a result in JSON or as it was printed. Each is asked for by its path and by its label.
type figures interface {
	Number(names ...string) *float64
	Text(names ...string) string
}

func trtllmResult(v figures) schema.Result {
	row := offlineResult("trtllm-bench")
	row.Setup = trtllmSetup(v)
	row.SourceVersion = row.EngineVersion
	row.Completed = record.Rounded(v.Number("request_info.num_requests", "number of requests"))
	row.AvgActive = v.Number("request_info.avg_num_concurrent_requests", "number of concurrent requests")
	row.MeanInputTokens = v.Number("request_info.avg_input_length", "average input length (tokens)")
	row.MeanOutputTokens = v.Number("request_info.avg_output_length", "average output length (tokens)")
	row.DurationS = cmp.Or(record.Scaled(v.Number("performance.total_latency_ms", "total latency (ms)"), 1e-3),
		v.Number("total latency (seconds)"))
	row.RequestPerS = v.Number("performance.request_throughput_req_s", "request throughput (req/sec)")
	row.OutputTokS = v.Number("performance.system_output_throughput_tok_s", "total output throughput (tokens/sec)",
		"token throughput (tokens/sec)")
	row.TotalTokS = v.Number("performance.system_total_throughput_tok_s", "total token throughput (tokens/sec)")
	// The old report of `trtllm-bench latency` gave that name to the output alone.
	if row.OutputTokS == nil && v.Text("generation token throughput (tokens/sec)") != "" {
		row.OutputTokS, row.TotalTokS = row.TotalTokS, nil
	}
	if row.TotalTokS == nil {
		row.InputTokS = ratio(record.Scaled(row.MeanInputTokens, float64(record.ValueOr(row.Completed, 0))), row.DurationS)
		row.InputTokS = record.Positive(row.InputTokS)
	}
	completeThroughput(&row.Throughput)
	ttft := trtllmStats(v, "streaming_metrics.ttft_percentiles", "[ttft]")
	ttft[0] = cmp.Or(ttft[0], v.Number("streaming_metrics.avg_ttft_ms",
		"average time-to-first-token [ttft] (ms)", "average time-to-first-token (ms)"))
	tpot := trtllmStats(v, "streaming_metrics.tpot_percentiles", "[tpot]")
	tpot[0] = cmp.Or(tpot[0], v.Number("streaming_metrics.avg_tpot_ms", "streaming_metrics.avg_itl_ms",
		"average time-per-output-token [tpot] (ms)", "average inter-token latency (ms)"))
	e2e := trtllmStats(v, "performance.request_latency_percentiles_ms", "[latency]")
	e2e[0] = cmp.Or(e2e[0], v.Number("performance.avg_request_latency_ms", "average request latency (ms)"))
	row.Latency = latencies{ttft: ttft, tpot: tpot, e2e: e2e}.columns()
	return row
}

func trtllmStats(v figures, path, tag string) (found stats) {
	for i, name := range []string{"average", "p50", "p90", "p95", "p99"} {
		found[i] = v.Number(path+"."+name, tag+" "+name)
	}
	return found
}

func trtllmSetup(v figures) schema.Setup {
	text := func(names ...string) string {
		if value := v.Text(names...); !placeholder.MatchString(value) {
			return value
		}
		return ""
	}
	setup := schema.Setup{
		Engine:        launch.TRTLLM,
		EngineVersion: text("engine.version", "tensorrt-llm version", "tensorrt llm version"),
		Model:         text("engine.model", "model"),
		GPU:           text("machine.name"),
		KVCacheDtype:  strings.ToLower(text("engine.kv_cache_dtype", "kv cache dtype")),
		Quantization:  schema.PrecisionInName(text("engine.quantization", "quantization")),
		TP:            record.Rounded(v.Number("world_info.tp_size", "tp size")),
		PP:            record.Rounded(v.Number("world_info.pp_size", "pp size")),
		GPUCount:      record.Rounded(v.Number("world_info.world_size")),
	}
	if setup.GPUCount == nil && setup.TP != nil && setup.PP != nil {
		setup.GPUCount = new(*setup.TP * *setup.PP)
	}
	for flag, value := range map[string]string{
		"expert-parallel-size": text("world_info.ep_size", "ep size"),
		"max-batch-size":       text("world_info.max_batch_size", "max runtime batch size"),
		"max-num-tokens":       text("world_info.max_num_tokens", "max runtime tokens"),
	} {
		if value != "" {
			setup.Flags = record.With(setup.Flags, flag, value)
		}
	}
	return setup
}

func (f *File) addTRTLLM(row schema.Result) {
	if row.Concurrency == nil && row.AvgActive != nil {
		f.Notef("trtllm-bench reports the mean number of open requests, which is avg_active, and not their cap; " +
			"if it ran with --concurrency, give that")
	}
	f.Add(nil, row)
}
