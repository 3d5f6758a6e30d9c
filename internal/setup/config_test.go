package setup

import (
	"testing"

	"perfdb/schema"
)

func setupOf(command string) schema.Setup { return today("", command)[0].Setup }

func TestWhatLeavesTheConfigAsItIs(t *testing.T) {
	const (
		vllm   = "vllm serve org/m --gpu-memory-utilization 0.9 "
		sglang = "python -m sglang.launch_server --model-path org/m "
		events = `--kv-events-config '{"enable_kv_cache_events":true,"endpoint":"tcp://10.0.0.`
	)
	for _, pair := range [][2]string{
		{vllm, "vllm serve org/m --device-memory-utilization 0.9"},
		{vllm, vllm + "--log-level debug --shutdown-timeout 30 --grpc-port 9000"},
		{vllm + "-dp 2 --data-parallel-rank 0", vllm + "-dp 2 --data-parallel-rank 1"},
		{vllm + "--no-enable-prefix-caching", vllm + "--disable-prefix-caching"},
		{vllm + events + `1:5557","topic":"kv@a"}'`, vllm + events + `2:5557","topic":"kv@b"}'`},
		{vllm, "DYN_NAMESPACE=team DYN_SYSTEM_PORT=9090 TLLM_LOG_LEVEL=INFO VLLM_HOST_IP=10.0.0.1 " + vllm},
		{sglang, sglang + "--random-seed 7 --log-level info"},
	} {
		if a, b := setupOf(pair[0]), setupOf(pair[1]); a.ConfigID != b.ConfigID {
			t.Errorf("%s\n%s\ndiffer: %v", pair[0], pair[1], Differences(a, b))
		}
	}
	with := setupOf(vllm + `--kv-events-config '{"enable_kv_cache_events":true}'`)
	if without := setupOf(vllm + `--kv-events-config '{"enable_kv_cache_events":false}'`); with.ConfigID == without.ConfigID {
		t.Error("whether events are published makes no other config")
	}
}

func TestTuningVariablesAreRecordedAndCount(t *testing.T) {
	const command = "python -m sglang.launch_server --model-path org/m"
	for _, name := range []string{
		"SGLANG_USE_AITER_FP8_PER_TOKEN", "SGLANG_HICACHE_MAMBA_HOST_RATIO", "SGLANG_OPT_FLASHINFER_VERIFY_HOST_PLAN",
		"TLLM_WORKER_USE_SINGLE_PROCESS", "DYN_ROUTER_MODE", "LMCACHE_CHUNK_SIZE", "AITER_ENABLE_VSKIP",
	} {
		if s := setupOf(name + "=1 " + command); s.Env[name] != "1" || s.ConfigID == setupOf(command).ConfigID {
			t.Errorf("%s gives %v and config %s", name, s.Env, s.ConfigID)
		}
	}
	if s := setupOf("DYN_AUTH_TOKEN=hunter2 LMCACHE_REDIS_PASSWORD=hunter2 " + command); len(s.Env) > 0 {
		t.Errorf("secrets are recorded as %v", s.Env)
	}
}

func TestPrecisionOfCurrentMethods(t *testing.T) {
	for method, want := range map[string]string{
		"fp8_per_block": "fp8", "fp8_per_tensor": "fp8", "fp8_per_channel": "fp8", "deepseek_v4_fp8": "fp8",
		"auto_awq": "int4", "gpt_oss_mxfp4": "mxfp4", "nvfp4_per_token": "nvfp4", "nvfp4_weight_only": "nvfp4",
		"modelopt_int8": "int8", "auto_gptq": "", "modelopt_mixed": "",
	} {
		if got := setupOf("vllm serve org/m -q " + method).Quantization; got != want {
			t.Errorf("%s gives %q, want %q", method, got, want)
		}
	}
}

func TestVersionOfImages(t *testing.T) {
	for image, want := range map[string]string{
		"vllm/vllm-openai-rocm:v0.35.0":                      "0.35.0",
		"nvcr.io/nvidia/tensorrt-llm/release:1.2.0":          "1.2.0",
		"nvcr.io/nvidia/tensorrt-llm/release:1.2.0rc6.post1": "1.2.0rc6.post1",
		"nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.6.1":        "", // Dynamo's version, not its engine's
	} {
		if got := setupOf("docker run " + image + " --model org/m").EngineVersion; got != want {
			t.Errorf("%s gives %q, want %q", image, got, want)
		}
	}
}

func TestAttentionRanksAreAmongTheTensorRanks(t *testing.T) {
	const command = "python -m sglang.launch_server --model-path org/m --tp 8 "
	s := setupOf(command + "--attn-dp-size 8")
	if *s.GPUCount != 8 || s.ConfigID == setupOf(command).ConfigID {
		t.Errorf("%d GPUs, config %s", *s.GPUCount, s.ConfigID)
	}
}
