package main

import (
	"os"
	"strings"
	"testing"
)

func TestWrongAnswersPassNoGateAndWinNoTuning(t *testing.T) {
	if os.Getenv("PERFDB_DRILLS") == "" {
		t.Skip("probes a dozen simulated servers; set PERFDB_DRILLS=1")
	}
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	const (
		server = ` --start "` + simServer + `--ttft 1ms --tpot 100us `
		night  = "run --name nightly --fidelity" + quickLoad + server
		// So quick a load is too noisy for a gate on its speed.
		gate = "check nightly --against $DIR/gate.json"
	)
	b.exits(0, night+`" --engine-commit aaaaaaa`, "found no fault")
	b.exits(0, "baseline nightly --margin 99% --metric output_tok_s --out $DIR/gate.json", "Answers are held to")

	b.exits(0, night+`--shift 0.05" --engine-commit bbbbbbb`)
	b.exits(0, "compare nightly~1 nightly~0", "; answers shifted (", "long context", "says nothing of which are better")
	b.exits(0, gate, "--max-shift would limit that")
	b.exits(3, gate+" --max-shift 1%", "of the first choices changed")
	b.exits(0, gate+" --max-shift kl=0.5")

	b.exits(3, night+`--break bang" --engine-commit ccccccc --check $DIR/gate.json`, "The answers are broken")
	b.exits(3, gate+" --junit $DIR/perf.xml")
	if report, _ := os.ReadFile(b.variables["DIR"] + "/perf.xml"); !strings.Contains(string(report), `name="answers"`) {
		t.Errorf("%s", report)
	}
	b.exits(3, "compare nightly~2 nightly~0 --fail-on-regression", "nightly~2: answers broken (")
	b.exits(3, "status", "its answers are broken", "..ccccccc")
	b.exits(0, "list", "broken")
	b.exits(0, "show nightly", "The answers are broken")

	tune := "tune --budget 6 --sweep x=,--break=bang,--shift=0.05 --max-shift 1%" + quickLoad + server + `{x}"`
	b.exits(0, tune, "Each launch is probed", "its answers are broken", "first choices changed", "Keep the reference")
}
