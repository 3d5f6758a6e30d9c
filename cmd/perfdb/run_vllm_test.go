package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/test/pagetest"
)

// The tests of this file start the real vLLM, and print what it measured.
func newVLLMBench(t *testing.T) bench {
	if os.Getenv("PERFDB_VLLM") != "1" {
		t.Skip("PERFDB_VLLM=1 says that nginx and both versions of scripts/cpu-vllm are installed")
	}
	b := newBench(t)
	b.choosePort()
	b.variables["VLLM"], _ = filepath.Abs("../../scripts/cpu-vllm")
	return b
}

const vllmServer = notePID + `PORT=$PORT exec '$VLLM' serve `

func (b bench) logged(code int, line string, wanted ...string) {
	b.Helper()
	stdout, stderr := b.exits(code, line, wanted...)
	b.Logf("perfdb %s\n%s%s", line, stderr, stdout)
}

func TestRealVLLMSweepCompareAndGate(t *testing.T) {
	b := newVLLMBench(t)
	b.logged(0, `run --url $URL --name real --isl 64 --osl 32 --concurrency 16 --requests 64
		--sweep n=1,16 --start "`+vllmServer+`--max-num-seqs {n}"`, "real/n=16 vs real/n=1")
	b.requireNoSurvivors()
	b.holds(`select name, status, completed, failed, mean_input_tokens::int, mean_output_tokens::int, token_source from results order by 1`,
		"real/n=1,ok,64,0,64,32,usage real/n=16,ok,64,0,64,32,usage")

	// Nothing was typed about the setup, and only the process knows what the script added.
	b.logged(0, "show real/n=16")
	b.holds(`select engine, engine_version, served_model, quantization, tp, flags['max-num-seqs'], flags['max-model-len'],
		flags['enforce-eager'], env['VLLM_CPU_KVCACHE_SPACE'], origins['flags'], gpu is null from runs order by name`,
		"vllm,0.36.0,tiny,fp32,1,1,8192,true,1,process,true vllm,0.36.0,tiny,fp32,1,16,8192,true,1,process,true")
	b.holds("select count(distinct config_id), count(distinct launch_id), count(distinct workload_id) from results", "2,2,1")

	// One request at a time makes fifteen wait, which no noise can hide.
	b.logged(0, "compare real/n=1 real/n=16", "max-num-seqs", "lower TTFT p50")
	b.logged(0, "baseline real/n=16 --out $DIR/gate.json")
	b.logged(0, "check real/n=16 --against $DIR/gate.json")
	b.logged(exitGateFailed, "check real/n=1 --against $DIR/gate.json", "ttft_p50_ms")

	b.requireReportOfSweep()
}

// requireReportOfSweep holds a report on the sweep to what compare says, and to what the server did.
func (b bench) requireReportOfSweep() {
	var comparison judge.Comparison
	stdout, _ := b.exits(0, "compare real/n=1 real/n=16 --json")
	if err := json.Unmarshal([]byte(stdout), &comparison); err != nil {
		b.Fatal(err)
	}
	page, _ := b.exits(0, "report real/n=1 real/n=16 --out -")
	pagetest.WantTexts(b.T, page, comparison.Summary[0], "flags.max-num-seqs", "vllm 0.36.0", "--max-num-seqs 16",
		`data-chart="comparison"`, `data-chart="frontier"`, `data-chart="ttft"`, "of 64 requests")
	for _, row := range comparison.Rows {
		pagetest.WantTexts(b.T, page, view.Percent(*row.ChangePct)+", "+string(row.Verdict))
	}
	if strings.Contains(page, "imulated") {
		b.Error("the report calls measured numbers simulated")
	}
	b.exits(0, "report real/n=1 real/n=16 --chart comparison --out -", ">real/n=16 vs real/n=1<", ">provisional: ")
	b.exits(0, "report real/n=1 --chart timeline --out -", "running on the server: 1\n", "waiting in its queue: 1")

	if kept := os.Getenv("PERFDB_VLLM_KEEP"); kept != "" { // to look at
		if err := os.CopyFS(kept, os.DirFS(b.variables["PERFDB_DB"])); err != nil {
			b.Error(err)
		}
	}
}

func TestRealVLLMMatrix(t *testing.T) {
	b := newVLLMBench(t)
	b.logged(0, `run context-matrix --url $URL --name matrix --isl 256,1K --osl 512 --concurrency 1,4 --duration 2s
		--start "`+vllmServer+`--max-model-len 2048 --block-size 32 --num-gpu-blocks-override 128"`)
	b.requireNoSurvivors()
	b.logged(0, "show matrix --recipe", "--num-gpu-blocks-override 128", "phase=decode")

	// The server reports 4,096 tokens of KV cache, and only 4 × (1024 + 512) needs more.
	b.holds("select phase, input_tokens, concurrency, status from results order by point",
		"prefill,256,1,ok prefill,1024,1,ok decode,256,1,ok decode,256,4,ok decode,1024,1,ok decode,1024,4,over_capacity")
	b.holds("select bool_and(input_tok_s > 0 and mean_input_tokens = input_tokens and prefix_hit_rate = 0) from results where phase = 'prefill'", "true")
	b.holds("select bool_and(output_tok_s > 0 and failed = 0 and avg_active > 0.9 * concurrency) from results where phase = 'decode' and status = 'ok'", "true")
}

func TestRealVLLMOfAnOldRelease(t *testing.T) {
	b := newVLLMBench(t)
	b.logged(0, `run --url $URL --isl 64 --osl 32 --concurrency 4 --requests 8
		--start "export VLLM_VERSION=0.10.2; `+vllmServer+`--max-num-seqs 4"`)
	b.requireNoSurvivors()
	b.holds(`select engine_version, flags['max-num-seqs'], status, completed, mean_input_tokens::int, mean_output_tokens::int,
		tpot_p50_ms > 0, kv_usage_max is not null from results`, "0.10.2,4,ok,8,64,32,true,true")
}

// A right answer shows that the plugin's kernels compute the model.
func TestRealVLLMWithRealWeights(t *testing.T) {
	const model = "HuggingFaceTB/SmolLM2-135M-Instruct"
	b := newVLLMBench(t)
	server := b.startVLLM("MODEL="+model, "MAX_MODEL_LEN=1024")
	reply, err := fetch(t.Context(), server+"/v1/chat/completions",
		`{"messages": [{"role": "user", "content": "What is the capital of France?"}], "temperature": 0, "max_tokens": 12}`)
	if err != nil || !strings.Contains(reply, "The capital of France is Paris.") {
		t.Errorf("%v: %s", err, reply)
	}
	b.logged(0, "run --url $URL --api chat --dataset text --isl 64 --osl 8 --concurrency 2 --requests 2 --warmup 0")
	b.holds("select model, quantization, status, mean_input_tokens::int, mean_output_tokens::int from results",
		model+",fp32,ok,64,8")
}
