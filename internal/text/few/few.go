// Package few shortens a long list for a sentence.
package few

import (
	"fmt"
	"strings"
)

// Of names the first items and counts the rest, as "a, b, c and 5 more".
// A single item beyond those is named too, which takes no more room.
func Of(items []string, named int) string { return Joined(items, named, ", ") }

// Joined is Of for items that have commas of their own.
func Joined(items []string, named int, separator string) string {
	if len(items) <= named+1 {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:named], separator), len(items)-named)
}
