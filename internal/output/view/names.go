package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

// ShortID is enough of a run's id to be a REF.
func ShortID(runID string) string { return runID[:min(len(runID), 8)] }

// RunName is a run's name, or else its short id.
func RunName(row schema.Result) string { return cmp.Or(row.Name, ShortID(row.RunID)) }

// Title names a run and what it measured, as "tuned: Qwen3-32B, 8× H200".
func Title(row schema.Result) string {
	about := JoinKnown(", ", Model(row.Setup), row.Quantization, Hardware(row.Setup))
	return JoinKnown(": ", RunName(row), about)
}

// Model is the shortest name that a setup has for its model.
func Model(setup schema.Setup) string { return cmp.Or(setup.BaseModel, setup.ServedModel) }

// IsSimulated reports whether a setup's numbers come from perfdb sim.
func IsSimulated(setup schema.Setup) bool { return setup.Engine == schema.EngineSim }

// Hardware names a setup's GPUs, as "8× H200 NVL". Simulated numbers say so instead.
func Hardware(setup schema.Setup) string {
	name := gpu.Name(setup.GPU)
	switch {
	case IsSimulated(setup):
		return "simulated"
	case setup.GPUCount == nil:
		return name
	}
	return fmt.Sprintf("%d× %s", *setup.GPUCount, cmp.Or(name, "GPU"))
}

// SetupLine names what setups have in common, as "Qwen3-32B, fp8, 8× H200, vllm 0.10.2".
func SetupLine(setups ...schema.Setup) string {
	shared := func(part func(schema.Setup) string) string {
		if slices.ContainsFunc(setups, func(s schema.Setup) bool { return part(s) != part(setups[0]) }) {
			return ""
		}
		return part(setups[0])
	}
	engine := shared(func(s schema.Setup) string { return s.Engine })
	if engine != "" {
		engine = JoinKnown(" ", engine, shared(func(s schema.Setup) string { return s.EngineVersion }))
	}
	quantization := shared(func(s schema.Setup) string { return s.Quantization })
	return JoinKnown(", ", shared(Model), quantization, shared(Hardware), engine)
}

func statusText(status string) string { return strings.ReplaceAll(status, "_", " ") }

// JoinKnown joins the parts that are not empty.
func JoinKnown(separator string, parts ...string) string {
	known := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(known, separator)
}

// Grouped splits items by key, in order of first appearance.
func Grouped[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		name := key(item)
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], item)
	}
	return groups
}

// Filter returns the items to keep, in a slice of their own.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// First returns at most count items.
func First[T any](items []T, count int) []T { return items[:min(len(items), count)] }
