package ingest

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/schema"
)

func runIDs(file File) []string {
	var ids []string
	for _, run := range file.Runs {
		ids = append(ids, run.Results[0].RunID)
	}
	return ids
}

func aroundEachLine(before, after string) func(string) string {
	return func(text string) string {
		return before + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", after+"\n"+before) + after + "\n"
	}
}

func TestSavingChangesNothing(t *testing.T) {
	anyFile := map[string]func(string) string{
		"BOM":  func(text string) string { return "\uFEFF" + text },
		"CRLF": aroundEachLine("", "\r"),
		"UTF-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
	}
	logs := map[string]func(string) string{
		"colours":     aroundEachLine("\x1b[36m(task, pid=1234)\x1b[0m \x1b[1m", "\x1b[0m"),
		"timestamp":   aroundEachLine("2026-03-04T10:15:00.1Z INFO [bench.py:12]: ", ""),
		"progress":    aroundEachLine(" 50%|█████     | 5/10 [00:01<00:01]\r", ""),
		"quoted":      aroundEachLine(">     ", "  "),
		"spaced":      aroundEachLine("", "\n"),
		"hard spaces": func(text string) string { return strings.ReplaceAll(text, " ", "\u00a0") },
		"JSON logs":   func(text string) string { return `{"level":"info"}` + "\n" + text },
		"late":        func(text string) string { return strings.Repeat("waiting for the server\n", 4000) + text },
	}
	for name, rows := range fixtureRows {
		clean := fixture(t, name)
		want := runIDs(readText(clean, Options{}))
		for _, changes := range []map[string]func(string) string{anyFile, logs} {
			for change, apply := range changes {
				if file := Read(iotest.HalfReader(strings.NewReader(apply(clean))), "other", Options{}); rows != nil && !slices.Equal(runIDs(file), want) {
					t.Errorf("%s with %s gave other runs: %v", name, change, file.Err)
				}
			}
			if !strings.HasSuffix(name, ".log") && name != "mlperf.txt" {
				break
			}
		}
	}
}

func TestPastedYAML(t *testing.T) {
	clean := fixture(t, "llm-d.yaml")
	for _, text := range []string{
		"```yaml\n" + clean + "```\n", strings.ReplaceAll(clean, "\n", "\r"), strings.Replace(clean, ": ", ":\u00a0", 3),
	} {
		if file := readText(text, Options{}); !slices.Equal(runIDs(file), runIDs(readText(clean, Options{}))) {
			t.Errorf("%.30q gave other runs: %v", text, file.Err)
		}
	}
}

func TestJSONUnderATitle(t *testing.T) {
	for _, text := range []string{"// the tuned run\n" + fixture(t, "vllm.json"), "# Tuned\n\n```json\n" + fixture(t, "vllm.json") + "```\nMore text\n"} {
		wantRows(t, readText(text, Options{}), "output_tok_s=512")
	}
}

func TestDamageIsNamedWithItsLine(t *testing.T) {
	result, lines, log := fixture(t, "vllm.json"), fixture(t, "vllm-appended.json"), fixture(t, "vllm-console.log")
	for text, want := range map[string]string{
		lines[:len(lines)-40]: "line 3: the file ends inside a JSON value",
		strings.Replace(result, `"duration": 50.0,`, `"duration": 50.0`, 1):             "line 15: this is not valid JSON",
		strings.Replace(result, `"completed": 100`, `"completed": "many"`, 1):           `line 15: completed is "many", not a number`,
		strings.Replace(result, `"completed": 100`, `"completed": -4`, 1):               "line 15: completed is -4, not a count",
		strings.Replace(fixture(t, "vllm-2024.json"), "0.1, 0.2,", "0.1,", 1):           "ttfts has 2 entries for 3 requests",
		strings.Replace(fixture(t, "aiperf.json"), `"unit": "ms"`, `"unit": "kg"`, 1):   `unit is "kg", not a unit of time`,
		log[:strings.Index(log, "40.25")+2]:                                             "line 17: the file ends inside the result that starts on line 5",
		strings.Replace(log, "512.00", "5l2.00", 1):                                     `line 11: output token throughput (tok/s) is "5l2.00", not a number`,
		strings.Replace(result, "20260304-101500", "03/04/2026", 1):                     `line 2: "03/04/2026" could be 3 April or 4 March`,
		fixture(t, "mlperf.txt")[:300]:                                                  "the file ends inside the summary",
		strings.Replace(fixture(t, "llm-d.yaml"), "{value: 1024}", "{value: 1024}}", 1): "line 19: this is not valid YAML",
		"Title\nname,output_tok_s\na,5\nb,fast\n":                                       `line 4: "fast" under "output_tok_s" is not a number`,
		"name,output_tok_s\na,-5\n":                                                     "line 2: \"-5\" under \"output_tok_s\" is negative",
		"name,output_tok_s\na,5 ms\n":                                                   "is a time, but output_tok_s holds tokens a second",
		"name,output_tok_s\na,4,937\n":                                                  "line 2: the row has 3 cells under 2 headings",
		"name,gpu,output_tok_s\na,H100,5\nb,7":                                          "line 3: the row has 2 cells under 3 headings",
		"name,output_tok_s\na,5\n\"b,7\n":                                               "line 3: extraneous or missing \" in quoted-field",
		"phase,output_tok_s\nwarm,5\n":                                                  "is not decode, prefill or serve",
		"date,output_tok_s\n2026-03-04 10:00 PST,5\n":                                   "write an offset",
		"| gpu | output_tok_s |\n|--|--|\n| a | 5 |\n| b | 7":                           "line 4: the row does not end in a bar",
		"run_id,gpu,output_tok_s\n0123456789abcdef,a,5\n0123456789abcdef,b,7\n":         "line 3: run 0123456789abcdef has another name, time or setup",
	} {
		if file := readText(text, Options{}); file.Err == nil || skipped(file) || !strings.Contains(file.Err.Error(), want) || file.Runs != nil {
			t.Errorf("%d runs and the error %v, want %s", len(file.Runs), file.Err, want)
		}
	}
}

func TestFilesWithoutAMeasurement(t *testing.T) {
	for text, want := range map[string]error{
		"":                        ErrUnknownFormat,
		"PK\x03\x04\x00\x00":      ErrUnknownFormat,
		`{"name": "a package"}`:   ErrUnknownFormat,
		"TTFT, TPOT\nare, what\n": ErrUnknownFormat,
		"# Guide\nInstall.\nServe.\nMeasure.\n| Metric | Value |\n|--|--|\n| TTFT | 5 ms |\n": ErrUnknownFormat,
		"request_id,ttft\n1,0.5\n2,0.6\n":                                                              ErrUnknownFormat,
		"Run Info,Run Info,Request Latency\nRun ID,Run Index,Sec\nab,0,1.5\n":                          ErrUnknownFormat,
		`{"reportFormat": "CTRF", "results": {"tests": [{"name": "inference-perf"}]}}`:                 ErrNoMeasurement,
		`{"load_summary": {}, "successes": {"count": 7}, "failures": {}}`:                              ErrNoMeasurement,
		"== Serving Benchmark Result ==\nSuccessful requests: 1100\nRequest throughput (req/s): xxx\n": ErrNoMeasurement,
	} {
		if err := readText(text, Options{}).Err; !errors.Is(err, want) {
			t.Errorf("%q: the error is %v, want %v", text, err, want)
		}
	}
}

type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r)
	}
	return len(p), nil
}

func TestLimits(t *testing.T) {
	folder := folderOf(t, "huge.json", `{"a": "`+strings.Repeat("b", 600), "model.safetensors", "")
	for _, name := range []string{"huge.json", "model.safetensors"} {
		if err := os.Truncate(filepath.Join(folder, name), MaxFileSize+1); err != nil {
			t.Fatal(err)
		}
	}
	if files := ReadPaths([]string{folder}, Options{}); !errors.Is(files[0].Err, errTooLarge) || !skipped(files[1]) {
		t.Errorf("the errors are %v and %v", files[0].Err, files[1].Err)
	}
	endless := io.MultiReader(strings.NewReader(`{"a": "`), repeated('b'))
	if err := Read(endless, "endless", Options{}).Err; !errors.Is(err, jsondoc.ErrTooLarge) {
		t.Errorf("an endless string: %v", err)
	}
	bomb := "scenario:\n  a0: &a0 [xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx]\n"
	for i := '1'; i <= '9'; i++ {
		bomb += "  a" + string(i) + ": &a" + string(i) + " [" + strings.Repeat("*a"+string(i-1)+", ", 9) + "x]\n"
	}
	if err := readText(bomb, Options{}).Err; !errors.Is(err, errYAMLTooLarge) {
		t.Errorf("aliases of aliases: %v", err)
	}
}

func TestOptionsFillInAndKeepTheID(t *testing.T) {
	options := Options{
		Name: "nightly", Tags: map[string]string{"pr": "1", "by": "ci"}, StartedAt: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC),
		Model: "acme/Other", GPU: "GB200", EngineVersion: "0.20.1.dev3+gabc123def", LaunchCmd: "vllm serve -tp 4 --api-key sk-fixture", LaunchID: "first",
		Workload: schema.Workload{InputTokens: new(130), Concurrency: new(64)},
	}
	bare := readText(fixture(t, "aicr.log"), options)
	wantRows(t, bare, `name=nightly; tags.pr=1; started_at=2026-01-02T00:00:00Z; model=acme/Other; gpu=GB200; gpu_count=4; engine_commit=abc123def;
		launch_id=first; input_tokens=130; concurrency=64; output_tok_s_per_gpu=5125.1875`)
	wantNothingPrivate(t, bare)
	tagged := readText(fixture(t, "vllm.json"), options)
	wantRows(t, tagged, "tags.pr=280; tags.by=ci; started_at=2026-03-04T10:15:00Z; model=acme/Tern-8B-FP8; gpu=H200; concurrency=8; input_tokens=130; mean_input_tokens=128")
	if len(bare.Notes) != 0 || len(tagged.Notes) != 5 {
		t.Errorf("want a note for each option that the file overrules, not %q and %q", bare.Notes, tagged.Notes)
	}
	// Stored runs carry these ids, so they must never change.
	if got := append(runIDs(bare), runIDs(tagged)...); !slices.Equal(got, []string{"0caced0a519e77a3", "87b536ee52ea5be3"}) ||
		!slices.Equal(got[1:], runIDs(readFixture(t, "vllm.json"))) {
		t.Errorf("the ids are %q", got)
	}
}

func TestAGrownFileDoublesNothing(t *testing.T) {
	for _, text := range []string{fixture(t, "vllm-appended.json"), "concurrency,output_tok_s\n1,10\n2,20\n2,21\n4,40"} {
		stored, rows := map[string]bool{}, 0
		lines := strings.Split(text, "\n")
		for n := 2; n <= len(lines); n++ {
			file := readText(strings.Join(lines[:n], "\n"), Options{Stored: func(id string) bool { return stored[id] }})
			for _, run := range file.Runs {
				if !stored[run.Results[0].RunID] {
					stored[run.Results[0].RunID], rows = true, rows+len(run.Results)
				}
			}
			if rows != len(file.Rows()) || rows == 0 {
				t.Errorf("%d lines: %d rows stored of %d", n, rows, len(file.Rows()))
			}
		}
	}
}

func TestRunsWithoutADateFollowTheirFile(t *testing.T) {
	path := filepath.Join(folderOf(t, "runs.jsonl", fixture(t, "sglang.jsonl")), "runs.jsonl")
	modified := time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)
	if err := os.Chtimes(path, modified, modified); err != nil {
		t.Fatal(err)
	}
	rows := ReadPaths([]string{path}, Options{})[0].Rows()
	if !rows[1].StartedAt.Equal(modified) || !rows[0].StartedAt.Before(modified) || rows[0].Origins["started_at"] != "file time" {
		t.Errorf("started at %v and %v, from %q", rows[0].StartedAt, rows[1].StartedAt, rows[0].Origins)
	}
}
