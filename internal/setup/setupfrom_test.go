package setup

import (
	"fmt"
	"strings"
	"testing"

	"perfdb/schema"
)

// described fills an empty setup as an import does, and checks that no secret is in what comes out.
func described(t *testing.T, stated Stated) (schema.Setup, []string) {
	t.Helper()
	if err := stated.Validate(); err != nil {
		t.Fatal(err)
	}
	var setup schema.Setup
	notes := append(Fill(&setup, stated), stated.Doubts()...)
	if text, _ := setup.MarshalJSON(); strings.Contains(string(text)+fmt.Sprint(notes), "hunter2") {
		t.Errorf("a secret is in %s or %q", text, notes)
	}
	return setup, notes
}

// A reading is what a description or a command should give.
type reading struct {
	text    string
	columns pairs // as printed; "flags.NAME" and "env.NAME" are entries, and "" is NULL or absent
	notes   []string
}

func (r reading) check(t *testing.T, setup schema.Setup, notes []string) {
	t.Helper()
	wantWarnings(t, notes, r.notes...)
	for name, want := range r.columns {
		got := ""
		switch group, key, _ := strings.Cut(name, "."); {
		case group == "flags" && key != "":
			got = setup.Flags[key]
		case group == "env" && key != "":
			got = setup.Env[key]
		default:
			column, _ := schema.Results.Column(name)
			if value := column.Get(&schema.Result{Setup: setup}); value != nil {
				got = fmt.Sprint(value)
			}
		}
		if got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func checkDescriptions(t *testing.T, readings map[string]reading) {
	for name, r := range readings {
		t.Run(name, func(t *testing.T) {
			setup, notes := described(t, Stated{SetupFrom: []byte(r.text)})
			r.check(t, setup, notes)
		})
	}
}

func workload(name, replicas, container string) string {
	return fmt.Sprintf(`
kind: Deployment
metadata: {name: %s}
spec:
  replicas: %s
  template:
    spec:
      initContainers: [{name: fetch, image: vllm/vllm-openai, args: [org/other]}]
      containers:
      - {name: main, image: "vllm/vllm-openai:v0.30.0", %s}
---`, name, replicas, container)
}

func runningPod(name, metadata, phase, args string) string {
	return fmt.Sprintf(`{"kind":"Pod","metadata":{"name":%q%s},
		"spec":{"containers":[{"name":"c","image":"vllm/vllm-openai:latest","args":["org/m",%s]}]},
		"status":{"phase":%q,"containerStatuses":[{"name":"c","imageID":"docker.io/vllm/vllm-openai@sha256:0a1b"}]}}`,
		name, metadata, args, phase)
}

func list(items ...string) string {
	return `{"kind":"List","items":[` + strings.Join(items, ",") + `]}`
}

const (
	tp2   = `args: [org/m, -tp, "2"]`
	owned = `,"ownerReferences":[{"kind":"ReplicaSet","name":"r"}]`
)

func TestReplicasAreCounted(t *testing.T) {
	const template = `"template":{"spec":{"containers":[{"image":"vllm/vllm-openai","args":["org/m","-tp=2"]}]}}`
	const deployed = `{"kind":"Deployment","metadata":{"name":"d"},"spec":{"replicas":9,` + template + `},"status":{"readyReplicas":5}}`
	const replicaSet = `{"kind":"ReplicaSet","metadata":{"name":"r","ownerReferences":[{"kind":"Deployment","name":"d"}]},
		"spec":{"replicas":9,` + template + `}}`
	pod := func(name, phase string) string { return runningPod(name, owned, phase, `"-tp=2"`) }
	checkDescriptions(t, map[string]reading{
		"three": {workload("a", "3", tp2), pairs{"gpu_count": "6", "tp": "2", "dp": "1", "model": "org/m"},
			[]string{"gpu_count is 6, for 3 replicas of 2 GPUs; if the load went to only one, as through a port-forward, give --gpus 2"}},
		"one":            {workload("a", "1", tp2), pairs{"gpu_count": "2"}, nil},
		"left open":      {workload("a", "$N", tp2), pairs{"gpu_count": "2"}, []string{"leaves the number of replicas open"}},
		"scaled to zero": {workload("old", "0", "args: [org/old]") + workload("a", "1", tp2), pairs{"model": "org/m"}, nil},
		"pods": {list(pod("a", "Running"), pod("b", "Pending"), pod("c", "Running")),
			pairs{"gpu_count": "4", "image": "vllm/vllm-openai:latest@sha256:0a1b"}, []string{"2 replicas"}},
		"pods beside their owners": {list(pod("a", "Running"), deployed, replicaSet), pairs{"gpu_count": "2"}, nil},
		"owners only":              {list(deployed, replicaSet), pairs{"gpu_count": "10"}, []string{"5 replicas"}},
		"a rank in each pod": {
			list(runningPod("a", "", "Running", `"-dp=2","-dpn=0"`), runningPod("b", "", "Running", `"-dp=2","-dpn=1"`)),
			pairs{"gpu_count": "2", "dp": "2"}, []string{"2 replicas of 1 GPU"}},
		"a headless node": {
			list(runningPod("a", "", "Running", `"-dp=4","--headless","-dpr=2"`), runningPod("b", "", "Running", `"-dp=4","-dpl=2"`)),
			pairs{"gpu_count": "4", "flags.headless": ""}, nil},
		"a node in each replica": {workload("a", "2", `args: [org/m, -tp, "16", --nnodes, "2", --node-rank, $(INDEX)]`),
			pairs{"gpu_count": "16"}, nil},
		"limits where the sizes are unknown": {
			workload("a", "2", `command: [./serve.sh], resources: {limits: {nvidia.com/gpu: "4"}}`),
			pairs{"gpu_count": "8", "tp": ""}, []string{"2 replicas of 4 GPUs"}},
		"limits beyond the sizes": {workload("a", "1", tp2+`, resources: {limits: {amd.com/gpu: 8}}`),
			pairs{"gpu_count": "2"}, []string{"a/main reserves 8 GPUs and its parallel sizes use 2"}},
		"the image's own command": {workload("a", "1", "tty: true"), pairs{"tp": "", "gpu_count": ""}, nil},
		"on the CPU": {workload("a", "3", tp2+`, env: [{name: VLLM_CPU_KVCACHE_SPACE, value: "1"}]`),
			pairs{"gpu_count": ""}, nil},
	})
}

func TestKindsOfDescription(t *testing.T) {
	grouped := func(key string) string { return `,"labels":{"leaderworkerset.sigs.k8s.io/group-key":"` + key + `"}` }
	const hybrid = `"-dp=4","-dpl=2","--data-parallel-hybrid-lb"`
	checkDescriptions(t, map[string]reading{
		"LeaderWorkerSet": {`
kind: LeaderWorkerSet
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 3
    leaderTemplate:
      spec:
        containers:
        - image: vllm/vllm-openai
          command: [sh, -c, "ray start --head; vllm serve org/m -tp 4 -pp $(LWS_GROUP_SIZE)"]
          resources: {limits: {nvidia.com/gpu: 4}}
    workerTemplate:
      spec:
        containers:
        - image: vllm/vllm-openai
          command: [sh, -c, "ray start --block --address=$(LWS_LEADER_ADDRESS):1"]
          resources: {limits: {nvidia.com/gpu: 4}}`,
			pairs{"model": "org/m", "tp": "4", "pp": "3", "gpu_count": "24"}, []string{"2 replicas of 12 GPUs"}},
		"the pods of one group": {
			list(runningPod("a", grouped("x"), "Running", hybrid), runningPod("b", grouped("x"), "Running", hybrid)),
			pairs{"gpu_count": "4"}, nil},
		"Compose": {`
x-common: &common
  image: vllm/vllm-openai:${TAG:-v0.30.0}
  environment: [NCCL_ALGO=Ring, "HF_TOKEN=${HF_TOKEN:-hunter2}", VLLM_PASSED_ON]
services:
  proxy: {image: nginx}
  debug: {image: vllm/vllm-openai, command: org/tiny, profiles: [debug]}
  a:
    <<: *common
    command: >
      org/m --tensor-parallel-size ${TP:-2} --port 1 --api-key ${KEY:-hunter2}
      -sc '{"method": "ngram"}'
  b:
    <<: *common
    command: [org/m, -tp, "${TP:-${GPUS:-2}}", --port, 2, -sc.method, ngram]`,
			pairs{
				"model": "org/m", "gpu_count": "4", "engine_version": "0.30.0", "env": "map[NCCL_ALGO:Ring]",
				"flags.speculative-config": `{"method":"ngram"}`,
			},
			[]string{"2 replicas of 2 GPUs", "VLLM_PASSED_ON", "own default is recorded for KEY, TAG, TP"}},
		"Compose with a shell": {`
services:
  llm:
    image: mine
    entrypoint: [bash, -c]
    command: ["vllm serve $$MODEL -tp $${N:-1}"]
    environment: {MODEL: org/m, N: 4}
    deploy: {replicas: 2}`,
			pairs{"model": "org/m", "gpu_count": "8"}, []string{"2 replicas of 4 GPUs"}},
		"KServe's LLMInferenceService": {`
kind: LLMInferenceService
spec:
  replicas: 2
  model: {uri: "hf://org/m:abc", name: chat}
  parallelism: {data: 4, dataLocal: 2, expert: true}
  router: {scheduler: {template: {containers: [{name: main, args: [--v, "4"]}]}}}
  template:
    containers:
    - name: main
      env: [{name: VLLM_ADDITIONAL_ARGS, value: "--max-num-seqs 8 --api-key hunter2"}]
      resources: {limits: {nvidia.com/gpu: 2}}
  worker:
    containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2}}}]
  prefill:
    replicas: 3
    template:
      containers: [{name: main, args: [--enforce-eager]}]`,
			pairs{
				"model": "org/m", "model_revision": "abc", "served_model": "chat", "dp": "4", "gpu_count": "11", "env": "",
				"flags.max-num-seqs": "8", "flags.enable-expert-parallel": "true", "flags.prefill.enforce-eager": "true",
			},
			[]string{"2 decode replicas of 4 GPUs and 3 prefill replicas of 1 GPU"}},
		"KServe with no container": {`{"kind":"LLMInferenceService","spec":{"model":{"uri":"hf://org/m"},"parallelism":{"tensor":4}}}`,
			pairs{"model": "org/m", "gpu_count": "4"}, nil},
		"KServe's InferenceService": {`
kind: InferenceService
spec:
  predictor:
    minReplicas: 2
    model:
      modelFormat: {name: huggingface}
      args: [--model_name=chat, --tensor_parallel_size=2]
      storageUri: hf://org/m`,
			pairs{"model": "org/m", "served_model": "chat", "gpu_count": "4"}, []string{"2 replicas"}},
		"a chart with a part switched off": {`
modelArtifacts: {uri: "hf://org/m"}
routing: {proxy: {image: a/proxy}}
decode: {replicas: 1, parallelism: {tensor: 2}, containers: [{name: vllm, modelCommand: vllmServe}]}
prefill: {create: false, replicas: 4}`,
			pairs{"model": "org/m", "gpu_count": "2"}, nil},
		"production stack": {`
routerSpec: {repository: a/router, replicaCount: 7}
servingEngineSpec:
  vllmApiKey: hunter2
  modelSpec:
  - name: chat
    repository: vllm/vllm-openai
    tag: v0.30.0
    modelURL: org/m
    replicaCount: 3
    requestGPU: 2
    hf_token: hunter2
    env: [{name: NCCL_ALGO, value: Ring}]
    vllmConfig: {tensorParallelSize: 2, maxModelLen: 4096, enablePrefixCaching: false, extraArgs: [--seed, "1"]}`,
			pairs{
				"model": "org/m", "gpu_count": "6", "engine_version": "0.30.0", "env.NCCL_ALGO": "Ring",
				"flags": "map[enable-prefix-caching:false max-model-len:4096 seed:1 tensor-parallel-size:2]",
			},
			[]string{"3 replicas of 2 GPUs"}},
		"values with an image in parts and a map of variables": {`
controllers:
  main:
    containers:
      server:
        image: {repository: vllm/vllm-openai, tag: v0.30.0}
        args: [org/m]
        env: {NCCL_ALGO: Ring, VLLM_USE_V1: {value: "0"}, HF_TOKEN: hunter2}`,
			pairs{"image": "vllm/vllm-openai:v0.30.0", "env": "map[NCCL_ALGO:Ring VLLM_USE_V1:0]"}, nil},
		"production stack on Ray": {`
servingEngineSpec:
  modelSpec:
  - {modelURL: org/m, replicaCount: 3, requestGPU: 1, vllmConfig: {pipelineParallelSize: 4}, raySpec: {headNode: {requestGPU: 1}}}`,
			pairs{"pp": "4", "gpu_count": "4"}, nil},
	})
}

func TestPrefillAndDecodeAreOneSetup(t *testing.T) {
	pair := func(prefills, prefillArgs string) string {
		return workload("m-prefill", prefills, prefillArgs) + workload("m-decode", "1", `args: [org/m, -tp, "4"]`)
	}
	checkDescriptions(t, map[string]reading{
		"by name": {pair("2", tp2),
			pairs{"tp": "4", "gpu_count": "8", "flags.prefill.tensor-parallel-size": "2", "flags.prefill.replicas": "2"},
			[]string{"1 decode replica of 4 GPUs and 2 prefill replicas of 2 GPUs"}},
		"by connector": {
			workload("a", "1", `args: [org/m, --kv-transfer-config.kv_role, kv_producer]`) + workload("b", "1", tp2),
			pairs{"tp": "2", "gpu_count": "3"}, []string{"gpu_count is 3"}},
		"one half unknown": {pair("2", `args: [org/m, -tp, $(TP)]`),
			pairs{"tp": "4", "gpu_count": ""}, []string{"of the prefill workers: not recorded"}},
	})
	a, _ := described(t, Stated{SetupFrom: []byte(pair("2", tp2))})
	b, _ := described(t, Stated{SetupFrom: []byte(pair("4", "args: [org/m]"))})
	if *a.GPUCount != *b.GPUCount || a.ConfigID == b.ConfigID {
		t.Errorf("two splits of %d and %d GPUs are one config", *a.GPUCount, *b.GPUCount)
	}
}

func TestDynamoGraphs(t *testing.T) {
	checkDescriptions(t, map[string]reading{
		"services": {`
kind: ConfigMap
metadata: {name: options}
data: {decode.yaml: "tensor_parallel_size: 16\nkv_cache_config: {dtype: fp8}"}
---
kind: DynamoGraphDeployment
spec:
  envs: [{name: MODEL, value: org/m}]
  services:
    Frontend:
      componentType: frontend
      replicas: 5
      extraPodSpec:
        mainContainer: {image: a/vllm-runtime, command: [sh, -c], args: [python3 -m dynamo.frontend --router-mode kv --http-port 1]}
    First:
      subComponentType: prefill
      replicas: 3
      resources: {limits: {gpu: "2"}}
      extraPodSpec:
        mainContainer: {command: [python3, -m, dynamo.trtllm], args: [--model-path, $(MODEL), --tensor-parallel-size, "2"]}
    Second:
      multinode: {nodeCount: 2}
      resources: {limits: {gpu: "8"}}
      livenessProbe: {exec: {command: [vllm, serve, not-a-server]}}
      extraPodSpec:
        volumes: [{name: o, configMap: {name: options}}]
        mainContainer:
          command: [sh, -c, "python3 -m dynamo.trtllm --model-path $MODEL --tensor-parallel-size 1 --extra-engine-args /o/d.yaml"]
          volumeMounts: [{name: o, mountPath: /o/d.yaml, subPath: decode.yaml}]`,
			pairs{
				"engine": "trtllm", "model": "org/m", "tp": "16", "gpu_count": "22",
				"flags.kv-cache-config": `{"dtype":"fp8"}`, "flags.frontend.router-mode": "kv", "flags.frontend.http-port": "",
			},
			[]string{"1 decode replica of 16 GPUs and 3 prefill replicas of 2 GPUs"}},
		"components, and a front end with no command": {`
kind: DynamoGraphDeployment
spec:
  components:
  - {name: Entry, type: frontend, podTemplate: {spec: {containers: [{name: main, image: a/vllm-runtime}]}}}
  - name: Worker
    replicas: 2
    podTemplate: {spec: {containers: [{name: main, command: [python3], args: [-m, dynamo.vllm, --model, org/m]}]}}`,
			pairs{"engine": "vllm", "model": "org/m", "gpu_count": "2", "flags": ""},
			[]string{"2 replicas of 1 GPU; if others served"}},
	})
}

func TestVariablesInADescription(t *testing.T) {
	const server = `args: ["--model=/weights/$(NAME)", "--max-num-seqs=$(SEQS)", "--api-key=$(KEY)"],
        envFrom: [{configMapRef: {name: s}, prefix: VLLM_}], env: [
        {name: NAME, valueFrom: {configMapKeyRef: {name: s, key: name}}},
        {name: SEQS, valueFrom: {configMapKeyRef: {name: s, key: SEQS}}},
        {name: KEY, valueFrom: {secretKeyRef: {name: s, key: key}}}]`
	const stored = `
{kind: ConfigMap, metadata: {name: s}, data: {name: m, SEQS: "16", API_KEY: hunter2}}
---
{kind: Secret, metadata: {name: s}, stringData: {key: hunter2, name: hunter2}}`
	const mounted = `
kind: ConfigMap
metadata: {name: files}
data: {run.sh: "exec vllm serve --config /etc/x/c.yaml", other: "model: org/m\ntensor-parallel-size: 8\napi-key: hunter2"}
---
kind: Pod
spec:
  volumes: [{name: v, configMap: {name: files, items: [{key: other, path: c.yaml}, {key: run.sh, path: run.sh}]}}]
  containers: [{image: mine, command: [bash, /etc/x/run.sh], volumeMounts: [{name: v, mountPath: /etc/x}]}]`
	checkDescriptions(t, map[string]reading{
		"unresolved": {workload("a", "1", server), pairs{"model": "", "flags.max-num-seqs": "", "gpu_count": "1"},
			[]string{"the model (/weights/$(NAME)), --max-num-seqs ($(SEQS));"}},
		"in a ConfigMap": {workload("a", "1", server) + stored,
			pairs{"model": "/weights/m", "flags.max-num-seqs": "16", "env.VLLM_SEQS": "16"}, nil},
		"set elsewhere, so not at its default": {
			workload("a", "1", `command: [sh, -c, "vllm serve m -tp ${TP:-1}"], env: [{name: TP, valueFrom: {}}]`),
			pairs{"tp": "", "gpu_count": ""}, []string{"--tensor-parallel-size ($(TP))"}},
		"mounted files": {mounted, pairs{"model": "org/m", "gpu_count": "8", "flags.config": ""}, nil},
	})
}

func TestAConfigMapIsOfItsWorkloadsNamespace(t *testing.T) {
	const server = `args: [org/m, -tp, "$(TP)"], envFrom: [{configMapRef: {name: c}}]`
	in := func(namespace, tp string) string {
		return fmt.Sprintf("\n{kind: ConfigMap, metadata: {name: c, namespace: %q}, data: {TP: %q}}\n---", namespace, tp)
	}
	prod, anywhere := workload("a, namespace: prod", "1", server), workload("a", "1", server)
	unknown := []string{"($(TP))"}
	checkDescriptions(t, map[string]reading{
		"its own":           {prod + in("prod", "4") + in("staging", "1"), pairs{"tp": "4"}, nil},
		"only another's":    {prod + in("staging", "1"), pairs{"tp": ""}, unknown},
		"one without any":   {prod + in("", "4") + in("staging", "1"), pairs{"tp": "4"}, nil},
		"the only one":      {anywhere + in("prod", "4"), pairs{"tp": "4"}, nil},
		"either of the two": {anywhere + in("prod", "4") + in("staging", "1"), pairs{"tp": ""}, unknown},
	})
}

func TestAnAutoscalerLeavesTheCountInDoubt(t *testing.T) {
	scaler := func(target, fewest string) string {
		return "\n{kind: HorizontalPodAutoscaler, spec: {minReplicas: " + fewest +
			", scaleTargetRef: {kind: Deployment, name: " + target + "}}}"
	}
	one := workload("a", "1", tp2)
	ready := strings.Replace(one, "spec:", "status: {readyReplicas: 3}\nspec:", 1)
	checkDescriptions(t, map[string]reading{
		"its minimum":    {one + scaler("a", "4"), pairs{"gpu_count": "8"}, []string{"4 replicas of 2 GPUs, but an autoscaler"}},
		"from one":       {one + scaler("a", "1"), pairs{"gpu_count": "2"}, []string{"an autoscaler"}},
		"what is ready":  {ready + scaler("a", "4"), pairs{"gpu_count": "6"}, []string{"an autoscaler"}},
		"something else": {one + scaler("b", "4"), pairs{"gpu_count": "2"}, nil},
	})
}

func TestAFeatureInANameIsNoRole(t *testing.T) {
	text := workload("vllm-chunked-prefill", "2", tp2) + workload("vllm-spec-decode", "1", `args: [org/m, -tp, "4"]`)
	if err := (Stated{SetupFrom: []byte(text)}).Validate(); err == nil || !strings.Contains(err.Error(), "different servers") {
		t.Errorf("two unrelated servers give %v", err)
	}
}

func TestTheModelChoosesAmongServers(t *testing.T) {
	two := []byte(workload("a", "1", "args: [org/a]") + workload("b", "1", `args: [org/b, -tp, "2", --served-model-name, bee]`))
	if err := (Stated{SetupFrom: two}).Validate(); err == nil || !strings.Contains(err.Error(), "--model org/a") {
		t.Errorf("two models give %v", err)
	}
	for _, stated := range []Stated{{SetupFrom: two, Model: "org/b"}, {SetupFrom: two, Requested: "bee"}} {
		setup, notes := described(t, stated)
		reading{columns: pairs{"model": "org/b", "gpu_count": "2"}}.check(t, setup, notes)
	}
}

func TestDescriptionsPastALimit(t *testing.T) {
	long := `{"name":"A","value":"` + strings.Repeat("x", 1<<16) + `"}`
	for want, text := range map[string]string{
		"limit of 5000 containers": `{"containers":[` + strings.Repeat(`{"image":"a"},`, 6000) + `{}]}`,
		"references expanded":      `{"env":[` + long + `],"args":["` + strings.Repeat("$(A)", 1<<12) + `"]}`,
		"helm template":            "kind: Pod\n{{- if .Values.a }}\nspec: {}\n{{- end }}\n",
	} {
		if err := (Stated{SetupFrom: []byte(text)}).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
