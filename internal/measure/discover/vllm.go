package discover

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/setup"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// The choices among the labels of cache_config_info. Others are worked out anew at each start.
var cacheChoices = strings.Fields(`block_size num_gpu_blocks_override kv_cache_memory_bytes kv_offloading_size
	prefix_caching_hash_algo`)

func (f *serverFacts) addVLLMMetrics(client *endpoint.Client, metrics endpoint.Metrics) {
	ranks := map[string]bool{}
	for _, series := range metrics["vllm:num_requests_running"] {
		ranks[series.Labels["engine"]] = true
	}
	f.engines = len(ranks)

	labels := firstLabels(metrics, "vllm:cache_config_info")
	if caching, err := strconv.ParseBool(labels["enable_prefix_caching"]); err == nil {
		f.flags["enable-prefix-caching"] = strconv.FormatBool(caching)
	}
	if share, err := strconv.ParseFloat(labels["gpu_memory_utilization"], 64); err == nil {
		f.flags["gpu-memory-utilization"] = strconv.FormatFloat(share, 'f', -1, 64)
	}
	for _, label := range cacheChoices {
		f.set(client, strings.ReplaceAll(label, "_", "-"), labels[label])
	}
	f.add(client, "/metrics", schema.Setup{KVCacheDtype: labels["cache_dtype"]})
}

var configField = lazy.MustCompile(`(?:^|, )(\w+)=('[^']*'|\w+\([^()]*\)|[^,]*)`)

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
	f.set(client, "enforce-eager", strings.ToLower(config["enforce_eager"]))
	f.cpu = config["device_config"] == "cpu"
	f.add(client, "/server_info", facts)
}

var fingerprint = lazy.MustCompile(
	`^vllm-(.+?)(?:-tp(\d+))?(?:-pp(\d+))?(?:-dp(\d+))?(-ep)?-(?:([0-9a-f]{8})|nohash)$`)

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
	f.add(client, setup.OriginFingerprint, facts)
	size := func(digits string) int {
		n, _ := strconv.Atoi(digits) // none is 0
		return n
	}
	f.fingerprint = &setup.Fingerprint{TP: size(match[2]), PP: size(match[3]), DP: size(match[4]), EP: match[5] != ""}
	if f.fingerprint.EP {
		f.set(client, "enable-expert-parallel", "true")
	}
	f.set(client, setup.HashFlag, match[6])
}
