package launch

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRealVLLMHasTheFlagsOfTheTables(t *testing.T) {
	if os.Getenv("PERFDB_VLLM") == "" {
		t.Skip("set PERFDB_VLLM=1 once both versions of scripts/cpu-vllm are installed")
	}
	for _, table := range []struct{ version, file, text string }{
		{"", "current.txt", currentFlags},
		{"0.10.2", "0.10.2.txt", oldFlags},
	} {
		t.Run(table.file, func(t *testing.T) {
			t.Parallel()
			var log strings.Builder
			command := exec.CommandContext(t.Context(), "../../../scripts/cpu-vllm", "flags")
			command.Env = append(os.Environ(), "VLLM_VERSION="+table.version)
			command.Stderr = &log
			installed, err := command.Output()
			if err != nil {
				t.Fatalf("%v\n%s", err, &log)
			}
			if diff := cmp.Diff(table.text, string(installed)); diff != "" {
				t.Errorf("the table is stale; run\n"+
					"VLLM_VERSION=%s scripts/cpu-vllm flags >internal/setup/launch/flags/%s\n%s", table.version, table.file, diff)
			}
		})
	}
}

func TestNoSwitchTakesTheModelForItsValue(t *testing.T) {
	for _, flags := range vllmFlags() {
		for spelling, flag := range flags {
			if flag.kind != kindSwitch {
				continue
			}
			if got := mustParse(t, "vllm serve "+spelling+" org/m"); got.Model != "org/m" {
				t.Errorf("after %s the model is %q, and the flags are %v", spelling, got.Model, got.Flags)
			}
		}
	}
}

func TestCurrentSpellings(t *testing.T) {
	for args, want := range map[string]pairs{
		"--numa-bind org/m":                     {"numa-bind": "true"},
		"org/m --device-memory-utilization 0.9": {"gpu-memory-utilization": "0.9"},
		"-dpm org/m":                            {"data-parallel-multi-port-external-lb": "true"},
		"org/m -dc.steps 4":                     {"diffusion-config": `{"steps":4}`},
		"org/m --disable-prefix-caching":        {"enable-prefix-caching": "false"},
		"org/m --enable-sliding-window":         {"disable-sliding-window": "false"},
		"--numa-bind-nodes 0 1 --model org/m":   {"numa-bind-nodes": "0 1"},
		// These are of older releases, where they had one meaning.
		"org/m --disable-log-requests":  {"disable-log-requests": "true"},
		"org/m --kv-cache-d fp8":        {"kv-cache-dtype": "fp8"},
		"org/m --num-scheduler-step 10": {"num-scheduler-steps": "10"},
	} {
		got := mustParse(t, "vllm serve "+args)
		if diff := cmp.Diff(want, got.Flags); diff != "" || got.Model != "org/m" {
			t.Errorf("%s: model %q\n%s", args, got.Model, diff)
		}
	}
}

func TestCurrentPrograms(t *testing.T) {
	want := pairs{"port": "8000", "tensor-parallel-size": "2"}
	for text, engine := range map[string]string{
		"vllm-rs serve org/m --port 8000 -- -tp 2":                                              VLLM,
		"python -m vllm.entrypoints.launchers.api_server.entry --model org/m --port 8000 -tp 2": VLLM,
		"python3 -m dynamo.vllm --model org/m --port 8000 -tp 2":                                VLLM,
		"python3 -m dynamo.sglang --model-path org/m --port 8000 --tp 2":                        SGLang,
		"python3 -m dynamo.trtllm --model-path org/m --port 8000 --tensor-parallel-size 2":      TRTLLM,
	} {
		got := mustParse(t, text)
		if diff := cmp.Diff(want, got.Flags); diff != "" || got.Model != "org/m" || got.Engine != engine {
			t.Errorf("%s: engine %q, model %q\n%s", text, got.Engine, got.Model, diff)
		}
		if running := ServerEngine(strings.Fields(text)); running != engine {
			t.Errorf("%s: its process is taken for %q", text, running)
		}
	}
	both := mustParse(t, "python -m dynamo.frontend --http-port 8000 --router-mode kv &\npython -m dynamo.vllm --model org/m")
	if both.Engine != VLLM || both.Model != "org/m" {
		t.Errorf("a front end and its worker are read as %+v", both)
	}
	if rust := mustParse(t, "vllm-rs serve org/m"); rust.Env["VLLM_USE_RUST_FRONTEND"] != "1" {
		t.Errorf("nothing tells the Rust front end from Python's: %+v", rust)
	}
}

func TestImportedFlagsKeepTheirFirstNames(t *testing.T) {
	got, err := ImportedFlags("-ep -dpm --device-memory-utilization 0.90 --disable-prefix-caching --api-key hunter2")
	first := pairs{
		"enable-expert-parallel": "true", "dpm": "true", "device-memory-utilization": "0.9",
		"disable-prefix-caching": "true", "api-key": "<redacted>",
	}
	if diff := cmp.Diff(first, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
	today := pairs{
		"enable-expert-parallel": "true", "data-parallel-multi-port-external-lb": "true", "gpu-memory-utilization": "0.9",
		"enable-prefix-caching": "false", "api-key": "<redacted>",
	}
	if diff := cmp.Diff(today, Respell(VLLM, got)); diff != "" {
		t.Error(diff)
	}
}
