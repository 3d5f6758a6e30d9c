package tool

import (
	"cmp"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	setups "perfdb/internal/setup"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

const sourceSGLang = "sglang.bench_serving"

var sglangJSON = JSONFormat{
	Name:    "SGLang JSON lines",
	Matches: func(r *jsondoc.Value) bool { return r.Has("total_output_tokens_retokenized", "completed") },
	Read:    readSGLang,
}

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
	if command := setups.SGLangCommand(server.Text("launch_command")); command != nil {
		run.Amend(func(row *schema.Result) { command.AddTo(&row.Setup) })
	}
	if server.IsObject() && !server.Has("decode.0") {
		addLaterSettings(run, server)
	}
	setSteadyRate(run, steadyRate(r))
	if percent := r.Number("cache_report.cache_hit_rate_pct"); percent != nil {
		run.Amend(func(row *schema.Result) { row.PrefixHitRate = record.Scaled(percent, 0.01) })
	}
	dropIfTextless(run, r.Number("total_output_tokens_retokenized"))
}

// addLaterSettings adds what SGLang 1.0 has in place of enable_dp_attention and cuda_graph_max_bs.
func addLaterSettings(run *record.Run, server *jsondoc.Value) {
	for _, name := range []string{"attn_dp_size", "cuda_graph_max_bs_decode", "cuda_graph_max_bs_prefill"} {
		value := server.Text(name)
		if value == "" || name == "attn_dp_size" && value == "1" {
			continue
		}
		run.Amend(func(row *schema.Result) {
			row.Flags = record.With(row.Flags, strings.ReplaceAll(name, "_", "-"), value)
		})
	}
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
	setup.Flags = setups.SGLangSettings(func(name string) string { return server.Text(name) })
	if setup.TP != nil && setup.DP != nil && *setup.TP**setup.DP**setup.PP == 1 && server.Text("device") == "cuda" {
		setup.GPUCount = new(1)
	}
	return setup
}
