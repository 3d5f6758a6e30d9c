package tuning

import (
	"context"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/app/running"
	"perfdb/internal/app/study"
	"perfdb/internal/judge"
	"perfdb/internal/judge/fidelity"
	"perfdb/internal/output/view"
	"perfdb/internal/plan/spec"
	"perfdb/internal/test/rowtest"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

func TestTheProbeIsOnWhereTheNumericsCanChange(t *testing.T) {
	for _, test := range []struct {
		start, values, fidelity string
		probed                  bool
	}{
		{"vllm serve m --max-num-seqs {x}", "1,2", "", false},
		{"vllm serve m --dtype bfloat16 --max-num-seqs {x} --max-num-batched-tokens={x}00", "1,2", "", false},
		{"vllm serve m {x}", ",--max-num-seqs=4", "", false},
		{"python -m sglang.launch_server --model-path m --mem-fraction-static {x}", "0.8,0.9", "", false},
		{"vllm serve m --max-num-seqs {x}", "1,2", "true", true},
		{"vllm serve m --kv-cache-dtype {x}", "auto,fp8", "", true},
		{"vllm serve m --kv-cache-dtype {x}", "auto,fp8", "false", false},
		{"vllm serve m {x}", ",--max-num-seqs=4,--enforce-eager", "", true},
		{"vllm serve m -tp {x}", "1,2", "", true},
		{"vllm serve {x}", "a,b", "", true},
		{"VLLM_ATTENTION_BACKEND={x} vllm serve m", "FLASH_ATTN,FLASHINFER", "", true},
		{"docker run vllm/vllm-openai:{x} --model m", "v1,v2", "", true},
		{"./build {x} && vllm serve m --max-num-seqs {x}", "1,2", "", true},
		{"./serve {x}", "1,2", "", true},
	} {
		flags := spec.Flags{"sweep": {"x=" + test.values}}
		if test.fidelity != "" {
			flags["fidelity"] = []string{test.fidelity}
		}
		tuning, err := New(study.Request{Command: "tune", Request: running.Request{Start: test.start, Flags: flags}})
		if err != nil {
			t.Fatal(err)
		}
		isSaid := strings.Contains(tuning.WhyProbed, "{x}")
		if tuning.First.Trials[0].Job.Fidelity != test.probed || isSaid != (test.probed && test.fidelity == "") {
			t.Errorf("%+v: %q", test, tuning.WhyProbed)
		}
	}
}

func (b *bench) Refresh() {}

func (b *bench) ScanProbes(ctx context.Context, runID string, visit func(...schema.Probe) error) error {
	run, err := b.Select(ctx, runID)
	if err != nil {
		return err
	}
	return visit(rowtest.Probes(run.Rows)...)
}

// probedBench has a setup for each notation of answers, each twice as fast as the one before.
func probedBench(t *testing.T, limit judge.ShiftLimit, answers ...string) *bench {
	t.Helper()
	names := []string{"a", "b", "c", "d"}[:len(answers)]
	b := newBench(t, surface{
		names: []string{"kv"}, values: [][]string{names},
		speed: func(flags values) float64 { return float64(int(1000) << slices.Index(names, flags["kv"])) },
	}, 1, spec.Flags{"budget": {"12"}})
	b.Problem.MaxShift = limit
	b.Open = func() (warehouse.Reader, error) { return b, nil }
	b.edit = func(_ int, rows []schema.Result) []schema.Result {
		madeUp := new(rowtest.Diary).Runs(answers[slices.Index(names, rows[0].Flags["kv"])])[0]
		rows[0].Answers, rows[0].Tags = madeUp.Answers, madeUp.Tags
		return rows
	}
	return b
}

func TestNoSetupWinsByAnsweringWrongly(t *testing.T) {
	const sound = rowtest.Sound
	for _, test := range []struct {
		answers []string
		limit   float64
		winner  string
		verdict fidelity.Verdict
	}{
		{[]string{sound, sound, rowtest.Perplexed, rowtest.Garbled}, 0, "b", fidelity.Same},
		{[]string{sound, sound, "", sound + "probe_loss=2.5 tags.shift=80"}, 0, "b", fidelity.Same},
		{[]string{sound, sound + "tags.shift=2", sound + "tags.shift=10"}, 0, "c", fidelity.Shifted},
		{[]string{sound, sound + "tags.shift=2", sound + "tags.shift=10"}, 0.05, "b", fidelity.Shifted},
		{[]string{sound, rowtest.Perplexed}, 0, "a", ""},
		{[]string{sound, sound + "tags.shift=10"}, 0.05, "a", ""},
	} {
		result := probedBench(t, judge.ShiftLimit{Changed: test.limit}, test.answers...).tune(t)
		if result.Winner.Values["kv"] != test.winner || test.verdict != "" && result.Fidelity.Verdict != test.verdict {
			t.Errorf("%+v: %s", test, view.TuningFinding(result))
		}
	}
}

func TestATuningStopsAtAReferenceThatShowsNothing(t *testing.T) {
	for answers, remedy := range map[string]string{rowtest.Garbled: "--fidelity=false", "": "could not be probed"} {
		result := probedBench(t, judge.ShiftLimit{Changed: 0.05}, answers, rowtest.Sound, rowtest.Sound).tune(t)
		if finding := view.TuningFinding(result); result.Winner != nil || result.Launches != 1 || !strings.Contains(finding, remedy) {
			t.Errorf("after %d launches: %s", result.Launches, finding)
		}
	}
}
