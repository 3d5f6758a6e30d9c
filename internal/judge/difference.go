package judge

import (
	"path"
	"slices"
	"strings"

	setups "perfdb/internal/setup"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

// A Difference is a setup column, flag or variable on which setups disagree.
type Difference = setups.Difference

// Differences lists what differs among setups: columns, then flags, then variables.
func Differences(all ...schema.Setup) []Difference { return setups.Differences(all...) }

// OnceEach leaves out the flag of the quantization where it only repeats the column.
func OnceEach(differences []Difference) []Difference {
	at := slices.IndexFunc(differences, func(d Difference) bool { return d.Key == "quantization" })
	if at < 0 {
		return differences
	}
	column := differences[at]
	return slices.DeleteFunc(slices.Clone(differences), func(flag Difference) bool {
		if flag.Key != "flags.quantization" {
			return false
		}
		for i, value := range flag.Values {
			if value != nil && *value != "none" && !sameText(value, column.Values[i]) {
				return false
			}
		}
		return true
	})
}

// StartCommand returns a setup's launch as it would be typed, with its variables, or "".
func StartCommand(setup schema.Setup) string { return launch.Runnable(setup.LaunchCmd, setup.Env) }

func tagDifferences(before, after map[string]string) []Difference {
	return setups.EntryDifferences("tags", before, after)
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
		for _, difference := range OnceEach(Differences(setup, other[0].Setup)) {
			if !slices.Contains(except, difference.Key) {
				keys = appendNew(keys, difference.Key)
			}
		}
	}
	return some(keys)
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
