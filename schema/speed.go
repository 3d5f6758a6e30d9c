package schema

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
)

// speedRules say which flags and variables belong to a config.
type speedRules struct {
	// Flags that say where and for whom a server runs, not how fast. Any other
	// flag, known or not, is taken to affect speed.
	plumbingFlags []string
	// Keys of that kind inside a flag's JSON, by flag.
	plumbingKeys map[string][]string

	variables []string
	// Those among them that are secrets, addresses, folders, logging, device
	// indices or an image's notes about itself.
	plumbingVariables []string
	// Those that only look like plumbing.
	tuningVariables []string
	// Whether those that only their value shows to be passwords are left out too.
	dropsPasswords bool
}

// firstRules made the ids of the first release, which stored rows carry. They never change.
var firstRules = speedRules{
	plumbingFlags: []string{
		"host", "port", "uds", "root-path", "api-key", "hf-token", "served-model-name",
		"download-dir", "trust-remote-code", "ssl-*", "enable-ssl-refresh", "allow-credentials", "allowed-*",
		"uvicorn-log-level", "master-addr", "master-port", "dist-init-addr", "nccl-port", "fingerprint-*",
		"data-parallel-address", "data-parallel-rpc-port", "device-ids", "base-gpu-id",
	},
	variables: []string{
		"VLLM_*", "SGLANG_*", "SGL_*", "TRTLLM_*", "NCCL_*", "RCCL_*", "CUDA_*", "CUBLAS_*", "CUDNN_*",
		"PYTORCH_*", "TORCH_*", "TORCHINDUCTOR_*", "TORCHDYNAMO_*", "TRITON_*", "FLASHINFER_*",
		"NVSHMEM_*", "UCX_*", "HIP_*", "HSA_*", "OMP_*", "MKL_*", "GGML_*", "TOKENIZERS_PARALLELISM",
	},
	plumbingVariables: append([]string{"*_HOST_*"}, alwaysPlumbing...),
}

var alwaysPlumbing = []string{
	"*_KEY", "*_KEY_*", "*_TOKEN", "*SECRET*", "*PASSWORD*",
	"*_HOST", "*_IP", "*_ADDR", "*_PORT", "*_PORT_*", "*_URL",
	"*_DIR", "*_PATH", "*_ROOT", "*_HOME", "*_FILE",
	"*LOGGING*", "*_LOG_*", "*_DEBUG", "*_DEBUG_*", "*USAGE_*", "VLLM_DO_NOT_TRACK", "VLLM_SERVER_DEV_MODE",
	"*_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "*_ARCH_LIST", "VLLM_BUILD_*", "VLLM_IMAGE_*",
	"CUDA_VERSION", "NCCL_VERSION", "CUDNN_VERSION", "CUBLAS_VERSION", "PYTORCH_VERSION",
}

var secondRules = speedRules{
	plumbingFlags: slices.Concat(firstRules.plumbingFlags, []string{
		"*-port", "*-host", "*-api-key", "log-level", "log-level-http", "log-config-file", "logging-config",
		"shutdown-timeout", "random-seed", "node-rank", "data-parallel-rank", "data-parallel-start-rank",
		"headless-client-handshake-address",
	}),
	plumbingKeys: map[string][]string{"kv-events-config": {"endpoint", "replay_endpoint", "topic"}},
	variables:    slices.Concat(firstRules.variables, []string{"TLLM_*", "DYN_*", "LMCACHE_*", "AITER_*"}),
	plumbingVariables: slices.Concat(alwaysPlumbing, []string{
		"*_HOST_NAME", "*_HOST_ADDRESS", "LMCACHE_*_URLS", "LMCACHE_*_PORTS", "LMCACHE_*_ID", "LMCACHE_LOCAL_DISK",
		"DYN_LOG", "DYN_NAMESPACE*", "DYN_COMPONENT", "DYN_ENDPOINT", "DYN_SYSTEM_*", "DYN_HEALTH_*", "DYN_PARENT_*",
	}),
	tuningVariables: []string{"*_PER_TOKEN"},
	dropsPasswords:  true,
}

// OriginSecondRules is the origin of a config_id whose launch was read by today's
// rules. Without it, a row may lack variables that the first release did not record.
const OriginSecondRules = "rules 2"

// Flags whose value has a column of its own.
var columnFlags = []string{
	"model", "model-path", "revision", "kv-cache-dtype",
	"tensor-parallel-size", "data-parallel-size", "pipeline-parallel-size",
}

// PlumbingFlags returns the patterns of the flags that do not affect speed.
func PlumbingFlags() []string { return slices.Clone(secondRules.plumbingFlags) }

// VariableAffectsSpeed reports whether an environment variable of the server
// is worth recording and belongs to its config.
func VariableAffectsSpeed(name string) bool { return secondRules.countsVariable(name) }

// VariableWasRecorded is VariableAffectsSpeed as the first release answered it.
func VariableWasRecorded(name string) bool { return firstRules.countsVariable(name) }

// SpeedFlags returns the flags that belong to the config and have no column of
// their own. The map is never nil.
func (s *Setup) SpeedFlags() map[string]string { return secondRules.flagsOf(s) }

// SpeedEnv returns the variables that belong to the config. The map is never nil.
func (s *Setup) SpeedEnv() map[string]string { return secondRules.envOf(s) }

var (
	passwordVariable = lazy.MustCompile(
		`^[A-Z][A-Z\d_]*_(PASS|PASSWD|PASSPHRASE|PASSCODE|PWD?|PSK|CREDS|CREDENTIALS?)(_?\d+)?$`)
	// A compiler's pass, one through a model, or a verdict.
	otherPass = lazy.MustCompile(`_(FUSION|COMPILE|COMPILER|INDUCTOR|GRAPH|GRAD|CUSTOM|PRE|POST|OPT|LLVM|MLIR|` +
		`FORWARD|BACKWARD|PER|SINGLE|MULTI|SLO|SLA)_PASS(_?\d+)?$`)
	switchValue = lazy.MustCompile(`^(?i:\d{0,2}|true|false|on|off|yes|no|auto|pass|fail)$`)
)

// VariableIsPassword reports whether a variable such as REDIS_PASS holds a password.
// The name alone cannot tell, since one of that form may turn a compiler's pass on.
func VariableIsPassword(name, value string) bool {
	return passwordVariable.MatchString(name) && !otherPass.MatchString("_"+name) && !switchValue.MatchString(value)
}

func (r *speedRules) countsVariable(name string) bool {
	return matchesAny(r.variables, name) && (!matchesAny(r.plumbingVariables, name) || matchesAny(r.tuningVariables, name))
}

func (r *speedRules) envOf(s *Setup) map[string]string {
	env := keep(s.Env, r.countsVariable)
	if r.dropsPasswords {
		maps.DeleteFunc(env, VariableIsPassword)
	}
	return env
}

func (r *speedRules) flagsOf(s *Setup) map[string]string {
	flags := keep(s.Flags, func(name string) bool {
		return !matchesAny(r.plumbingFlags, name) && !slices.Contains(columnFlags, name)
	})
	for name, keys := range r.plumbingKeys {
		if value, isSet := flags[name]; isSet {
			flags[name] = withoutKeys(value, keys)
		}
	}
	return flags
}

// withoutKeys leaves text that is no JSON object as it is.
func withoutKeys(text string, keys []string) string {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &object) != nil {
		return text
	}
	for _, key := range keys {
		delete(object, key)
	}
	rest, _ := json.Marshal(object) // it was JSON before
	return string(rest)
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
