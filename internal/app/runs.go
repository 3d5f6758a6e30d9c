package app

import "perfdb/schema"

// RunIDs returns the id of each run.
func RunIDs(runs [][]schema.Result) []string {
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run[0].RunID
	}
	return ids
}
