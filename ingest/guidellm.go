package ingest

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/schema"
)

var guidellmJSON = jsonFormat{
	name:    "GuideLLM report",
	matches: func(r *node) bool { return r.has("benchmarks.0.metrics.time_to_first_token_ms") },
	read:    readGuideLLM,
	condense: map[string]condenser{
		"benchmarks.#.requests.successful.#": condenseGuideLLMRequest,
		"benchmarks.#.requests.errored.#":    condenseGuideLLMRequest,
		"benchmarks.#.requests.incomplete.#": condenseGuideLLMRequest,
		"benchmarks.#.requests.total.#":      dropped,
		"benchmarks.#.request_samples":       dropped,
	},
}

// guidellmCSV is known only so that it is not taken for a damaged table.
var guidellmCSV = textFormat{
	name: "GuideLLM CSV",
	matches: func(_ *draft, head string) bool {
		return strings.HasPrefix(head, "Run Info,Run Info,") || strings.HasPrefix(head, "Type,Run Id,Id,")
	},
	read: func(*draft, string) error {
		return fmt.Errorf("%w: it is GuideLLM's CSV; import the JSON that GuideLLM wrote with it", ErrUnknownFormat)
	},
}

func readGuideLLM(d *draft, r *node) {
	var rows []schema.Result
	var requests []schema.Request
	var shared schema.Result
	shared.Source, shared.SourceVersion = "guidellm", r.text("metadata.guidellm_version")
	for name, value := range r.get("config.metadata.labels").all() {
		d.label(&shared, name, value.String())
	}
	for _, benchmark := range r.get("benchmarks").all() {
		if len(rows) == 0 {
			shared.StartedAt = benchmark.time("start_time", "run_stats.start_time")
			shared.Model = cmp.Or(benchmark.text("config.backend.model", "worker.backend_model"), r.text("args.model"))
			shared.URL = benchmark.text("config.backend.target", "worker.backend_target")
		}
		row := shared
		row.Workload = guidellmWorkload(r, benchmark)
		guidellmMetrics(&row, benchmark)
		requests = append(requests, guidellmRequests(benchmark, len(rows))...)
		rows = append(rows, row)
	}
	d.add(requests, rows...)
}

// The data's lengths are a string such as "prompt_tokens=256,output_tokens=128", or JSON.
var guidellmLength = regexp.MustCompile(`(?:^|[^_\w])(prompt|output)_tokens\\?["']? ?[=:] ?(\d{1,9})`)

func guidellmWorkload(report, benchmark *node) (w schema.Workload) {
	switch strategy := benchmark.get("config.strategy", "args.strategy"); strategy.text("type_", "kind") {
	case "synchronous":
		w.Concurrency = new(1)
	case "concurrent":
		w.Concurrency = strategy.count("streams")
	case "poisson":
		w.Rate = strategy.number("rate")
	case "constant":
		w.Rate, w.Options = strategy.number("rate"), map[string]string{"arrival": "constant"}
	}
	data := cmp.Or(benchmark.get("request_loader.data").Raw, report.get("config.spec.data", "args.data").Raw)
	for _, match := range guidellmLength.FindAllStringSubmatch(data, 2) {
		length, _ := strconv.Atoi(match[2]) // the pattern is a number
		if match[1] == "prompt" {
			w.InputTokens = &length
		} else {
			w.OutputTokens = &length
		}
	}
	switch format := cmp.Or(benchmark.text("config.backend.request_format"), report.text("args.request_format", "args.request_type")); {
	case strings.Contains(format, "chat"):
		w.API = schema.APIChat
	case strings.Contains(format, "completions"):
		w.API = schema.APICompletions
	}
	return w
}

// GuideLLM's inter-token latency is TPOT; what it calls time per output token includes the first.
func guidellmMetrics(row *schema.Result, benchmark *node) {
	all := benchmark.get("metrics")
	mean := func(name string) *float64 { return all.number(name + ".successful.mean") }
	of := func(name string, toMS float64) stats {
		distribution := all.get(name + ".successful")
		found, centre := distribution.stats("percentiles.%s", toMS), distribution.stats("%s", toMS)
		found[0], found[1] = centre[0], cmp.Or(centre[1], found[1])
		return found
	}
	totals := benchmark.get("metrics.request_totals", "request_totals")
	row.DurationS, row.Completed, row.Failed = benchmark.number("duration"), totals.count("successful"), totals.count("errored")
	row.OutputTokS, row.TotalTokS, row.RequestPerS = mean("output_tokens_per_second"), mean("tokens_per_second"), mean("requests_per_second")
	row.InputTokS, row.GoodputPerS = mean("prompt_tokens_per_second"), positive(mean("request_goodput"))
	row.MeanInputTokens, row.MeanOutputTokens, row.AvgActive = mean("prompt_token_count"), mean("output_token_count"), mean("request_concurrency")
	row.TokenSource = schema.TokensFromUsage
	row.Latency = latencies{
		ttft: of("time_to_first_token_ms", inMilliseconds), tpot: of("inter_token_latency_ms", inMilliseconds), e2e: of("request_latency", inSeconds),
	}.columns()
	row.Extra = extraOf(map[string]any{
		"strategy":   benchmark.text("config.strategy.type_", "args.strategy.type_"),
		"incomplete": valueOr(totals.count("incomplete"), 0),
	})
}

// condenseGuideLLMRequest keeps [start, TTFT, TPOT, E2E, prompt tokens, output tokens, error].
func condenseGuideLLMRequest(value []byte) []byte {
	request := newRecord(string(value), 0)
	raw := func(paths ...string) string {
		if found := request.get(paths...); found.Type == gjson.Number {
			return found.Raw
		}
		return "null"
	}
	return fmt.Appendf(nil, "[%s,%s,%s,%s,%s,%s,%s]", raw("request_start_time", "start_time"), raw("time_to_first_token_ms"),
		raw("inter_token_latency_ms"), raw("request_latency"), raw("prompt_tokens"), raw("output_tokens"),
		condenseError([]byte(request.get("error", "info.error").Raw)))
}

func guidellmRequests(benchmark *node, point int) []schema.Request {
	var requests []schema.Request
	lists := benchmark.get("requests")
	for _, list := range [][2]string{{"successful", schema.StatusOK}, {"errored", schema.StatusFailed}, {"incomplete", schema.StatusCancelled}} {
		for _, r := range lists.get(list[0]).all() {
			request := schema.Request{
				Status: list[1], StartMS: inMS(r.get("0")), TTFT: positive(r.number("1")), TPOT: positive(r.number("2")),
				E2E: positive(inMS(r.get("3"))), InputTokens: r.count("4"), OutputTokens: r.count("5"),
			}
			if request.Status == schema.StatusFailed {
				request.Error = r.text("6")
			}
			requests = append(requests, request)
		}
	}
	return inOrder(requests, point)
}
