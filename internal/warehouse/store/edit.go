package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"perfdb/schema"
)

// Edit applies correct to every row of the stored runs, recomputes the derived
// columns and replaces each results file atomically. If correct fails on any
// row, no run changes. Columns that this build does not know are kept.
func (w *Warehouse) Edit(runIDs []string, correct func(*schema.Result) error) error {
	return w.change(runIDs, Stored, func(space *workspace) error {
		return space.rewrite(w.dir, runIDs, revision{}, func(row *schema.Result) error {
			err := correct(row)
			w.admit(row)
			return err
		})
	})
}

// change runs apply in a new workspace under the warehouse's lock, once every
// run is known to be in the given state.
func (w *Warehouse) change(runIDs []string, state State, apply func(*workspace) error) error {
	if IsRemote(w.dir) { // no pull would see the change, and a push would undo it
		return fmt.Errorf("%s is a remote, which only push may change; pull it into a warehouse, make the change there, and push", w.dir)
	}
	space, err := w.newWorkspace()
	if err != nil {
		return w.explain(err)
	}
	defer space.release()
	return w.locked(func() error {
		if i := slices.IndexFunc(runIDs, func(runID string) bool { return w.StateOf(runID) != state }); i >= 0 {
			place := map[State]string{Stored: "warehouse", Trashed: "trash of"}[state]
			err = fmt.Errorf("run %s is not in %s %s", runIDs[i], place, w.dir)
		} else {
			err = apply(space)
		}
		// Whatever happened, each run's files must end up together.
		if err := space.reuniteMoved(); err != nil {
			return w.explain(err)
		}
		return errors.Join(err, os.RemoveAll(space.dir))
	})
}

// rewrite replaces the runs' results files under root with their next versions, whose histories end in why.
func (s *workspace) rewrite(root string, runIDs []string, why revision, edit func(*schema.Result) error) error {
	changedAt := now()
	why.ID = schema.NewRunID()
	var refusal error
	for _, runID := range runIDs {
		err := s.draftNext(root, runID, why, func(row *schema.Result) error {
			// A change outranks what it changed, whatever the machines' clocks say.
			row.UpdatedAt = row.UpdatedAt.Add(time.Microsecond)
			if changedAt.After(row.UpdatedAt) {
				row.UpdatedAt = changedAt
			}
			refusal = edit(row)
			return refusal
		})
		if refusal != nil {
			return refusal
		} else if err != nil {
			return s.warehouse.explain(err)
		}
	}
	return s.warehouse.explain(moveFiles(s.path(draftDir), root, results, runIDs))
}

// draftNext writes an edited copy of a run's results file, and notes in it which labels have changed.
func (s *workspace) draftNext(root, runID string, why revision, edit func(*schema.Result) error) error {
	from, err := openSnapshot(root, results, runID)
	if err != nil {
		return err
	}
	defer from.Close()
	var before, after map[string]string
	editAndWatch := func(row *schema.Result) error {
		if before != nil { // the first row stands for the run
			return edit(row)
		}
		before = labelsOf(row)
		err := edit(row)
		after = labelsOf(row)
		return err
	}
	var out *parquetFile
	err = scanContent(from.reader(), from.path, func(old arrow.RecordBatch) error {
		batch, err := editBatch(old, editAndWatch)
		if err == nil && out == nil {
			out, err = createParquet(runFile(s.path(draftDir), results, runID), batch.Schema(), propertiesOf(schema.Results))
		}
		if err != nil {
			return err
		}
		return out.write(batch)
	})
	if out == nil {
		return cmp.Or(err, fmt.Errorf("%s has no rows", filepath.Base(from.path)))
	}
	if err == nil {
		why.Labels = changedKeys(before, after)
		err = out.encoder.AppendKeyValueMetadata(historyMark, append(from.history(), why).mark())
	}
	return errors.Join(err, out.finish())
}

func editBatch(old arrow.RecordBatch, edit func(*schema.Result) error) (arrow.RecordBatch, error) {
	rows, err := fromBatch(schema.Results, old)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		if err := edit(&rows[i]); err != nil {
			return nil, err
		}
	}
	known := toBatch(schema.Results, rows)
	defer known.Release()
	fields, columns := known.Schema().Fields(), slices.Clone(known.Columns())
	for i, field := range old.Schema().Fields() {
		if _, ok := schema.Results.Column(field.Name); !ok {
			fields, columns = append(fields, field), append(columns, old.Column(i))
		}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, old.NumRows()), nil
}
