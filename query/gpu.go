package query

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"perfdb/internal/text/gpu"
)

// SQL sees a GPU as it was spelt, so the stored spellings are named here, for DuckDB and Trino alike.

// matchGPU matches every spelling of a GPU. With a *, it matches their usual names too.
func (db *DB) matchGPU(ctx context.Context, value string) (condition, error) {
	spellings, err := db.distinct(ctx, "gpu")
	if err != nil {
		return condition{}, err
	}
	lower := strings.ToLower(value)
	asSpelt, asNamed := wordsPattern(lower), wordsPattern(lower)
	if model, ok := strings.CutPrefix(lower, "nvidia "); ok && model != "*" {
		asNamed = wordsPattern(model)
	}
	wanted := map[string]bool{gpu.Key(value): true}
	for _, spelling := range spellings {
		if asSpelt.MatchString(strings.ToLower(spelling)) || asNamed.MatchString(strings.ToLower(gpu.Name(spelling))) {
			wanted[gpu.Key(spelling)] = true
		}
	}
	spellings = slices.DeleteFunc(spellings, func(spelling string) bool { return !wanted[gpu.Key(spelling)] })
	return oneOf("gpu", spellings), nil
}

// wordsPattern matches from the start of a word: H200 is NVIDIA H200, and no GH200.
func wordsPattern(value string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(value, "?"))
	return regexp.MustCompile(`(^| )` + strings.ReplaceAll(quoted, `\*`, ".*") + `$`)
}

// gpuNames gives each spelling the name of its GPU.
func gpuNames(spellings []string) map[string]string {
	byKey, names := map[string]string{}, map[string]string{}
	for _, spelling := range spellings {
		key := gpu.Key(spelling)
		byKey[key] = cmp.Or(byKey[key], gpu.Name(spelling))
		names[spelling] = byKey[key]
	}
	return names
}

// byGPU adds up the runs of each GPU's spellings.
func byGPU(spellings []Value) []Value {
	var values []Value
	for _, spelling := range spellings {
		at := slices.IndexFunc(values, func(v Value) bool { return gpu.Same(v.Text, spelling.Text) })
		if at < 0 {
			values = append(values, Value{Text: gpu.Name(spelling.Text), Runs: spelling.Runs})
		} else {
			values[at].Runs += spelling.Runs
		}
	}
	slices.SortStableFunc(values, func(a, b Value) int { return b.Runs - a.Runs })
	return values
}
