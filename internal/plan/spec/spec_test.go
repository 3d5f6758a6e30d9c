package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/shell"

	"perfdb/datasets"
	"perfdb/internal/text/input"
	"perfdb/runner"
	"perfdb/schema"
)

// build reads a spec (a preset's name, YAML or nothing) under a command line.
func build(source, commandLine string) (Spec, error) {
	var s Spec
	var err error
	if _, ok := datasets.Preset(source); ok {
		s, err = Load(source, nil)
	} else if source != "" {
		s, err = Parse("f.yaml", []byte(source))
	}
	if err != nil {
		return s, err
	}
	words, err := shell.Fields(commandLine, nil)
	if err != nil {
		return s, err
	}
	flags := Flags{}
	for i := 0; i < len(words); i++ {
		key, _ := lookup(Canonical(words[i]))
		value := "true"
		if key.Kind != Switch {
			i++
			value = words[i]
		}
		flags[key.Name] = append(flags[key.Name], value)
	}
	return s.WithFlags(flags)
}

func jobOf(t *testing.T, source, commandLine string) Job {
	t.Helper()
	s, err := build(source, commandLine)
	if err != nil {
		t.Fatal(err)
	}
	job, err := s.Job()
	if err != nil {
		t.Fatal(err)
	}
	return job.ForGPUs(4)
}

func errorOf(source, commandLine string) string {
	s, err := build(source, commandLine)
	if err == nil {
		_, err = s.Variants()
	}
	if err == nil {
		_, err = s.Job()
	}
	return fmt.Sprint(err)
}

func outline(job Job) string {
	var points []string
	for _, p := range job.Points {
		text := fmt.Sprintf("%s %d/%d c%d", p.Phase, p.Input.Tokens, p.Output.Tokens, p.Concurrency)
		if p.Rate > 0 {
			text += fmt.Sprintf(" r%g", p.Rate)
		}
		if p.Requests > 0 {
			text += fmt.Sprintf(" n%d", p.Requests)
		}
		if p.Duration > 0 {
			text += " " + p.Duration.String()
		}
		points = append(points, strings.TrimPrefix(text, "serve "))
	}
	return strings.Join(points, "; ")
}

type pointCase struct{ source, flags, want string }

var pointCases = []pointCase{
	{"", "", "1024/128 c16"},
	{"", "--isl 8K,1k --osl 5 --concurrency 1 --concurrency 2", "8192/5 c1; 8192/5 c2; 1024/5 c1; 1024/5 c2"},
	{"", "--rate 5,2.5/s --duration 30", "1024/128 c0 r5 30s; 1024/128 c0 r2.5 30s"},
	{"", "--rate 5 --concurrency 3", "1024/128 c3 r5"},
	{"", "--phase prefill,decode --isl 8K --concurrency 1,2 --duration 2s", "prefill 8192/0 c0; decode 8192/128 c1 2s; decode 8192/128 c2 2s"},
	{"", "--isl 7 --stage 'rate=5 duration=1m' --stage 'isl=9 concurrency=2,3'", "7/128 c0 r5 1m0s; 9/128 c2; 9/128 c3"},
	{"", "--dataset /data/mine.jsonl", "0/0 c16"},
	{"chat-1k-1k", "--dataset /data/mine.jsonl --concurrency 2", "0/1024 c2"},
	{"aicr", "", "128/128 c64"},
	{"aicr", "--concurrency 3", "128/128 c3"},
	{"long-output", "--concurrency 960", "128/2048 c960"},
	{"chat-1k-1k", "--rate 2", "1024/1024 c0 r2"},
	{"context-matrix", "--isl 1K --concurrency 2 --duration 1s", "prefill 1024/0 c0; decode 1024/4096 c2 1s"},
	{"context-matrix", "--phase decode --isl 1K --concurrency 2", "decode 1024/4096 c2 30s"},
	{"requests: 10", "--duration 5s", "1024/128 c16 5s"},
	{"ISL: 5\nOutput-Tokens: '6'\nconcurrency: 1, 2\nrate:", "", "5/6 c1; 5/6 c2"},
	{"osl: 6\nworkloads:\n- &a {isl: 1, rate: 2}\n- {<<: *a, isl: 3, osl: 4}", "", "1/6 c0 r2; 3/4 c0 r2"},
	{"osl: 6\nworkloads:\n- {isl: 1, osl: 2}", "--osl 9", "1/9 c16"},
}

func TestPoints(t *testing.T) {
	for _, c := range pointCases {
		if got := outline(jobOf(t, c.source, c.flags)); got != c.want {
			t.Errorf("%q %s:\n got %s\nwant %s", c.source, c.flags, got, c.want)
		}
	}
}

const everything = `--url http://a:1,http://b:2 --model 'my model' --api chat --header 'X-Team: a b' --extra-body '{"top_k":1,"stop":["it'"'"'s"]}'
	--stall-timeout 1m --pause 2s --repeat 3 --seed 18446744073709551615 --slo 'ttft_p99_ms<=500,tpot_p50_ms<=50' --find-max
	--kv-tokens 600K --ignore-capacity --isl lognormal:100:20.5:80..2K --osl 5..9 --rate 3 --burstiness 0.5 --warmup 0
	--stage 'dataset="/data/my set.jsonl" requests=7' --stage 'dataset=text prefix-tokens=64 prefix-groups=2' `

func TestAStoredSpecAndItsCommandRepeatThePlan(t *testing.T) {
	for _, c := range append(pointCases, pointCase{flags: strings.ReplaceAll(everything, "\n", "")}) {
		s, err := build(c.source, c.flags)
		if err != nil {
			t.Fatal(err)
		}
		want := jobOf(t, c.source, c.flags)
		if diff := cmp.Diff(want, jobOf(t, s.JSON(), "")); diff != "" {
			t.Errorf("%s\n%s", s.JSON(), diff)
		}
		got := jobOf(t, "", strings.TrimPrefix(s.Command(""), "perfdb run"))
		got.URLs = want.URLs
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n%s", s.Command(""), diff)
		}
	}
}

func TestLengths(t *testing.T) {
	for text, want := range map[string]runner.Length{
		"8k":                      {Tokens: 8192},
		"100..1K":                 {Shape: "uniform", Tokens: 562, Min: 100, Max: 1024},
		"Normal:1K:200":           {Shape: "normal", Tokens: 1024, StdDev: 200},
		"lognormal:50:2.5:10..99": {Shape: "lognormal", Tokens: 50, StdDev: 2.5, Min: 10, Max: 99},
	} {
		if got, err := parseLength(text); err != nil || got != want {
			t.Errorf("%s = %+v, %v", text, got, err)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	thousand := strings.Repeat("1,", 999) + "1"
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 8))
	}
	for _, c := range []struct{ source, flags, want string }{
		{"", "--concurrency 0", "--concurrency: must be at least 1"},
		{"", "--concurrency 100001", "limit of 100000"},
		{"", "--isl 4,096", "without a separator"},
		{"", "--isl 9..3", "at least 9"},
		{"", "--rate nan", "above 0"},
		{"", "--duration soon", "--duration"},
		{"", "--find-max", "add --slo"},
		{"", "--extra-body '{} x'", "not a JSON object"},
		{"", "--stage rate=5,duration=3s", "spaces between"},
		{"", "--isl " + thousand + " --osl " + thousand, "limit of 10000 points"},
		{"", "--sweep n=1,1", "twice"},
		{"name: a\nconcurency: 3", "", `f.yaml: line 2: unknown key "concurency"; did you mean concurrency?`},
		{"workloads:\n- isl: 3\n\n  osl: many", "", "f.yaml: line 4: osl:"},
		{"workloads:\n- model: m", "", "line 2: model applies to the whole run"},
		{"isl: 1\ninput_tokens: 2", "", "line 2: input_tokens is set twice"},
		{"concurrency: []", "", "empty"},
		{"model: [a, b]", "", "takes one value"},
		{"name: a\nisl: [1", "", "line 2: not valid YAML"},
		{"isl: 1\n---\nisl: 2", "", "second YAML document"},
		{"# nothing", "", "not a spec"},
		{"start: touch x", "", "never runs a program"},
		{"sweep: {n: ['1; touch x']}", "", "characters that a shell obeys"},
		{strings.Repeat("a: 1\n", 2000), "", "limit of 1000 keys"},
		{"workloads:\n" + strings.Repeat("- isl: 1\n  osl: 1\n", 2000) + "moddel: m", "", "did you mean model?"},
		{bomb, "", "limit of 4 MiB"},
		{"isl: " + strings.Repeat("[", 200_000), "", "nested"},
		{"#" + strings.Repeat(" ", input.MaxYAML), "", "limit of 4 MiB"},
	} {
		if got := errorOf(c.source, c.flags); !strings.Contains(got, c.want) {
			t.Errorf("%.40q %.40s: got %.200s, want %s", c.source, c.flags, got, c.want)
		}
	}
}

func TestSecretsAreNotStored(t *testing.T) {
	s, err := build("api_key: hunter2a\nheaders: {Authorization: Bearer hunter2b, X-Team: blue}",
		`--url 'http://me:hunter2,c@host/v1?api_key=hunter2d' --extra-body '{"api_key":"hunter2e"}' --tag token=hunter2f `+
			`--launch-cmd 'vllm serve m --api-key hunter2g' --setup-from '{"Env":"hunter2h"}' --metrics-url http://me:hunter2i@host `+
			`--gpu-metrics http://me:hunter2,j@node:9400 --gpu-metrics node2:9400?token=hunter2k`)
	if err != nil {
		t.Fatal(err)
	}
	s.Recorded.Start = "HF_TOKEN=hunter2j vllm serve m"
	if text := s.JSON() + s.Command(""); strings.Contains(text, "hunter2") || !strings.Contains(text, "blue") {
		t.Error(text)
	}
	if got := errorOf(s.JSON(), ""); !strings.Contains(got, "secret was not stored") {
		t.Errorf("a placeholder would be sent as a key: %s", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = "---\r\n# café\r\nosl: 7  \r\n\r\nduration: 90\r\ndataset: rows.jsonl\r\nengine_commit: 0123e4\r\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	dir := t.TempDir()
	for _, content := range [][]byte{[]byte(text), []byte("\ufeff" + text), wide} {
		path := filepath.Join(dir, "spec.yaml")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := Load(path, nil)
		if err != nil {
			t.Fatal(err)
		}
		job, err := s.Job()
		if err != nil {
			t.Fatal(err)
		}
		commit, where := job.Setup.EngineCommit, s.top["engine-commit"].where
		point := job.Points[0]
		if point.Output.Tokens != 7 || point.Duration != 90*time.Second || point.Dataset != filepath.Join(dir, "rows.jsonl") ||
			commit != "0123e4" || !strings.Contains(where, "line 7") {
			t.Errorf("%+v, commit %s at %s", point, commit, where)
		}
	}
}

func TestContextMatrixHasEveryCell(t *testing.T) {
	phases := map[string]int{}
	for _, point := range jobOf(t, "context-matrix", "").Points {
		phases[point.Phase]++
	}
	if diff := cmp.Diff(map[string]int{"prefill": 7, "decode": 48}, phases); diff != "" {
		t.Error(diff)
	}
}

func TestPresetsAndExamplesAreValid(t *testing.T) {
	examples, _ := filepath.Glob("../../../examples/*.y*ml")
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, name := range append(examples, datasets.PresetNames()...) {
		s, err := Load(name, nil)
		if err == nil {
			_, err = s.Job()
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestSweepIsAProduct(t *testing.T) {
	s, _ := build("", `--sweep n=1,2 --sweep 'c={"a":1,"b":2},' --concurrency {n}`)
	variants, err := s.Variants()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, variant := range variants {
		s.Recorded.Variant = variant.Label()
		job, err := s.AsRun().Job()
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, variant.Fill("{n} {c} {x} ")+outline(job))
	}
	want := []string{`1 {"a":1,"b":2} {x} 1024/128 c1`, "1  {x} 1024/128 c1", `2 {"a":1,"b":2} {x} 1024/128 c2`, "2  {x} 1024/128 c2"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFromRowsJoinsLists(t *testing.T) {
	var rows []schema.Result
	for _, input := range []int{8192, 100} {
		for _, streams := range []int{1, 2} {
			rows = append(rows, schema.Result{
				Position: schema.Position{Point: len(rows)},
				Workload: schema.Workload{Phase: "decode", InputTokens: &input, OutputTokens: new(5), Concurrency: &streams},
			})
		}
	}
	s, _ := fromRows(rows)
	if got, want := s.Command(""), "perfdb run --phase decode --input-tokens 8K,100 --output-tokens 5 --concurrency 1,2"; got != want {
		t.Errorf("got %s", got)
	}
	rows[3].Concurrency = nil
	if _, ok := fromRows(rows); ok {
		t.Error("a point with no load became a command")
	}
}
