package vllmbench

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/plan/spec"
)

func TestHintsCarryTheUsersValuesOver(t *testing.T) {
	got := Hints(strings.Fields("run --model m --backend openai-chat --host ::1 --port=9000 --num_prompts 200 " +
		"--max-concurrency 64 --request-rate 2.5 --random-input-len 1024 --random-output-len 128 --top-p 0.9 " +
		"--goodput ttft:500 tpot:50 --metadata a=1 b=2 --dataset-name burstgpt --dataset-path day.csv --base-url"))
	want := []string{
		"--backend: write --api chat",
		"--host: write --url 'http://[::1]:9000'",
		"--port: write --url 'http://[::1]:9000'",
		"--num-prompts: write --requests 200",
		"--max-concurrency: write --concurrency 64",
		"--request-rate: write --rate 2.5",
		"--random-input-len: write --input-tokens 1024",
		"--random-output-len: write --output-tokens 128",
		`--top-p: write --extra-body '{"top_p": 0.9}'`,
		"--goodput: write --slo 'ttft_p99_ms<=500,tpot_p99_ms<=50'",
		"--metadata: write --tag 'a=1' --tag 'b=2'",
		"--dataset-name: write --trace day.csv",
		"--dataset-path: write --trace day.csv",
		"--base-url: write --url URL",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryHintNamesOnlyFlagsThatExist(t *testing.T) {
	exists := map[string]bool{"start": true, "db": true, "json": true} // the command's own
	for _, key := range spec.Keys {
		exists[key.Name] = true
		if IsFlag(key.Name) {
			t.Errorf("--%s is perfdb's, and has a hint", key.Name)
		}
	}
	names := slices.Collect(maps.Keys(hints))
	for _, family := range families {
		names = append(names, strings.ReplaceAll(family.pattern, "*", "some"))
	}
	flag := regexp.MustCompile(`--([a-z-]+)`)
	for _, name := range names {
		for value := range strings.FieldsSeq("8 inf vllm openai-chat random sonnet sharegpt burstgpt prefix_repetition") {
			_, advice, _ := strings.Cut(Hints([]string{"--" + name, value})[0], ": ")
			for _, named := range flag.FindAllStringSubmatch(advice, -1) {
				if !exists[named[1]] {
					t.Errorf("the hint for --%s names %s", name, named[0])
				}
			}
		}
	}
}
