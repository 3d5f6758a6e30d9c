package ingest

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"perfdb/schema"
)

// fuzzFrom mutates the fixtures that match. Whatever is read must be fit to store.
func fuzzFrom(f *testing.F, patterns ...string) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
		if len(paths) == 0 {
			f.Fatalf("no fixture matches %s", pattern)
		}
		for _, path := range paths {
			f.Add(fixture(f, filepath.Base(path)))
		}
	}
	f.Fuzz(wantFitToStore)
}

func wantFitToStore(t *testing.T, text string) {
	file := readText(text, Options{})
	if (file.Err == nil) == (len(file.Runs) == 0) {
		t.Fatalf("%d runs and the error %v", len(file.Runs), file.Err)
	}
	for _, row := range file.Rows() {
		if !schema.ValidRunID(row.RunID) || row.Extra != "" && !json.Valid([]byte(row.Extra)) {
			t.Fatalf("the id %q or the extra %q", row.RunID, row.Extra)
		}
		for _, metric := range schema.Metrics() {
			if value, _ := metric.Of(&row); value < 0 {
				t.Fatalf("%s is %v in %s", metric.Name, value, text)
			}
		}
	}
}

// Random bytes seldom leave JSON valid, so this gives each value in turn another type.
func TestValuesOfTheWrongType(t *testing.T) {
	wrong := []string{"null", `"x"`, "[[]]", "-1", "1e999"}
	var replace func(text string, value gjson.Result)
	replace = func(text string, value gjson.Result) {
		value.ForEach(func(_, inner gjson.Result) bool {
			for _, other := range wrong {
				wantFitToStore(t, text[:inner.Index]+other+text[inner.Index+len(inner.Raw):])
			}
			if inner.Type == gjson.JSON {
				replace(text, inner)
			}
			return true
		})
	}
	for name := range fixtureRows {
		if text := fixture(t, name); strings.Contains(name, ".json") {
			replace(text, gjson.Parse(text))
		}
	}
}

func TestTextWithAPieceMissing(t *testing.T) {
	for name := range fixtureRows {
		text := fixture(t, name)
		for at := 0; at < len(text) && !strings.Contains(name, ".json"); at += 5 {
			wantFitToStore(t, text[:at])
			wantFitToStore(t, text[:at]+text[min(at+7, len(text)):])
		}
	}
}

func FuzzVLLM(f *testing.F)          { fuzzFrom(f, "vllm*.json") }
func FuzzSGLang(f *testing.F)        { fuzzFrom(f, "sglang.jsonl") }
func FuzzConsole(f *testing.F)       { fuzzFrom(f, "*-console.log") }
func FuzzInferencePerf(f *testing.F) { fuzzFrom(f, "inference-perf*") }
func FuzzDecodeBench(f *testing.F)   { fuzzFrom(f, "llm-inference-bench.json") }
func FuzzAIPerf(f *testing.F)        { fuzzFrom(f, "aiperf*", "genai-perf*.json") }
func FuzzAIPerfCSV(f *testing.F)     { fuzzFrom(f, "genai-perf.csv") }
func FuzzGuideLLM(f *testing.F)      { fuzzFrom(f, "guidellm*") }
func FuzzInferenceMax(f *testing.F)  { fuzzFrom(f, "inferencemax.json") }
func FuzzLLMD(f *testing.F)          { fuzzFrom(f, "llm-d.yaml") }
func FuzzMLPerf(f *testing.F)        { fuzzFrom(f, "mlperf.txt") }
func FuzzLLMPerf(f *testing.F)       { fuzzFrom(f, "llmperf.json") }
func FuzzAICR(f *testing.F)          { fuzzFrom(f, "aicr*") }
func FuzzVLLMLogs(f *testing.F)      { fuzzFrom(f, "vllm-*.log") }
func FuzzTRTLLM(f *testing.F)        { fuzzFrom(f, "trtllm-bench*") }
func FuzzGenAIBench(f *testing.F)    { fuzzFrom(f, "genai-bench.json") }
func FuzzEvalScope(f *testing.F)     { fuzzFrom(f, "evalscope*") }
func FuzzMarkdown(f *testing.F)      { fuzzFrom(f, "matrix.txt") }

func FuzzTable(f *testing.F) {
	f.Add("Date;Time;ISL/OSL;GPUs;flags;tags;extra;TTFT\n14.03.2026;10:00;8K/1K;8x H100;-tp 2;a=1;{};1,03 s\n")
	fuzzFrom(f, "table.csv")
}

func FuzzRows(f *testing.F) {
	rows, _ := json.Marshal(Builtin()[1].Rows())
	f.Add(string(rows))
	fuzzFrom(f)
}
