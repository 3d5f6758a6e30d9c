package judge

import (
	"slices"
	"strings"

	"perfdb/schema"
)

// A setup whose launch is known has the default in these columns, where they are empty.
var emptyByDefault = []string{"model_revision", "quantization", "kv_cache_dtype", "tp", "dp", "pp"}

// KnownDifferences leaves out what differs only in that a side does not record it.
// For each side, unrecorded names what it lacks of that: columns, "flags" and "variables".
func (c *Comparison) KnownDifferences() (known []Difference, unrecorded [][]string) {
	unrecorded = make([][]string, len(c.Sides))
	for _, difference := range OnceEach(c.Differences) {
		var values []*string
		var lacking []int
		for i, value := range difference.Values {
			if value == nil && !isUnset(&c.Sides[i].Setup, difference.Key) {
				lacking = append(lacking, i)
			} else {
				values = append(values, value)
			}
		}
		if len(lacking) == 0 || slices.ContainsFunc(values, func(v *string) bool { return !sameText(v, values[0]) }) {
			known = append(known, difference)
			continue
		}
		for _, i := range lacking {
			unrecorded[i] = appendNew(unrecorded[i], topicOf(difference.Key))
		}
	}
	return known, unrecorded
}

func sameText(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// isUnset reports whether an empty value means that the operator left it alone, and not that nobody knows.
func isUnset(setup *schema.Setup, key string) bool {
	switch topicOf(key) {
	case "flags":
		return flagsKnown(setup)
	case "variables":
		return flagsKnown(setup) || len(setup.Env) > 0
	}
	return flagsKnown(setup) && slices.Contains(emptyByDefault, key)
}

func topicOf(key string) string {
	column, _, _ := strings.Cut(key, ".")
	if column == "env" {
		return "variables"
	}
	return column
}
