package ingest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perfdb/schema"
)

// What a tool's file and its console have in common.
const (
	multiTurnRow = `api=chat; concurrency=3; workload_options=map[think_time_ms:250 turns:2]; input_tokens=100; mean_input_tokens=175;
		completed=20; conversations=10; output_tok_s=100; ttft_p50_ms=40; first_turn_ttft_p50_ms=55; later_turn_ttft_p50_ms=30`
	trtllmRow = `source=trtllm-bench; engine=trtllm; engine_version=1.2.0; model=acme/Tern-8B; tp=2; input_tokens=512; output_tokens=101;
		concurrency=NULL; avg_active=15.5; completed=400; duration_s=40; output_tok_s=1010; input_tok_s=5120; total_tok_s=6130;
		request_per_s=10; ttft_mean_ms=150; tpot_mean_ms=14; tpot_p50_ms=13.9; e2e_mean_ms=1550`
	evalscopeRow = `source=evalscope; concurrency=4; rate=NULL; duration_s=25; completed=100; failed=1; output_tok_s=364;
		ttft_mean_ms=90; e2e_mean_ms=990`
)

// The right values of each fixture, a line for each row.
var fixtureRows = map[string][]string{
	"vllm.json": {`source=vllm bench serve; name=vllm; started_at=2026-03-04T10:15:00Z; run_status=complete; model=acme/Tern-8B-FP8;
		quantization=fp8; engine=NULL; gpu=H200; tags.pr=280; tags.label=tuned; tags.api_key=NULL; phase=serve; api=completions;
		input_tokens=128; output_tokens=256; concurrency=8; rate=NULL; status=ok; duration_s=50; completed=100; failed=0;
		output_tok_s=512; input_tok_s=256; total_tok_s=768; request_per_s=2; ttft_mean_ms=41.5; ttft_p50_ms=40.25; ttft_p90_ms=NULL;
		tpot_p99_ms=17; itl_p50_ms=15; e2e_p99_ms=4423; extra~"max_concurrent_requests":12`},
	"vllm-appended.json": {
		"concurrency=8",
		"concurrency=NULL; rate=2.5; workload_options.burstiness=0.5; ttft_p95_ms=70.5; goodput_per_s=1.5; tags.label=NaN or Infinity",
		"status=failed; completed=0; failed=100; output_tok_s=NULL; request_per_s=NULL; ttft_p50_ms=NULL; input_tokens=NULL",
	},
	"vllm-2024.json": {"api=chat; rate=4; failed=1; total_tok_s=19; input_tok_s=15; mean_input_tokens=15; itl_mean_ms=NULL"},
	"vllm-console.log": {`source=vllm bench serve; model=acme/Tern-8B-FP8; dataset=random; input_tokens=128; mean_input_tokens=127;
		concurrency=8; rate=NULL; failed=1; output_tok_s=512; total_tok_s=766; ttft_p50_ms=40.25; tpot_mean_ms=15.5; itl_p99_ms=31`},
	"sglang-console.log": {`source=sglang.bench_serving; engine=sglang; rate=4; concurrency=NULL; avg_active=2.4; output_tokens=50;
		total_tok_s=600; e2e_p50_ms=590; tpot_p50_ms=NULL`},
	"sglang.jsonl": {
		`model=acme/Tern-8B; engine_version=0.5.6; gpu_count=2; flags=map[mem-fraction-static:0.85]; concurrency=16; rate=NULL;
		input_tokens=260; output_tokens=128; total_tok_s=3880; e2e_p99_ms=1900; failed=NULL`,
		"model=NULL; engine=NULL; output_tok_s=1280",
	},
	"inference-perf.json": {`concurrency=4; rate=NULL; duration_s=4; mean_input_tokens=128; mean_output_tokens=96; token_source=retokenized;
		output_tok_s=48; ttft_p50_ms=90; tpot_mean_ms=20; itl_p99_ms=20; e2e_p90_ms=3000; warnings~for 2 requests`},
	"inference-perf-2025.json":     {"rate=0.5; duration_s=NULL; ttft_p50_ms=90; tpot_mean_ms=20; itl_mean_ms=NULL; warnings~stream events"},
	"inference-perf-failed.json":   {"status=failed; completed=0; failed=5; output_tok_s=NULL; e2e_mean_ms=NULL"},
	"inference-perf-requests.json": {"completed=3; failed=1; duration_s=12; output_tok_s=1.1666667; ttft_p50_ms=300; warnings~requests alone"},
	"inference-perf-config.yaml":   nil,
	"llm-inference-bench.json": {
		`source_version=0.4.29; gpu=NVIDIA H200 NVL; gpu_count=NULL; driver=580.10; power_limit_w=600; phase=decode; input_tokens=8192;
		output_tokens=4096; status=ok; completed=0; output_tok_s=150; tpot_p50_ms=12.5; itl_mean_ms=25; itl_p50_ms=NULL; e2e_mean_ms=NULL`,
		"point=1; concurrency=64; status=over_capacity; output_tok_s=NULL",
		"concurrency=4; status=failed; failed=4; ttft_mean_ms=NULL",
		"phase=prefill; input_tokens=8192; input_tok_s=7445; output_tok_s=NULL; ttft_p50_ms=1100",
		"phase=serve; output_tok_s=120; completed=10",
	},
	"aiperf.json": {`source=aiperf; source_version=0.13.0; model=acme/Tern-8B; concurrency=6; input_tokens=200; output_tokens=128; failed=0;
		duration_s=0.5; output_tok_s=480; tpot_p50_ms=12; itl_p50_ms=24; e2e_p99_ms=3049; token_source=usage`},
	"aiperf-requests.jsonl": {"completed=2; duration_s=0.5; output_tok_s=44; tpot_p50_ms=20; itl_mean_ms=100"},
	"genai-perf.json":       {"source=genai-perf; model=acme/Tern-8B; engine=NULL; api=chat; concurrency=6; input_tokens=200; completed=50; tpot_p99_ms=24; itl_p50_ms=NULL"},
	"genai-perf-flat.json":  {"model=acme/Tern-8B; rate=4; concurrency=NULL; input_tokens=90; output_tokens=120; ttft_p50_ms=60"},
	"genai-perf.csv":        {"source=genai-perf; completed=50; output_tok_s=1480.5; request_per_s=4; ttft_p50_ms=55; ttft_p99_ms=120; tpot_p90_ms=12.8; e2e_mean_ms=1524.63"},
	"guidellm.json": {
		`source_version=0.8.1; started_at=2026-03-04T10:15:00Z; tags.env=staging; api=chat; concurrency=4; rate=NULL; input_tokens=256; completed=20;
		failed=1; output_tok_s=256; ttft_p99_ms=80; tpot_p50_ms=10; itl_p50_ms=NULL; e2e_mean_ms=1250`,
		"point=1; concurrency=NULL; rate=2",
	},
	"inferencemax.json": {
		"gpu=B200; engine=trtllm; quantization=fp4; gpu_count=4; total_tok_s=3600; output_tok_s=NULL; ttft_p50_ms=250; tpot_p99_ms=20; completed=NULL",
		"gpu_count=8; total_tok_s=7200; output_tok_s=800; input_tokens=1024; output_tokens=8192; flags.ep=4",
		"gpu_count=12; total_tok_s=10800; output_tok_s=800",
	},
	"llm-d.yaml": {`started_at=2026-03-04T10:15:00Z; model=acme/Tern-8B; engine=vllm; image=example.org/vllm:0.11; gpu=H100; gpu_count=8; tp=4;
		flags.max-num-seqs=256; flags.enable-prefix-caching=false; rate=10; concurrency=NULL; input_tokens=1024; duration_s=60.5; completed=595;
		output_tok_s=1260; ttft_p99_ms=110; tpot_mean_ms=9.5; itl_mean_ms=19`},
	"mlperf.txt":     {"rate=8; output_tok_s=2300.5; request_per_s=7.9; ttft_p99_ms=2500; tpot_p50_ms=110; e2e_mean_ms=30000; warnings~INVALID"},
	"llmperf.json":   {"concurrency=5; output_tok_s=160; request_per_s=1; failed=2; ttft_mean_ms=250; ttft_p50_ms=200; e2e_p99_ms=4500; tpot_mean_ms=NULL; itl_mean_ms=NULL; tags.region=eu"},
	"aicr.log":       {"source=aicr; output_tok_s=20500.75; ttft_p99_ms=180.5; duration_s=NULL; model=NULL; concurrency=NULL"},
	"aicr-ctrf.json": {"started_at=2026-03-04T10:15:00Z; model=acme/Tern-8B; gpu_count=4; concurrency=64; status=ok; output_tok_s=8100.25; ttft_p99_ms=640; duration_s=NULL"},
	"table.csv": {
		`name=base; started_at=2026-03-14T00:00:00Z; gpu=H200; point=0; input_tokens=8192; concurrency=1; ttft_p50_ms=55; extra={"Notes":"first"}`,
		"name=tuned; point=0; ttft_p50_ms=1030",
		"name=base; point=1; output_tok_s=1219.6; ttft_p50_ms=3700; tpot_p50_ms=26.1",
	},
	"vllm-throughput.json": {`source=vllm bench throughput; model=acme/Tern-8B; total_tok_s=1920; output_tok_s=NULL; request_per_s=3;
		completed=120; duration_s=40; input_tokens=NULL; warnings~offline`},
	"vllm-throughput.log": {`model=acme/Tern-8B; engine=vllm; engine_version=0.10.2; tp=2; total_tok_s=1920; output_tok_s=384;
		input_tok_s=1536; completed=120; duration_s=40; input_tokens=512; output_tokens=128`},
	"vllm-multi-turn.json": {multiTurnRow + "; output_tokens=50; tags.mode=NULL"},
	"vllm-multi-turn.log":  {multiTurnRow + "; avg_active=NULL; ttft_p99_ms=NULL"},
	"trtllm-bench.log": {trtllmRow + `; quantization=nvfp4; kv_cache_dtype=fp8; pp=2; gpu_count=4; flags=map[max-num-tokens:8192];
		ttft_p99_ms=420; e2e_p90_ms=1700`},
	"trtllm-bench.json": {trtllmRow + "; quantization=fp8; gpu_count=2; flags=map[max-batch-size:64]; e2e_p50_ms=1500"},
	"genai-bench.json": {`source=genai-bench; concurrency=2; input_tokens=300; output_tokens=41; mean_input_tokens=305; completed=2;
		failed=1; output_tok_s=82; input_tok_s=610; ttft_p50_ms=100; ttft_p99_ms=120; tpot_mean_ms=20; e2e_p90_ms=916; warnings=NULL`},
	"evalscope.json": {evalscopeRow + "; input_tok_s=800; request_per_s=4; tpot_mean_ms=10; itl_mean_ms=9.9; input_tokens=200"},
	"evalscope.log":  {evalscopeRow + "; model=acme/Tern-8B; ttft_p50_ms=85; ttft_p99_ms=140; e2e_p99_ms=1200"},
	"guidellm.csv": {
		`source=guidellm; model=acme/Tern-8B; concurrency=4; rate=NULL; completed=60; ttft_p50_ms=45.5; ttft_p90_ms=60; ttft_p99_ms=90;
		tpot_mean_ms=12.5; itl_mean_ms=NULL; output_tok_s=310.25`,
		"point=1; concurrency=NULL; rate=2.5; ttft_p99_ms=NULL; output_tok_s=400.5",
	},
	"matrix.txt": {
		`model=acme/Tern-8B-int4; engine_commit=abc123def; quantization=int4; gpu=H100; gpu_count=2; gpu_memory_gb=80; source=llm-inference-bench;
		phase=prefill; input_tokens=4096; input_tok_s=3900; output_tok_s=NULL; total_tok_s=NULL; ttft_p50_ms=1050`,
		"phase=decode; output_tokens=2048; output_tok_s=90.5; user_tok_s=90.6; tpot_p50_ms=11; completed=0; status=ok; duration_s=30; extra~2715",
		"concurrency=64; output_tokens=2048; status=over_capacity",
	},
}

func readFixture(t *testing.T, name string) File {
	return Read(strings.NewReader(fixture(t, name)), name, Options{})
}

func TestFixtures(t *testing.T) {
	entries, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			file := readFixture(t, entry.Name())
			if want, listed := fixtureRows[entry.Name()]; !listed || want == nil && !skipped(file) {
				t.Fatalf("gave %d runs and the error %v, and has no values to hold them against", len(file.Runs), file.Err)
			} else if want != nil {
				wantRows(t, file, want...)
			}
			wantNothingPrivate(t, file)
		})
	}
}

func wantNothingPrivate(t *testing.T, file File) {
	t.Helper()
	everything, err := json.Marshal([]any{file.Runs, file.Notes})
	if text := string(everything); err != nil || strings.Contains(text, "sk-fixture") || strings.Contains(text, "a private") {
		t.Errorf("a secret or a prompt was kept (%v): %s", err, text)
	}
}

func TestRequests(t *testing.T) {
	for name, want := range map[string][]string{
		"vllm-2024.json": {
			"status=ok; input_tokens=10; output_tokens=5; ttft_ms=100; e2e_ms=180; tpot_ms=20; itl_max_ms=40; chunks=4; start_ms=NULL",
			"request=1; tpot_ms=30",
			"status=failed; ttft_ms=NULL; output_tokens=NULL; error~TimeoutError",
		},
		"inference-perf-requests.json": {
			"start_ms=0; input_tokens=10; output_tokens=9; ttft_ms=100; e2e_ms=220; tpot_ms=15; itl_max_ms=60; chunks=4",
			"start_ms=1000; input_tokens=20; ttft_ms=500; tpot_ms=400",
			"start_ms=10000; ttft_ms=300; tpot_ms=200; chunks=NULL",
			"status=failed; e2e_ms=1000; error=HTTP Error 503: overloaded",
		},
		"genai-bench.json":         {"status=ok; ttft_ms=80; tpot_ms=20; e2e_ms=880; input_tokens=305", "status=failed; error~400"},
		"guidellm.json":            {"status=failed; error=ReadTimeout", "status=ok; start_ms=500; ttft_ms=40; tpot_ms=10; e2e_ms=1250; output_tokens=128"},
		"aiperf-requests.jsonl":    {"start_ms=0; ttft_ms=50; itl_max_ms=120; chunks=3", "start_ms=250"},
		"llm-inference-bench.json": {"status=cancelled; ttft_ms=80; tpot_ms=12.5; e2e_ms=NULL"},
	} {
		t.Run(name, func(t *testing.T) { wantRequests(t, readFixture(t, name).Runs[0], want...) })
	}
}

func TestWrappedResults(t *testing.T) {
	detailed, summary := fixture(t, "vllm-2024.json"), fixture(t, "llmperf.json")
	wantRows(t, readText("["+detailed+","+fixture(t, "vllm.json")+"]", Options{}), "rate=4", "concurrency=8")
	wantRows(t, readText(`{"5": `+summary+`}`, Options{}), "output_tok_s=160")
	file := readText(`{"sweep": 1, "results": [`+detailed+`]}`, Options{})
	wantRows(t, file, "rate=4")
	wantRequests(t, file.Runs[0], "e2e_ms=180", "e2e_ms=260", "status=failed")
}

func TestLLMDCopiesOtherToolsNames(t *testing.T) {
	report := strings.Replace(fixture(t, "llm-d.yaml"), "vllm-benchmark", "guidellm", 1)
	wantRows(t, readText(report, Options{}), "tpot_mean_ms=19; itl_mean_ms=NULL")
}

func TestLengthsInAFileName(t *testing.T) {
	file := Read(strings.NewReader(fixture(t, "inferencemax.json")), "agg_tern_8k1k.json", Options{})
	wantRows(t, file, "input_tokens=8192; output_tokens=1024", "input_tokens=1024", "input_tokens=8192")
}

func TestBuiltin(t *testing.T) {
	want := map[string]string{
		"g4-llama70b-tp8": `output_tok_s=4937; ttft_p50_ms=3700; tpot_p50_ms=182; concurrency=960; gpu_count=8; tp=8; quantization=fp8;
			flags.max-num-seqs=1024; env.NCCL_P2P_LEVEL=SYS; warnings~withdrew; warnings~3 to 5% lower`,
		"g4-llama70b-tp8-reference": "output_tok_s=4356; ttft_p50_ms=11100; concurrency=NULL; warnings~withdrew",
		"g4-qwen3-32b-dp8":          "output_tok_s=16181; dp=8; concurrency=2000; warnings~withdrew",
		"gb200-qwen3-0.6b":          "output_tok_s=18093.35; ttft_p99_ms=219.28; gpu_count=4; concurrency=64",
		"h200-gemma4-31b":           "phase=prefill; input_tok_s=7966; engine_commit=52be12cfac0c; gpu_count=1",
	}
	files := Builtin()
	if len(files) != len(want) {
		t.Fatalf("%d files, want %d", len(files), len(want))
	}
	for _, file := range files {
		if file.Err != nil || len(file.Runs) != 1 || len(file.Notes) > 0 {
			t.Fatalf("%s: %d runs, the notes %q and the error %v", file.Path, len(file.Runs), file.Notes, file.Err)
		}
		row := file.Rows()[0]
		holds(t, row.Name, want[row.Name]+"; started_at=NULL", func(name string) string { return cell(&row, name) })
		if row.Tags["source"] == "" {
			t.Errorf("%s names no source", row.Name)
		}
	}
}

// The built-in H200 run was taken from the page, so the two must agree.
func TestPublishedMatrixPage(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(folderFrom(t, "PERFDB_DOCUMENTS"), "*.txt"))
	pages = slices.DeleteFunc(pages, func(path string) bool {
		text, _ := os.ReadFile(path)
		return !strings.HasPrefix(string(text), "Speed test matrix")
	})
	page, builtin := ReadPaths(pages, Options{})[0].Rows(), Builtin()[4].Rows()
	if len(page) != 55 || len(builtin) != 55 {
		t.Fatalf("%d rows on the page and %d built in, want 55", len(page), len(builtin))
	}
	for i := range page {
		for _, column := range schema.Results.Columns {
			differs := column.Group == "Run" || slices.Contains(strings.Fields("launch_id source_row launch_cmd flags origins warnings extra"), column.Name)
			if a, b := cell(&page[i], column.Name), cell(&builtin[i], column.Name); !differs && a != b {
				t.Errorf("row %d: %s is %s on the page and %s built in", i, column.Name, a, b)
			}
		}
	}
}
