package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

// A Difference is a setup column, flag or variable on which setups disagree.
type Difference struct {
	Key    string    `json:"key"`    // its name in a REF's filter, as gpu or flags.max-num-seqs
	Values []*string `json:"values"` // a value for each setup; nil is unset or unknown
}

// String writes the first and last value, as "flags.max-num-seqs 256 → 512".
func (d Difference) String() string {
	text := func(value *string) string {
		if value == nil || *value == "" {
			return "unset"
		}
		return *value
	}
	return fmt.Sprintf("%s %s → %s", d.Key, text(d.Values[0]), text(d.Values[len(d.Values)-1]))
}

// The setup columns that can explain a change in speed.
var tellingColumns = []string{
	"model", "model_revision", "quantization", "kv_cache_dtype", "gpu", "gpu_count", "gpu_memory_gb",
	"power_limit_w", "tp", "dp", "pp", "engine", "engine_version", "engine_commit", "image", "driver",
}

// A default that is spelt out is no difference from one left unsaid.
var columnDefaults = map[string]string{
	"model_revision": "main", "kv_cache_dtype": "auto", "tp": "1", "dp": "1", "pp": "1",
}

// Differences lists what differs among setups: columns, then flags, then variables.
func Differences(setups ...schema.Setup) []Difference {
	setups = readAlike(setups)
	rows := make([]schema.Result, len(setups))
	for i := range setups {
		rows[i].Setup = setups[i]
	}
	differences := []Difference{}
	for _, name := range tellingColumns {
		column, _ := schema.Results.Column(name)
		texts := make([]string, len(setups))
		values := make([]*string, len(setups))
		for i := range rows {
			if value := column.Get(&rows[i]); value != nil {
				texts[i] = fmt.Sprint(value)
				values[i] = &texts[i]
			}
		}
		if slices.ContainsFunc(texts, func(text string) bool { return !sameValue(name, texts[0], text) }) {
			differences = append(differences, Difference{Key: name, Values: values})
		}
	}
	var flags, env []map[string]string
	for _, setup := range setups {
		flags = append(flags, setup.SpeedFlags())
		env = append(env, setup.SpeedEnv())
	}
	differences = append(differences, EntryDifferences("flags", flags...)...)
	return append(differences, EntryDifferences("env", env...)...)
}

func sameValue(column, a, b string) bool {
	if column == "engine_commit" && schema.SameCommit(a, b) || column == "gpu" && gpu.Same(a, b) {
		return true
	}
	return cmp.Or(a, columnDefaults[column]) == cmp.Or(b, columnDefaults[column])
}

// EntryDifferences lists the entries of a map column on which sides disagree.
func EntryDifferences(column string, sides ...map[string]string) []Difference {
	all := map[string]string{}
	for _, side := range sides {
		maps.Copy(all, side)
	}
	var differences []Difference
	for _, key := range slices.Sorted(maps.Keys(all)) {
		values := make([]*string, len(sides))
		differs := false
		for i, side := range sides {
			value, isSet := side[key]
			if isSet {
				values[i] = &value
			}
			differs = differs || !isSet || value != all[key]
		}
		if differs {
			differences = append(differences, Difference{Key: column + "." + key, Values: values})
		}
	}
	return differences
}
