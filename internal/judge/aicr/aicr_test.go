package aicr

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/judge"
	"perfdb/internal/test/rowtest"
)

const (
	measured = "source=aicr model=org/small gpu=GB200 gpus=4 concurrency=64 output_tok_s=20000 ttft_p99_ms=200 "
	head     = "kind: RecipeMetadata\nspec:\n"
)

func blockOf(t *testing.T, run string, tight bool) *Block {
	t.Helper()
	baseline, err := judge.NewBaseline(new(rowtest.Diary).Select(measured+run), judge.BaselineOptions{Margin: 0.1})
	if err != nil {
		t.Fatal(err)
	}
	block, err := NewBlock(baseline, tight, Node{})
	if err != nil {
		t.Fatal(err)
	}
	return block
}

// update also holds that a second update changes nothing, and that the result gates.
func update(t *testing.T, block *Block, overlay string) string {
	t.Helper()
	once, _, err := block.Update([]byte(overlay))
	if err != nil {
		t.Fatal(err)
	}
	twice, _, err := block.Update(once)
	if diff := cmp.Diff(string(once), string(twice)); err != nil || diff != "" {
		t.Errorf("a second update: %v\n%s", err, diff)
	}
	if parsed, err := Parse(once); err != nil || parsed.Validate() != nil {
		t.Errorf("the result is no gate:\n%s", once)
	}
	return string(once)
}

func withoutComment(text string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), isGenerated), "")
}

func TestBlock(t *testing.T) {
	const want = `validation:
  performance:
    checks:
      - inference-perf
    # perfdb: Measured throughput 20000 tok/s, TTFT p99 200 ms,
    # perfdb: on 4 x GB200, org/small, 128→128 c=64.
    # perfdb: From test (aicr), run ids:
    # perfdb:   000001abcdef0123
    # perfdb: Limits: margin of 10% from the geometric mean.
    # perfdb: With aicr's 10% tolerance, the gate is >= 16200 tok/s and <= 242 ms.
    constraints:
      - name: inference-model
        value: org/small
      - name: inference-concurrency-per-gpu
        value: "16"
      - name: inference-throughput
        value: ">= 18000"
      - name: inference-ttft-p99
        value: "<= 220"
`
	block := blockOf(t, "", false)
	if got, warnings := block.YAML(); got != want || len(warnings)+len(block.Warnings) > 0 {
		t.Errorf("%s\nwarnings: %v %v", cmp.Diff(want, got), warnings, block.Warnings)
	}
	tight, _ := blockOf(t, "", true).YAML()
	for _, part := range []string{`">= 20000"`, `"<= 200"`, "the gate is >= 18000 tok/s and <= 220 ms"} {
		if !strings.Contains(tight, part) {
			t.Errorf("no %s in the tight block:\n%s", part, tight)
		}
	}
	if warnings := blockOf(t, "source=perfdb api=completions osl=2048", false).Warnings; len(warnings) != 3 {
		t.Errorf("another tool, API and length gave %q", warnings)
	}
}

// Each case is a diff: lines with + appear, lines with - go, and the others stay.
func TestUpdateChangesOnlyWhatItMust(t *testing.T) {
	items := func(indent int) string {
		var lines []string
		block := blockOf(t, "", false)
		for _, c := range slices.Concat(block.inputs, block.limits) {
			lines = append(lines, c.lines(indent)...)
		}
		return "+" + strings.Join(lines, "\n+")
	}
	for name, diff := range map[string]string{
		"no validation": `
   base: x  # inherited
+  validation:
+    performance:
+      checks:
+        - inference-perf
+      constraints:
` + items(8) + `
 
 # about the metadata
 metadata: {name: x}`,
		"between other phases, with other constraints": `
   constraints:
     - name: inference-throughput
       value: "not this one"
   note: |
     performance:
       text
   validation:
     deployment:
       checks: [a]
+    performance:
+      checks:
+        - inference-perf
+      constraints:
` + items(8) + `
     # about conformance
     conformance:
       checks: [b]`,
		"empty lists": `
   validation:
     performance:
-      checks: []  # off for now
-      constraints: [ ]
+      checks:  # off for now
+        - inference-perf
+      constraints:
` + items(8),
		"four spaces and an empty map": `
     validation:
-        performance: {}
+        performance:
+            checks:
+                - inference-perf
+            constraints:
` + items(16),
		"lists at their key's indent": `
   validation:
     performance:
       checks:
       - nccl-all-reduce-bw
+      - inference-perf
       constraints:
       - name: nccl-all-reduce-bw
         value: ">= 40"
` + items(6),
		"values in every style": `
   validation:
     performance:
-      checks: [nccl-all-reduce-bw]
+      checks: [nccl-all-reduce-bw, inference-perf]
       # ≈ by hand
       constraints:
         - {name: inference-model, value: org/small}
         - name: inference-concurrency-per-gpu
           value: 16
-        - value:   '>= 5'   # a guess
+        - value:   '>= 18000'   # a guess
           name: inference-throughput
-        - {name: inference-ttft-p99, value: <= 9 }
+        - {name: inference-ttft-p99, value: "<= 220" }
         - name: inference-throughput
           value: ">= 1"`,
	} {
		before, after := head, head
		for line := range strings.SplitSeq(diff[1:], "\n") {
			if line[0] != '+' {
				before += line[1:] + "\n"
			}
			if line[0] != '-' {
				after += line[1:] + "\n"
			}
		}
		for form, save := range map[string]func(string) string{
			"plain":            func(s string) string { return s },
			"Windows":          func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
			"no final newline": func(s string) string { return "# licence\n---\n" + strings.TrimSuffix(s, "\n") },
		} {
			t.Run(name+"/"+form, func(t *testing.T) {
				if diff := cmp.Diff(save(after), withoutComment(update(t, blockOf(t, "", false), save(before)))); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestALaterUpdateReplacesTheComment(t *testing.T) {
	first := update(t, blockOf(t, "", false), head+"  base: x\n")
	faster := blockOf(t, "output_tok_s=30000", false)
	if diff := cmp.Diff(update(t, faster, head+"  base: x\n"), update(t, faster, first)); diff != "" {
		t.Error(diff)
	}
}

func TestANameCannotLeaveTheComment(t *testing.T) {
	block := blockOf(t, "", false)
	block.comment[0] += "\nkind: Other\u2028x: y"
	if text := withoutComment(update(t, block, head+"  base: x\n")); strings.Contains(text, "Other") {
		t.Error(text)
	}
}

func constraints(pairs ...string) string {
	text := head + "  validation:\n    performance:\n      checks: [inference-perf]\n      constraints:\n"
	for pair := range slices.Chunk(pairs, 2) {
		text += fmt.Sprintf("        - name: %s\n          value: %q\n", pair[0], pair[1])
	}
	return text
}

func TestUpdateRefuses(t *testing.T) {
	bomb := head + "  a0: &a0 [xxxxxxxx, xxxxxxxx]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for _, c := range []struct{ overlay, run, want string }{
		{constraints(modelName, "org/large"), "", "the overlay's model is org/large"},
		{constraints(modelName, "org/small"), "model=", "model is unknown"},
		{constraints(concurrencyName, "256"), "", "256 concurrent requests per GPU"},
		{constraints(concurrencyName, "16"), "gpus=", "gpu_count is unknown"},
		{constraints(), "rate=5", "whole number of requests open per GPU"},
		{constraints(), "phase=decode", "whole requests"},
		{head + "  criteria: {accelerator: b200}\n", "", "accelerator is b200"},
		{head + "  criteria: {intent: training}\n", "", "skips itself"},
		{head + "  validation: {conformance: {checks: [a]}}\n", "", "cannot be edited"},
		{head + "  shared: &s [a]\n  validation:\n    performance:\n      checks: *s\n", "", "cannot be edited"},
		{head + "  validation:\n    performance:\n      checks: &s\n        - a\n  other: *s\n", "", "cannot be edited"},
		{head + "  base: [\n", "", "line 3"},
		{head + "---\n" + head, "", "one YAML document"},
		{"kind: Pod\n", "", "no aicr overlay"},
		{"kind: RecipeMetadata\n", "", "cannot be edited"},
		{bomb, "", "4 MiB"},
		{head + strings.Repeat("  key: 1\n", 2000), "", "1000 keys in one map"},
		{head + "  deep: " + strings.Repeat("[", 2000), "", "nested deeper"},
	} {
		if _, _, err := blockOf(t, c.run, false).Update([]byte(c.overlay)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q for %s\n%.300s", err, c.want, c.run, c.overlay)
		}
	}
}

func TestAnOverlayThatChecksNothingIsInvalid(t *testing.T) {
	floor := constraints(throughputName, ">= 1")
	for overlay, want := range map[string]string{
		head:                                                              "lacks inference-perf",
		constraints(modelName, "org/small"):                               "would skip the check",
		constraints(throughputName, "> 5"):                                "aicr rejects",
		constraints(throughputName, "5"):                                  "aicr rejects",
		constraints(throughputName, ">== 5"):                              "aicr rejects",
		constraints(throughputName, ">= 50,000"):                          "aicr rejects",
		constraints(ttftName, "<= 500ms"):                                 "aicr rejects",
		strings.Replace(floor, "[inference-perf]", "[]", 1):               "lacks inference-perf",
		strings.Replace(floor, "[inference-perf]", "[inference_perf]", 1): "lacks inference-perf",
	} {
		parsed, err := Parse([]byte(overlay))
		if err == nil {
			err = parsed.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q for\n%s", err, want, overlay)
		}
	}
}

func TestTheVerdictIsAicrs(t *testing.T) {
	overlay, err := Parse([]byte(constraints(concurrencyName, "16", throughputName, ">= 10000", ttftName, "<= 500 s", throughputName, ">= 1")))
	if err != nil {
		t.Fatal(err)
	}
	for run, want := range map[string]bool{
		"output_tok_s=9000 ttft_p99_ms=550": true,
		"output_tok_s=8999":                 false,
		"ttft_p99_ms=551":                   false,
		"ttft_p99_ms=":                      false,
		"| concurrency=4 output_tok_s=1 | concurrency=64 | concurrency=64 isl=4096 output_tok_s=1": true,
	} {
		selection := new(rowtest.Diary).Select(measured + run)
		limits, err := overlay.Limits(selection.Rows, Node{})
		if err != nil {
			t.Fatal(err)
		}
		if check := (judge.Gate{Baseline: limits}).Check(selection); check.Passed != want {
			t.Errorf("%s: passed is %t", run, check.Passed)
		}
	}
}

// Each real overlay is tried with a baseline that fits it, and with one of another model and load.
func TestRealOverlays(t *testing.T) {
	folder := os.Getenv("PERFDB_CORPUS_AICR")
	if folder == "" {
		t.Skip("set PERFDB_CORPUS_AICR to a folder of aicr overlays")
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.yaml"))
	updated := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		gpu, _, _ := strings.Cut(filepath.Base(path), "-")
		for _, run := range []string{"model=Qwen/Qwen3-8B concurrency=1024", "model=Qwen/Qwen3-0.6B"} {
			block := blockOf(t, run+" gpu="+gpu, false)
			if _, _, err := block.Update(text); err != nil {
				if t.Logf("%s, %s: %v", filepath.Base(path), run, err); !strings.HasPrefix(err.Error(), "the overlay") {
					t.Errorf("%s is refused for no fault of the baseline", path)
				}
				continue
			}
			updated++
			rest := strings.Split(update(t, block, string(text)), "\n")
			for line := range strings.SplitSeq(string(text), "\n") {
				if i := slices.Index(rest, line); i >= 0 {
					rest = rest[i+1:]
				} else if !slices.Contains([]string{`value: ">= 50000"`, `value: "<= 2000"`, "checks: []"}, strings.TrimSpace(line)) {
					t.Errorf("%s lost the line %q", path, line)
				}
			}
		}
	}
	if updated < len(paths) || updated == 0 {
		t.Errorf("only %d updates of %d overlays", updated, len(paths))
	}
}
