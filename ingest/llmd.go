package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/internal/launch"
	"perfdb/schema"
)

var llmdReport = jsonFormat{
	name: "llm-d benchmark report",
	matches: func(r *node) bool {
		return r.has("version", "scenario", "metrics.requests") || r.has("version", "results.request_performance.aggregate")
	},
	read: readLLMD,
	condense: map[string]condenser{
		"results.request_performance.time_series": dropped,
		"results.observability":                   dropped,
	},
}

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
	d.add(nil, row)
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

// An llmdServer is one engine of a deployment, which may have several.
type llmdServer struct {
	accelerator, args *node
	replicas          int
}

func llmdHosts(scenario *node) schema.Setup {
	var servers []llmdServer
	for i, accelerator := range scenario.get("host.accelerator").all() {
		servers = append(servers, llmdServer{accelerator, scenario.get("platform.engine." + i + ".args"), 1})
	}
	setup := llmdSetup(servers)
	setup.Model, setup.Quantization = scenario.text("model.name"), strings.ToLower(scenario.text("model.quantization"))
	setEngine(&setup, scenario.text("platform.engine.0.name"), scenario.text("platform.engine.0.version"))
	return setup
}

func llmdStack(stack *node) schema.Setup {
	var servers []llmdServer
	first := stack.get("none")
	for _, part := range stack.all() {
		if engine := part.get("standardized"); engine.text("kind") == "inference_engine" {
			if servers == nil {
				first = engine
			}
			servers = append(servers, llmdServer{engine.get("accelerator"), part.get("native.args"), valueOr(engine.count("replicas"), 1)})
		}
	}
	setup := llmdSetup(servers)
	setup.Model = first.text("model.name")
	setEngine(&setup, first.text("tool"), first.text("tool_version"))
	return setup
}

// setEngine files a name or a version that is really an image as one.
func setEngine(setup *schema.Setup, name, version string) {
	for column, value := range map[*string]string{&setup.Engine: strings.ToLower(name), &setup.EngineVersion: version} {
		if !strings.Contains(value, "/") && !isBlank(value) {
			*column = value
		}
	}
	for _, value := range []string{name, version} {
		if strings.Contains(value, "/") {
			setup.Image = value
		}
	}
}

// llmdSetup counts the GPUs of every server, and keeps the sizes and flags if the servers agree.
func llmdSetup(servers []llmdServer) (setup schema.Setup) {
	if len(servers) == 0 {
		return setup
	}
	first, gpus, replicas := servers[0], 0, 0
	var models []string
	for _, server := range servers {
		gpus += server.replicas * valueOr(server.accelerator.count("count"), 0)
		replicas += server.replicas
		models = append(models, server.accelerator.text("model"))
	}
	slices.Sort(models)
	setup.GPU, setup.GPUCount = strings.Join(slices.DeleteFunc(slices.Compact(models), isBlank), " + "), &gpus
	if !slices.ContainsFunc(servers, func(s llmdServer) bool {
		return s.accelerator.Raw != first.accelerator.Raw || s.args.Raw != first.args.Raw
	}) {
		sizes := first.accelerator.get("parallelism")
		setup.TP, setup.DP, setup.PP = sizes.count("tp"), sizes.count("dp"), sizes.count("pp")
		setup.GPUMemoryGB, setup.Flags = first.accelerator.number("memory"), llmdFlags(first.args)
	}
	if replicas > 1 {
		setup.Flags = with(setup.Flags, "servers", strconv.Itoa(replicas))
	}
	return setup
}

func llmdFlags(args *node) map[string]string {
	argv := []string{"vllm", "serve"}
	values := args.Map()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if flag := "--" + strings.TrimLeft(name, "-"); values[name].Type == gjson.Null || values[name].String() == "" {
			argv = append(argv, flag)
		} else {
			argv = append(argv, flag+"="+values[name].String())
		}
	}
	command, _ := launch.ParseArgs(argv, nil) // arguments that cannot be read stay unknown
	return command.Flags
}
