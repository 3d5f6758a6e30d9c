package ingest

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// A tableCase is a file, the pairs that each of its rows must have, and words of its notes.
type tableCase struct {
	text  string
	rows  []string
	notes []string
}

func rows(pairs ...string) []string { return pairs }

func checkTables(t *testing.T, cases map[string]tableCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			file := readText(c.text, Options{})
			wantRows(t, file, c.rows...)
			wantNotes(t, file, c.notes...)
		})
	}
}

func wantNotes(t *testing.T, file File, want ...string) {
	t.Helper()
	for _, words := range want {
		if !strings.Contains(strings.Join(file.Notes, "\n"), words) {
			t.Errorf("no note has %q: %q", words, file.Notes)
		}
	}
}

func TestHeadingsWordByWord(t *testing.T) {
	for _, c := range [][3]string{
		{"Throughput (k tok/s)", "3.1", "output_tok_s=3100"},
		{"Output tok/s (thousands)", "3.1", "output_tok_s=3100"},
		{"Output tokens/min", "1200", "output_tok_s=20"},
		{"Peak output tok/s", "70", "output_tok_s=70"},
		{"Approx. throughput", "~210 tok/s/GPU", "output_tok_s_per_gpu=210; output_tok_s=NULL"},
		{"Decode speed", "31 t/s", "output_tok_s=31"},
		{"prefill_tps", "900", "input_tok_s=900; output_tok_s=NULL"},
		{"Tput User (TPS)", "30", "user_tok_s=30; output_tok_s=NULL"},
		{"Req Tput (RPS)", "3.5", "request_per_s=3.5"},
		{"Mean TTFT latency (ms)", "75", "ttft_mean_ms=75"},
		{"TTFT (µs)", "40000", "ttft_p50_ms=40"},
		{"TTFT p50/p99 (ms)", "40/95", "ttft_p50_ms=40; ttft_p99_ms=95"},
		{"E2E mean / p99", "1.5 / 2 s", "e2e_mean_ms=1500; e2e_p99_ms=2000"},
		{"Batch size", "4", "concurrency=4"},
		{"PP", "512", "pp=NULL; extra~512"},
		{"Output tok/s", "~~700~~ 750", "output_tok_s=750"},
		{"Output tok/s", "**750**¹ 🏆", "output_tok_s=750"},
		{"Output tok/s[^a]", "750[^warm]", "output_tok_s=750"},
	} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			wantRows(t, readText("steady_output_tok_s,"+c[0]+"\n7,"+c[1]+"\n", Options{}), c[2])
		})
	}
}

func TestFiguresAboutAMetricAreNotThatMetric(t *testing.T) {
	for _, heading := range []string{
		"Output tok/s ±", "Output tok/s +/-", "Output tok/s std", "Δ Output tok/s", "Output tok/s Δ%", "Output tok/s change (%)",
		"Output tok/s per $", "tok/s/$", "tok/s per node", "TPS/W", "Total tok/s/GPU", "Out tok/s per decode GPU", "Draft tok/s",
		"TTFT p99 SLO (ms)", "TTFT p99.9 (ms)", "TTFT max (ms)", "Model load latency (ms)", "Prompt cache hit rate",
	} {
		if file := readText("Users,"+heading+"\n4,250\n", Options{}); !errors.Is(file.Err, ErrUnknownFormat) {
			t.Errorf("%q gave %d rows and the error %v", heading, len(file.Rows()), file.Err)
		}
	}
}

func TestAReadingIsCheckedAgainstItsRow(t *testing.T) {
	checkTables(t, map[string]tableCase{
		"sums beside the lengths": {
			"concurrency,prompt_target_tokens,max_new_tokens,num_requests,prompt_tokens,generated_tokens,total_time_sec,generated_tokens_per_sec\n" +
				"2,300,100,40,12000,4000,50,80\n8,300,100,40,12000,4000,16,250\n",
			rows("input_tokens=300; output_tokens=100; mean_input_tokens=300; completed=40; extra~12000", "output_tok_s=250; point=1"),
			rows(`"prompt_tokens" as the sum for mean_input_tokens`),
		},
		"sums alone": {
			"Completed,Input tokens,Output tokens,Duration (s),Output tok/s\n40,12000,4000,50,80\n",
			rows("input_tokens=300; output_tokens=100"), nil,
		},
		"a length beside a sum": {
			"Completed,Input tokens,Output tokens,Duration (s),Output tok/s\n40,2048,4000,50,80\n",
			rows("input_tokens=2048; output_tokens=100"), nil,
		},
		"a single request's tokens": {
			"generated_tokens,elapsed_seconds,tokens_per_second\n200,5,40\n", rows("output_tokens=200"), nil,
		},
		"the console's labels": {
			"configuration,max_request_concurrency,successful_requests,total_input_tokens,total_generated_tokens,output_throughput_tps\n" +
				"a,4,50,25600,6400,300\na,16,50,25600,6400,900\n",
			rows("concurrency=4; input_tokens=512; output_tokens=128", "concurrency=16; point=1; repeat=0"), nil,
		},
		"the server's context": {
			"context,prompt_tokens,streams,pp_tok_s,tg_tok_s,ttft_s\n65536,400,1,800,30,0.5\n65536,9000,1,600,27,15\n",
			rows("input_tokens=400; input_tok_s=800; output_tok_s=30", "input_tokens=9000; point=1; repeat=0; extra~65536"),
			rows(`kept "context" in extra`),
		},
		"a total": {
			"ISL,OSL,Throughput (req/s),Throughput (tok/s)\n900,100,4,4000\n",
			rows("total_tok_s=4000; output_tok_s=NULL"), rows("is taken for total_tok_s"),
		},
		"a total over the users": {
			"Streams,Total TPS,Per user tok/s\n1,50,50\n4,160,40\n", rows("output_tok_s=50", "output_tok_s=160; total_tok_s=NULL"), nil,
		},
		"one user's speed by TPOT": {
			"Users,tok/s,TPOT (ms)\n16,40,25\n", rows("user_tok_s=40; output_tok_s=NULL"), rows("1000 / TPOT"),
		},
		"one user's speed by its fall": {
			"Users,Decode tok/s\n1,60\n4,45\n16,22\n", rows("user_tok_s=60", "user_tok_s=45", "user_tok_s=22; output_tok_s=NULL"), nil,
		},
		"decoding beside the throughput": {
			"Decode tok/s,Wall tok/s\n50,42\n", rows("user_tok_s=50; output_tok_s=42"), nil,
		},
		"more than the users can get": {
			"Users,Output tok/s,Mean TPOT (ms)\n4,190,20\n8,3000,25\n",
			rows("output_tok_s=190", "output_tok_s=NULL; tpot_mean_ms=25; extra~3000; warnings=NULL"),
			rows(`line 3: "3000" under "Output tok/s" is contradicted by its row`),
		},
		"columns by name are believed": {
			"concurrency,output_tok_s,tpot_mean_ms\n8,3000,25\n", rows("output_tok_s=3000; warnings~contradict each other"), nil,
		},
		"a title against the figures": {
			"## 2 users\n\n| Output tok/s | Mean TPOT (ms) |\n|-|-|\n| 800 | 20 |\n",
			rows("concurrency=NULL; output_tok_s=800"), rows("seems to give concurrency 2"),
		},
		"phases in the rows' names": {
			"Test,tok/s\nPrefill at 8K,2000\nDecode alone,50 n=3\n", rows("input_tok_s=2000; output_tok_s=NULL", "output_tok_s=50"), nil,
		},
		"an offered rate": {
			"QPS,Output tok/s\n0.5,100\n4,790\n", rows("rate=0.5; request_per_s=NULL", "rate=4; repeat=0"), nil,
		},
		"an achieved rate": {"QPS,Output tok/s\n0.48,100\n3.91,790\n", rows("request_per_s=0.48", "rate=NULL"), nil},
		"phases under any heading": {
			"Stage,tok/s\nPrompt processing,2000\nGeneration,50\n", rows("input_tok_s=2000; output_tok_s=NULL", "output_tok_s=50"), nil,
		},
	})
}

func TestAToolsContradictoryFiguresGetAWarning(t *testing.T) {
	clean := fixture(t, "vllm.json")
	wantRows(t, readText(clean, Options{}), "warnings=NULL")
	wantRows(t, readText(strings.Replace(clean, `"output_throughput": 512`, `"output_throughput": 51`, 1), Options{}),
		"output_tok_s=51; warnings~its figures contradict each other: 2 requests a second of 256 tokens")
	const seconds = `{"output_tok_s": 40, "request_per_s": 1, "tpot_p50_ms": 0.07, "e2e_mean_ms": 3`
	wantRows(t, readText(seconds+"}", Options{}), "warnings~14286 tok/s for one user, and 40 tok/s in all")
	wantRows(t, readText(seconds+`, "rate": 1}`, Options{}), "warnings=NULL")
}

func TestAnOddCellCostsANote(t *testing.T) {
	checkTables(t, map[string]tableCase{
		"two dates": {
			"run,date,output_tok_s\na,2026-02-01,40\nb,\"2026-02-01, 2026-02-02\",42\n",
			rows("started_at=2026-02-01T00:00:00Z", "output_tok_s=42; origins.started_at=file time; extra~2026-02-02"),
			rows(`line 3: "2026-02-01, 2026-02-02" under "date" is not a date`),
		},
		"a metric in a document": {
			"| Users | Output tok/s | TTFT p99 |\n|-|-|-|\n| 1 | 40–45 | 80 ms |\n| 2 | >70 | |\n| 4 | 120 | 95 ms |\n",
			rows("output_tok_s=NULL; ttft_p99_ms=80", "output_tok_s=120"), rows("it and 1 more", `skipped the row "2"`),
		},
		"a column of unknown unit in a document": {
			"| Users | Output tok/s | TTFT p99 |\n|-|-|-|\n| 1 | 40 | 30 |\n| 4 | 120 | 2.5 |\n",
			rows("ttft_p99_ms=NULL", "ttft_p99_ms=NULL"), rows("could be seconds or milliseconds"),
		},
	})
	for text, want := range map[string]string{
		"date,output_tok_s\nspring,5\n":                          "--map 'date=extra'",
		"Users,Output tok/s\n1,50\n2,>90\n":                      `line 3: ">90"`,
		"Users,Output tok/s,TTFT (ms),Notes\n8,1,100,70\n":       "a comma may have split a number",
		"| Users | Output tok/s |\n|-|-|\n| 1 | ___ |\n\nEnd.\n": "no cell under a metric's heading is a number",
	} {
		if err := readText(text, Options{}).Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want %s", text, err, want)
		}
	}
}

// The ids are those that perfdb 0.1.0 gave.
func TestReleasedTablesKeepTheirIDsUnlessMisread(t *testing.T) {
	for _, c := range releasedTables {
		file := readText(c.text, Options{})
		wantRows(t, file, c.rows...)
		if kept := slices.Contains(runIDs(file), c.id); kept == c.misread {
			t.Errorf("%q has the ids %q, and had %s", c.text, runIDs(file), c.id)
		}
	}
}

var releasedTables = []struct {
	text    string
	id      string
	rows    []string
	misread bool
}{
	{"Users,Decode tok/s,TTFT (ms),ITL p50/p99 (ms)\n1,**40**,90,24/31\n", "8d25d4b2e7f3b60d", rows("output_tok_s=40; itl_p99_ms=31"), false},
	{"## 8 users\n\n| Name | Output tok/s |\n|-|-|\n| a | 300 |\n", "ee6afb297adb1524", rows("concurrency=8"), false},
	{"Completed,Output tokens,Duration (s),Output tok/s\n40,4000,50,80\n", "6e066871b7b60280", rows("output_tokens=100"), false},
	{"Completed,Input tokens,Duration (s),Input tok/s\n40,12000,50,240\n", "9ef8f7aa5a797ed6", rows("input_tokens=300"), true},
	{"| test | t/s |\n|-|-|\n| pp512 | 900 |\n", "d58214e3ec4837b2", rows("input_tok_s=900"), true},
	{"## Prefill\n\n| ISL | tok/s |\n|-|-|\n| 512 | 900 |\n", "df09a45723dd3ac3", rows("input_tok_s=900"), true},
}
