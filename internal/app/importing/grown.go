package importing

import (
	"slices"
	"time"

	"perfdb/ingest"
	"perfdb/internal/setup"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// This file decides where a file that begins with a stored run is not cut after it.

// longestRound is how long a job may go on adding loads to one run.
const longestRound = 6 * time.Hour

// readWhole reads the inputs again, without the cuts that would part one run or take another's rows for its own.
func (r Request) readWhole(warehouse *store.Warehouse) []ingest.File {
	known := knownTo(warehouse)
	r.Options.Stored = known
	files := r.read()
	passedOver := map[string]bool{}
	for _, file := range files {
		for i := 1; i < len(file.Runs); i++ {
			beginning, rest := file.Runs[i-1].Results, file.Runs[i].Results
			if isMiscut(warehouse, beginning, rest) {
				passedOver[beginning[0].RunID] = true
			}
		}
	}
	if len(passedOver) == 0 || slices.Contains(r.Paths, "-") { // a pipe can be read only once
		return files
	}
	r.Options.Stored = func(runID string) bool { return known(runID) && !passedOver[runID] }
	return r.read()
}

func isMiscut(warehouse *store.Warehouse, beginning, rest []schema.Result) bool {
	if warehouse.StateOf(rest[0].RunID) != store.Absent {
		return false
	}
	stored, err := warehouse.Results(beginning[0].RunID)
	if err != nil || stored[0].SourceRow == "" {
		return false
	}
	if mayAgreeByChance(stored, beginning) {
		return true
	}
	saysOtherwise := slices.ContainsFunc(setup.Changes(&stored[0], &rest[0]), func(c setup.Change) bool {
		isGuess := c.Key.Column.Name == "started_at" && rest[0].DateIsGuessed()
		return c.From != "" && c.To != "" && !isOfPoint(c) && !isGuess && c.Key.Column.Name != "source_path"
	})
	age := rest[0].StartedAt.Sub(stored[0].StartedAt).Abs()
	return !saysOtherwise && age <= longestRound && !mayBeNights(slices.Concat(beginning, rest))
}
