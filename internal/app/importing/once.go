package importing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"perfdb/internal/output/view"
	"perfdb/internal/setup"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// This file keeps a warehouse from holding a row of an imported file twice.

// holders finds the runs that share a source row.
type holders struct {
	first   map[string]string // a run, by source row
	sharing map[string]bool   // by run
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

func scanHolders(ctx context.Context, warehouse *store.Warehouse, imports ImportScanner) (holders, error) {
	h := holders{first: map[string]string{}, sharing: map[string]bool{}}
	if imports == nil || !store.IsWarehouse(warehouse.Dir()) {
		return h, nil
	}
	return h, imports(ctx, Scan{WithPath: true, Columns: []string{"source_row"}}, h.add)
}

// CountOnce mends what the runs that have arrived from elsewhere share with those that were here, and says what it did.
func CountOnce(
	ctx context.Context, warehouse *store.Warehouse, imports ImportScanner, arrived []string,
) (notes []string, err error) {
	isImport := func(runID string) bool {
		rows, err := warehouse.Results(runID)
		return err == nil && rows[0].SourceRow != ""
	}
	if !slices.ContainsFunc(arrived, isImport) {
		return nil, nil
	}
	h, err := scanHolders(ctx, warehouse, imports)
	if err != nil {
		return nil, err
	}
	return h.countOnce(warehouse)
}

// countOnce removes last, so that a crash loses nothing and the next import finishes the work.
func (h holders) countOnce(warehouse *store.Warehouse) (notes []string, err error) {
	var runs [][]schema.Result
	for runID := range h.sharing {
		if rows, err := warehouse.Results(runID); err == nil { // verify names a damaged file
			runs = append(runs, rows)
		}
	}
	for _, d := range divide(runs) {
		if err := d.carryOut(warehouse); err != nil {
			return notes, fmt.Errorf("count the rows of run %s once: %w", d.run[0].RunID, err)
		}
		notes = append(notes, d.describe())
	}
	return notes, nil
}

func (d division) successor() []schema.Result { return d.pieces[len(d.pieces)-1].owner }

func (d division) carryOut(warehouse *store.Warehouse) error {
	for _, p := range d.pieces {
		if p.isNew {
			if err := p.store(warehouse); err != nil {
				return err
			}
		}
	}
	if err := d.redate(warehouse); err != nil {
		return err
	}
	if len(d.pieces) == 1 {
		if err := d.bequeath(warehouse); err != nil {
			return err
		}
	}
	return warehouse.Supersede(d.run[0].RunID, d.successor()[0].RunID)
}

func (p piece) store(warehouse *store.Warehouse) error {
	has := map[position]bool{}
	for _, row := range p.rows {
		has[position{row.Point, row.Repeat}] = true
	}
	bundle := schema.Bundle{Results: p.owner}
	err := warehouse.ScanRequests(p.rows[0].RunID, func(requests ...schema.Request) error {
		for _, request := range requests {
			if has[position{request.Point, request.Repeat}] {
				bundle.Requests = append(bundle.Requests, request)
			}
		}
		return nil
	})
	if err == nil {
		_, err = warehouse.Put(bundle)
	}
	return err
}

func (d division) redate(warehouse *store.Warehouse) error {
	dates := d.dates()
	sources := map[string]time.Time{}
	for runID := range dates {
		if warehouse.StateOf(runID) == store.Stored {
			sources[runID] = time.Time{}
		}
	}
	if len(sources) == 0 {
		return nil
	}
	return warehouse.Fill(sources, func(row *schema.Result) { row.StartedAt = dates[row.RunID] })
}

// bequeath fills the successor's gaps with what was said of the run. A correction also replaces what differs.
func (d division) bequeath(warehouse *store.Warehouse) error {
	old, err := readStored(warehouse, d.run[0].RunID)
	successor, successorErr := warehouse.Results(d.successor()[0].RunID)
	if err := errors.Join(err, successorErr); err != nil {
		return err
	}
	changes, differing := setup.Gaps(&successor[0], &schema.Result{}, &old.Rows[0])
	var correctedAt time.Time
	if old.Edited {
		changes = append(changes, differing...)
		correctedAt = old.Rows[0].UpdatedAt
	}
	changes = slices.DeleteFunc(changes, func(c setup.Change) bool {
		return isOfPoint(c) || slices.Contains([]string{"started_at", "source_path"}, c.Key.Column.Name)
	})
	if len(changes) == 0 {
		return nil
	}
	sources := map[string]time.Time{successor[0].RunID: correctedAt}
	return warehouse.Fill(sources, func(row *schema.Result) { setup.Copy(row, &old.Rows[0], changes) })
}

func (d division) describe() string {
	head := &d.run[0]
	where := "run " + view.ShortID(d.successor()[0].RunID)
	if len(d.pieces) > 1 {
		where = view.Count(len(d.pieces), "shorter run")
	}
	return fmt.Sprintf("run %s (%s) was imported from %s at another length; its rows now count once, in %s, and it is in the trash",
		view.ShortID(head.RunID), head.Name, head.SourcePath, where)
}
