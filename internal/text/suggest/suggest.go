// Package suggest finds the names that a user probably meant.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const most = 3

// Hint returns "; did you mean a or b?" for the end of an error message, or ""
// where no candidate is close to word.
func Hint(word string, candidates []string) string {
	names := nearest(strings.ToLower(word), candidates)
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(names, " or ") + "?"
}

func nearest(word string, candidates []string) []string {
	distances := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		isClose := distance <= max(2, len(word)/3) && distance < len(word)
		if _, seen := distances[candidate]; !seen && (isClose || len(word) > 2 && strings.Contains(lower, word)) {
			distances[candidate] = distance
			near = append(near, candidate)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	// A typo has one obvious repair; more distant names beside it are noise.
	if len(near) > 0 && distances[near[0]] <= 2 {
		best := distances[near[0]]
		near = slices.DeleteFunc(near, func(name string) bool { return distances[name] > best })
	}
	return near[:min(len(near), most)]
}
