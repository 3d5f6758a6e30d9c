package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"perfdb/internal/judge/fidelity"
)

// The short form of the trial in docs/fidelity.md. Nothing here is timed, so the servers run side by side.
//
// The whole trial's ten bfloat16 launches had a --max-num-seqs of 2 to 128, and a
// --max-num-batched-tokens of 48 to 4,096. No pair's KL was over 1.6 times the noise of 0.0007, and
// the 8-bit copy was the same as they. A probe took 82 s. "scripts/cpu-vllm round" rounds the weights.
func TestRealVLLMFidelity(t *testing.T) {
	const model = "HuggingFaceTB/SmolLM2-135M-Instruct"
	b := newVLLMBench(t)
	rounded := filepath.Join(b.variables["DIR"], "rounded")
	round := exec.CommandContext(t.Context(), b.variables["VLLM"], "round", "4", rounded)
	round.Env = append(os.Environ(), "MODEL="+model)
	if output, err := round.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Run("launch", func(t *testing.T) {
		for name, server := range map[string]struct{ model, flags string }{
			"reference": {model, "--dtype bfloat16"},
			"again":     {model, "--dtype bfloat16 --max-num-seqs 12 --max-num-batched-tokens 200"},
			"rounded":   {rounded, "--dtype bfloat16 --max-model-len 1024"},
			"random":    {model, "--dtype bfloat16 --max-model-len 1024 --load-format dummy"},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				one := newVLLMBench(t)
				one.variables["PERFDB_DB"] = b.variables["PERFDB_DB"]
				one.logged(0, "run --url $URL --fidelity --name "+name+quickLoad+
					`--start "export MODEL=`+server.model+"; "+vllmServer+server.flags+`"`)
			})
		}
	})

	stdout, _ := b.exits(0, "compare reference again rounded random --json")
	var comparison struct{ Fidelity []fidelity.Result }
	if err := json.Unmarshal([]byte(stdout), &comparison); err != nil || len(comparison.Fidelity) != 3 {
		t.Fatalf("%v in\n%s", err, stdout)
	}
	for i, want := range []fidelity.Verdict{fidelity.Same, fidelity.Shifted, fidelity.Broken} {
		if got := comparison.Fidelity[i]; got.Verdict != want {
			t.Errorf("candidate %d is %s (%s), want %s", i+1, got.Verdict, got.Reason, want)
		}
	}
	if comparison.Fidelity[0].Long == nil {
		t.Error("the long context has no verdict")
	}
	b.logged(0, "compare reference again rounded random")
	b.logged(exitGateFailed, "check random --require 'output_tok_s>=0.001'", "broken")
	b.logged(0, "verify")
}
