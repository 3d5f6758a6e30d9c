package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

var genaiBenchJSON = JSONFormat{
	Name: "genai-bench JSON",
	Matches: func(r *jsondoc.Value) bool {
		return r.Has("aggregated_metrics.stats", "aggregated_metrics.num_completed_requests")
	},
	Read:     readGenAIBench,
	Condense: map[string]jsondoc.Condenser{"individual_request_metrics.#": condenseGenAIBenchRequest},
}

var genaiBenchMetadata = JSONFormat{
	Name:    "genai-bench metadata",
	Matches: func(r *jsondoc.Value) bool { return r.Has("api_backend", "api_model_name", "traffic_scenario") },
	Read: func(f *File, r *jsondoc.Value) {
		f.settings = argumentsOf(r)
		f.Accompanies("it describes a genai-bench experiment, and is read with the results beside it")
	},
}

func readGenAIBench(f *File, r *jsondoc.Value) {
	all := r.Get("aggregated_metrics")
	toMS := inSeconds
	if r.Text("_time_unit") == "ms" {
		toMS = inMilliseconds
	}
	var row schema.Result
	row.Source = "genai-bench"
	row.Workload = genaiBenchWorkload(all)
	row.DurationS = all.Number("run_duration")
	row.Completed = all.Count("num_completed_requests")
	row.Failed = all.Count("num_error_requests")
	row.RequestPerS = cmp.Or(all.Number("requests_per_second"), ratio(all.Number("requests_per_minute"), new(60)))
	row.OutputTokS = all.Number("mean_output_throughput_tokens_per_s")
	row.InputTokS = all.Number("mean_input_throughput_tokens_per_s")
	row.TotalTokS = all.Number("mean_total_tokens_throughput_tokens_per_s")
	if row.TotalTokS != nil && !agree(sum(row.InputTokS, row.OutputTokS), row.TotalTokS, 0.01) {
		row.InputTokS = nil // early versions give the mean speed of one request's prefill
	}
	row.MeanInputTokens = all.Number("stats.num_input_tokens.mean")
	row.MeanOutputTokens = all.Number("stats.num_output_tokens.mean")
	of := func(name string) stats { return statsOf(all.Get("stats."+name), "%s", toMS) }
	row.Latency = latencies{ttft: of("ttft"), tpot: of("tpot"), e2e: of("e2e_latency")}.columns()
	extra := all.Rest()
	counted := record.Rounded(ratio(all.Number("stats.num_input_tokens.sum"), row.MeanInputTokens))
	if record.Positive(counted) != nil && *counted < record.ValueOr(row.Completed, 0) {
		extra["mean_output_throughput_tokens_per_s"] = row.OutputTokS
		countTrimmedRequests(&row, *counted)
	}
	row.Extra = record.ExtraOf(extra)
	f.Add(genaiBenchRequests(r, toMS), row)
}

// countTrimmedRequests mends a throughput that has the time of the warm-up and cool-down, but not their tokens.
func countTrimmedRequests(row *schema.Result, counted int) {
	factor := float64(*row.Completed) / float64(counted)
	row.OutputTokS = record.Scaled(row.OutputTokS, factor)
	row.InputTokS = record.Scaled(row.InputTokS, factor)
	row.TotalTokS = record.Scaled(row.TotalTokS, factor)
	row.Warnings = append(row.Warnings, fmt.Sprintf("token throughput is %.2f times genai-bench's, which divides "+
		"the tokens of %d requests, without warm-up and cool-down, by the time of all %d", factor, counted, *row.Completed))
}

var (
	fixedScenario  = lazy.MustCompile(`^D\((\d{1,9}),(\d{1,9})\)$`)
	normalScenario = lazy.MustCompile(`^N\((\d{1,9}),\d+\)/\((\d{1,9}),\d+\)$`)
	rangeScenario  = lazy.MustCompile(`^U\((\d{1,9}),(\d{1,9})\)/\((\d{1,9}),(\d{1,9})\)$`)
)

func genaiBenchWorkload(all *jsondoc.Value) (w schema.Workload) {
	w.Concurrency = all.Count("num_concurrency")
	switch all.Text("iteration_type") {
	case "batch_size":
		w.Options = record.With(w.Options, "batch_size", all.Text("batch_size"))
	case "request_rate":
		w.Concurrency = nil
		w.Rate = all.Number("request_rate")
	}
	scenario := strings.ReplaceAll(all.Text("scenario"), " ", "")
	if scenario != "" && !fixedScenario.MatchString(scenario) {
		w.Options = record.With(w.Options, "scenario", scenario)
	}
	for _, pattern := range []*lazy.Regexp{fixedScenario, normalScenario} {
		if match := pattern.FindStringSubmatch(scenario); match != nil {
			w.InputTokens = record.Rounded(numberIn(match[1]))
			w.OutputTokens = record.Rounded(numberIn(match[2]))
		}
	}
	if match := rangeScenario.FindStringSubmatch(scenario); match != nil {
		w.InputTokens = record.Rounded(record.Scaled(sum(numberIn(match[1]), numberIn(match[2])), 0.5))
		w.OutputTokens = record.Rounded(record.Scaled(sum(numberIn(match[3]), numberIn(match[4])), 0.5))
	}
	return w
}

// condenseGenAIBenchRequest keeps [TTFT, TPOT, E2E, prompt tokens, output tokens, HTTP status of an error].
func condenseGenAIBenchRequest(value []byte) []byte {
	request := jsondoc.Parse(string(value), 0)
	var kept []string
	for name := range strings.FieldsSeq("ttft tpot e2e_latency num_input_tokens num_output_tokens error_code") {
		if found := request.Get(name); found.Type == gjson.Number {
			kept = append(kept, found.Raw)
		} else {
			kept = append(kept, "null")
		}
	}
	return []byte("[" + strings.Join(kept, ",") + "]")
}

func genaiBenchRequests(r *jsondoc.Value, toMS float64) []schema.Request {
	var requests []schema.Request
	for _, kept := range r.Get("individual_request_metrics").All() {
		timing := func(at string) *float64 { return record.Positive(record.Scaled(kept.Number(at), toMS)) }
		request := schema.Request{
			Status: schema.StatusOK, TTFT: timing("0"), TPOT: timing("1"), E2E: timing("2"),
			InputTokens: kept.Count("3"), OutputTokens: kept.Count("4"),
		}
		if code := kept.Text("5"); code != "" {
			request = schema.Request{Status: schema.StatusFailed, Error: "error " + code}
		}
		requests = append(requests, request)
	}
	return inOrder(requests, 0)
}

var genaiBenchName = lazy.MustCompile(`_(num_concurrency|batch_size|request_rate)_[\d.]+_time_\d+s\.json$`)

// joinGenAIBench makes one run of the points in an experiment's folder.
func joinGenAIBench(folder []*File, open func(path string) *File) {
	points := slices.DeleteFunc(slices.Clone(folder), func(f *File) bool {
		return !genaiBenchName.MatchString(f.base()) || !f.isDamaged() && !f.isOneResultOf(genaiBenchJSON.Name)
	})
	whole := joinPoints(points, byLengthsAndLoad)
	if whole == nil {
		return
	}
	if metadata := whole.beside("experiment_metadata.json", folder, open); metadata.Format == genaiBenchMetadata.Name {
		metadata.absorb()
		whole.Runs[0].Amend(func(row *schema.Result) { describeExperiment(row, metadata.settings) })
	}
	if whole.InFolder || len(points) > 1 {
		whole.nameAfter(whole.folder())
	}
	for _, f := range folder {
		if strings.HasSuffix(f.base(), "_summary.xlsx") {
			f.Err = nil
			f.Withdraw("it sums up the results beside it")
		}
	}
}

func describeExperiment(row *schema.Result, metadata arguments) {
	row.SourceVersion = metadata["benchmark_version"]
	row.StartedAt = timeInPath(metadata["experiment_folder_name"])
	row.Model = cmp.Or(metadata["api_model_name"], metadata["model"])
	row.Engine = metadata["server_engine"]
	row.EngineVersion = strings.TrimPrefix(metadata["server_version"], "v")
	row.GPU = metadata["server_gpu_type"]
	row.GPUCount = metadata.count("server_gpu_count")
	if strings.HasSuffix(metadata["task"], "text-to-text") {
		row.API = schema.APIChat
	}
}
