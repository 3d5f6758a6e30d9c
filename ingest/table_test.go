package ingest

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"perfdb/internal/output/render"
	"perfdb/schema"
)

func TestHeadings(t *testing.T) {
	for _, c := range [][3]string{
		{"Output tokens/s", "4,937.5", "output_tok_s=4937.5"},
		{"OUTPUT_TOK_S", "1.2k", "output_tok_s=1200"},
		{"Output token throughput (tok/s)", "**~27,300.0 tokens/s**", "output_tok_s=27300"},
		{"outputThroughput", "12.5 ± 0.4", "output_tok_s=12.5"},
		{"Total tok/s", "99 (+13%)", "total_tok_s=99; output_tok_s=NULL"},
		{"Throughput (req/s)", "2.52", "request_per_s=2.52"},
		{"Per request tok/s", "38.3", "user_tok_s=38.3"},
		{"TTFT (s)", "3.70", "ttft_p50_ms=3700"},
		{"TTFT (s)", "250 ms", "ttft_p50_ms=250"},
		{"TTFT", "1.1 s", "ttft_p50_ms=1100"},
		{"P99 TTFT [ms]", "219", "ttft_p99_ms=219"},
		{"99th percentile time to first token, sec", "2", "ttft_p99_ms=2000"},
		{"median_e2el_ms", "8", "e2e_p50_ms=8"},
		{"Avg TPOT (ms/token)", "9.5", "tpot_mean_ms=9.5"},
		{"Min TTFT (ms)", "5", "ttft_p50_ms=NULL; extra~Min TTFT"},
		{"TTFT p99.9 (ms)", "5", "ttft_p99_ms=NULL"},
		{"Context", "8K", "input_tokens=8192"},
		{"Input tokens", "366.5", "input_tokens=367; mean_input_tokens=366.5"},
		{"ISL/OSL", "128/2K", "input_tokens=128; output_tokens=2048"},
		{"Prompt", "Tell a story", "input_tokens=NULL; extra~story"},
		{"Concurrency", "2,000", "concurrency=2000"},
		{"Concurrency", "—", "concurrency=NULL"},
		{"Request rate", "inf", "rate=NULL"},
		{"Duration (min)", "1.5", "duration_s=90"},
		{"Successful requests", "4000 / 4000 (0 failures)", "completed=4000"},
		{"Hardware", "8x H100", "gpu=H100; gpu_count=8"},
		{"Name", "<b>`a`</b> **b**", "name=<b>`a`</b> **b**"},
		{"Precision", "FP8", "quantization=fp8"},
		{"flags.max_num_seqs", "512", "flags.max-num-seqs=512"},
		{"flags", "--max-num-seqs 512 -tp 2", "flags.max-num-seqs=512"},
		{"tags", "{pr=280, by=ci}", "tags.pr=280; tags.by=ci"},
		{"launch_cmd", "vllm serve acme/T -tp 2 --api-key sk-fixture", "model=acme/T; gpu_count=2"},
		{"API key", "sk-fixture", "extra=NULL"},
		{"Status", "OOM", "status=failed; steady_output_tok_s=NULL"},
		{"Output tok/s", "Over capacity", "status=over_capacity"},
		{"run_id", "../../escape", "tags.run_id=../../escape"},
		{"Date", "14/03/2026 09:30", "started_at=2026-03-14T09:30:00Z"},
		{"Date", "3/14/26 2:05 PM", "started_at=2026-03-14T14:05:00Z"},
		{"Date", "04.03.2026", "started_at=2026-03-04T00:00:00Z"},
		{"Date", "March 4, 2026", "started_at=2026-03-04T00:00:00Z"},
		{"Date", "4-Mar-26", "started_at=2026-03-04T00:00:00Z"},
		{"Date", "46085", "started_at=2026-03-04T00:00:00Z"},
		{"Time", "2026-03-04 10:00:00+02", "started_at=2026-03-04T08:00:00Z"},
	} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			file := readText(fmt.Sprintf("steady_output_tok_s,%q\n7,%q\n", c[0], c[1]), Options{})
			wantRows(t, file, c[2])
			wantNothingPrivate(t, file)
			if !schema.ValidRunID(file.Rows()[0].RunID) {
				t.Errorf("the run's id is %q", file.Rows()[0].RunID)
			}
		})
	}
}

func TestARowOfZerosFailed(t *testing.T) {
	file := readText("concurrency,output_tok_s,ttft_p50_ms\n1,0,0\n2,,\n", Options{})
	wantRows(t, file, "concurrency=1; status=failed; output_tok_s=NULL; ttft_p50_ms=NULL")
}

func TestTableSpellingsGiveOneRun(t *testing.T) {
	const clean = "name,date,concurrency,output_tok_s,TTFT p50 (s)\nbase,2026-03-14,1024,1219.6,1.03\nbase,2026-03-14,8,75.8,0.25\n"
	for name, text := range map[string]string{
		"semicolons":       "name;date;concurrency;output_tok_s;TTFT p50 (s)\nbase;14.03.2026;1.024;1.219,6;1,030\nbase;14.03.2026;8;75,8;0,25\n",
		"tabs":             strings.ReplaceAll(clean, ",", "\t"),
		"title":            "Results, March\n\nTTFT, TPOT\n" + clean,
		"empty rows":       strings.ReplaceAll(clean, "\n", "\n,,,,\n\n"),
		"footer":           clean + "Measured on a quiet machine,,,,\n",
		"total":            clean + "Total,,1032,1295.4,\n",
		"units row":        strings.Replace(clean, " (s)\n", "\n,,-,tok/s,s\n", 1),
		"fenced":           "```csv\n" + clean + "```\n",
		"header again":     strings.Replace(clean, "1.03\n", "1.03\nname,date,concurrency,output_tok_s,TTFT p50 (s)\n", 1),
		"padding":          strings.ReplaceAll(strings.ReplaceAll(clean, ",", " , "), "\n", ",,\n"),
		"carriage returns": strings.ReplaceAll(clean, "\n", "\r"),
		"case and dates":   "NAME,Date,Concurrency,Output_Tok_S,ttft P50 (S)\nbase,03/14/2026,1K,\"1,219.6\",\"1,030 ms\"\nbase,14 Mar 2026,8,75.8,0.25\n",
		"Markdown": "# Results\n\n| name | date | concurrency | output\\_tok\\_s | TTFT p50 |\n|:--|--|--:|--:|--:|\n" +
			"| base | 2026-03-14 | 1,024 | **1 219.6** | 1,030 ms |\n| base | 2026-03-14 | 8 | 75.8 | 0.25 s |\n\nThe end.\n",
		"JSON": `[{"name":"base","started_at":"2026-03-14","concurrency":1024,"output_tok_s":1219.6,"ttft_p50_ms":1030},
			{"name":"base","started_at":"2026-03-14","concurrency":8.0,"output_tok_s":75.8,"ttft_p50_ms":250}]`,
	} {
		file := readText(text, Options{})
		if diff := cmp.Diff(readText(clean, Options{}).Runs, file.Runs); diff != "" || file.Err != nil {
			t.Errorf("%s: %v\n%s", name, file.Err, diff)
		}
	}
}

func TestAmbiguousCells(t *testing.T) {
	for _, c := range []struct {
		text, message string
		settle        Options
		want          string
	}{
		{"gpu;output_tok_s\nH100;1,030\n", `line 2: "1,030" under "output_tok_s" could be 1030 or 1.03; give --decimal`, Options{Decimal: "comma"}, "output_tok_s=1.03"},
		{"gpu\toutput_tok_s\nH100\t1,030\n", "--decimal", Options{Decimal: "point"}, "output_tok_s=1030"},
		{"date,output_tok_s\n03/04/2026,5\n", "could be 3 April or 4 March; give --date-order", Options{DateOrder: "dmy"}, "started_at=2026-04-03T00:00:00Z"},
		{"gpu,TTFT p50\nH100,3.7\n", "could be seconds or milliseconds", Options{Map: map[string]string{"ttft p50": "ttft_p50_ms:s"}}, "ttft_p50_ms=3700"},
		{"gpu,Speed\nH100,50\n", "--map", Options{Map: map[string]string{"Speed": "output_tok_s"}}, "output_tok_s=50"},
		{"name,output_tok_s\nM\xfcller,5\n", "--encoding", Options{Encoding: "windows-1252"}, "name=Müller"},
	} {
		if err := readText(c.text, Options{}).Err; err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%q: the error is %v, want %s", c.text, err, c.message)
		}
		wantRows(t, readText(c.text, c.settle), c.want)
	}
}

func TestAssumptionsAreNoted(t *testing.T) {
	file := readText("Config,Tok/s,TTFT,Colour\na,\"4,937\",250,red\na,5000,260,blue\n", Options{Map: map[string]string{"Color": "tags.colour"}})
	wantRows(t, file, "output_tok_s=4937; ttft_p50_ms=250; point=0; repeat=0", "point=0; repeat=1")
	for _, want := range []string{`"Tok/s" as output_tok_s`, "as milliseconds", "--decimal comma", `kept "Colour" in extra`, "as repeats", `names "Color"`} {
		if !strings.Contains(strings.Join(file.Notes, "\n"), want) {
			t.Errorf("no note has %q: %q", want, file.Notes)
		}
	}
}

func TestRowsThatShareNameTimeAndSetupAreOneRun(t *testing.T) {
	file := readText("name,date,Time,gpu,concurrency,output_tok_s\n"+
		"a,2026-03-04,10:00,H100,1,10\na,2026-03-04,10:00,H200,1,20\na,2026-03-04,11:00,H100,1,30\na,2026-03-04,10:00,H100,2,40\n", Options{})
	wantRows(t, file, "output_tok_s=10", "output_tok_s=20", "started_at=2026-03-04T11:00:00Z", "output_tok_s=40; point=1")
	if rows := file.Rows(); len(file.Runs) != 3 || rows[0].RunID != rows[3].RunID || rows[0].LaunchID == rows[3].LaunchID {
		t.Errorf("%d runs; want 3, the first with two launches", len(file.Runs))
	}
}

func TestOwnOutputComesBackUnchanged(t *testing.T) {
	text := rapid.OneOf(rapid.SampledFrom([]string{"=1+1", "'quoted", "-", "NULL", "n/a", " a, \"b\" ", "a\nb", "1,030", "**x**", "#1", "| a |\n|---|",
		"\x1b[31mred", "Serving Benchmark Result ===", "MLPerf Results Summary"}), rapid.StringMatching(`[a-zü;\t' =-]{1,8}`))
	number := rapid.Float64Range(0, 1e9)
	rapid.Check(t, func(t *rapid.T) {
		rows := readText(`{"started_at":"2026-03-04T10:00:00.123456Z","output_tok_s":1}`, Options{}).Rows()
		row := &rows[0]
		row.Name, row.GPU, row.Tags = text.Draw(t, "name"), text.Draw(t, "gpu"), map[string]string{text.Draw(t, "key"): text.Draw(t, "tag")}
		row.Warnings, row.Extra, row.Spec = []string{text.Draw(t, "warning")}, `{"b": 1.50, "a": "<x>"}`, `{"isl":[128]}`
		row.OutputTokS, row.TTFTP50, row.MeanInputTokens = new(number.Draw(t, "speed")), new(number.Draw(t, "ttft")), new(10.5)
		row.RunStatus, row.Model, row.Point, row.Repeat, row.UpdatedAt = schema.RunInterrupted, "acme/T-FP8", 3, 2, row.StartedAt
		row.Derive()
		for _, format := range []render.Format{render.FormatJSON, render.FormatCSV} {
			var output bytes.Buffer
			render.New(&output, format).Rows(rows)
			file := readText(output.String(), Options{})
			if len(file.Runs) != 1 {
				t.Fatalf("%s: %v", format, file.Err)
			}
			if diff := cmp.Diff(schema.Results.Values(row), schema.Results.Values(&file.Rows()[0])); diff != "" {
				t.Fatalf("%s: %s", format, diff)
			}
		}
	})
}
