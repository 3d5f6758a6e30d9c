package schema

import (
	"path"
	"strings"

	"perfdb/internal/text/lazy"
)

// A word in a checkpoint's name that starts its quantization suffix, and the
// precision that it states. Methods such as GPTQ come in several precisions.
var quantizationWords = map[string]string{
	"fp8": "fp8", "mxfp8": "mxfp8", "nvfp4": "nvfp4", "nvfp4a16": "nvfp4", "mxfp4": "mxfp4", "fp4": "fp4",
	"int4": "int4", "w4a16": "int4", "w4a8": "int4", "4bit": "int4", "int8": "int8", "8bit": "int8",
	"bf16": "bf16", "fp16": "fp16",
	"w8a8": "", "w8a16": "", "awq": "", "gptq": "", "autoround": "", "quantized": "", "bnb": "", "gguf": "",
}

var (
	nameWord = lazy.MustCompile(`[A-Za-z0-9]+`)
	hubCache = lazy.MustCompile(`models--[^/]+?--([^/]+)/snapshots/`)
)

// checkpointName drops the publisher or the folders in front of a model's name.
func checkpointName(model string) string {
	if match := hubCache.FindStringSubmatch(model); match != nil {
		return match[1]
	}
	if model == "" {
		return ""
	}
	return path.Base(model)
}

// BaseModel returns a model's name without publisher and quantization suffix:
// "Qwen3-32B" for "RedHatAI/Qwen3-32B-NVFP4".
func BaseModel(model string) string {
	name := checkpointName(model)
	for _, span := range nameWord.FindAllStringIndex(name, -1) {
		if _, ok := quantizationWords[strings.ToLower(name[span[0]:span[1]])]; ok && span[0] > 0 {
			return strings.TrimRight(name[:span[0]], "-_. ")
		}
	}
	return name
}

// PrecisionInName guesses the weights' precision from a model's name. It
// returns "" where the name states none.
func PrecisionInName(model string) string {
	fromMethod := ""
	for _, word := range nameWord.FindAllString(strings.ToLower(checkpointName(model)), -1) {
		if precision := quantizationWords[word]; precision != "" {
			return precision
		}
		switch word {
		case "awq":
			fromMethod = "int4"
		case "w8a8", "w8a16":
			fromMethod = "int8"
		}
	}
	return fromMethod
}
