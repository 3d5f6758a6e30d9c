package ingest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func edited(t *testing.T, name string, oldAndNew ...string) string {
	t.Helper()
	text := fixture(t, name)
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("%s has no %q", name, pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func wantNote(t *testing.T, file File, text string) {
	t.Helper()
	if !slices.ContainsFunc(file.Notes, func(note string) bool { return strings.Contains(note, text) }) {
		t.Errorf("no note says %q: %q", text, file.Notes)
	}
}

func wantSameIDs(t *testing.T, before, after File) {
	t.Helper()
	if !slices.Equal(runIDs(before), runIDs(after)) {
		t.Errorf("the id went from %s to %s", runIDs(before), runIDs(after))
	}
}

func TestEveryResultOfADocumentIsReadOrNamed(t *testing.T) {
	console := fixture(t, "sglang-console.log")
	const template = "=== Serving Benchmark Result ===\nRequest throughput (req/s): xx\n==========\n"
	file := readText(template+console+fixture(t, "evalscope.log")+"\n"+fixture(t, "vllm-throughput.log"), Options{})
	wantRows(t, file, "source=sglang.bench_serving", "source=evalscope", "source=vllm bench throughput")
	if len(file.Notes) != 1 {
		t.Errorf("the notes are %q", file.Notes)
	}
	wantNote(t, file, "line 1: skipped a result: its results are placeholders")

	file = readText(console+"\n| Users | Output tok/s |\n|---|---|\n| 8 | 77 |\n", Options{})
	wantRows(t, file, "source=sglang.bench_serving", "source=table; output_tok_s=77")

	file = readText(console+edited(t, "trtllm-bench.log", "1010.0000", "fast"), Options{})
	wantRows(t, file, "source=sglang.bench_serving")
	wantNote(t, file, `"fast", not a number`)
}

func TestConsoleTextInsideJSON(t *testing.T) {
	console := fixture(t, "vllm-console.log")
	lines := slices.Collect(strings.Lines(console))
	encode := func(value any) string {
		text, _ := json.Marshal(value)
		return string(text)
	}
	var containerLog string
	for _, line := range lines {
		containerLog += encode(map[string]string{"log": line, "stream": "stdout"}) + "\n"
	}
	for _, text := range []string{
		encode(map[string]any{"code": 0, "stdout": console}),
		encode(map[string]any{"cells": []any{map[string]any{"outputs": []any{map[string]any{"text": lines}}}}}),
		containerLog,
	} {
		file := readText(text, Options{})
		wantRows(t, file, fixtureRows["vllm-console.log"]...)
		wantSameIDs(t, readText(console, Options{}), file)
	}
	start, _, _ := strings.Cut(console, "Median TTFT")
	if file := readText(encode(map[string]string{"stdout": start}), Options{}); !skipped(file) {
		t.Errorf("a part of a result gives the rows %v and the error %v", file.Rows(), file.Err)
	}
}

func TestOlderOutputOfVLLMThroughput(t *testing.T) {
	const arguments = "Namespace(backend='hf', input_len=900, output_len=100, model='acme/Tern-8B', num_prompts=50)\n"
	wantRows(t, readText(arguments+"Throughput: 0.25 requests/s, 250.00 tokens/s\n", Options{}),
		"total_tok_s=250; output_tok_s=NULL; completed=50; input_tokens=900; output_tokens=100; engine=NULL")
	wantRows(t, readText(edited(t, "vllm-throughput.log", "15360", "153"), Options{}), "output_tok_s=384; output_tokens=NULL")
	both := readFolder(t, "a.json", fixture(t, "vllm-throughput.json"), "a.log", fixture(t, "vllm-throughput.log"))
	wantRows(t, onlyResults(t, both), "output_tok_s=384")
}

func TestOlderOutputOfTRTLLMBench(t *testing.T) {
	const counts = "Number of requests:\t10\nAverage Input Length (tokens):\t300.0000\nAverage Output Length (tokens):\t100.0000\n"
	const rest = "Request Throughput (req/sec):\t0.5000\nTotal Latency (ms):\t20000.0000\n"
	throughput := "= PERFORMANCE OVERVIEW\n" + counts + "Token Throughput (tokens/sec):\t50.0000\n" + rest
	latency := "= GENERAL OVERVIEW\n" + counts + "= THROUGHPUT OVERVIEW\nTotal Token Throughput (tokens/sec): 50.0000\n" +
		"Generation Token Throughput (tokens/sec): 52.0000\nAverage inter-token latency (ms): 19.2000\n" + rest
	const row = "output_tok_s=50; total_tok_s=200; input_tokens=300; completed=10; duration_s=20"
	wantRows(t, readText(throughput+latency, Options{}), row, row+"; tpot_mean_ms=19.2; itl_mean_ms=NULL")
	if err := readText(throughput[:len(throughput)-8], Options{}).Err; !strings.Contains(fmt.Sprint(err), "cut short") {
		t.Errorf("the error is %v", err)
	}
}

func TestTheGPUOfTRTLLMBench(t *testing.T) {
	report := edited(t, "trtllm-bench.json", `"world_info"`, `"machine": {"name": "NVIDIA H200"}, "world_info"`)
	wantRows(t, readText(report, Options{}), "gpu~H200; gpu_count=2")
}

func TestAnExcerptOfTRTLLMBench(t *testing.T) {
	const excerpt = "Request Throughput (req/sec): 10.0000\nTotal Output Throughput (tokens/sec): 1010.0000\n\n"
	wantRows(t, readText(excerpt, Options{}), "output_tok_s=1010; request_per_s=10")
	wantRows(t, readText(excerpt+fixture(t, "trtllm-bench.log")+excerpt, Options{}), trtllmRow)
}

func TestTheConcurrencyOfTRTLLMBench(t *testing.T) {
	report := fixture(t, "trtllm-bench.log")
	file := readText("+ trtllm-bench throughput --concurrency 16\n"+report+"--concurrency 256\n"+strings.Replace(report, "400", "401", 1), Options{})
	wantRows(t, file, "concurrency=16", "concurrency=NULL")
	wantNote(t, file, "--concurrency")
}

func TestAGenAIBenchExperiment(t *testing.T) {
	const name = "exp/D300_41_text-to-text_num_concurrency_%d_time_1s.json"
	inMS := edited(t, "genai-bench.json", `{"aggregated`, `{"_time_unit": "ms", "aggregated`, `"num_concurrency": 2`, `"num_concurrency": 16`,
		`"p50": 0.1`, `"p50": 130`, `{"mean": 0.02}`, `{"mean": 21}`)
	files := []string{
		fmt.Sprintf(name, 16), inMS,
		fmt.Sprintf(name, 2), fixture(t, "genai-bench.json"),
		"exp/experiment_metadata.json", `{"cmd": "genai-bench --api-key sk-fixture-1", "api_backend": "openai", "task": "text-to-text",
			"api_model_name": "acme/Tern-8B", "traffic_scenario": [], "server_engine": "SGLang", "server_version": "v0.5.1",
			"server_gpu_type": "H200", "server_gpu_count": "2", "experiment_folder_name": "/runs/openai_20260102_030405"}`,
	}
	file := onlyRun(t, readFolder(t, files...))
	wantRows(t, file, `name~exp; model=acme/Tern-8B; engine=sglang; engine_version=0.5.1; gpu=H200; gpu_count=2; api=chat;
		started_at=2026-01-02T03:04:05Z; concurrency=2; ttft_p50_ms=100`, "point=1; concurrency=16; ttft_p50_ms=130")
	wantRequests(t, file.Runs[0], "point=0", "point=0", "point=1", "point=1")
	wantNothingPrivate(t, file)
	wantSameIDs(t, onlyRun(t, readFolder(t, files[:4]...)), file)
}

func TestGenAIBenchLeavesItsWarmUpInTheDuration(t *testing.T) {
	text := edited(t, "genai-bench.json", `"num_completed_requests": 2`, `"num_completed_requests": 3`, `second": 2.0`, `second": 3.0`,
		"D(300,41)", "U(200,400)/(31,51)")
	wantRows(t, readText(text, Options{}),
		"output_tok_s=123; warnings~1.50 times; input_tokens=300; output_tokens=41; workload_options.scenario=U(200,400)/(31,51)")
}

func TestAnEvalScopeFolder(t *testing.T) {
	const one, other = "20260102_030405/tern/parallel_4_number_101/benchmark_", "20260102_030405/tern/parallel_16_number_101/benchmark_"
	folder := folderOf(t,
		one+"summary.json", fixture(t, "evalscope.json"),
		one+"percentile.json", `[{"Percentiles": "50%", "Latency (s)": 0.98, "TTFT (ms)": 85, "Input tokens": 200},
			{"Percentiles": "99%", "Latency (s)": 1.2, "TTFT (ms)": NaN, "Input tokens": 200}]`,
		one+"args.json", `{"model": "acme/Tern-8B", "url": "http://127.0.0.1/v1/chat/completions", "api_key": "sk-fixture-2", "parallel": 4,
			"number": 101, "dataset": "random", "min_prompt_length": 192, "max_prompt_length": 192, "prompt": "a private prompt",
			"outputs_dir": "outputs/20260102_030405/tern"}`,
		other+"summary.json", edited(t, "evalscope.json", `"Concurrency": 4`, `"Concurrency": 16`),
		"20260102_030405/tern/benchmark.log", fixture(t, "evalscope.log"),
		"20260102_030405/tern/performance_summary.txt", "| Users | Output tok/s |\n|---|---|\n| 4 | 364 |\n")
	const first = `model=acme/Tern-8B; api=chat; dataset=random; input_tokens=192; started_at=2026-01-02T03:04:05Z; ttft_p50_ms=85;
		ttft_p99_ms=NULL; e2e_p99_ms=1200; ` + evalscopeRow
	file := onlyRun(t, ReadPaths([]string{folder}, Options{}))
	wantRows(t, file, first+"; name~tern", "concurrency=16; ttft_p50_ms=NULL")
	wantNothingPrivate(t, file)
	wantRows(t, onlyRun(t, ReadPaths([]string{filepath.Join(folder, one+"summary.json")}, Options{})), first)
}

func TestOlderOutputOfEvalScope(t *testing.T) {
	const summary = `+---+---+
| Key | Value |
+===+===+
| Number of concurrency | 10 |
| Succeed requests | 50 |
| Throughput(average tokens/s) | 500 |
| Average QPS | 5 |
| Average latency (s) | 2 |
| Average time to first token (s) | %g |
| Average time per output token (s) | %g |
| Average output tokens per request | 100 |
| Result DB path | outputs/benchmark_data.db |
Percentile results:
| Percentile | TTFT (s) | TPOT (s) | Latency (s) |
|    50%%     |   0.2    |  0.017   |    1.9      |
`
	const row = "concurrency=10; completed=50; output_tok_s=500; request_per_s=5; e2e_p50_ms=1900; tpot_p50_ms=NULL; "
	for text, want := range map[string]string{
		fmt.Sprintf(summary, 0.218, 0.018): "ttft_mean_ms=218; ttft_p50_ms=200; tpot_mean_ms=18; itl_p50_ms=17",
		fmt.Sprintf(summary, 0.218, 0.002): "tpot_mean_ms=NULL; warnings~another quantity", // 1 / throughput
		fmt.Sprintf(summary, 2.0, 0.02):    "ttft_mean_ms=NULL; tpot_mean_ms=NULL; warnings~--stream",
	} {
		wantRows(t, readText(text, Options{}), row+want)
	}
}

func TestTheCommandAboveVLLMThroughput(t *testing.T) {
	const page = "```sh\nvllm bench throughput --model acme/Tern-8B \\\n  -tp $TP --input-len 512 --output-len=128 \\\n  --num-prompts %d\n```\n" +
		"Throughput: 0.50 requests/s, 320.00 total tokens/s, 64.00 output tokens/s\n" +
		"Total num prompt tokens: 51100\nTotal num output tokens: 12800\n"
	wantRows(t, readText(fmt.Sprintf(page+page, 100, 10), Options{}),
		"model=acme/Tern-8B; engine=vllm; tp=NULL; input_tokens=512; output_tokens=128; completed=100", "completed=NULL")
}

func TestSGLang1(t *testing.T) {
	console := fixture(t, "sglang-console.log")
	const arguments = "benchmark_args=TrafficArgs(backend='sglang', dataset_name='random', model='acme/Tern-8B', admin_api_key='sk-fixture-3')\n"
	const steady = "====== Steady-State Result ======\nOutput token throughput (tok/s): 215.50\n==========\n"
	file := readText(arguments+console+steady, Options{})
	wantRows(t, file, "model=acme/Tern-8B; dataset=random; steady_output_tok_s=215.5; total_tok_s=600")
	wantSameIDs(t, readText(console, Options{}), file)
	wantNothingPrivate(t, file)

	line, _, _ := strings.Cut(fixture(t, "sglang.jsonl"), "\n")
	file = readText(strings.NewReplacer(`"random_seed"`, `"attn_dp_size": 2, "cuda_graph_max_bs_decode": 96, "random_seed"`,
		`"completed"`, `"steady_state": {"output_throughput": 1300}, "cache_report": {"cache_hit_rate_pct": 12.5}, "completed"`,
	).Replace(line), Options{})
	wantRows(t, file, "flags.attn-dp-size=2; flags.cuda-graph-max-bs-decode=96; gpu_count=2; steady_output_tok_s=1300; prefix_hit_rate=0.125")
	wantSameIDs(t, readText(line, Options{}), file)

	replayed := strings.Replace(line, `"completed"`, `"request_rate": "trace", "completed"`, 1)
	wantRows(t, readText(replayed, Options{}), "rate=NULL; workload_options.arrival=trace")
}

func TestTheRustClientsBurstiness(t *testing.T) {
	const result = "=== Serving Benchmark Result ===\nRequest rate configured (RPS): 4.00\nRequest throughput (req/s): 3.90\n==========\n"
	file := readText("INFO starting main benchmark run request_rate=4.0 burstiness=0.25 prompts=60\n"+result, Options{})
	wantRows(t, file, "rate=4; workload_options=map[arrival:gamma burstiness:0.25]")
	wantSameIDs(t, readText(result, Options{}), file)
}

func TestMediansOfLaterTurnsAreNotPooled(t *testing.T) {
	text := edited(t, "vllm-multi-turn.json", "30.0}", `30.0}, {"median_ttft_ms": 35.0}`)
	wantRows(t, readText(text, Options{}), `first_turn_ttft_p50_ms=55; later_turn_ttft_p50_ms=NULL; extra~"turn_ttft_p50_ms":[55,30,35]`)
}

func TestAnOlderInferencePerfStageKeepsATPOTThatAddsUp(t *testing.T) {
	stage := func(tpot float64) string {
		return fmt.Sprintf(`{"load_summary": {"requested_rate": 1}, "failures": {"count": 0}, "successes": {"count": 5,
			"output_len": {"mean": 101}, "throughput": {"output_tokens_per_sec": 101}, "latency": {"request_latency": {"mean": 2.1},
			"time_to_first_token": {"mean": 0.1}, "time_per_output_token": {"mean": %g}}}}`, tpot)
	}
	const kept, dropped = "tpot_mean_ms=20.1; warnings=NULL", "tpot_mean_ms=NULL; warnings~stream events"
	file := onlyRun(t, readFolder(t, "stage_0_lifecycle_metrics.json", stage(0.0201), "stage_1_lifecycle_metrics.json", stage(0.01),
		"stage_2_lifecycle_metrics.json", stage(0.0199)))
	wantRows(t, file, kept, dropped, "tpot_mean_ms=19.9")
	if ids := runIDs(file); !slices.Equal(ids, []string{"2b9b8ff927ebd16a"}) {
		t.Errorf("the ids are %q, not those of the first release", ids)
	}
}

func TestInferenceMaxNamesEachSetup(t *testing.T) {
	entry := func(hardware string, tp, concurrency int) string {
		return fmt.Sprintf(`{"hw": %q, "tp": %d, "conc": %d, "model": "acme/Tern-8B", "framework": "vllm", "precision": "fp8",
			"ep": 1, "dp_attention": %t, "tput_per_gpu": 100}`, hardware, tp, concurrency, tp == 8)
	}
	text := "[" + strings.Join([]string{entry("h200", 2, 4), entry("b200", 2, 4), entry("h200", 2, 8), entry("h200", 8, 4)}, ",") + "]"
	wantRows(t, readText(text, Options{Name: "night"}), "name=night/tern-8b-h200-vllm-fp8-tp2", "name=night/tern-8b-b200-vllm-fp8-tp2",
		"name=night/tern-8b-h200-vllm-fp8-tp2; concurrency=8", "name=night/tern-8b-h200-vllm-fp8-tp8-dp-attention")
}
