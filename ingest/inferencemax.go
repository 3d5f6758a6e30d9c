package ingest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

var inferenceMaxJSON = jsonFormat{
	name:    "InferenceMAX JSON",
	matches: func(r *node) bool { return r.has("hw", "conc", "tput_per_gpu") && !r.get("hw").IsObject() },
	read:    readInferenceMax,
}

// Settings that tell two deployments on the same GPUs apart.
var inferenceMaxSettings = strings.Fields(`ep dp_attention spec_decoding disagg pcp_size dcp_size
	prefill_tp prefill_ep prefill_dp_attention prefill_num_workers decode_tp decode_ep decode_dp_attention decode_num_workers`)

func readInferenceMax(d *draft, r *node) {
	var row schema.Result
	row.Source, row.Setup = "inferencemax", inferenceMaxSetup(r)
	tag(&row, "hw", r.text("hw"))
	row.Concurrency, row.InputTokens, row.OutputTokens = r.count("conc"), r.count("isl"), r.count("osl")
	// With prefill and decode apart, output is divided among the decode GPUs alone.
	gpus, outputGPUs := valueOr(row.GPUCount, 0), valueOr(cmp.Or(positive(r.count("num_decode_gpu")), row.GPUCount), 0)
	row.TotalTokS = scaled(r.number("tput_per_gpu"), float64(gpus))
	row.OutputTokS = scaled(r.number("output_tput_per_gpu"), float64(outputGPUs))
	completeThroughput(&row.Throughput)
	row.Latency = latencies{
		ttft: r.stats("%s_ttft", inSeconds), tpot: r.stats("%s_tpot", inSeconds),
		itl: r.stats("%s_itl", inSeconds), e2e: r.stats("%s_e2el", inSeconds),
	}.columns()
	if r.text("engine_mode") == "offline" {
		row.Warnings = []string{"measured offline, in decode steps: not comparable with a server's figures"}
	}
	extra := r.rest()
	maps.DeleteFunc(extra, func(name string, _ any) bool { return strings.HasSuffix(name, "_intvty") }) // 1 / TPOT
	row.Extra = extraOf(extra)
	d.add(nil, row)
	d.lengths = lengthsInName(d.name)
}

func inferenceMaxSetup(r *node) schema.Setup {
	gpu, _, _ := strings.Cut(r.text("hw"), "-") // b200-trt is a pool of B200 machines
	setup := schema.Setup{
		Model: r.text("model"), Engine: r.text("framework"), Image: r.text("image"), Quantization: strings.ToLower(r.text("precision")),
		GPU: strings.ToUpper(gpu), TP: r.count("tp"), PP: r.count("pp"),
	}
	if strings.EqualFold(setup.Engine, "trt") {
		setup.Engine = launch.TRTLLM
	}
	if setup.TP != nil {
		setup.GPUCount = new(*setup.TP * max(valueOr(setup.PP, 1), 1) * max(valueOr(r.count("pcp_size"), 1), 1))
	}
	if prefill := r.count("num_prefill_gpu"); positive(prefill) != nil {
		setup.GPUCount = new(*prefill + valueOr(r.count("num_decode_gpu"), 0))
	}
	for _, name := range inferenceMaxSettings {
		if value := strings.ToLower(r.text(name)); !slices.Contains([]string{"", "false", "none", "0", "1"}, value) {
			setup.Flags = with(setup.Flags, strings.ReplaceAll(name, "_", "-"), value)
		}
	}
	return setup
}

var lengthsPattern = regexp.MustCompile(`(?:^|[_-])(\d{1,3}k)(\d{1,3}k)(?:$|[_-])`)

// lengthsInName reads "8k1k", the only place where older files have their lengths.
func lengthsInName(name string) (lengths schema.Workload) {
	if match := lengthsPattern.FindStringSubmatch(name); match != nil {
		input, _ := schema.ParseTokens(match[1]) // the pattern is a count
		output, _ := schema.ParseTokens(match[2])
		lengths.InputTokens, lengths.OutputTokens = &input, &output
	}
	return lengths
}
