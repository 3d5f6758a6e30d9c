package ingest

import (
	"cmp"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

const sourceSGLang = "sglang.bench_serving"

var sglangJSON = jsonFormat{
	name:    "SGLang JSON lines",
	matches: func(r *node) bool { return r.has("total_output_tokens_retokenized", "completed") },
	read:    readSGLang,
}

// Of the server's hundreds of settings, those that people tune. The file cannot
// tell a choice from a default, and some, such as the seed, differ at each launch.
var sglangTunables = strings.Fields(`attention_backend chunked_prefill_size context_length cuda_graph_max_bs
	disable_cuda_graph disable_overlap_schedule disable_radix_cache disaggregation_mode dtype enable_dp_attention
	enable_hierarchical_cache enable_mixed_chunk enable_torch_compile ep_size max_prefill_tokens max_running_requests
	max_total_tokens mem_fraction_static moe_a2a_backend moe_runner_backend page_size quantization schedule_policy
	speculative_algorithm speculative_eagle_topk speculative_num_draft_tokens speculative_num_steps stream_interval`)

func readSGLang(d *draft, r *node) {
	row := servingResult(r)
	row.Source, row.Dataset, row.AvgActive = sourceSGLang, r.text("dataset_name"), r.number("concurrency")
	row.API = apiOfBackend(r.text("backend"))
	if strings.HasPrefix(row.Dataset, "random") {
		row.InputTokens = nominal(r.count("random_input_len"), row.MeanInputTokens)
		row.OutputTokens = nominal(r.count("random_output_len"), row.MeanOutputTokens)
	}
	tag(&row, "tag", r.text("tag"))
	tag(&row, "backend", r.text("backend"))
	if strings.HasPrefix(r.text("backend"), launch.SGLang) {
		row.Engine = launch.SGLang
	}
	server := r.get("server_info")
	if server.has("decode.0") {
		// Several servers share the load, so none of their sizes is the deployment's.
		row.Model = server.text("decode.0.model_path")
		row.EngineVersion = server.text("decode.0.version")
		row.Flags = map[string]string{"prefill-servers": server.text("prefill.#"), "decode-servers": server.text("decode.#")}
	} else if server.IsObject() {
		row.Setup = sglangSetup(server)
	}
	row.Extra = extraOf(r.rest())
	d.add(servingRequests(r), row)
}

func sglangSetup(server *node) schema.Setup {
	setup := schema.Setup{
		Engine: launch.SGLang, EngineVersion: server.text("version"),
		Model: server.text("model_path"), ModelRevision: server.text("revision"), ServedModel: server.text("served_model_name"),
		KVCacheDtype: server.text("kv_cache_dtype"),
		TP:           server.count("tp_size"), DP: server.count("dp_size"), PP: cmp.Or(server.count("pp_size"), new(1)),
	}
	setup.Quantization = schema.PrecisionInName(server.text("quantization"))
	for _, name := range sglangTunables {
		if value := server.text(name); value != "" && value != "false" {
			setup.Flags = with(setup.Flags, strings.ReplaceAll(name, "_", "-"), value)
		}
	}
	if setup.TP != nil && setup.DP != nil && *setup.TP**setup.DP**setup.PP == 1 && server.text("device") == "cuda" {
		setup.GPUCount = new(1)
	}
	return setup
}
