package ingest

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestOtherShapesOfTable(t *testing.T) {
	for _, text := range []string{
		"Metric,Value\nGPU,H100 x8\nOutput tok/s,\"1,219.6\"\nP99 TTFT,1.03 s\n",
		"Nightly\n\nmetric;value;unit\nGPU;8x H100;\nOutput throughput;1219,6;tok/s\nP99 TTFT;1,03;s\n",
		"# Nightly\n\n| **Metric** | Result |\n|---|--:|\n| GPU | 8x H100 |\n| Output tok/s | 1,219.6 |\n| P99 TTFT (ms) | 1,030 |\n\nRun `a | b` again.\n",
		`[{"GPU": "8x H100", "Output tok/s": 1219.6, "P99 TTFT (s)": 1.03}]`,
		`{"GPU": "H100", "GPU_COUNT": 8, "OUTPUT_TOK_S": 1219.6, "TTFT_P99_MS": 1030}`,
		`{"gpu": "8x H100", "Speed": 1219.6, "Wait": "1.03 s"}`,
	} {
		options := Options{Map: map[string]string{"Speed": "output_tok_s", "Wait": "ttft_p99_ms"}}
		wantRows(t, readText(text, options), "gpu=H100; gpu_count=8; output_tok_s=1219.6; ttft_p99_ms=1030")
	}
}

func TestLookalikeHeadings(t *testing.T) {
	wantRows(t, readText("Output toks,Reqs,Output toks/s,Mean latency (ms/token),Per user tok/s\n256,100,900,12.5,80 tok/s/user\n", Options{}),
		"output_tokens=256; request_per_s=NULL; output_tok_s=900; tpot_mean_ms=12.5; e2e_mean_ms=NULL; user_tok_s=80")
	wantRows(t, readText("output_tok_s,Hits\n5,85\n", Options{Map: map[string]string{"Hits": "prefix_hit_rate:%"}}), "prefix_hit_rate=0.85")
	wantRows(t, readText("output_tok_s,status\nOOM,done\n", Options{}), "status=failed")
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"gpu,TTFT (ms)\nH100,120 / 450\n":                           "is two numbers",
		"gpu,Output tok/s\nH100,50 tok/s/GPU\n":                     "is per gpu",
		"output_tok_s,prefix_hit_rate\n5,85\n":                      "if it is a percentage",
		"name,output_tok_s,ttft_p50_ms\na,900,50\nb,1,219.6,\n":     "line 3: the row has more cells",
		"Metric,Value\nOutput tok/s,5\nMean TTFT (ms),fast\n":       `line 3: "fast"`,
		"Metric,base,tuned\nMean TTFT,120 ms,90 ms\nTPOT,9,8\n":     "transpose it",
		"| | base | tuned |\n|-|-|-|\n| Output tok/s | 10 | 12 |\n": "transpose it",
		"| GPU | Speed |\n|-|-|\n| H100 | 12 |\n":                   "--map",
		"Run Info,Run Info,Timings\na,b,c\n":                        "GuideLLM's CSV",
		"scenario:\n  a: " + strings.Repeat("[", 5000):              "nested deeper",
	} {
		if err := readText(text, Options{}).Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: the error is %v, want %s", text, err, want)
		}
	}
}

func TestPaddingAfterAConsoleValue(t *testing.T) {
	clean, options := fixture(t, "vllm-console.log"), Options{StartedAt: time.Unix(1772619300, 0)}
	padded := readText(strings.Replace(clean, "640.00", "640.00\x00", 1), options)
	if diff := cmp.Diff(readText(clean, options).Runs, padded.Runs); diff != "" {
		t.Error(diff)
	}
}
