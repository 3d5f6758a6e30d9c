package tool

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

var guidellmJSON = JSONFormat{
	Name:    "GuideLLM report",
	Matches: func(r *jsondoc.Value) bool { return r.Has("benchmarks.0.metrics.time_to_first_token_ms") },
	Read:    readGuideLLM,
	Condense: map[string]jsondoc.Condenser{
		"benchmarks.#.requests.successful.#": condenseGuideLLMRequest,
		"benchmarks.#.requests.errored.#":    condenseGuideLLMRequest,
		"benchmarks.#.requests.incomplete.#": condenseGuideLLMRequest,
		"benchmarks.#.requests.total.#":      dropped,
		"benchmarks.#.request_samples":       dropped,
	},
}

func readGuideLLM(f *File, r *jsondoc.Value) {
	var rows []schema.Result
	var requests []schema.Request
	var shared schema.Result
	for _, benchmark := range r.Get("benchmarks").All() {
		if len(rows) == 0 {
			shared = f.guidellmRun(r, benchmark)
		}
		row := shared
		row.Workload = guidellmWorkload(r, benchmark)
		guidellmMetrics(&row, benchmark)
		requests = append(requests, guidellmRequests(benchmark, len(rows))...)
		rows = append(rows, row)
	}
	f.Add(requests, rows...)
}

// guidellmRun reads what all of a report's benchmarks share with its first.
func (f *File) guidellmRun(report, first *jsondoc.Value) (row schema.Result) {
	row.Source, row.SourceVersion = "guidellm", report.Text("metadata.guidellm_version")
	for name, value := range report.Get("config.metadata.labels").All() {
		f.label(&row, name, value.String())
	}
	row.StartedAt = first.Time("start_time", "run_stats.start_time")
	row.Model = cmp.Or(first.Text("config.backend.model", "worker.backend_model"), report.Text("args.model"))
	row.URL = first.Text("config.backend.target", "worker.backend_target")
	return row
}

// The data's lengths are a string such as "prompt_tokens=256,output_tokens=128", or JSON.
var guidellmLength = lazy.MustCompile(`(?:^|[^_\w])(prompt|output)_tokens\\?["']? ?[=:] ?(\d{1,9})`)

var guidellmTurns = lazy.MustCompile(`(?:^|[^_\w])turns\\?["']? ?[=:] ?([1-9]\d{0,8})`)

func guidellmWorkload(report, benchmark *jsondoc.Value) (w schema.Workload) {
	switch strategy := benchmark.Get("config.strategy", "args.strategy"); strategy.Text("type_", "kind") {
	case "synchronous":
		w.Concurrency = new(1)
	case "concurrent":
		w.Concurrency = strategy.Count("streams")
	case "poisson":
		w.Rate = strategy.Number("rate")
	case "constant":
		w.Rate, w.Options = strategy.Number("rate"), map[string]string{"arrival": "constant"}
	}
	data := cmp.Or(benchmark.Get("request_loader.data").Raw, report.Get("config.spec.data", "args.data").Raw)
	for _, match := range guidellmLength.FindAllStringSubmatch(data, 2) {
		length, _ := strconv.Atoi(match[2]) // the pattern is a number
		if match[1] == "prompt" {
			w.InputTokens = &length
		} else {
			w.OutputTokens = &length
		}
	}
	if turns := guidellmTurns.FindStringSubmatch(data); turns != nil && turns[1] != "1" {
		w.Options = record.With(w.Options, schema.OptionTurns, turns[1])
	}
	own := benchmark.Text("config.backend.request_format")
	switch format := cmp.Or(own, report.Text("args.request_format", "args.request_type")); {
	case strings.Contains(format, "chat"):
		w.API = schema.APIChat
	case strings.Contains(format, "completions"):
		w.API = schema.APICompletions
	}
	return w
}

// GuideLLM's inter-token latency is TPOT; what it calls time per output token includes the first.
func guidellmMetrics(row *schema.Result, benchmark *jsondoc.Value) {
	all := benchmark.Get("metrics")
	mean := func(name string) *float64 { return all.Number(name + ".successful.mean") }
	of := func(name string, toMS float64) stats {
		distribution := all.Get(name + ".successful")
		found, centre := statsOf(distribution, "percentiles.%s", toMS), statsOf(distribution, "%s", toMS)
		found[0], found[1] = centre[0], cmp.Or(centre[1], found[1])
		return found
	}
	totals := benchmark.Get("metrics.request_totals", "request_totals")
	row.DurationS = benchmark.Number("duration")
	row.Completed = totals.Count("successful")
	row.Failed = totals.Count("errored")
	row.OutputTokS = mean("output_tokens_per_second")
	row.TotalTokS = mean("tokens_per_second")
	row.RequestPerS = mean("requests_per_second")
	row.InputTokS, row.GoodputPerS = mean("prompt_tokens_per_second"), record.Positive(mean("request_goodput"))
	row.MeanInputTokens = mean("prompt_token_count")
	row.MeanOutputTokens = mean("output_token_count")
	row.AvgActive = mean("request_concurrency")
	row.TokenSource = schema.TokensFromUsage
	row.Latency = latencies{
		ttft: of("time_to_first_token_ms", inMilliseconds), tpot: of("inter_token_latency_ms", inMilliseconds),
		e2e: of("request_latency", inSeconds),
	}.columns()
	row.Extra = record.ExtraOf(map[string]any{
		"strategy":   benchmark.Text("config.strategy.type_", "args.strategy.type_"),
		"incomplete": record.ValueOr(totals.Count("incomplete"), 0),
	})
}

// condenseGuideLLMRequest keeps [start, TTFT, TPOT, E2E, prompt tokens, output tokens, error].
func condenseGuideLLMRequest(value []byte) []byte {
	request := jsondoc.Parse(string(value), 0)
	raw := func(paths ...string) string {
		if found := request.Get(paths...); found.Type == gjson.Number {
			return found.Raw
		}
		return "null"
	}
	return fmt.Appendf(nil, "[%s,%s,%s,%s,%s,%s,%s]",
		raw("request_start_time", "start_time"), raw("time_to_first_token_ms"), raw("inter_token_latency_ms"),
		raw("request_latency"), raw("prompt_tokens"), raw("output_tokens"),
		condenseError([]byte(request.Get("error", "info.error").Raw)))
}

func guidellmRequests(benchmark *jsondoc.Value, point int) []schema.Request {
	var requests []schema.Request
	lists := benchmark.Get("requests")
	for _, list := range [][2]string{
		{"successful", schema.StatusOK}, {"errored", schema.StatusFailed}, {"incomplete", schema.StatusCancelled},
	} {
		for _, r := range lists.Get(list[0]).All() {
			request := schema.Request{
				Status: list[1], StartMS: inMS(r.Get("0")),
				TTFT: record.Positive(r.Number("1")), TPOT: record.Positive(r.Number("2")),
				E2E: record.Positive(inMS(r.Get("3"))), InputTokens: r.Count("4"), OutputTokens: r.Count("5"),
			}
			if request.Status == schema.StatusFailed {
				request.Error = r.Text("6")
			}
			requests = append(requests, request)
		}
	}
	return inOrder(requests, point)
}
