package tool

import (
	"cmp"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

const sourceSGLang = "sglang.bench_serving"

var sglangJSON = JSONFormat{
	Name:    "SGLang JSON lines",
	Matches: func(r *jsondoc.Value) bool { return r.Has("total_output_tokens_retokenized", "completed") },
	Read:    readSGLang,
}

// Of the server's hundreds of settings, those that people tune. The file cannot
// tell a choice from a default, and some, such as the seed, differ at each launch.
var sglangTunables = strings.Fields(`attention_backend chunked_prefill_size context_length cuda_graph_max_bs
	disable_cuda_graph disable_overlap_schedule disable_radix_cache disaggregation_mode dtype enable_dp_attention
	enable_hierarchical_cache enable_mixed_chunk enable_torch_compile ep_size max_prefill_tokens max_running_requests
	max_total_tokens mem_fraction_static moe_a2a_backend moe_runner_backend page_size quantization schedule_policy
	speculative_algorithm speculative_eagle_topk speculative_num_draft_tokens speculative_num_steps stream_interval`)

func readSGLang(f *File, r *jsondoc.Value) {
	row := servingResult(r)
	row.Source = sourceSGLang
	row.Dataset = r.Text("dataset_name")
	row.AvgActive = r.Number("concurrency")
	row.API = apiOfBackend(r.Text("backend"))
	if strings.HasPrefix(row.Dataset, "random") {
		row.InputTokens = nominal(r.Count("random_input_len"), row.MeanInputTokens)
		row.OutputTokens = nominal(r.Count("random_output_len"), row.MeanOutputTokens)
	}
	record.Tag(&row, "tag", r.Text("tag"))
	record.Tag(&row, "backend", r.Text("backend"))
	if strings.HasPrefix(r.Text("backend"), launch.SGLang) {
		row.Engine = launch.SGLang
	}
	server := r.Get("server_info")
	if server.Has("decode.0") {
		// Several servers share the load, so none of their sizes is the deployment's.
		row.Model = server.Text("decode.0.model_path")
		row.EngineVersion = server.Text("decode.0.version")
		row.Flags = map[string]string{
			"prefill-servers": server.Text("prefill.#"), "decode-servers": server.Text("decode.#"),
		}
	} else if server.IsObject() {
		row.Setup = sglangSetup(server)
	}
	row.Extra = record.ExtraOf(r.Rest())
	run := f.Add(servingRequests(r), row)
	dropIfTextless(run, r.Number("total_output_tokens_retokenized"))
}

// dropIfTextless sees replies whose text held no token. SGLang's benchmark then
// counts the tokens that it asked for, and divides a whole reply's time by them.
func dropIfTextless(run *record.Run, retokenized *float64) {
	if retokenized == nil || *retokenized > 0 || run.Rows[0].MeanOutputTokens == nil {
		return
	}
	run.Amend(func(row *schema.Result) {
		record.DropTimings(row, "no text came, as when a proxy or a parser is buffering the replies; "+
			"throughput may count tokens that were only asked for")
	})
}

func sglangSetup(server *jsondoc.Value) schema.Setup {
	setup := schema.Setup{
		Engine: launch.SGLang, EngineVersion: server.Text("version"),
		Model: server.Text("model_path"), ModelRevision: server.Text("revision"),
		ServedModel:  server.Text("served_model_name"),
		KVCacheDtype: server.Text("kv_cache_dtype"),
		TP:           server.Count("tp_size"), DP: server.Count("dp_size"), PP: cmp.Or(server.Count("pp_size"), new(1)),
	}
	setup.Quantization = schema.PrecisionInName(server.Text("quantization"))
	for _, name := range sglangTunables {
		if value := server.Text(name); value != "" && value != "false" {
			setup.Flags = record.With(setup.Flags, strings.ReplaceAll(name, "_", "-"), value)
		}
	}
	if setup.TP != nil && setup.DP != nil && *setup.TP**setup.DP**setup.PP == 1 && server.Text("device") == "cuda" {
		setup.GPUCount = new(1)
	}
	return setup
}
