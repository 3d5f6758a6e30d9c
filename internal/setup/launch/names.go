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
	VLLM: {
		"-dcp": "decode-context-parallel-size", "-pcp": "prefill-context-parallel-size",
		"-ep": "enable-expert-parallel", "-q": "quantization", "-n": "nnodes", "-r": "node-rank",
		"-asc": "api-server-count", "-O": "optimization-level",
		"-sc": "speculative-config", "-cc": "compilation-config", "-ac": "attention-config",
		"-dpl": "data-parallel-size-local", "-dpr": "data-parallel-start-rank", "-dpn": "data-parallel-rank",
		"-dpa": "data-parallel-address", "-dpp": "data-parallel-rpc-port", "-dpb": "data-parallel-backend",
		"-dph": "data-parallel-hybrid-lb", "-dpe": "data-parallel-external-lb",
	},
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

// Flags that take every word up to the next flag.
var listFlags = strings.Fields(`api-key served-model-name lora-modules cuda-graph-sizes cudagraph-capture-sizes
	ignore-patterns logits-processors`)

// Flags whose value is a name, even where it looks like a number.
var textFlags = strings.Fields(`model tokenizer served-model-name revision code-revision tokenizer-revision host
	api-key hf-token fingerprint-value`)

// vLLM's flags, to complete abbreviations and to tell a value from the model. A
// flag that is missing here is still read, under the name as it is written.
var vllmSwitches = strings.Fields(`aggregate-engine-logging allow-credentials async-scheduling calculate-kv-scales data-parallel-external-lb
	data-parallel-hybrid-lb disable-async-output-proc disable-cascade-attn disable-chunked-mm-input
	disable-custom-all-reduce disable-fastapi-docs disable-frontend-multiprocessing disable-hybrid-kv-cache-manager
	disable-log-requests disable-log-stats disable-mm-preprocessor-cache disable-sliding-window
	disable-uvicorn-access-log enable-auto-tool-choice enable-chunked-prefill enable-dbo enable-eplb
	enable-expert-parallel enable-flashinfer-autotune enable-force-include-usage enable-log-outputs
	enable-log-requests enable-lora enable-lora-bias enable-multimodal-encoder-data-parallel enable-prefix-caching
	enable-prompt-embeds enable-prompt-tokens-details enable-request-id-headers enable-server-load-tracking
	enable-sleep-mode enable-ssl-refresh enable-tokenizer-info-endpoint enforce-eager eplb-log-balancedness
	exclude-tools-when-tool-choice-none fully-sharded-loras guided-decoding-disable-additional-properties
	guided-decoding-disable-any-whitespace guided-decoding-disable-fallback headless interleave-mm-strings
	kv-sharing-fast-prefill language-model-only log-error-stack ray-workers-use-nsight return-tokens-as-token-ids
	skip-mm-profiling skip-tokenizer-init trust-remote-code use-tqdm-on-load`)

var vllmOptions = strings.Fields(`additional-config all2all-backend allowed-headers allowed-local-media-path allowed-methods allowed-origins
	api-key api-server-count attention-backend attention-config block-size chat-template
	chat-template-content-format code-revision collect-detailed-traces compilation-config config config-format
	convert cpu-offload-gb cuda-graph-sizes cudagraph-capture-sizes data-parallel-address data-parallel-backend
	data-parallel-rank data-parallel-rpc-port data-parallel-size data-parallel-size-local data-parallel-start-rank
	decode-context-parallel-size default-chat-template-kwargs default-mm-loras device distributed-executor-backend
	download-dir dtype eplb-config eplb-step-interval eplb-window-size fingerprint-mode fingerprint-value
	generation-config gpu-memory-utilization guided-decoding-backend help hf-config-path hf-overrides hf-token host
	ignore-patterns io-processor-plugin kernel-config kv-cache-dtype kv-cache-memory-bytes kv-events-config
	kv-offloading-backend kv-offloading-size kv-transfer-config limit-mm-per-prompt load-format log-config-file
	logits-processor-pattern logits-processors logprobs-mode long-prefill-token-threshold lora-dtype
	lora-extra-vocab-size lora-modules mamba-cache-dtype mamba-ssm-cache-dtype master-addr master-port max-cpu-loras
	max-cudagraph-capture-size max-log-len max-logprobs max-long-partial-prefills max-lora-rank max-loras
	max-model-len max-num-batched-tokens max-num-partial-prefills max-num-seqs max-parallel-loading-workers
	max-seq-len-to-capture media-io-kwargs middleware mm-encoder-tp-mode mm-processor-cache-gb mm-processor-kwargs
	model model-impl model-loader-extra-config moe-backend nnodes node-rank num-gpu-blocks-override
	num-lookahead-slots num-redundant-experts num-scheduler-steps num-speculative-tokens optimization-level
	otlp-traces-endpoint override-attention-dtype override-generation-config override-pooler-config performance-mode
	pipeline-parallel-size port preemption-mode prefill-context-parallel-size prefix-caching-hash-algo
	profiler-config pt-load-map-location quantization reasoning-config reasoning-parser reasoning-parser-plugin
	response-role revision root-path rope-scaling rope-theta runner safetensors-load-strategy scheduler-cls
	scheduler-delay-factor scheduling-policy seed served-model-name show-hidden-metrics-for-version
	speculative-config speculative-model sse-keep-alive-interval ssl-ca-certs ssl-cert-reqs ssl-certfile ssl-keyfile
	stream-interval structured-outputs-config swap-space task tensor-parallel-size tokenizer tokenizer-mode
	tokenizer-revision tool-call-parser tool-parser-plugin tool-server uds worker-cls worker-extension-cls`)
