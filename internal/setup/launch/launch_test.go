package launch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/text/secret"
)

type pairs = map[string]string

func mustParse(t *testing.T, text string) Command {
	t.Helper()
	command, err := Parse(text)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return command
}

func TestEverySpellingIsOneLaunch(t *testing.T) {
	want := pairs{"tensor-parallel-size": "8", "gpu-memory-utilization": "0.9", "enable-prefix-caching": "false"}
	const flags = "-tp 8 --gpu-memory-utilization 0.9 --no-enable-prefix-caching"
	for _, text := range []string{
		"vllm serve org/m " + flags,
		"vllm serve org/m --tensor_parallel_size=8 --gpu_memory_utilization=0.90 --no_enable_prefix_caching",
		"vllm serve org/m -tp 2 --tensor-par 8 --gpu-mem .9 --enable-prefix-caching=False",
		"vllm serve " + flags + " org/m",
		"vllm serve -tp 8 org/m --gpu-memory-utilization 9e-1 --enable-prefix-caching false",
		"vllm serve --model org/m " + flags,
		`"$HOME/my env/bin/vllm" serve 'org/m' ` + flags,
		"python3 -u -m vllm.entrypoints.openai.api_server --model=org/m " + flags,
		"sudo -E -u me env nohup numactl -N 0 uv run --with vllm vllm serve org/m " + flags + " > log 2>&1 &",
		"cd /srv && source bin/activate && vllm serve org/m " + flags + " 2>&1 | tee log",
		`bash -lc "exec vllm serve org/m ` + flags + `"`,
		"\ufeff```bash\r\n$ vllm serve org/m \\\r\n  -tp 8 \\ \r\n\r\n  --gpu-memory-utilization 0.9 \\ # most\r\n  # --enforce-eager \\\r\n  --no-enable-prefix-caching\r\n```\r\n",
		"(venv) me@box:~/work$ vllm serve org/m \\\n> " + flags,
		"`vllm serve “org/m”\u00a0-tp 8 —gpu-memory-utilization 0.9 --no-enable-prefix-caching`",
		"vllm serve org/m\n  -tp 8 # all of them\n  --gpu-memory-utilization 0.9\n  --no-enable-prefix-caching \\",
		`vllm serve org/m \ -tp 8 \ --gpu-memory-utilization 0.9 \ --no-enable-prefix-caching`,
		"#!/bin/bash\nset -e\nM=org/m\nARGS=\"" + flags + "\"\nvllm serve \"${M}\" $ARGS\nvllm bench serve --model $M",
		"args=(\n -tp 8\n --gpu-memory-utilization 0.9\n)\nargs+=(--no-enable-prefix-caching)\nvllm serve org/m \"${args[@]}\"",
		"docker pull vllm/vllm-openai; sudo docker run -itd --rm --gpus all -p8000:8000 --ipc=host vllm/vllm-openai:latest --model org/m " + flags,
		"podman run --device nvidia.com/gpu=all --name vllm docker.io/vllm/vllm-openai org/m " + flags,
		"docker run --entrypoint vllm my/image serve org/m " + flags,
		"docker run --entrypoint /bin/bash my/image -c 'pip install x && vllm serve org/m " + flags + "'",
		"docker exec -it box vllm serve org/m " + flags,
	} {
		got := mustParse(t, text)
		if diff := cmp.Diff(want, got.Flags); diff != "" || got.Model != "org/m" || got.Engine != VLLM {
			t.Errorf("%q: engine %q, model %q\n%s", text, got.Engine, got.Model, diff)
		}
		if again := mustParse(t, got.Text); !cmp.Equal(again.Flags, got.Flags) {
			t.Errorf("%q: its text %q reads as %v", text, got.Text, again.Flags)
		}
	}
}

func TestValues(t *testing.T) {
	const speculation = `{"method":"ngram","num_speculative_tokens":3}`
	for args, want := range map[string]pairs{
		"--max-model-len 32k":                 {"max-model-len": "32000"},
		"--max-model-len 32K":                 {"max-model-len": "32768"},
		"--max-model-len 1.001k":              {"max-model-len": "1001"},
		"--max-model-len -1":                  {"max-model-len": "auto"},
		"--max-num-batched-token 8192":        {"max-num-batched-tokens": "8192"},
		"--max-num 4":                         {"max-num": "4"},
		"--tokenizer t --revision 1e10":       {"tokenizer": "t", "revision": "1e10"},
		"--served-model-name 3.10 b -ep":      {"served-model-name": "3.10 b", "enable-expert-parallel": "true"},
		"-O3":                                 {"optimization-level": "3"},
		"-O 3":                                {"optimization-level": "3"},
		"-O=3":                                {"optimization-level": "3"},
		"-tp 8 $MORE --enforce-eager $EXTRA":  {"tensor-parallel-size": "8", "enforce-eager": "true"},
		"--new-thing a --newer":               {"new-thing": "a", "newer": "true"},
		"--api-key <redacted> --port 1":       {"api-key": secret.Redacted, "port": "1"},
		"--port $PORT --seed $(date +%s)":     {"port": "$PORT", "seed": "$(date +%s)"},
		"--x '{\"a\":1}' --x.b.c_d 0.50":      {"x": `{"b":{"c_d":0.5}}`},
		"-cc.ops+ a,b -cc.ops+=c -cc.n 1K":    {"compilation-config": `{"n":1024,"ops":["a","b","c"]}`},
		"--speculative-config " + speculation: {"speculative-config": speculation},
		`-sc {"method": "ngram", "num_speculative_tokens": 3}`:           {"speculative-config": speculation},
		`-sc '{ "num_speculative_tokens": 3.0, "method": "ngram" }'`:     {"speculative-config": speculation},
		`-sc "{\"method\":\"ngram\",\"num_speculative_tokens\":3}"`:      {"speculative-config": speculation},
		"--speculative_config.num_speculative_tokens=3 -sc.method ngram": {"speculative-config": speculation},
	} {
		t.Setenv("PORT", "9")
		if diff := cmp.Diff(want, mustParse(t, "vllm serve m "+args).Flags); diff != "" {
			t.Errorf("%s:\n%s", args, diff)
		}
	}
}

func TestEnvironment(t *testing.T) {
	for text, want := range map[string]pairs{
		"export A=1 B; B=2; C=3; D=4 sudo E=5 vllm serve m F=6":                            {"A": "1", "B": "2", "D": "4", "E": "5"},
		"export A=1; unset A; B=2 true; HF_TOKEN=abc vllm serve m":                         {"HF_TOKEN": secret.Redacted},
		`export A=1 B=2; docker run -e A --env "C=x y" -eD=4 --env=E=5 vllm/vllm-openai m`: {"A": "1", "C": "x y", "D": "4", "E": "5"},
	} {
		if diff := cmp.Diff(want, mustParse(t, text).Env); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}

func TestOtherPrograms(t *testing.T) {
	for text, want := range map[string]Command{
		"python -m sglang.launch_server --model-path m --tp 4": {Engine: SGLang, Model: "m", Flags: pairs{"tensor-parallel-size": "4"}},
		"./llama-server -m m.gguf -c 8192 --no-mmap":           {Engine: LlamaCpp, Model: "m.gguf", Flags: pairs{"ctx-size": "8192", "mmap": "false"}},
		"trtllm-serve m --tp_size 2":                           {Engine: TRTLLM, Model: "m", Flags: pairs{"tensor-parallel-size": "2"}},
		"perfdb sim --delay 5m":                                {Engine: Sim, Flags: pairs{"delay": "5m"}},
		"./serve.sh --max-num-seqs 4":                          {Flags: pairs{"max-num-seqs": "4"}},
		"-tp 2 --model m":                                      {Model: "m", Flags: pairs{"tensor-parallel-size": "2"}},
		`docker run --gpus '"device=0,1"' vllm/vllm-openai:v1`: {Engine: VLLM, Image: "vllm/vllm-openai:v1", Flags: pairs{}},
	} {
		want.Text, want.Env = text, pairs{}
		if diff := cmp.Diff(want, mustParse(t, text)); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		" \n": "no command",
		"vllm serve m --api-key hunter2 --x 'open":                  "check its quotes",
		"vllm bench serve --model m":                                "client",
		"docker run --entrypoint vllm vllm/vllm-openai bench serve": "client",
		"docker run --gpus all":                                     "no image",
		strings.Repeat("x", maxText+1):                              "256 KiB",
	} {
		command, err := Parse(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(fmt.Sprint(command, err), "hunter2") {
			t.Errorf("%.40q: %v, %v; want an error with %q", text, command, err, want)
		}
	}
}

func TestVariablesCannotExplode(t *testing.T) {
	command := mustParse(t, "A=xx\n"+strings.Repeat("A=$A$A\n", 60)+"vllm serve $A")
	if len(command.Model) > maxText {
		t.Errorf("the model is %d bytes long", len(command.Model))
	}
}

func TestServerEngine(t *testing.T) {
	for line, want := range map[string]string{
		"/env/bin/python3.11 /env/bin/vllm serve m":              VLLM,
		"python -X dev -u -m vllm.entrypoints.openai.api_server": VLLM,
		"/usr/bin/perfdb sim":                                    Sim,
		"./perfdb-linux-amd64 sim":                               Sim,
		"python /env/bin/vllm bench serve":                       "",
		"ssh -L 8000:localhost:8000 box vllm serve m":            "",
		"sudo vllm serve m":                                      "",
		"VLLM::EngineCore":                                       "",
		"":                                                       "",
	} {
		if got := ServerEngine(strings.Fields(line)); got != want {
			t.Errorf("%q is %q, want %q", line, got, want)
		}
	}
}

func TestMergeConfig(t *testing.T) {
	got := mustParse(t, "vllm serve --config c.yaml --max-num-seqs 8")
	err := got.MergeConfig([]byte("model: org/m\nmax_num_seqs: 4\nenable-prefix-caching: false\nenforce-eager: true\n" +
		"api_key: [a, b]\nserved-model-name: [x, z]\ngpu-memory-utilization: 0.90\nspeculative-config: {b: 1, a: c}\nseed:\n"))
	want := pairs{
		"max-num-seqs": "8", "enable-prefix-caching": "false", "enforce-eager": "true", "api-key": secret.Redacted,
		"served-model-name": "x z", "gpu-memory-utilization": "0.9", "speculative-config": `{"a":"c","b":1}`,
	}
	if diff := cmp.Diff(want, got.Flags); err != nil || diff != "" || got.Model != "org/m" {
		t.Errorf("model %q, %v\n%s", got.Model, err, diff)
	}
	if err := got.MergeConfig([]byte("api-key: [hunter2")); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("broken YAML gives %v", err)
	}
}
