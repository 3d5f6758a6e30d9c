package discover

import (
	"context"
	"strconv"
	"strings"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/setup"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// This file has what the engines other than vLLM say of themselves.

func (f *serverFacts) addSGLangInfo(ctx context.Context, client *endpoint.Client) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	info, route := client.SGLangInfo(ctx)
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

	f.command = setup.SGLangCommand(client.ScrubName(info.Get("launch_command").Str))
	if f.command == nil || f.command.ConfigFile() != "" {
		for flag, value := range setup.SGLangSettings(func(name string) string { return info.Get(name).String() }) {
			f.set(client, flag, value)
		}
	}
	if f.command == nil || f.command.Flags["random-seed"] == "" {
		f.seed = cleanTag(client, info.Get("random_seed").String())
	}
}

var llamaBuild = lazy.MustCompile(`^(b\d+)-([0-9a-f]{7,40})$`)

func (f *serverFacts) addLlamaProps(ctx context.Context, client *endpoint.Client) {
	props := get(ctx, client, "/props")
	facts := schema.Setup{Model: props.Get("model_path").Str}
	if build := llamaBuild.FindStringSubmatch(props.Get("build_info").Str); build != nil {
		facts.EngineVersion, facts.EngineCommit = build[1], build[2]
	}
	f.add(client, "/props", facts)
	f.set(client, "parallel", props.Get("total_slots").String())
}

func (f *serverFacts) addTRTLLMMetrics(client *endpoint.Client, metrics endpoint.Metrics) {
	model := firstLabels(metrics, "trtllm_model_config_info")
	sizes := firstLabels(metrics, "trtllm_parallel_config_info")
	cache := firstLabels(metrics, "trtllm_kv_cache_config_info")
	speculation := firstLabels(metrics, "trtllm_speculative_config_info")
	f.add(client, "/prometheus/metrics", schema.Setup{
		TP:       setup.ParallelSize(sizes["tensor_parallel_size"]),
		PP:       setup.ParallelSize(sizes["pipeline_parallel_size"]),
		GPUCount: setup.ParallelSize(sizes["gpu_count"]),
	})
	f.set(client, "max-seq-len", model["max_model_len"])
	f.set(client, "moe-expert-parallel-size", sizes["expert_parallel_size"])
	f.set(client, "enable-block-reuse", strings.ToLower(cache["enable_block_reuse"]))
	f.set(client, "free-gpu-memory-fraction", cache["free_gpu_memory_fraction"])
	f.set(client, "kv-cache-config-dtype", cache["cache_dtype"])
	f.set(client, "speculative-decoding-type", speculation["spec_method"])
	f.set(client, "speculative-max-draft-len", speculation["spec_num_tokens"])
}

// addDynamoMetrics takes the limits with which the model's first worker registered.
func (f *serverFacts) addDynamoMetrics(metrics endpoint.Metrics) {
	for name, flag := range map[string]string{
		"model_max_num_seqs": "max-num-seqs", "model_max_num_batched_tokens": "max-num-batched-tokens",
		"model_kv_cache_block_size": "block-size", "model_context_length": "max-model-len",
	} {
		for _, series := range metrics[metrics.DynamoPrefix()+name] {
			if series.Labels["model"] == f.ServedModel {
				f.settings[flag] = strconv.FormatFloat(series.Value, 'f', -1, 64)
			}
		}
	}
}

// firstLabels returns the labels of an info series, or nil.
func firstLabels(metrics endpoint.Metrics, name string) map[string]string {
	if series := metrics[name]; len(series) > 0 {
		return series[0].Labels
	}
	return nil
}
