package tool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

var inferenceMaxJSON = JSONFormat{
	Name:    "InferenceMAX JSON",
	Matches: func(r *jsondoc.Value) bool { return r.Has("hw", "conc", "tput_per_gpu") && !r.Get("hw").IsObject() },
	Read:    readInferenceMax,
}

// Settings that tell two deployments on the same GPUs apart.
var inferenceMaxSettings = strings.Fields(`ep dp_attention spec_decoding disagg pcp_size dcp_size
	prefill_tp prefill_ep prefill_dp_attention prefill_num_workers
	decode_tp decode_ep decode_dp_attention decode_num_workers`)

func readInferenceMax(f *File, r *jsondoc.Value) {
	var row schema.Result
	row.Source, row.Setup = "inferencemax", inferenceMaxSetup(r)
	record.Tag(&row, "hw", r.Text("hw"))
	row.Concurrency = r.Count("conc")
	row.InputTokens = r.Count("isl")
	row.OutputTokens = r.Count("osl")
	// With prefill and decode apart, output is divided among the decode GPUs alone.
	gpus := record.ValueOr(row.GPUCount, 0)
	outputGPUs := record.ValueOr(cmp.Or(record.Positive(r.Count("num_decode_gpu")), row.GPUCount), 0)
	row.TotalTokS = record.Scaled(r.Number("tput_per_gpu"), float64(gpus))
	row.OutputTokS = record.Scaled(r.Number("output_tput_per_gpu"), float64(outputGPUs))
	completeThroughput(&row.Throughput)
	row.Latency = latencies{
		ttft: statsOf(r, "%s_ttft", inSeconds), tpot: statsOf(r, "%s_tpot", inSeconds),
		itl: statsOf(r, "%s_itl", inSeconds), e2e: statsOf(r, "%s_e2el", inSeconds),
	}.columns()
	if r.Text("engine_mode") == "offline" {
		row.Warnings = []string{"measured offline, in decode steps: not comparable with a server's figures"}
	}
	extra := r.Rest()
	maps.DeleteFunc(extra, func(name string, _ any) bool { return strings.HasSuffix(name, "_intvty") }) // 1 / TPOT
	row.Extra = record.ExtraOf(extra)
	run := f.Add(nil, row)
	run.Lengths = lengthsInName(f.Name)
	run.Variant = inferenceMaxVariant(&row)
}

// inferenceMaxVariant names an entry's setup, as deepseek-r1-0528-h200-sglang-fp8-tp8, since a file holds many.
func inferenceMaxVariant(row *schema.Result) string {
	words := []string{schema.BaseModel(row.Model), row.Tags["hw"], row.Engine, row.Quantization}
	if row.TP != nil {
		words = append(words, fmt.Sprint("tp", *row.TP))
	}
	if record.ValueOr(row.PP, 1) > 1 {
		words = append(words, fmt.Sprint("pp", *row.PP))
	}
	for _, flag := range slices.Sorted(maps.Keys(row.Flags)) {
		words = append(words, flag+strings.TrimSuffix("="+row.Flags[flag], "=true"))
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	return strings.ToLower(strings.Join(words, "-"))
}

func inferenceMaxSetup(r *jsondoc.Value) schema.Setup {
	gpu, _, _ := strings.Cut(r.Text("hw"), "-") // b200-trt is a pool of B200 machines
	setup := schema.Setup{
		Model: r.Text("model"), Engine: r.Text("framework"), Image: r.Text("image"),
		Quantization: strings.ToLower(r.Text("precision")),
		GPU:          strings.ToUpper(gpu), TP: r.Count("tp"), PP: r.Count("pp"),
	}
	if strings.EqualFold(setup.Engine, "trt") {
		setup.Engine = launch.TRTLLM
	}
	if setup.TP != nil {
		atLeastOne := func(size *int) int { return max(record.ValueOr(size, 1), 1) }
		setup.GPUCount = new(*setup.TP * atLeastOne(setup.PP) * atLeastOne(r.Count("pcp_size")))
	}
	if prefill := r.Count("num_prefill_gpu"); record.Positive(prefill) != nil {
		setup.GPUCount = new(*prefill + record.ValueOr(r.Count("num_decode_gpu"), 0))
	}
	for _, name := range inferenceMaxSettings {
		if value := strings.ToLower(r.Text(name)); !slices.Contains([]string{"", "false", "none", "0", "1"}, value) {
			setup.Flags = record.With(setup.Flags, strings.ReplaceAll(name, "_", "-"), value)
		}
	}
	return setup
}

var lengthsPattern = lazy.MustCompile(`(?:^|[_-])(\d{1,3}k)(\d{1,3}k)(?:$|[_-])`)

// lengthsInName reads "8k1k", the only place where older files have their lengths.
func lengthsInName(name string) (lengths schema.Workload) {
	if match := lengthsPattern.FindStringSubmatch(name); match != nil {
		input, _ := schema.ParseTokens(match[1]) // the pattern is a count
		output, _ := schema.ParseTokens(match[2])
		lengths.InputTokens, lengths.OutputTokens = &input, &output
	}
	return lengths
}
