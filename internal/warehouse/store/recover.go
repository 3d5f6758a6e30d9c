package store

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"perfdb/schema"
)

// A Recovery is a run that Recover has published.
type Recovery struct {
	schema.Run
	Replaced []Replacement // a copy that had fewer of its points
}

// Recover finishes what crashed processes left in staging/, and the moves that perfdb 0.1.0 left
// half done. It returns each run that it published as interrupted. In a read-only warehouse it does nothing.
func (w *Warehouse) Recover() ([]Recovery, error) {
	recovered, err := w.recoverStaged()
	return recovered, errors.Join(err, w.reuniteAstray())
}

func (w *Warehouse) recoverStaged() ([]Recovery, error) {
	if len(w.abandoned()) == 0 {
		return nil, nil
	}
	var recovered []Recovery
	var failures []error
	err := w.locked(func() error {
		for _, space := range w.abandoned() {
			run, err := space.recover()
			if err != nil {
				failures = append(failures, fmt.Errorf("cannot recover %s: %w", space.dir, w.explain(err)))
			} else if run != nil {
				recovered = append(recovered, *run)
			}
		}
		return errors.Join(failures...)
	})
	if isReadOnly(err) {
		err = nil
	}
	return recovered, err
}

// Stranded lists the crashed runs that Recover has not published, as where the user cannot write.
func (w *Warehouse) Stranded() []Problem {
	var problems []Problem
	for _, space := range w.abandoned() {
		// Without the warehouse's lock, the order matters: a live process holds its
		// workspace before it fills it, and may delete the lock file before the rest.
		holdsRun := exists(space.path(pointsDir)) || exists(space.path(readyDir))
		if holdsRun && !space.inUse() && exists(space.path(lockFile)) {
			const cause = "it holds a crashed run, which any perfdb command recovers for a user who can write here"
			problems = append(problems, Problem{Path: space.dir, Cause: cause})
		}
	}
	return problems
}

func (w *Warehouse) workspaces() []*workspace {
	entries, _ := os.ReadDir(w.path(stagingDir)) // without the folder nothing is staged
	var spaces []*workspace
	for _, entry := range entries {
		if entry.IsDir() {
			spaces = append(spaces, &workspace{warehouse: w, dir: w.path(stagingDir, entry.Name())})
		}
	}
	return spaces
}

func (w *Warehouse) abandoned() []*workspace {
	return slices.DeleteFunc(w.workspaces(), (*workspace).inUse)
}

// recover returns nil unless it has published an interrupted run.
func (s *workspace) recover() (*Recovery, error) {
	if err := s.reuniteMoved(); err != nil {
		return nil, err
	}
	var rows []schema.Result
	if !exists(s.path(readyDir)) {
		err := os.RemoveAll(s.path(draftDir))
		if err != nil {
			return nil, err
		}
		rows, err = s.assemble(schema.RunInterrupted)
		if err != nil {
			return nil, err
		}
	}
	done, err := s.publish()
	if err != nil || len(rows) == 0 || len(done.duplicates) > 0 {
		return nil, err
	}
	return &Recovery{rows[0].Run, done.replaced}, nil
}
