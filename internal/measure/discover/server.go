package discover

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/setup"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

const (
	// Tags are not worth a long wait on a gateway that swallows unknown routes.
	askTimeout = 10 * time.Second
	longestTag = 512
)

var engineOwners = map[string]string{
	"vllm": launch.VLLM, "sglang": launch.SGLang, "llamacpp": launch.LlamaCpp,
	"tensorrt_llm": launch.TRTLLM, "dynamo": launch.Dynamo, launch.Sim: launch.Sim,
}

// In order: Dynamo's front end may pass on the series of its workers.
var engineSeries = []struct{ prefix, engine string }{
	{"dynamo_", launch.Dynamo}, {"vllm:", launch.VLLM}, {"sglang:", launch.SGLang},
	{"llamacpp:", launch.LlamaCpp}, {"trtllm_", launch.TRTLLM},
}

// serverFacts is what an endpoint says of itself.
type serverFacts struct {
	schema.Setup
	flags   map[string]string // settings in effect, by the flag that would set them
	started float64           // Unix seconds; 0 if unknown
	adapter string            // the LoRA adapter that requests name
	engines int               // the data-parallel ranks on /metrics
	cpu     bool
}

func askServer(ctx context.Context, client *endpoint.Client, servedModel string) serverFacts {
	said := serverFacts{flags: map[string]string{}}
	said.addModels(ctx, client, servedModel)
	said.addMetrics(ctx, client)
	switch said.Engine {
	case launch.SGLang:
		said.addSGLangInfo(ctx, client)
	case launch.LlamaCpp:
		said.addLlamaProps(ctx, client)
	case launch.VLLM:
		said.addVersion(ctx, client)
		said.addVLLMInfo(ctx, client)
	default:
		said.addVersion(ctx, client)
	}
	return said
}

// add takes what is still unknown from one reply, which may echo a credential.
func (f *serverFacts) add(client *endpoint.Client, origin string, facts schema.Setup) {
	for _, text := range []*string{
		&facts.Model, &facts.ModelRevision, &facts.ServedModel, &facts.EngineVersion, &facts.KVCacheDtype,
	} {
		clean := client.ScrubName(*text)
		*text = strings.ToValidUTF8(secret.Redact(clean[:min(len(clean), longestTag)]), "")
	}
	f.Setup = setup.Merge(f.Setup, setup.From(origin, facts))
}

// get returns a route's JSON, or nothing.
func get(ctx context.Context, client *endpoint.Client, route string) gjson.Result {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	body, err := client.Get(ctx, route)
	if err != nil || !gjson.ValidBytes(body) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(body)
}

func (f *serverFacts) addModels(ctx context.Context, client *endpoint.Client, servedModel string) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	models, _ := client.Models(ctx) // a gateway may forward only the route under load
	entry := func(id string) endpoint.Model {
		if at := slices.IndexFunc(models, func(m endpoint.Model) bool { return m.ID == id }); at >= 0 {
			return models[at]
		}
		if len(models) == 1 { // llama.cpp answers to any name
			return models[0]
		}
		return endpoint.Model{}
	}
	model := entry(servedModel)
	if model.ID == "" {
		f.add(client, setup.OriginUser, schema.Setup{ServedModel: servedModel})
		return
	}
	served := cmp.Or(servedModel, model.ID)
	if base := entry(model.Parent); model.Parent != "" && base.ID == model.Parent {
		f.adapter, model = served, base
	}
	engine := engineOwners[strings.ToLower(model.OwnedBy)]
	f.add(client, "/v1/models", schema.Setup{ServedModel: served, Model: model.Root, Engine: engine})
	if model.MaxLen > 0 {
		f.flags["max-model-len"] = strconv.Itoa(model.MaxLen)
	}
}

func (f *serverFacts) addMetrics(ctx context.Context, client *endpoint.Client) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	metrics, _ := client.Metrics(ctx)
	engine := engineOfSeries(metrics)
	if engine == "" {
		return // the page is a gateway's, and so is its start time
	}
	facts := schema.Setup{Engine: engine}
	started := metrics.First("process_start_time_seconds")
	if len(started) == 1 && engine != launch.Dynamo && started[0].Value < 1e12 {
		f.started = started[0].Value
	}
	if cache := metrics.First("vllm:cache_config_info"); len(cache) > 0 {
		labels := cache[0].Labels
		facts.KVCacheDtype = labels["cache_dtype"]
		if caching, err := strconv.ParseBool(labels["enable_prefix_caching"]); err == nil {
			f.flags["enable-prefix-caching"] = strconv.FormatBool(caching)
		}
		if share, err := strconv.ParseFloat(labels["gpu_memory_utilization"], 64); err == nil {
			f.flags["gpu-memory-utilization"] = strconv.FormatFloat(share, 'f', -1, 64)
		}
	}
	ranks := map[string]bool{}
	for _, series := range metrics.First("vllm:num_requests_running") {
		ranks[series.Labels["engine"]] = true
	}
	f.engines = len(ranks)
	f.add(client, "/metrics", facts)
}

func engineOfSeries(metrics endpoint.Metrics) string {
	for _, known := range engineSeries {
		for name := range metrics {
			if strings.HasPrefix(name, known.prefix) {
				return known.engine
			}
		}
	}
	return ""
}

var commitInVersion = regexp.MustCompile(`[+.]g([0-9a-f]{7,40})\b`)

func versioned(version string) schema.Setup {
	facts := schema.Setup{EngineVersion: version}
	if match := commitInVersion.FindStringSubmatch(version); match != nil {
		facts.EngineCommit = match[1]
	}
	return facts
}

func (f *serverFacts) addVersion(ctx context.Context, client *endpoint.Client) {
	f.add(client, "/version", versioned(get(ctx, client, "/version").Get("version").Str))
}

var configField = regexp.MustCompile(`(?:^|, )(\w+)=('[^']*'|\w+\([^()]*\)|[^,]*)`)

// addVLLMInfo reads the summary that vLLM gives in development mode.
func (f *serverFacts) addVLLMInfo(ctx context.Context, client *endpoint.Client) {
	config := map[string]string{}
	summary := get(ctx, client, "/server_info").Get("vllm_config").Str
	for _, field := range configField.FindAllStringSubmatch(summary, -1) {
		if _, seen := config[field[1]]; !seen {
			config[field[1]] = strings.Trim(field[2], "'")
		}
	}
	facts := schema.Setup{
		Model:        config["model"],
		KVCacheDtype: config["kv_cache_dtype"],
		Quantization: setup.PrecisionOfMethod(config["quantization"]),
		TP:           setup.ParallelSize(config["tensor_parallel_size"]),
		DP:           setup.ParallelSize(config["data_parallel_size"]),
		PP:           setup.ParallelSize(config["pipeline_parallel_size"]),
	}
	if config["quantization"] == "None" {
		facts.Quantization = setup.PrecisionOfDtype(config["dtype"])
	}
	if config["revision"] != "None" {
		facts.ModelRevision = config["revision"]
	}
	f.cpu = config["device_config"] == "cpu"
	f.add(client, "/server_info", facts)
}

func (f *serverFacts) addSGLangInfo(ctx context.Context, client *endpoint.Client) {
	route := "/server_info"
	info := get(ctx, client, route)
	if !info.IsObject() {
		route = "/get_server_info"
		info = get(ctx, client, route)
	}
	facts := versioned(info.Get("version").Str)
	facts.ModelRevision, facts.KVCacheDtype = info.Get("revision").Str, info.Get("kv_cache_dtype").Str
	facts.Quantization = setup.PrecisionOfMethod(info.Get("quantization").Str)
	facts.TP = setup.ParallelSize(info.Get("tp_size").Raw)
	facts.DP = setup.ParallelSize(info.Get("dp_size").Raw)
	facts.PP = setup.ParallelSize(info.Get("pp_size").Raw)
	if info.Get("enable_dp_attention").Bool() && facts.TP != nil && facts.PP != nil {
		facts.GPUCount = new(*facts.TP * *facts.PP)
	}
	facts.Model = info.Get("model_path").Str
	if facts.Model != "" {
		f.Model = "" // SGLang's root only repeats the served name
	}
	f.cpu = info.Get("device").Str == "cpu"
	f.add(client, route, facts)
}

var llamaBuild = regexp.MustCompile(`^(b\d+)-([0-9a-f]{7,40})$`)

func (f *serverFacts) addLlamaProps(ctx context.Context, client *endpoint.Client) {
	props := get(ctx, client, "/props")
	facts := schema.Setup{Model: props.Get("model_path").Str}
	if build := llamaBuild.FindStringSubmatch(props.Get("build_info").Str); build != nil {
		facts.EngineVersion, facts.EngineCommit = build[1], build[2]
	}
	f.add(client, "/props", facts)
}

var fingerprint = regexp.MustCompile(
	`^vllm-(.+?)(?:-tp(\d+))?(?:-pp(\d+))?(?:-dp(\d+))?(?:-ep)?-(?:[0-9a-f]{8}|nohash)$`)

// addFingerprint spends one token on vLLM's system_fingerprint, the only place
// where a remote server states its parallel sizes.
func (f *serverFacts) addFingerprint(ctx context.Context, client *endpoint.Client) {
	if f.Engine != launch.VLLM && f.Engine != "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	request := map[string]any{"model": f.ServedModel, "prompt": "Hello", "max_tokens": 1}
	reply, _ := client.Post(ctx, "/v1/completions", request)
	match := fingerprint.FindStringSubmatch(gjson.GetBytes(reply, "system_fingerprint").Str)
	if match == nil {
		return
	}
	facts := versioned(match[1])
	facts.Engine = launch.VLLM
	// Sizes of 1 are left out, but so are all sizes under --fingerprint-mode hash.
	if match[2]+match[3]+match[4] != "" {
		facts.TP = setup.ParallelSize(cmp.Or(match[2], "1"))
		facts.PP = setup.ParallelSize(cmp.Or(match[3], "1"))
		facts.DP = setup.ParallelSize(cmp.Or(match[4], "1"))
	}
	f.add(client, "system_fingerprint", facts)
}
