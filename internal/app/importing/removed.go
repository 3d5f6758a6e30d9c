package importing

import (
	"context"
	"fmt"
	"slices"

	"perfdb/internal/misread"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// This file keeps a run that the user removed from coming back under the id of today's reading.

// findRemoved counts, for each new run, the rows that are in the trash as an earlier perfdb read them.
func (b *Batch) findRemoved(ctx context.Context, warehouse *store.Warehouse) error {
	isNew := func(run Run) bool { return warehouse.StateOf(run.ID()) == store.Absent }
	if hasRuns, err := hasTrash(warehouse); !hasRuns || !slices.ContainsFunc(b.Runs, isNew) {
		return err
	}
	trash := warehouse.TrashView()
	byID := b.runsByID()
	candidates, err := b.candidates(ctx, warehouse, Scan{Trash: true})
	for runID, files := range candidates {
		rows, err := trash.Results(runID)
		if err != nil || byID[runID] != nil { // verify names a damaged file
			continue
		}
		old, _ := bestMatch(files, misread.Stored{Rows: rows}, byID, warehouse) // without one, there is no successor
		for _, next := range old.successors {
			if next.isNew {
				next.run.removedRows += old.Covered(next.place)
			}
		}
	}
	for _, old := range b.Misread { // what is stored, the user has kept
		for _, next := range old.successors {
			if old.Covered(next.place) >= next.run.measuredRows() {
				next.run.removedRows = 0
			}
		}
	}
	return err
}

// hasTrash spares an empty trash the start of DuckDB.
func hasTrash(warehouse *store.Warehouse) (bool, error) {
	files, _, err := warehouse.TrashView().Files(schema.Results.Name)
	return err == nil && len(files) > 0, err
}

func (r *Run) measuredRows() int { return len(view.Filter(r.Results, isMeasured)) }

// wasRemoved reports whether the user removed all of a run. It is stored in the trash, from where an undo takes it.
func (r *Run) wasRemoved() bool { return r.removedRows > 0 && r.removedRows >= r.measuredRows() }

func (b *Batch) removedWarnings() []string {
	var warnings []string
	for _, run := range b.Runs {
		if run.removedRows > 0 && !run.wasRemoved() && !run.held {
			warnings = append(warnings, fmt.Sprintf("run %s brings back %s that were removed as part of another run; "+
				"`perfdb rm %[1]s` removes it too", view.ShortID(run.ID()), view.Count(run.removedRows, "row")))
		}
	}
	return warnings
}
