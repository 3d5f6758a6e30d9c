package importing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// This file keeps a warehouse from holding a row of an imported file twice, or after it was removed.

// holders finds the runs that share a source row.
type holders struct {
	first   map[string]string   // a stored run, by source row
	sharing map[string]bool     // by stored run
	trashed map[string][]string // runs, by source row
}

func (h holders) add(row *schema.Result) {
	switch first := h.first[row.SourceRow]; {
	case row.SourceRow == "" || first == row.RunID:
	case first == "":
		h.first[row.SourceRow] = row.RunID
	default:
		h.sharing[first] = true
		h.sharing[row.RunID] = true
	}
}

func (h holders) addTrashed(row *schema.Result) {
	if row.SourceRow != "" {
		h.trashed[row.SourceRow] = append(h.trashed[row.SourceRow], row.RunID)
	}
}

func scanHolders(ctx context.Context, warehouse *store.Warehouse, imports ImportScanner) (holders, error) {
	h := holders{first: map[string]string{}, sharing: map[string]bool{}, trashed: map[string][]string{}}
	if imports == nil || !store.IsWarehouse(warehouse.Dir()) {
		return h, nil
	}
	scan := Scan{WithPath: true, Columns: []string{"source_row"}}
	if err := imports(ctx, scan, h.add); err != nil {
		return h, err
	}
	if hasRuns, err := hasTrash(warehouse); !hasRuns {
		return h, err
	}
	scan.Trash = true
	return h, imports(ctx, scan, h.addTrashed)
}

// CountOnce mends what the runs from elsewhere share with those that were here, and says what it did.
// arrived are the runs that have just come, or changed.
func CountOnce(
	ctx context.Context, warehouse *store.Warehouse, imports ImportScanner, arrived []string,
) (notes []string, err error) {
	h, err := scanHolders(ctx, warehouse, imports)
	if err != nil {
		return nil, err
	}
	return h.countOnce(warehouse, arrived)
}

// countOnce removes last, so that a crash loses nothing and the next import or pull finishes the work.
func (h holders) countOnce(warehouse *store.Warehouse, arrived []string) (notes []string, err error) {
	if err := h.reinstateLost(warehouse); err != nil {
		return nil, err
	}
	var runs [][]schema.Result
	for runID := range h.sharing {
		rows, err := warehouse.Results(runID)
		if err == nil && !warehouse.PastOf(runID).KeptApart { // verify names a damaged file
			runs = append(runs, rows)
		}
	}
	isFresh := map[string]bool{}
	for _, runID := range arrived {
		isFresh[runID] = true
	}
	for _, d := range divide(runs) {
		said, err := d.carryOut(warehouse)
		if err != nil {
			return notes, fmt.Errorf("count the rows of run %s once: %w", d.run[0].RunID, err)
		}
		notes = append(notes, said...)
		for _, p := range d.pieces {
			ownerID := p.owner[0].RunID
			isFresh[ownerID] = isFresh[ownerID] || p.isNew
			for _, row := range p.rows {
				h.first[row.SourceRow] = ownerID
			}
		}
	}
	said, err := h.keepRemovals(warehouse, isFresh)
	return append(notes, said...), err
}

// reinstateLost brings back the rows that every run has given up, as where two machines decided from different runs.
func (h holders) reinstateLost(warehouse *store.Warehouse) error {
	wasNotHandedOn := map[string]bool{} // the user removed it, or a pull has left its successor out
	isAccountedFor := func(runID string) bool {
		if _, known := wasNotHandedOn[runID]; !known {
			successor := warehouse.PastOf(runID).Successor
			wasNotHandedOn[runID] = successor == "" || warehouse.StateOf(successor) == store.Absent
		}
		return wasNotHandedOn[runID]
	}
	for _, sourceRow := range slices.Sorted(maps.Keys(h.trashed)) {
		trashed := h.trashed[sourceRow]
		if h.first[sourceRow] != "" || slices.ContainsFunc(trashed, isAccountedFor) {
			continue
		}
		runID := slices.Min(trashed)
		if err := warehouse.Reinstate(runID); err != nil {
			return err
		}
		rows, err := warehouse.Results(runID)
		if err != nil {
			return err
		}
		for i := range rows {
			h.add(&rows[i])
		}
	}
	return nil
}

// keepRemovals removes a run that is a removed one under another id, and names one that has some of its rows.
func (h holders) keepRemovals(warehouse *store.Warehouse, isFresh map[string]bool) (notes []string, err error) {
	trashedOf := map[string]string{} // by stored run
	for _, sourceRow := range slices.Sorted(maps.Keys(h.trashed)) {
		storedID := h.first[sourceRow]
		for _, trashedID := range h.trashed[sourceRow] {
			isNews := isFresh[storedID] || isFresh[trashedID]
			if storedID != "" && trashedOf[storedID] == "" && isNews && !warehouse.IsSuperseded(trashedID) {
				trashedOf[storedID] = trashedID
			}
		}
	}
	for _, storedID := range slices.Sorted(maps.Keys(trashedOf)) {
		stored, storedErr := warehouse.Results(storedID)
		trashed, trashedErr := warehouse.TrashView().Results(trashedOf[storedID])
		if errors.Join(storedErr, trashedErr) != nil || !overlap(stored, trashed) || warehouse.PastOf(storedID).Restored {
			continue
		}
		own, other := view.ShortID(storedID), view.ShortID(trashed[0].RunID)
		if partID(stored) != partID(trashed) {
			notes = append(notes, fmt.Sprintf("run %s has rows of run %s, which was removed; `perfdb rm %[1]s` removes it too",
				own, other))
			continue
		}
		if err := warehouse.Remove([]string{storedID}); err != nil {
			return notes, err
		}
		notes = append(notes, fmt.Sprintf("run %s is the removed run %s again, so it is in the trash too", own, other))
	}
	return notes, nil
}
