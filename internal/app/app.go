// Package app holds what the use cases in its folders share. A use case takes
// values and returns values, so that commands and pages can both call it.
package app

import (
	"fmt"

	"perfdb/schema"
)

// A UsageError is a request that is wrong whatever the warehouse holds.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// UsageErrorf formats a UsageError as fmt.Errorf does.
func UsageErrorf(format string, args ...any) error {
	return UsageError{fmt.Errorf(format, args...)}
}

// RunIDs returns the id of each run.
func RunIDs(runs [][]schema.Result) []string {
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run[0].RunID
	}
	return ids
}
