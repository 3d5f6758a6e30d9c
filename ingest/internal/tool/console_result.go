package tool

import (
	"cmp"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

func consoleResult(v *labelReader) schema.Result {
	var row schema.Result
	row.Source = sourceVLLM
	if v.Number("total generated tokens (retokenized)") != nil || v.Text("backend") != "" {
		row.Source, row.API = sourceSGLang, apiOfBackend(v.Text("backend"))
		if strings.HasPrefix(v.Text("backend"), launch.SGLang) {
			row.Engine = launch.SGLang
		}
		record.Tag(&row, "backend", v.Text("backend"))
	}
	row.Completed = record.Rounded(v.Number("successful requests"))
	row.Failed = record.Rounded(v.Number("failed requests"))
	row.Concurrency = record.Rounded(v.Number("maximum request concurrency", "max request concurrency",
		"max reqeuest concurrency"))
	if v.Text("traffic request rate") == traceArrivals {
		row.Options = map[string]string{"arrival": traceArrivals}
	} else {
		row.Rate = v.Number("traffic request rate", "request rate configured (rps)") // the first has every digit
	}
	setBurstiness(&row, v.Number("burstiness factor"))
	row.DurationS, row.AvgActive = v.Number("benchmark duration (s)"), v.Number("concurrency")
	row.MeanInputTokens = ratio(v.Number("total input tokens"), row.Completed)
	row.MeanOutputTokens = ratio(v.Number("total generated tokens"), row.Completed)
	row.RequestPerS, row.GoodputPerS = v.Number("request throughput (req/s)"), v.Number("request goodput (req/s)")
	row.InputTokS = v.Number("input token throughput (tok/s)")
	row.OutputTokS = v.Number("output token throughput (tok/s)")
	row.TotalTokS = v.Number("total token throughput (tok/s)")
	completeThroughput(&row.Throughput)
	of := func(name string) stats {
		at := func(statistic string) string { return statistic + " " + name + " (ms)" }
		return stats{
			v.Number(at("mean")), v.Number(at("median"), at("p50")), v.Number(at("p90")), v.Number(at("p95")),
			v.Number(at("p99")),
		}
	}
	row.Latency = latencies{
		ttft: of("ttft"), tpot: of("tpot"), itl: of("itl"), e2e: of("e2el").or(of("e2e latency")),
	}.columns()
	return row
}

// describeLoad adds what the client's own arguments say.
func (a arguments) describeLoad(row *schema.Result) {
	row.Model, row.Dataset = a["model"], a["dataset_name"]
	row.API = cmp.Or(row.API, apiOfBackend(a["backend"]))
	if apiOfBackend(a["endpoint_type"]) == schema.APIChat {
		row.API = schema.APIChat
	}
	row.Concurrency = cmp.Or(row.Concurrency, a.count("max_concurrency"))
	if row.Source == sourceVLLM {
		row.Failed = cmp.Or(row.Failed, remainder(a.count("num_prompts"), row.Completed))
	}
	if strings.HasPrefix(row.Dataset, "random") {
		row.InputTokens = nominal(a.count("input_len", "random_input_len"), row.MeanInputTokens)
		row.OutputTokens = nominal(a.count("output_len", "random_output_len"), row.MeanOutputTokens)
	}
}
