package schema

import "testing"

func TestModelNames(t *testing.T) {
	for model, want := range map[string][2]string{
		"":                                                {"", ""},
		"Qwen/Qwen3-0.6B":                                 {"Qwen3-0.6B", ""},
		"RedHatAI/Qwen3-32B-NVFP4":                        {"Qwen3-32B", "nvfp4"},
		"RedHatAI/Llama-3.3-70B-FP8-dynamic":              {"Llama-3.3-70B", "fp8"},
		"Intel/gemma-4-31B-it-int4-AutoRound-V2":          {"gemma-4-31B-it", "int4"},
		"org/Llama-8B-quantized.w4a16":                    {"Llama-8B", "int4"},
		"org/Llama-8B-W8A8-FP8":                           {"Llama-8B", "fp8"},
		"org/Llama-8B-quantized.w8a8":                     {"Llama-8B", "int8"},
		"org/Llama-8B-AWQ":                                {"Llama-8B", "int4"},
		"org/Llama-8B-GPTQ":                               {"Llama-8B", ""},
		"fp8-lab/Llama-8B":                                {"Llama-8B", ""},
		"/weights/Llama-8B_fp8/":                          {"Llama-8B", "fp8"},
		"/hub/models--Qwen--Qwen3-32B-FP8/snapshots/0a1b": {"Qwen3-32B", "fp8"},
	} {
		if got := [2]string{BaseModel(model), PrecisionInName(model)}; got != want {
			t.Errorf("%q: base model and precision are %q, want %q", model, got, want)
		}
	}
}

func TestVariableAffectsSpeed(t *testing.T) {
	for name, want := range map[string]bool{
		"NCCL_P2P_LEVEL": true, "VLLM_USE_DEEP_GEMM": true, "VLLM_ATTENTION_BACKEND": true, "PYTORCH_CUDA_ALLOC_CONF": true,
		"VLLM_MAX_TOKENS_PER_EXPERT_FP4_MOE": true, "OMP_NUM_THREADS": true,
		"VLLM_API_KEY": false, "HF_TOKEN": false, "PATH": false, "CUDA_VISIBLE_DEVICES": false, "CUDA_VERSION": false,
		"VLLM_CACHE_ROOT": false, "VLLM_LOGGING_LEVEL": false, "NCCL_DEBUG": false, "VLLM_NO_USAGE_STATS": false,
		// Kubernetes sets these for a Service named vllm or vllm-llama.
		"VLLM_SERVICE_HOST": false, "VLLM_LLAMA_PORT_8000_TCP_PROTO": false,
	} {
		if got := VariableAffectsSpeed(name); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func identifiedSetup(change func(*Setup)) Setup {
	setup := Setup{
		Engine: "vllm", EngineVersion: "0.11.0", EngineCommit: "52be12c", Model: "org/m", Quantization: "fp8", GPU: "H200", GPUCount: new(8), TP: new(8),
		Flags: map[string]string{"max-num-seqs": "256"}, Env: map[string]string{"NCCL_P2P_LEVEL": "SYS"},
	}
	change(&setup)
	setup.Identify()
	return setup
}

func TestWhatMakesAnotherSetup(t *testing.T) {
	reference := identifiedSetup(func(*Setup) {})
	for name, c := range map[string]struct {
		change                func(*Setup)
		sameConfig, sameSetup bool
	}{
		"port and key":       {func(s *Setup) { s.Flags["port"], s.Flags["api-key"], s.Flags["ssl-keyfile"] = "1", "x", "k" }, true, true},
		"device indices":     {func(s *Setup) { s.Env["CUDA_VISIBLE_DEVICES"] = "1" }, true, true},
		"spelt-out defaults": {func(s *Setup) { s.DP, s.KVCacheDtype, s.Flags["data-parallel-size"] = new(1), "auto", "1" }, true, true},
		"a longer commit":    {func(s *Setup) { s.EngineCommit = "52BE12CFAC0C" }, true, true},
		"names and origins":  {func(s *Setup) { s.ServedModel, s.LaunchCmd, s.Origins = "a", "b", map[string]string{"gpu": "user"} }, true, true},
		"version":            {func(s *Setup) { s.EngineVersion = "0.12.0" }, true, false},
		"commit":             {func(s *Setup) { s.EngineCommit = "52be12d" }, true, false},
		"image":              {func(s *Setup) { s.Image = "i" }, true, false},
		"driver":             {func(s *Setup) { s.Driver = "580" }, true, false},
		"engine":             {func(s *Setup) { s.Engine = "perfdb-sim" }, false, false},
		"model":              {func(s *Setup) { s.Model = "other/m" }, false, false},
		"quantization":       {func(s *Setup) { s.Quantization = "int4" }, false, false},
		"GPU":                {func(s *Setup) { s.GPU = "B200" }, false, false},
		"GPU count":          {func(s *Setup) { s.GPUCount = nil }, false, false},
		"parallelism":        {func(s *Setup) { s.TP, s.DP = new(1), new(8) }, false, false},
		"an unknown flag":    {func(s *Setup) { s.Flags["brand-new"] = "true" }, false, false},
		"a variable":         {func(s *Setup) { s.Env = nil }, false, false},
	} {
		got := identifiedSetup(c.change)
		if config, setup := got.ConfigID == reference.ConfigID, got.SetupID == reference.SetupID; config != c.sameConfig || setup != c.sameSetup {
			t.Errorf("%s: same config is %v, same setup is %v", name, config, setup)
		}
	}
}

func TestWhatMakesAnotherWorkload(t *testing.T) {
	seen := map[string]int{}
	for i, workload := range []Workload{
		{}, {Phase: PhaseDecode}, {API: APIChat}, {Dataset: "text"}, {InputTokens: new(8)}, {OutputTokens: new(8)},
		{Concurrency: new(8)}, {Rate: new(8.0)}, {Options: map[string]string{"arrivals": "constant"}},
	} {
		workload.Identify()
		if other, ok := seen[workload.WorkloadID]; ok {
			t.Errorf("workloads %d and %d share an id", other, i)
		}
		seen[workload.WorkloadID] = i
	}
	empty := Workload{Options: map[string]string{}}
	empty.Identify()
	if i, ok := seen[empty.WorkloadID]; !ok || i != 0 {
		t.Error("empty options differ from none, so a stored row would change its id")
	}
}

// Warehouses hold these ids; a change would split every history in two.
func TestIDsNeverChange(t *testing.T) {
	setup := identifiedSetup(func(*Setup) {})
	workload := Workload{Phase: PhaseServe, API: APIChat, InputTokens: new(128), OutputTokens: new(2048), Concurrency: new(960)}
	workload.Identify()
	if got := setup.ConfigID + " " + setup.SetupID + " " + workload.WorkloadID; got != "b7a1af6d16a0ccd2 4c6634d316714c14 3ecb590121e37ad8" {
		t.Errorf("the ids are %s", got)
	}
}

func TestDerivedThroughputFollowsTheGPUCount(t *testing.T) {
	row := Result{Setup: Setup{GPUCount: new(8)}, Throughput: Throughput{OutputTokS: new(800.0)}, Latency: Latency{TPOTP50: new(20.0)}}
	if row.Derive(); *row.OutputTokSPerGPU != 100 || *row.UserTokS != 50 {
		t.Errorf("per GPU %v, per user %v", *row.OutputTokSPerGPU, *row.UserTokS)
	}
	row.GPUCount = nil
	if row.Derive(); row.OutputTokSPerGPU != nil {
		t.Error("throughput per GPU outlives the count")
	}
}

func TestRunIDsAreSafeFileNames(t *testing.T) {
	for id, want := range map[string]bool{NewRunID(): true, "../456789abcdef0": false, "0123456789ABCDEF": false, "0123456789abcdef\n": false, "": false} {
		if ValidRunID(id) != want {
			t.Errorf("%q is valid: %v", id, !want)
		}
	}
}

func TestSameCommit(t *testing.T) {
	if !SameCommit("52be12c", "52BE12CFAC0C") || SameCommit("52be12c", "52be12d") || SameCommit("", "52be12c") {
		t.Error("commits should match by prefix, and only when both are known")
	}
}
