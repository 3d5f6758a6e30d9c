// Package keeping corrects stored runs, removes them and brings them back.
package keeping

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"perfdb/internal/app"
	"perfdb/internal/setup"
	"perfdb/internal/warehouse"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// A Keeper changes the runs of a warehouse. Each change returns how many runs it touched.
type Keeper struct {
	Store *store.Warehouse
	// Runs finds the runs to change: in the trash for Restore, and otherwise among
	// the stored ones. It reads a path with RefuseFile.
	Runs warehouse.Reader
	// Confirm, if set, is asked before a removal, and before a correction of several runs.
	Confirm func(runs [][]schema.Result) error
}

// RefuseFile stands in for the reader of a path that is given as a REF.
func RefuseFile(_ context.Context, path string) ([]schema.Result, error) {
	return nil, fmt.Errorf("%s is a path, and only stored runs can change; perfdb list shows them", path)
}

// Tag applies corrections of the form key=value to every run of a REF, or to none.
func (k Keeper) Tag(ctx context.Context, ref string, corrections []string) (int, error) {
	changes, runs, err := k.toCorrect(ctx, ref, corrections)
	if err != nil {
		return 0, err
	}
	if len(runs) > 1 {
		if err := k.confirm(runs); err != nil {
			return 0, err
		}
	}
	return len(runs), k.Store.Edit(app.RunIDs(runs), changes.Apply)
}

func (k Keeper) toCorrect(
	ctx context.Context, ref string, args []string,
) (setup.Corrections, [][]schema.Result, error) {
	changes, err := setup.ParseCorrections(args)
	if err != nil {
		return nil, nil, app.UsageErrorf("%w", err)
	}
	runs, err := k.selectAll(ctx, []string{ref})
	if err != nil {
		return nil, nil, err
	}
	for _, run := range runs {
		if err := changes.Check(run); err != nil {
			return nil, nil, err
		}
	}
	return changes, runs, nil
}

// Remove moves every run of each REF to the trash.
func (k Keeper) Remove(ctx context.Context, refs []string) (int, error) {
	runs, err := k.selectAll(ctx, refs)
	if err != nil {
		return 0, err
	}
	if err := k.confirm(runs); err != nil {
		return 0, err
	}
	return len(runs), k.Store.Remove(app.RunIDs(runs))
}

// Restore brings back the runs of each REF or, with none, those of the last removal.
func (k Keeper) Restore(ctx context.Context, refs []string) (restored int, warnings []string, err error) {
	var runs [][]schema.Result
	if len(refs) > 0 {
		runs, err = k.selectAll(ctx, refs)
	} else {
		runs, err = k.lastRemoved(ctx)
	}
	if errors.Is(err, warehouse.ErrNoMatch) {
		return 0, nil, fmt.Errorf("in the trash, %w", err)
	}
	if err != nil {
		return 0, nil, err
	}
	runIDs := app.RunIDs(runs)
	for _, runID := range runIDs {
		if successor := k.Store.PastOf(runID).Successor; successor != "" && k.Store.StateOf(successor) == store.Stored {
			warnings = append(warnings, fmt.Sprintf("run %s had taken over rows of run %s, which now count twice; "+
				"remove one of them, unless they are different measurements", successor, runID))
		}
	}
	return len(runs), warnings, k.Store.Restore(runIDs)
}

func (k Keeper) confirm(runs [][]schema.Result) error {
	if k.Confirm == nil {
		return nil
	}
	return k.Confirm(runs)
}

// selectAll returns the runs that any of refs selects, each once, oldest first.
func (k Keeper) selectAll(ctx context.Context, refs []string) ([][]schema.Result, error) {
	var rows []schema.Result
	seen := map[string]bool{}
	for _, ref := range refs {
		selection, err := k.Runs.Select(ctx, ref)
		if err != nil {
			return nil, err
		}
		for _, run := range selection.Runs() {
			if !seen[run[0].RunID] {
				seen[run[0].RunID] = true
				rows = append(rows, run...)
			}
		}
	}
	schema.SortResults(rows)
	return schema.SplitRuns(rows), nil
}

// lastRemoved relies on one removal giving all its runs one updated_at.
func (k Keeper) lastRemoved(ctx context.Context) ([][]schema.Result, error) {
	runs, _, err := k.Runs.List(ctx, "", warehouse.Page{SortBy: "updated_at"})
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, errors.New("the trash is empty")
	}
	last := runs[0][0].UpdatedAt
	return slices.DeleteFunc(runs, func(run []schema.Result) bool { return !run[0].UpdatedAt.Equal(last) }), nil
}
