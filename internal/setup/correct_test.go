package setup

import (
	"strings"
	"testing"

	"perfdb/schema"
)

func TestCorrectionsKeepColumnsAndFlagsInStep(t *testing.T) {
	row := schema.Result{Setup: filled(t, Stated{LaunchCmd: "vllm serve old -tp 8"})}
	// The launch command replaces the flags, wherever it stands among the changes.
	changes, err := ParseCorrections([]string{"flags.tensor-parallel-size=4", "launch_cmd=vllm serve new -tp 2 -dp 2"})
	if err != nil {
		t.Fatal(err)
	}
	if err := changes.Apply(&row); err != nil {
		t.Fatal(err)
	}
	wantColumns(t, row.Setup, pairs{"model": "new (launch command)", "tp": "4 (user)", "gpu_count": "8 (tp × dp × pp)"})
}

func TestCorrectionsLeaveMeasurementsAlone(t *testing.T) {
	measured := []schema.Result{{Run: schema.Run{Source: schema.SourcePerfdb}}}
	swept := []schema.Result{{Workload: schema.Workload{Concurrency: new(1)}}, {}}
	for _, c := range []struct {
		change string
		run    []schema.Result
		want   string
	}{
		{"output_tok_s=9", swept, "part of the measurement"},
		{"setup_id=a", swept, "follows from the other columns"},
		{"gpu=H100,tp=2", swept, "put a space"},
		{"concurrency=2", measured, "part of the measurement"},
		{"concurrency=2", swept, "one value cannot describe them"},
	} {
		changes, err := ParseCorrections([]string{c.change})
		if err == nil {
			err = changes.Check(c.run)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.change, err, c.want)
		}
	}
}
