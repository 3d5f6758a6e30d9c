package judge

import (
	"path"
	"slices"
	"strings"

	setups "perfdb/internal/setup"
	"perfdb/schema"
)

// A Difference is a setup column, flag or variable on which setups disagree.
type Difference = setups.Difference

// Differences lists what differs among setups: columns, then flags, then variables.
func Differences(all ...schema.Setup) []Difference { return setups.Differences(all...) }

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
		for _, difference := range Differences(setup, other[0].Setup) {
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
