package setup

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// Quantization methods that come in one precision. Others, such as gptq and
// compressed-tensors, leave it to the checkpoint.
var methodPrecisions = map[string]string{
	"fp8": "fp8", "fbgemm_fp8": "fp8", "ptpc_fp8": "fp8", "modelopt_fp8": "fp8", "w8a8_fp8": "fp8",
	"fp8_per_tensor": "fp8", "fp8_per_block": "fp8", "fp8_per_channel": "fp8", "deepseek_v4_fp8": "fp8",
	"mxfp8": "mxfp8", "modelopt_mxfp8": "mxfp8", "mxfp4": "mxfp4",
	"gpt_oss_mxfp4": "mxfp4", "mxfp4_hadamard32": "mxfp4", "quark_mxfp4": "mxfp4",
	"nvfp4": "nvfp4", "modelopt_fp4": "nvfp4", "petit_nvfp4": "nvfp4",
	"nvfp4_per_token": "nvfp4", "nvfp4_weight_only": "nvfp4", "nvfp4_online": "nvfp4",
	"awq": "int4", "awq_marlin": "int4", "w4a16_awq": "int4", "w4a8_awq": "int4", "auto_awq": "int4", "w4afp8": "int4",
	"w8a8_int8": "int8", "modelopt_int8": "int8", "int8_per_channel_weight_only": "int8",
}

var dtypePrecisions = map[string]string{
	"bfloat16": "bf16", "float16": "fp16", "half": "fp16", "float32": "fp32", "float": "fp32",
}

// PrecisionOfMethod is "" for a quantization method that leaves it to the checkpoint.
func PrecisionOfMethod(method string) string {
	return methodPrecisions[strings.ToLower(method)]
}

// PrecisionOfDtype reads a name such as torch.bfloat16.
func PrecisionOfDtype(dtype string) string {
	return dtypePrecisions[strings.TrimPrefix(dtype, "torch.")]
}

var ggufType = lazy.MustCompile(`(?i)[-_.:](i?q\d(?:_[0-9a-z]{1,3})+)(?:$|[-.])`)

func precisionOfName(model string) string {
	return cmp.Or(schema.PrecisionInName(model), strings.ToLower(submatch(ggufType, model)))
}

// PrecisionOfCheckpoint reads a checkpoint's config.json and, from ModelOpt, its
// hf_quant_config.json, given the flags that the server loads it with.
func PrecisionOfCheckpoint(config, modelOpt []byte, flags map[string]string) string {
	if config == nil {
		return ""
	}
	for _, quantization := range []gjson.Result{
		gjson.GetBytes(config, "quantization_config"),
		gjson.GetBytes(config, "text_config.quantization_config"),
		gjson.GetBytes(config, "compression_config"),
		gjson.GetBytes(modelOpt, "quantization"),
	} {
		if quantization.IsObject() {
			return precisionOfQuantization(quantization)
		}
	}
	if flags["quantization"] != "" { // quantized as it loads
		return ""
	}
	if chosen := PrecisionOfDtype(flags["dtype"]); chosen != "" {
		return chosen
	}
	for _, path := range []string{"dtype", "torch_dtype", "text_config.dtype", "text_config.torch_dtype"} {
		// Left to itself, a server narrows float32 to whatever suits its GPU.
		if stored := PrecisionOfDtype(gjson.GetBytes(config, path).Str); stored != "" && stored != "fp32" {
			return stored
		}
	}
	return ""
}

func precisionOfQuantization(config gjson.Result) string {
	if bits := config.Get("bits").Int(); bits > 0 {
		return "int" + strconv.FormatInt(bits, 10)
	}
	for _, key := range []string{"quant_algo", "quant_method"} {
		if precision := PrecisionOfMethod(config.Get(key).Str); precision != "" {
			return precision
		}
	}
	precision := ""
	for _, group := range config.Get("config_groups").ForEach {
		next := precisionOfWeights(group.Get("weights"))
		if precision != "" && next != precision {
			return "" // mixed
		}
		precision = next
	}
	return precision
}

// precisionOfWeights reads one scheme of compressed-tensors, where the size of
// the groups that share a scale tells the floating-point formats apart.
func precisionOfWeights(weights gjson.Result) string {
	bits := weights.Get("num_bits").Int()
	kind := map[string]string{"int": "int", "float": "fp"}[weights.Get("type").Str]
	if bits < 1 || kind == "" {
		return ""
	}
	precision := kind + strconv.FormatInt(bits, 10)
	switch group := weights.Get("group_size").Int(); {
	case precision == "fp4" && group == 16:
		return "nvfp4"
	case kind == "fp" && group == 32:
		return "mx" + precision
	}
	return precision
}
