package tuning

import (
	"strings"
	"testing"

	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

func TestRefusals(t *testing.T) {
	t.Parallel()
	for want, test := range map[string]struct {
		sweep string
		flags spec.Flags
	}{
		"nothing to choose from":      {"n=1", nil},
		"give at least 4":             {"n=1,2,3", budget(3)},
		"give at least 2":             {"n=1,2", budget(1)},
		"limit of 200 launches":       {"n=1,2", budget(201)},
		"needs limits to hold":        {"n=1,2", spec.Flags{"metric": {"slo_output_tok_s"}}},
		"or add --find-max=false":     {"n=1,2", spec.Flags{"metric": {"tpot_p50_ms"}, "slo": {"ttft_p50_ms<=9"}}},
		"{n} changes the load":        {"n=1,2", spec.Flags{"concurrency": {"{n}"}}},
		"with n=x: --gpus":            {"n=1,x", spec.Flags{"gpus": {"{n}"}}},
		"api_key looks like a secret": {"api_key=abcdefgh,ijklmnop", nil},
	} {
		_, err := New(requestOf(rising(test.sweep), test.flags))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatVLLMRefusesIsNotLaunched(t *testing.T) {
	t.Parallel()
	s := rising("n=256,1024,2048 b=2K,512")
	request := requestOf(s, budget(8))
	request.Start = "vllm serve model --max-num-seqs {n} --max-num-batched-tokens {b} --api-key hunter2hunter2"
	b := newBench(t, s, 1, nil)
	var err error
	if b.Tuning, err = New(request); err != nil {
		t.Fatal(err)
	}
	result := b.tune(t)
	search := strings.Join(b.labels(schema.StageSearch), " ")
	if split := b.Problem.Split(); !split.Whole || split.Refused != 2 || strings.Count(search, "b=512") != 1 {
		t.Errorf("%+v: %s", split, search)
	}
	const want = "vllm serve model --max-num-seqs 2048 --max-num-batched-tokens 2K --api-key ${SECRET_1}"
	if result.Winner.Command != want {
		t.Error(result.Winner.Command)
	}
}

func TestALoadThatSetsTheThroughputIsTunedForLatency(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		flags spec.Flags
		want  string
	}{
		{spec.Flags{"rate": {"5"}}, "e2e_p50_ms"},
		{spec.Flags{"trace": {"t.csv"}}, "e2e_p50_ms"},
		{spec.Flags{"concurrency": {"5"}}, "output_tok_s"},
		{spec.Flags{"rate": {"5"}, "metric": {"ttft_p99_ms"}}, "ttft_p99_ms"},
		{spec.Flags{"rate": {"5"}, "slo": {"ttft_p99_ms<=9"}}, "slo_output_tok_s"},
	} {
		tuning, err := New(requestOf(rising("n=1,2"), test.flags))
		if err != nil {
			t.Fatal(err)
		}
		isSaid := strings.Contains(strings.Join(tuning.First.Notes, " "), "so the metric is e2e_p50_ms")
		if got := tuning.Problem.Metric.Name; got != test.want || isSaid != (got == "e2e_p50_ms") {
			t.Errorf("%v: got %s, with %q", test.flags, got, tuning.First.Notes)
		}
	}
}
