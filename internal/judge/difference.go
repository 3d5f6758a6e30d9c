package judge

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"perfdb/schema"
)

// A Difference is a setup column, flag or variable on which setups disagree.
type Difference struct {
	Key    string    `json:"key"`    // as in a REF filter: "gpu", "flags.max-num-seqs"
	Values []*string `json:"values"` // one per setup; nil is unset or unknown
}

// String writes the first and last value, as "flags.max-num-seqs 256 → 512".
func (d Difference) String() string {
	return fmt.Sprintf("%s %s → %s", d.Key, cmp.Or(orZero(d.Values[0]), "unset"), cmp.Or(orZero(d.Values[len(d.Values)-1]), "unset"))
}

// The setup columns that can explain a change in speed.
var tellingColumns = []string{
	"model", "model_revision", "quantization", "kv_cache_dtype", "gpu", "gpu_count", "gpu_memory_gb",
	"power_limit_w", "tp", "dp", "pp", "engine", "engine_version", "engine_commit", "image", "driver",
}

// A default that is spelt out is no difference from one left unsaid.
var columnDefaults = map[string]string{"model_revision": "main", "kv_cache_dtype": "auto", "tp": "1", "dp": "1", "pp": "1"}

// Differences lists what differs among setups: columns, then flags, then variables.
func Differences(setups ...schema.Setup) []Difference {
	differences := []Difference{}
	for _, name := range tellingColumns {
		column, _ := schema.Results.Column(name)
		texts := make([]string, len(setups))
		for i, setup := range setups {
			if value := column.Get(&schema.Result{Setup: setup}); value != nil {
				texts[i] = fmt.Sprint(value)
			}
		}
		if slices.ContainsFunc(texts, func(text string) bool { return !sameValue(name, texts[0], text) }) {
			differences = append(differences, Difference{Key: name, Values: nullable(texts)})
		}
	}
	var flags, env []map[string]string
	for _, setup := range setups {
		flags, env = append(flags, setup.SpeedFlags()), append(env, setup.SpeedEnv())
	}
	differences = append(differences, entryDifferences("flags", flags...)...)
	return append(differences, entryDifferences("env", env...)...)
}

func sameValue(column, a, b string) bool {
	if column == "engine_commit" && schema.SameCommit(a, b) {
		return true
	}
	return cmp.Or(a, columnDefaults[column]) == cmp.Or(b, columnDefaults[column])
}

func nullable(texts []string) []*string {
	values := make([]*string, len(texts))
	for i := range texts {
		if texts[i] != "" {
			values[i] = &texts[i]
		}
	}
	return values
}

func entryDifferences(column string, sides ...map[string]string) []Difference {
	all := map[string]string{}
	for _, side := range sides {
		maps.Copy(all, side)
	}
	var differences []Difference
	for _, key := range slices.Sorted(maps.Keys(all)) {
		values, differs := make([]*string, len(sides)), false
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

// The telling columns that are no part of a config.
var beyondConfig = []string{"gpu_memory_gb", "power_limit_w", "engine_version", "engine_commit", "image", "driver"}

// differingKeys names what sets other runs apart from a setup.
func differingKeys(setup schema.Setup, others []run, except ...string) string {
	var keys []string
	seen := map[string]bool{}
	for _, other := range others {
		if seen[other[0].SetupID] {
			continue
		}
		seen[other[0].SetupID] = true
		for _, difference := range Differences(setup, other[0].Setup) {
			if !slices.Contains(except, difference.Key) {
				keys = appendNew(keys, difference.Key)
			}
		}
	}
	return some(keys)
}

func flagsKnown(setup *schema.Setup) bool {
	return setup.LaunchCmd != "" || len(setup.Flags) > 0
}

// SameModel reports whether two names mean one checkpoint. A folder, or a name
// without its publisher, matches on its last part.
func SameModel(a, b string) bool {
	published := func(name string) bool {
		return strings.Count(name, "/") == 1 && !strings.ContainsAny(name[:1], "/.~")
	}
	if published(a) && published(b) {
		return strings.EqualFold(a, b)
	}
	return strings.EqualFold(path.Base(a), path.Base(b))
}

func sameGPU(a, b string) bool {
	plain := func(name string) string {
		return strings.NewReplacer("nvidia", "", "-", "", "_", "").Replace(strings.Join(strings.Fields(strings.ToLower(name)), ""))
	}
	return plain(a) == plain(b)
}
