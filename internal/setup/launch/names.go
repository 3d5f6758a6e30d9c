package launch

import "strings"

// Other spellings of a flag. Every engine's model and parallel sizes take vLLM's names.
var commonAliases = map[string]string{
	"-tp": "tensor-parallel-size", "--tp": "tensor-parallel-size", "--tp-size": "tensor-parallel-size",
	"-pp": "pipeline-parallel-size", "--pp": "pipeline-parallel-size", "--pp-size": "pipeline-parallel-size",
	"-dp": "data-parallel-size", "--dp": "data-parallel-size", "--dp-size": "data-parallel-size",
	"--model-path": "model",
}

var engineAliases = map[string]map[string]string{
	VLLM:   {"-O": "optimization-level"}, // the rest are in its tables
	TRTLLM: trtllmAliases,
	SGLang: {"--ep": "expert-parallel-size", "--ep-size": "expert-parallel-size"},
	LlamaCpp: {
		"-m": "model", "-hf": "model", "-hfr": "model", "--hf-repo": "model", "-hft": "hf-token",
		"-a": "served-model-name", "--alias": "served-model-name",
		"-c": "ctx-size", "-np": "parallel", "-t": "threads", "-b": "batch-size", "-ub": "ubatch-size",
		"-ngl": "n-gpu-layers", "--gpu-layers": "n-gpu-layers", "-fa": "flash-attn", "-cb": "cont-batching",
		"-ctk": "cache-type-k", "-ctv": "cache-type-v", "-sm": "split-mode", "-ts": "tensor-split",
	},
}

// Flags that take every word up to the next flag, in any engine.
var listFlags = strings.Fields(`api-key served-model-name lora-modules`)

// Flags whose value is a name, even where it looks like a number.
var textFlags = strings.Fields(`model tokenizer served-model-name revision code-revision tokenizer-revision host
	api-key hf-token fingerprint-value`)
