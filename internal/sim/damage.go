package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/schema"
)

// Answers says how the language model differs from the sound one of its name.
type Answers struct {
	Shift float64  // the KL divergence from the sound model, in nats a token
	Noise *float64 // the same for each request's own error; nil means 1e-5
	Break Break
}

// A Break is a way for answers to be wrong while every request succeeds.
type Break string

// The kinds of break.
const (
	Bang    Break = "bang"    // every token is "!"
	Empty   Break = "empty"   // every reply ends at once
	Endless Break = "endless" // the tokens are sound, but no reply ends
	Random  Break = "random"  // flat scores and garbage, as from random weights
	Decode  Break = "decode"  // scores are sound, and generated tokens garbage
	Cache   Break = "cache"   // as Decode, where the prefix cache was hit
	Turns   Break = "turns"   // as Random, from a user's second turn on
	Long    Break = "long"    // as Random, past 1,000 tokens of context
)

// BreakNames lists the kinds of break, as --break takes them.
func BreakNames() []string {
	return []string{string(Bang), string(Empty), string(Endless), string(Random), string(Decode), string(Cache), string(Turns), string(Long)}
}

// These are of the size that 8 and 4 bits cost a model of some billions of weights.
var (
	weightShifts = map[string]float64{
		"none": 0, "fp8": 0.004, "modelopt": 0.004, "compressed-tensors": 0.004, "experts_int8": 0.002,
		"awq": 0.03, "awq_marlin": 0.03, "gptq": 0.04, "gptq_marlin": 0.04, "bitsandbytes": 0.05, "mxfp4": 0.05, "modelopt_fp4": 0.04,
	}
	cacheShifts = map[string]float64{"auto": 0, "bfloat16": 0, "fp8": 0.002, "fp8_e4m3": 0.002, "fp8_e5m2": 0.008}
)

// QuantizationOf returns the method that a checkpoint's name suggests, as Qwen3-8B-FP8 does.
func QuantizationOf(model string) string {
	switch schema.PrecisionInName(model) {
	case "fp8", "int8":
		return "fp8"
	case "int4":
		return "awq"
	case "fp4", "nvfp4", "mxfp4":
		return "mxfp4"
	}
	return "none"
}

// ShiftOf returns a plausible shift for vLLM's --quantization and --kv-cache-dtype.
func ShiftOf(quantization, cacheDtype string) (float64, error) {
	ofWeights, known := weightShifts[strings.ToLower(quantization)]
	if !known {
		return 0, fmt.Errorf("unknown --quantization %q; choose from %s", quantization, namesIn(weightShifts))
	}
	ofCache, known := cacheShifts[cacheDtype]
	if !known {
		return 0, fmt.Errorf("unknown --kv-cache-dtype %q; choose from %s", cacheDtype, namesIn(cacheShifts))
	}
	return ofWeights + ofCache, nil
}

func namesIn[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}
