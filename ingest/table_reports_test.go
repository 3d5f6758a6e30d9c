package ingest

import (
	"strings"
	"testing"
)

func TestATitleWithABarIsNoHeader(t *testing.T) {
	const printed = `## Small model <a id="small"></a>

        NVIDIA GenAI-Perf | LLM Metrics
┏━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┳━━━━━━━━┳━━━━━━━━┓
┃                         Statistic ┃    avg ┃    p99 ┃
┡━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━╇━━━━━━━━╇━━━━━━━━┩
│          Time to first token (ms) │  20.00 │  30.00 │
│          Inter token latency (ms) │   5.00 │   6.00 │
│            Output sequence length │ 100.50 │ 120.00 │
│ Output token throughput (per sec) │ 201.00 │    N/A │
│      Request throughput (per sec) │   2.00 │    N/A │
└───────────────────────────────────┴────────┴────────┘

`
	file := readText(printed+strings.NewReplacer("Small", "Large", "30.00", "45.00").Replace(printed), Options{})
	wantRows(t, file,
		"name=Small model; ttft_p99_ms=30; tpot_mean_ms=5; mean_output_tokens=100.5; output_tok_s=201; request_per_s=2",
		"name=Large model; ttft_p99_ms=45")
	wantNotes(t, file, `"Output sequence length" as output_tokens`)
}

func TestTimeWeightedThroughputsAreNoRuns(t *testing.T) {
	printed := func(title string, rows ...string) string {
		return "  NVIDIA AIPerf | " + title + "\n┏━━━┳━━━┳━━━┓\n┃ Metric ┃ avg ┃ p99 ┃\n┡━━━╇━━━╇━━━┩\n│ " +
			strings.Join(rows, " │\n│ ") + " │\n└───┴───┴───┘\n"
	}
	file := readText(printed("LLM Metrics: Active",
		"Active Decode Throughput (tokens/sec) │ 940.00 │ 1,700.00", "Active Total Throughput (tokens/sec) │ 3,300.00 │ 9,000.00")+
		printed("LLM Metrics",
			"Time to First Token (ms) │ 15.50 │ 22.00", "Output Token Throughput (tokens/sec) │ 900.00 │ N/A"), Options{})
	wantRows(t, file, "output_tok_s=900; total_tok_s=NULL; ttft_p99_ms=22")
}

func TestATableOfStatisticsForEachLatency(t *testing.T) {
	const (
		ttft = "| Percentile | Time (ms) | Time (s) |\n|-|-|-|\n| Mean | 900 | ~0.9s |\n| Median (p50) | 800 | ~0.8s |\n\n"
		tpot = "| Percentile | Value |\n|-|-|\n| p50 | 20 ms |\n| p99 | 0.04 s |\n\n"
	)
	checkTables(t, map[string]tableCase{
		"one point": {
			"# Report\n## Time to First Token (TTFT)\n" + ttft + "## TPOT\n" + tpot,
			rows("ttft_mean_ms=900; ttft_p50_ms=800; tpot_p50_ms=20; tpot_p99_ms=40"), rows("more of the same point"),
		},
		"two loads": {
			"**TTFT at 2 rps:**\n\n" + ttft + "**TPOT at 8 rps:**\n\n" + tpot,
			rows("rate=2; ttft_p50_ms=800; tpot_p50_ms=NULL", "rate=8; tpot_p50_ms=20"), rows("its title gives rate 8"),
		},
		"two sections": {
			"# Before\n## TTFT\n" + ttft + "# After\n## TPOT\n" + tpot,
			rows("name=Before; tpot_p50_ms=NULL", "name=After; tpot_p50_ms=20"), nil,
		},
		"one latency twice": {
			"## TPOT\n" + tpot + "## TPOT\n" + strings.Replace(tpot, "20", "25", 1),
			rows("name=table 1; tpot_p50_ms=20", "name=table 2; tpot_p50_ms=25"), nil,
		},
	})
}

func TestAHeadingsOwnWordStands(t *testing.T) {
	checkTables(t, map[string]tableCase{
		"a test of decoding under a title about prompts": {
			"## Prompt processing\n| Model | pp512 | tg128 |\n|-|-|-|\n| m | 900 | 40 |\n",
			rows("phase=prefill; input_tok_s=900", "phase=decode; output_tok_s=40; input_tok_s=NULL"), nil,
		},
		"an aggregate that falls": {
			"Users,Aggregate tok/s\n1,280\n4,90\n8,100\n",
			rows("output_tok_s=280", "output_tok_s=90; user_tok_s=NULL", "output_tok_s=100"), nil,
		},
		"bytes under a title that names a speed": {
			"# Decode tok/s\n| Model | vLLM | SGLang | Bytes/token | Bytes |\n|-|-|-|-|-|\n| m | 90 | 80 | 4096 | 7 |\n",
			rows(`name=vLLM; output_tok_s=90; extra~"Bytes/token":4096`, "name=SGLang; output_tok_s=80"), nil,
		},
		"a load that is spelt out": {
			"| Concurrency | Output tok/s |\n|-|-|\n| c=1 | 50 |\n| c=16 | 600 |\n| rate=2 | 70 |\n",
			rows("concurrency=1", "concurrency=16", "concurrency=NULL"), rows(`"rate=2" under "Concurrency" is not a number`),
		},
		"other spellings of a latency": {
			"Users,Avg Lat.(s),Time to First Token (TTFT) Mean (ms),TPOT (Mdn) ms,e2e_request_latency_p95 (s)\n8,2,90,12,3\n",
			rows("e2e_mean_ms=2000; ttft_mean_ms=90; tpot_p50_ms=12; e2e_p95_ms=3000"), nil,
		},
	})
}

func TestNoSizeIsOfferedAsASpeed(t *testing.T) {
	for _, text := range []string{
		"# Decode speed\n| Model | Bytes/token |\n|-|-|\n| m | 4096 |\n",
		"| Model | Input/Output sequence length |\n|-|-|\n| m | 4096 |\n",
	} {
		if file := readText(text, Options{}); !skipped(file) || strings.Contains(file.Err.Error(), "nearest") {
			t.Errorf("%q: the error is %v", text, file.Err)
		}
	}
}

func TestAToolsOwnTableIsNotCalledSkipped(t *testing.T) {
	const text = "| Key | Value |\n|-|-|\n| Succeed requests | 10 |\n| Output token throughput (tok/s) | 500 |\n\n" +
		"Percentile results:\n| Percentiles | TTFT (s) | ITL (s) |\n|-|-|-|\n| 50% | 0.02 | 0.01 |\n| 99% | 0.05 | 0.03 |\n\n" +
		"# Other\n| Users | Output tok/s |\n|-|-|\n| 8 | 400 |\n"
	file := readText(text, Options{})
	wantRows(t, file, "source=evalscope; ttft_p99_ms=50", "output_tok_s=400")
	if notes := strings.Join(file.Notes, "\n"); strings.Contains(notes, "skipped") {
		t.Errorf("the notes are %s", notes)
	}
}
