package store

import (
	"errors"
	"io/fs"
	"os"

	"perfdb/schema"
)

// Remove moves stored runs to the trash.
func (w *Warehouse) Remove(runIDs []string) error {
	return w.change(runIDs, Stored, func(space *workspace) error { return space.remove(runIDs, "") })
}

// Supersede removes a run whose rows others hold. successor is the one with its last row.
func (w *Warehouse) Supersede(runID, successor string) error {
	runIDs := []string{runID}
	return w.change(runIDs, Stored, func(space *workspace) error { return space.remove(runIDs, successor) })
}

// IsSuperseded reports whether a run is in the trash because others hold its rows, and not by the user's wish.
func (w *Warehouse) IsSuperseded(runID string) bool {
	return w.StateOf(runID) == Trashed && w.PastOf(runID).Successor != ""
}

// remove leaves the runs' other files to reuniteMoved.
func (s *workspace) remove(runIDs []string, successor string) error {
	w := s.warehouse
	if err := s.announceMove(w.dir, runIDs, revision{Removes: true, Successor: successor}); err != nil {
		return err
	}
	return w.explain(moveFiles(w.dir, w.path(trashDir), results, runIDs))
}

// Restore brings runs back from the trash.
func (w *Warehouse) Restore(runIDs []string) error { return w.restore(runIDs, revision{}) }

// Reinstate undoes Supersede, for a run whose rows no other holds after all.
func (w *Warehouse) Reinstate(runID string) error {
	return w.restore([]string{runID}, revision{Reinstates: true})
}

func (w *Warehouse) restore(runIDs []string, why revision) error {
	trash := w.path(trashDir)
	return w.change(runIDs, Trashed, func(space *workspace) error {
		if err := space.announceMove(trash, runIDs, why); err != nil {
			return err
		}
		for _, table := range publishOrder {
			if err := moveFiles(trash, w.dir, table, runIDs); err != nil {
				return w.explain(err)
			}
		}
		return nil
	})
}

// TrashView returns the trash as a warehouse, for reading only.
func (w *Warehouse) TrashView() *Warehouse {
	return &Warehouse{dir: w.path(trashDir), Secrets: w.Secrets}
}

// announceMove notes the runs for reuniteMoved and gives them a new version.
func (s *workspace) announceMove(root string, runIDs []string, why revision) error {
	if err := s.noteMoving(runIDs); err != nil {
		return s.warehouse.explain(err)
	}
	return s.rewrite(root, runIDs, why, func(*schema.Result) error { return nil })
}

func (s *workspace) noteMoving(runIDs []string) error {
	err := os.MkdirAll(s.path(movingDir), dirMode)
	for _, runID := range runIDs {
		if err == nil {
			err = os.WriteFile(s.path(movingDir, runID), nil, fileMode)
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(syncPath(s.path(movingDir)), syncPath(s.dir))
}

// reuniteMoved puts the announced runs' detail files and logs beside their results files.
func (s *workspace) reuniteMoved() error {
	entries, err := os.ReadDir(s.path(movingDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	w := s.warehouse
	byState := map[State][]string{}
	for _, entry := range entries {
		state := w.StateOf(entry.Name())
		byState[state] = append(byState[state], entry.Name())
	}
	for _, table := range DetailTables {
		err = errors.Join(err,
			moveFiles(w.dir, w.path(trashDir), table, byState[Trashed]),
			moveFiles(w.path(trashDir), w.dir, table, byState[Stored]))
	}
	return errors.Join(err, w.reuniteLogs())
}
