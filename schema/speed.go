package schema

import (
	"path"
	"slices"
	"strings"
)

// Flags that say where and for whom a server runs, not how fast. Any other
// flag, known or not, is taken to affect speed.
var plumbingFlags = []string{
	"host", "port", "uds", "root-path", "api-key", "hf-token", "served-model-name",
	"download-dir", "trust-remote-code", "ssl-*", "enable-ssl-refresh", "allow-credentials", "allowed-*",
	"uvicorn-log-level", "master-addr", "master-port", "dist-init-addr", "nccl-port", "fingerprint-*",
	"data-parallel-address", "data-parallel-rpc-port", "device-ids", "base-gpu-id",
}

// Flags whose value has a column of its own.
var columnFlags = []string{
	"model", "model-path", "revision", "kv-cache-dtype",
	"tensor-parallel-size", "data-parallel-size", "pipeline-parallel-size",
}

var speedVariables = []string{
	"VLLM_*", "SGLANG_*", "SGL_*", "TRTLLM_*", "NCCL_*", "RCCL_*", "CUDA_*", "CUBLAS_*", "CUDNN_*",
	"PYTORCH_*", "TORCH_*", "TORCHINDUCTOR_*", "TORCHDYNAMO_*", "TRITON_*", "FLASHINFER_*",
	"NVSHMEM_*", "UCX_*", "HIP_*", "HSA_*", "OMP_*", "MKL_*", "GGML_*", "TOKENIZERS_PARALLELISM",
}

// Variables that match speedVariables but are secrets, addresses, folders,
// logging, device indices or an image's notes about itself.
var plumbingVariables = []string{
	"*_KEY", "*_KEY_*", "*_TOKEN", "*SECRET*", "*PASSWORD*",
	"*_HOST", "*_HOST_*", "*_IP", "*_ADDR", "*_PORT", "*_PORT_*", "*_URL",
	"*_DIR", "*_PATH", "*_ROOT", "*_HOME", "*_FILE",
	"*LOGGING*", "*_LOG_*", "*_DEBUG", "*_DEBUG_*", "*USAGE_*", "VLLM_DO_NOT_TRACK", "VLLM_SERVER_DEV_MODE",
	"*_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "*_ARCH_LIST", "VLLM_BUILD_*", "VLLM_IMAGE_*",
	"CUDA_VERSION", "NCCL_VERSION", "CUDNN_VERSION", "CUBLAS_VERSION", "PYTORCH_VERSION",
}

// PlumbingFlags returns the patterns of the flags that do not affect speed.
func PlumbingFlags() []string { return slices.Clone(plumbingFlags) }

// VariableAffectsSpeed reports whether an environment variable of the server
// is worth recording and belongs to its config.
func VariableAffectsSpeed(name string) bool {
	return matchesAny(speedVariables, name) && !matchesAny(plumbingVariables, name)
}

// SpeedFlags returns the flags that belong to the config and have no column of
// their own. The map is never nil.
func (s *Setup) SpeedFlags() map[string]string {
	return keep(s.Flags, func(name string) bool {
		return !matchesAny(plumbingFlags, name) && !slices.Contains(columnFlags, name)
	})
}

// SpeedEnv returns the variables that belong to the config. The map is never nil.
func (s *Setup) SpeedEnv() map[string]string {
	return keep(s.Env, VariableAffectsSpeed)
}

func keep(all map[string]string, wanted func(name string) bool) map[string]string {
	kept := map[string]string{}
	for name, value := range all {
		if wanted(name) {
			kept[name] = value
		}
	}
	return kept
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.Contains(pattern, "*") {
			return pattern == name
		}
		matched, _ := path.Match(pattern, name) // the patterns are constants
		return matched
	})
}
