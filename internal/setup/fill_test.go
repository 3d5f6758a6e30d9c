package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"perfdb/schema"
)

func filled(t *testing.T, stated Stated) schema.Setup {
	t.Helper()
	var setup schema.Setup
	wantWarnings(t, Fill(&setup, stated))
	if text, _ := setup.MarshalJSON(); strings.Contains(string(text), "hunter2") {
		t.Errorf("a secret is in %s", text)
	}
	return setup
}

func TestColumnsOfALaunch(t *testing.T) {
	const given, product = " (launch command)", " (tp × dp × pp)"
	for command, want := range map[string]pairs{
		"sudo docker run -e HF_TOKEN=hunter2 -e NCCL_ALGO=Ring vllm/vllm-openai:v0.10.2 --model a/B-NVFP4 -dp 8 --kv-cache-dtype fp8": {
			"model": "a/B-NVFP4" + given, "quantization": "nvfp4 (model name)", "kv_cache_dtype": "fp8" + given, "gpu_count": "8" + product,
			"engine_version": "0.10.2 (image tag)", "env": "map[NCCL_ALGO:Ring]" + given,
		},
		"docker run vllm/vllm-openai:latest m":                                 {"engine_version": "", "gpu_count": "1" + product},
		"docker run vllm/vllm-openai:nightly-" + strings.Repeat("ab", 20):      {"engine_commit": strings.Repeat("ab", 20) + " (image tag)"},
		"vllm serve m-bf16 -q fp8 -tp 2 -pp 2 -pcp 2 --revision r":             {"quantization": "fp8" + given, "gpu_count": "8" + product, "model_revision": "r" + given},
		"vllm serve m -q compressed-tensors --dtype half":                      {"quantization": ""},
		"vllm serve $MODEL -tp $N":                                             {"model": "", "tp": "", "gpu_count": ""},
		"vllm serve m $ARGS":                                                   {"tp": "", "gpu_count": ""},
		"vllm serve m --port 1 ${EXTRA[@]}":                                    {"tp": "", "gpu_count": ""},
		"vllm serve $M --port $P --api-key $K":                                 {"gpu_count": "1" + product},
		"vllm serve --config c.yaml -tp 2":                                     {"tp": "2" + given, "dp": "", "gpu_count": ""},
		"VLLM_CPU_KVCACHE_SPACE=1 vllm serve m":                                {"gpu_count": ""},
		"./serve.sh":                                                           {"launch_cmd": "./serve.sh" + given, "engine": "", "tp": ""},
		"python -m sglang.launch_server --tp 8 --dp 8 --enable-dp-attention m": {"gpu_count": "8" + product},
	} {
		t.Run(command, func(t *testing.T) { wantColumns(t, filled(t, Stated{LaunchCmd: command}), want) })
	}
}

func TestSpellingsAreOneSetup(t *testing.T) {
	want := filled(t, Stated{LaunchCmd: "vllm serve m -tp 8"}).SetupID
	for command, same := range map[string]bool{
		"CUDA_VISIBLE_DEVICES=1 vllm serve --model m --tensor_parallel_size=8 -dp 1 --port 9 --api-key hunter2": true,
		"vllm serve m -tp 8 --max-num-seqs 8": false,
		"NCCL_ALGO=Ring vllm serve m -tp 8":   false,
	} {
		if got := filled(t, Stated{LaunchCmd: command}).SetupID; (got == want) != same {
			t.Errorf("%s: same setup is %v", command, !same)
		}
	}
}

func TestFillKeepsWhatAFileCarries(t *testing.T) {
	setup := schema.Setup{GPU: "H200", LaunchCmd: "vllm serve m -tp 2 --api-key hunter2"}
	warnings := Fill(&setup, Stated{GPU: "B200", Quantization: " FP8", EngineCommit: "+g52BE12C", LaunchCmd: "vllm serve m"})
	wantWarnings(t, warnings, "gpu is recorded as H200, not as B200 (user)", "a launch command of its own")
	wantColumns(t, setup, pairs{
		"gpu": "H200", "quantization": "fp8 (user)", "engine_commit": "52be12c (user)", "gpu_count": "2 (tp × dp × pp)",
		"launch_cmd": "vllm serve m -tp 2 --api-key <redacted>",
	})
}

func TestLaunchRevealsTheModelBehindAServedName(t *testing.T) {
	setup := schema.Setup{Model: "gemma"}
	wantWarnings(t, Fill(&setup, Stated{LaunchCmd: "vllm serve org/g-int4 --served-model-name gemma"}))
	wantColumns(t, setup, pairs{"model": "org/g-int4 (launch command)", "served_model": "gemma", "quantization": "int4 (model name)"})
}

func TestRederiveFollowsACorrection(t *testing.T) {
	setup := filled(t, Stated{LaunchCmd: "vllm serve m-FP8 -tp 2"})
	setup.TP, setup.Model, setup.Origins["started_at"] = new(4), "m", "file time"
	rederive(&setup)
	wantColumns(t, setup, pairs{"gpu_count": "4 (tp × dp × pp)", "quantization": "", "started_at": " (file time)"})
}

func TestSetLaunch(t *testing.T) {
	setup := filled(t, Stated{LaunchCmd: "NCCL_ALGO=Ring vllm serve a-FP8 -tp 8 --kv-cache-dtype fp8", GPU: "H200"})
	if err := setLaunch(&setup, "vllm serve 'b"); err == nil || setup.Model != "a-FP8" {
		t.Errorf("a broken command gives %v and model %q", err, setup.Model)
	}
	const replacement = "vllm serve b-int4 -dp 2"
	if err := setLaunch(&setup, replacement); err != nil {
		t.Fatal(err)
	}
	if want := filled(t, Stated{LaunchCmd: replacement, GPU: "H200"}); setup.SetupID != want.SetupID {
		t.Errorf("the old command shows through:\n%+v\n%+v", setup, want)
	}

	simulated := schema.Setup{Engine: "perfdb-sim", GPUCount: new(4), Origins: pairs{"gpu_count": OriginUser}}
	if err := setLaunch(&simulated, replacement); err != nil {
		t.Fatal(err)
	}
	wantColumns(t, simulated, pairs{"engine": "perfdb-sim", "gpu_count": "4 (user)", "dp": "2 (launch command)"})
}

const (
	inspected = `[{"Name":"/llm","Path":"vllm","Args":["serve","org/m","-tp","2","--api-key","hunter2"],"State":{"StartedAt":"2026-01-02T03:04:05Z"},
		"Config":{"Image":"vllm/vllm-openai:v0.11.0","Env":["HF_TOKEN=hunter2","NCCL_ALGO=Ring","CUDA_VERSION=12.8","PATH=/bin"]}}]`
	pod = `{"kind":"Pod","spec":{"containers":[{"name":"mesh","image":"envoy"},{"name":"llm","image":"vllm/vllm-openai:v0.11.0",
		"args":["--model","$(M)","--tensor-parallel-size=2","--api-key","$(K)"],"env":[{"name":"M","value":"org/m"},{"name":"K","value":"hunter2"},
		{"name":"NCCL_ALGO","value":"Ring"},{"name":"HF_TOKEN","valueFrom":{}},{"name":"VLLM_SERVICE_PORT","value":"80"}]}]}}`
	manifest = `# the service first
kind: Service
spec: {ports: [{port: 80}]}
---
kind: Deployment
spec:
  template:
    spec:
      containers:
      - image: vllm/vllm-openai:v0.11.0
        command: [/bin/sh, -c]
        args:
        - |
          vllm serve org/m \
            -tp 2 --api-key hunter2
        env: [{name: NCCL_ALGO, value: Ring}]
`
)

func TestSetupFrom(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(inspected)
	named := strings.Replace(pod, `"spec"`, `"metadata":{"name":"one"},"spec"`, 1) // listed twice, it is still one pod
	for name, text := range map[string]string{
		"docker": inspected, "one object": inspected[1 : len(inspected)-1], "from PowerShell": utf16, "with a BOM": "\ufeff" + pod,
		"list": `{"items":[` + named + "," + named + `]}`, "JSON lines": named + "\n" + named + "\n",
		"manifest": manifest, "from Helm": "---\n# Source: a.yaml\n---\n" + manifest + "---\n", "CRLF": strings.ReplaceAll(manifest, "\n", "\r\n"),
		"config only": `{"Image":"vllm/vllm-openai:v0.11.0","Env":["NCCL_ALGO=Ring"],"Entrypoint":["vllm","serve"],"Cmd":["org/m","-tp","2"]}`,
	} {
		t.Run(name, func(t *testing.T) {
			document, err := ReadSetupFrom(strings.NewReader(text))
			if err != nil {
				t.Fatal(err)
			}
			wantColumns(t, filled(t, Stated{SetupFrom: document}), pairs{
				"engine": "vllm (--setup-from)", "model": "org/m (--setup-from)", "image": "vllm/vllm-openai:v0.11.0 (--setup-from)",
				"gpu_count": "2 (tp × dp × pp)", "env": "map[NCCL_ALGO:Ring] (--setup-from)",
			})
		})
	}
	selected := strings.Replace(pod, `"spec":{`, `"spec":{"nodeSelector":{"nvidia.com/gpu.product":"NVIDIA-L4"},`, 1)
	wantColumns(t, filled(t, Stated{SetupFrom: []byte(selected)}), pairs{"gpu": "NVIDIA-L4 (--setup-from)"})
}

func TestValidate(t *testing.T) {
	bomb := []byte("a0: &a0 [x, x]\n")
	for i := range 50 {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for want, stated := range map[string]Stated{
		"--gpus is -1":                         {GPUs: -1},
		`"main" is not a commit`:               {EngineCommit: "main"},
		"--launch-cmd: ":                       {LaunchCmd: "vllm serve --api-key hunter2 'm"},
		"--setup-from: it describes no":        {SetupFrom: []byte{}},
		"no container; give the output of":     {SetupFrom: []byte("[]")},
		"not whole JSON":                       {SetupFrom: []byte(inspected[:150])},
		"aliases expanded":                     {SetupFrom: bomb},
		"deeper than the limit of 100":         {SetupFrom: []byte("a: " + strings.Repeat("[", 30_000))},
		"line 2: not valid YAML":               {SetupFrom: []byte("a: 1\nkey: 'hunter2")},
		"different servers":                    {SetupFrom: []byte("[" + pod + "," + strings.Replace(pod, "size=2", "size=4", 1) + "]")},
		"none of its 2 containers runs a serv": {SetupFrom: []byte(strings.ReplaceAll(pod, "vllm", "web"))},
	} {
		if err := stated.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := ReadSetupFrom(strings.NewReader(strings.Repeat(" ", maxSetupFrom+1))); err == nil {
		t.Error("a description past the limit is read")
	}
}

func TestPrecisionOfCheckpoint(t *testing.T) {
	scheme := func(weights string) string {
		return `{"torch_dtype":"bfloat16","quantization_config":{"quant_method":"compressed-tensors","config_groups":{"g":{"weights":` + weights + `}}}}`
	}
	for _, c := range []struct {
		config, modelOpt string
		flags            pairs
		want             string
	}{
		{config: `{"torch_dtype":"bfloat16"}`, want: "bf16"},
		{config: `{"torch_dtype":"float32"}`},
		{config: `{"dtype":"bfloat16"}`, flags: pairs{"dtype": "half"}, want: "fp16"},
		{config: `{"dtype":"bfloat16"}`, flags: pairs{"quantization": "fp8"}},
		{config: `{"dtype":"bfloat16"}`, modelOpt: `{"quantization":{"quant_algo":"NVFP4"}}`, want: "nvfp4"},
		{config: `{"dtype":"bfloat16","quantization_config":{"quant_method":"new"}}`},
		{config: `{"quantization_config":{"quant_method":"fp8"}}`, want: "fp8"},
		{config: scheme(`{"num_bits":8,"type":"float"}`), want: "fp8"},
		{config: scheme(`{"num_bits":4,"type":"float","group_size":16}`), want: "nvfp4"},
		{config: scheme(`{"num_bits":4,"type":"int","group_size":32}`), want: "int4"},
	} {
		if got := PrecisionOfCheckpoint([]byte(c.config), []byte(c.modelOpt), c.flags); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// From a launch's first line to the first one without a backslash.
var publishedLaunch = regexp.MustCompile(`(?m)^\s*(?:(?:sudo )?docker run (?:.*\\\n)+.*|\S*vllm" serve .*)`)

func TestPublishedLaunches(t *testing.T) {
	folder := os.Getenv("PERFDB_CORPUS")
	if folder == "" {
		t.Skip("set PERFDB_CORPUS to a folder with published recipes")
	}
	files, _ := filepath.Glob(folder + "/recipe-readme/*/README.md")
	if more := os.Getenv("PERFDB_DOCUMENTS"); more != "" {
		documents, _ := filepath.Glob(more + "/*.txt")
		files = append(files, documents...)
	}
	read := 0
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for _, command := range publishedLaunch.FindAllString(string(text), -1) {
			if strings.Contains(command, "bench serve") || !strings.Contains(command, "vllm") {
				continue
			}
			s := filled(t, Stated{LaunchCmd: command})
			if read++; s.Engine != "vllm" || !strings.Contains(s.Model, "/") || s.Quantization == "" || s.GPUCount == nil {
				t.Errorf("%s: %s reads as %+v", file, command, s)
				continue
			}
			t.Log(s.Model, s.Quantization, *s.GPUCount, s.Image, s.Flags, s.Env)
		}
	}
	if read == 0 {
		t.Error("no launch command was found")
	}
}
