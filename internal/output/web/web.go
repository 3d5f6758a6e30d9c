// Package web serves the dashboard: package report's documents over the live
// warehouse, a table of runs, and SQL in a sandbox. It changes nothing.
package web

import (
	"context"
	"strings"

	"perfdb/internal/text/shell"
	"perfdb/internal/warehouse"
)

// A Warehouse is what the dashboard reads, for one page at a time.
type Warehouse interface {
	warehouse.Reader
	// Values returns the values that each of these columns has, those of the most
	// runs first. Of a map, it returns the keys.
	Values(ctx context.Context, columns ...string) (map[string][]warehouse.Value, error)
}

// command writes a command line that a shell reads as these words. It skips empty ones.
func command(words ...string) string {
	line := []string{"perfdb"}
	for _, word := range words {
		if word != "" {
			line = append(line, shell.Quote(word))
		}
	}
	return strings.Join(line, " ")
}
