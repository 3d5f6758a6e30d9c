package ingest

import (
	"fmt"
	"strings"
	"testing"
)

const llamaBenchTable = `| model | size | params | backend | ngl | ts | test | t/s |
| --- | ---: | ---: | --- | --: | -- | ---: | ---: |
| tern 3B Q5_K - Medium | 2.10 GiB | 3.10 B | CUDA | 99 | 1.00 | pp256 | 3000.00 ± 9.00 |
| tern 3B Q5_K - Medium | 2.10 GiB | 3.10 B | CUDA | 99 | 1.00 | tg 64 | 120.00 ± 0.20 |
| tern 3B Q5_K - Medium | 2.10 GiB | 3.10 B | CUDA | 99 | 1.00 | pp256 @ d2048 | 2500.00 ± 7.00 |
| tern 3B Q5_K - Medium | 2.10 GiB | 3.10 B | CUDA | 99 | 1.00 | tg64 @ d2048 | 105.00 ± 0.10 |
| tern 3B Q5_K - Medium | 2.10 GiB | 3.10 B | CUDA | 99 | 1.00 | pp256+tg64 | 510.00 ± 1.00 |

build: 0a1b2c3d (7001)
`

func TestLlamaBench(t *testing.T) {
	want := rows(
		"source=llama-bench; engine=llamacpp; engine_commit=0a1b2c3d; engine_version=7001; quantization=q5_k_m; flags.n-gpu-layers=99;"+
			"flags.tensor-split=1.00; phase=prefill; input_tokens=256; concurrency=1; input_tok_s=3000; output_tok_s=NULL",
		"phase=decode; input_tokens=NULL; output_tokens=64; output_tok_s=120; point=1",
		"phase=prefill; input_tokens=256; workload_options.depth=2048; input_tok_s=2500; point=2",
		"phase=decode; input_tokens=2048; output_tok_s=105; point=3",
		"phase=serve; input_tokens=256; output_tokens=64; total_tok_s=510; output_tok_s=NULL; point=4",
	)
	csv := "build_commit,build_number,gpu_info,backends,model_filename,n_gpu_layers,tensor_split,n_prompt,n_gen,n_depth,test_time,avg_ts\n"
	var objects []string
	for i, test := range [][4]int{{256, 0, 0, 3000}, {0, 64, 0, 120}, {256, 0, 2048, 2500}, {0, 64, 2048, 105}, {256, 64, 0, 510}} {
		csv += fmt.Sprintf(`"0a1b2c3d","7001","L4, L4","CUDA","tern-3b.Q5_K_M.gguf","99","1.00","%d","%d","%d","2026-03-04T10:00:0%dZ","%d.000000"`+"\n",
			test[0], test[1], test[2], i, test[3])
		objects = append(objects, fmt.Sprintf(`{"build_commit": "0a1b2c3d", "build_number": 7001, "gpu_info": "L4, L4", "backends": "CUDA", `+
			`"model_filename": "tern-3b.Q5_K_M.gguf", "n_gpu_layers": 99, "tensor_split": "1.00", "n_prompt": %d, "n_gen": %d, "n_depth": %d, `+
			`"test_time": "2026-03-04T10:00:0%dZ", "avg_ts": %d.0, "samples_ts": [1, 2]}`, test[0], test[1], test[2], i, test[3]))
	}
	for name, text := range map[string]string{
		"Markdown": "found 1 CUDA devices:\n" + strings.Replace(llamaBenchTable, "9.00 |\n", "9.00 |\nggml_cuda: warming up\n", 1), "CSV": csv,
		"JSON": "[" + strings.Join(objects, ",\n") + "]", "JSONL": strings.Join(objects, "\n"),
	} {
		t.Run(name, func(t *testing.T) {
			file := readText(text, Options{})
			wantRows(t, file, want...)
			if name != "Markdown" {
				holds(t, name, "gpu=L4; gpu_count=NULL; started_at=2026-03-04T10:00:00Z", func(column string) string { return cell(&file.Rows()[4], column) })
			}
		})
	}
	again := strings.ReplaceAll(objects[0], "03-04", "03-05")
	if file := readText(objects[0]+objects[1]+again, Options{}); len(file.Runs) != 2 {
		t.Errorf("two calls gave %d runs", len(file.Runs))
	}
	if file := readText(strings.Replace(llamaBenchTable, "| 99 |", "| 20 |", 1), Options{}); len(file.Runs) != 2 {
		t.Errorf("two settings gave %d runs", len(file.Runs))
	}
}

func TestLlamaCppsTestsInOtherTables(t *testing.T) {
	checkTables(t, map[string]tableCase{
		"as headings": {
			"| Model | depth | pp512 t/s | tg128 |\n|-|-|-|-|\n| tern | 1024 | 800 | 30 |\n",
			rows("input_tokens=512; workload_options.depth=1024; input_tok_s=800", "input_tokens=1024; output_tokens=128; output_tok_s=30"), nil,
		},
		"two builds": {
			"| Test | t/s master | t/s branch | Speedup |\n|-|-|-|-|\n| pp512 | 800 | 880 | 1.10 |\n",
			rows("name=master; input_tok_s=800", "name=branch; input_tok_s=880"), nil,
		},
		"llama-benchy": {
			"| model | test | t/s (total) | t/s (req) | ttfr (ms) |\n|-|-|-|-|-|\n| tern | pp1024 (c4) | 5000 | 1400 | 700 |\n| tern | tg32 (c4) | 160 | 42 | |\n",
			rows("concurrency=4; input_tok_s=5000; user_tok_s=NULL; engine=NULL", "input_tokens=1024; output_tok_s=160; user_tok_s=42"), nil,
		},
	})
}

func TestLlamaBatchedBench(t *testing.T) {
	want := rows(
		"source=llama-batched-bench; pp=NULL; input_tokens=256; output_tokens=64; concurrency=1; input_tok_s=1280; output_tok_s=40; workload_options=NULL",
		"concurrency=4; output_tok_s=128; workload_options.prefix_tokens=256; point=1",
	)
	checkTables(t, map[string]tableCase{
		"Markdown": {"main: n_kv_max = 2048\n\n| PP | TG | B | N_KV | T_PP s | S_PP t/s | T_TG s | S_TG t/s | T s | S t/s |\n|-|-|-|-|-|-|-|-|-|-|\n" +
			"| 256 | 64 | 1 | 320 | 0.200 | 1280.00 | 1.600 | 40.00 | 1.800 | 177.78 |\n" +
			"| 256 | 64 | 4 | 512 | 0.200 | 1280.00 | 2.000 | 128.00 | 2.200 | 232.73 |\n", want, nil},
		"JSONL": {`{"n_batch": 512, "pp": 256, "tg": 64, "pl": 1, "n_kv": 320, "speed_pp": 1280.0, "speed_tg": 40.0, "speed": 177.78}` + "\n" +
			`{"n_batch": 512, "pp": 256, "tg": 64, "pl": 4, "n_kv": 512, "speed_pp": 1280.0, "speed_tg": 128.0, "speed": 232.73}`, want, nil},
		"llama-sweep-bench": {"| PP | TG | N_KV | S_PP t/s | S_TG t/s |\n|-|-|-|-|-|\n| 256 | 64 | 0 | 900 | 40 |\n| 256 | 64 | 256 | 850 | 39 |\n",
			rows("concurrency=1; workload_options=NULL", "workload_options.depth=256; repeat=0"), nil},
	})
}
