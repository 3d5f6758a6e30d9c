package ingest

import (
	"strings"
	"testing"
)

const printedThroughput = "```\nThroughput: 10.00 requests/s, 3000.00 total tokens/s, 1000.00 output tokens/s\n```\n\n"

func TestTablesBesideAToolsOutput(t *testing.T) {
	checkTables(t, map[string]tableCase{
		"other results are read": {
			printedThroughput + "| Name | Users | Output tok/s |\n|-|-|-|\n| theirs | 8 | 1000 |\n| ours | 8 | 1400 |\n",
			rows("output_tok_s=1000; request_per_s=10", "name=ours; output_tok_s=1400"),
			rows(`table at line 5: skipped the row "theirs", whose figures are in a tool's output`),
		},
		"a near miss is named": {
			printedThroughput + "| Users | Throughput |\n|-|-|\n| 8 | 1400 |\n",
			rows("output_tok_s=1000"), rows("table at line 5: skipped", "--map 'Throughput=output_tok_s'"),
		},
	})
}

func TestFiguresInTextAreNamed(t *testing.T) {
	const lists = "Best:\n- Throughput: 400 tok/s\n\nUnder load:\n\n- **TTFT**: 1,200ms (cold)\n- TPOT: 31ms\n- Owner: 7\n\n"
	file := readText(lists+"| Users | Output tok/s |\n|-|-|\n| 8 | 400 |\n", Options{})
	wantNotes(t, file, "the figures in the text at line 6 are not read")
	if file = readText(lists, Options{}); !skipped(file) || !strings.Contains(file.Err.Error(), "at lines 2 and 6") {
		t.Errorf("the error is %v", file.Err)
	}
}

func TestEvalScopesSummaryPastedWithoutBraces(t *testing.T) {
	text := "# Result\n```\n\"Number of concurrency\": 3,\n\"Succeed requests\": 12,\n" +
		"\"Output token throughput (tok/s)\": 41.5,\n\"Average time to first token (s)\": 1.25\n```\n- [Guide | Docs](guide.md)\n"
	file := readText(text, Options{})
	wantRows(t, file, "source=evalscope; concurrency=3; output_tok_s=41.5; ttft_mean_ms=1250")
	if len(file.Notes) > 0 {
		t.Errorf("the notes are %q", file.Notes)
	}
}

func TestARefusalNamesTheNearestHeading(t *testing.T) {
	for text, want := range map[string]string{
		"| model | throughput |\n|-|-|\n| a | 3.5 |\n":                          "--map 'throughput=output_tok_s'",
		"model,size,throughput\na,7,3.5\n":                                      "--map 'throughput=output_tok_s'",
		"## Latency\n| QPS | engine A |\n|-|-|\n| 10 | 1.2s |\n| 20 | 1.9s |\n": "--map 'engine A=COLUMN'",
		"| QPS | Tokens/sec |\n|-|-|\n| 20 | 45 |\n| 40 | 30 |\n":               "--map 'Tokens/sec=user_tok_s'",
	} {
		if file := readText(text, Options{}); file.Err == nil || !strings.Contains(file.Err.Error(), want) {
			t.Errorf("%q gave the error %v, want %s", text, file.Err, want)
		}
	}
}

func TestTheNotesSayWhatWasStored(t *testing.T) {
	checkTables(t, map[string]tableCase{
		"one count for two engines": {
			"Users,A tok/s,B tok/s,Errors\n8,500,600,3\n",
			rows(`name=a; failed=NULL; extra~"Errors":3`, "name=b; failed=NULL"), rows(`kept "Errors" in extra`),
		},
		"a column without a value": {
			"Users,Output tok/s,Mean TTFT (ms)\n8,500,n/a\n", rows("ttft_mean_ms=NULL"), rows(`stored no value from "Mean TTFT (ms)"`),
		},
		"no load": {"Name,Output tok/s\na,500\n", rows("concurrency=NULL"), rows("the load is unknown")},
		"a speed too low for its rate": {
			"Request rate,tok/s,Mean latency (s)\n30,44,1.5\n", rows("output_tok_s=NULL; e2e_mean_ms=1500"), rows("too low to be the total"),
		},
		"a speed of each request": {
			"Users,Completed,Duration (s),Total output tokens,tps\n2,10,5,1000,101\n4,10,3,1000,85\n",
			rows("user_tok_s=101; output_tok_s=NULL", "user_tok_s=85"), rows("divided by the concurrency"),
		},
		"statistics after their latency": {
			"Users,Avg latency (s),P95,P99,req_latency_median_s,Bytes/token\n8,1.5,2,2.5,1.4,96\n",
			rows(`e2e_mean_ms=1500; e2e_p95_ms=2000; e2e_p99_ms=2500; e2e_p50_ms=1400; extra~"Bytes/token":96`), nil,
		},
	})
}

func TestTitlesOfOtherGPUsOrModelsPartRuns(t *testing.T) {
	const header = "| Name | Users | Output tok/s |"
	checkTables(t, map[string]tableCase{
		"GPUs": {
			sections(header, "# Qwen3-8B\n## Phase 2B: on an RTX 4090\n## Key results", "| a | 1 | 60 |", "## Then 2x H100\nRented.\n\n---\n## Key results", "| a | 8 | 900 |"),
			rows("name=a RTX 4090", "name=a 2x H100"), rows("its title names RTX 4090"),
		},
		"models": {
			sections(header, "## Tern-8B", "| a | 1 | 60 |", "## Tern-70B", "| a | 1 | 20 |"),
			rows("name=a Tern-8B; workload_options=NULL", "name=a Tern-70B"), nil,
		},
		"the same GPU": {
			sections(header, "## L4, idle", "| a | 1 | 60 |", "## L4, busy", "| a | 8 | 300 |"), rows("name=a", "name=a; point=1"), nil,
		},
	})
}

func TestOtherPlacesOfAMetricsName(t *testing.T) {
	checkTables(t, map[string]tableCase{
		"the title, over engines": {
			"## Throughput (tokens/s)\n| Users | ours | theirs | Speedup |\n|-|-|-|-|\n| 8 | 700 | 560 | 1.25 |\n",
			rows("name=ours; concurrency=8; output_tok_s=700", "name=theirs; output_tok_s=560"), rows("(a guess)"),
		},
		"the title, over statistics": {
			"## TTFT (s)\n| Users | Mean | P99 | Max |\n|-|-|-|-|\n| 8 | 0.2 | 0.5 | 0.6 |\n",
			rows("ttft_mean_ms=200; ttft_p99_ms=500; ttft_p50_ms=NULL"), nil,
		},
		"the title, with the unit in the cells": {
			"## Average latency\n| QPS | old | new |\n|-|-|-|\n| 10 | 1.2s | 1.1s |\n| 20 | 1.9s | 1.5s |\n",
			rows("name=old; rate=10; e2e_mean_ms=1200", "name=new", "rate=20", "e2e_mean_ms=1500"), nil,
		},
		"Chinese": {
			"| 并发数 | 输入长度 | 吞吐量 (tokens/s) | 首token延迟 (ms) | 平均延迟(s) |\n|-|-|-|-|-|\n| 8 | 1024 | 450 | 120 | 2.2 |\n",
			rows("concurrency=8; input_tokens=1024; output_tok_s=450; ttft_p50_ms=120; e2e_mean_ms=2200"), nil,
		},
		"rows in a list of an object": {
			`{"model": "acme/Tern-8B", "requests": [{"output_tok_s": 9}], "sweep": [{"users": 8, "ttft_p50_ms": 70}]}`,
			rows("model=acme/Tern-8B; concurrency=8; ttft_p50_ms=70"), rows(`read the rows under "sweep"`),
		},
	})
}
