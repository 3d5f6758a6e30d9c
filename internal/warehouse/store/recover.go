package store

import (
	"errors"
	"fmt"
	"os"

	"perfdb/schema"
)

// Recover finishes what crashed processes left in staging/, and returns the
// first row of each run that it published as interrupted. In a read-only
// warehouse it does nothing.
func (w *Warehouse) Recover() ([]schema.Result, error) {
	if len(w.abandoned()) == 0 {
		return nil, nil
	}
	var recovered []schema.Result
	var failures []error
	err := w.locked(func() error {
		for _, space := range w.abandoned() {
			rows, err := space.recover()
			if err != nil {
				failures = append(failures, fmt.Errorf("cannot recover %s: %w", space.dir, w.explain(err)))
			} else if len(rows) > 0 {
				recovered = append(recovered, rows[0])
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

func (w *Warehouse) abandoned() []*workspace {
	entries, _ := os.ReadDir(w.path(stagingDir)) // without the folder nothing is staged
	var spaces []*workspace
	for _, entry := range entries {
		space := &workspace{warehouse: w, dir: w.path(stagingDir, entry.Name())}
		if entry.IsDir() && !space.inUse() {
			spaces = append(spaces, space)
		}
	}
	return spaces
}

func (s *workspace) recover() (interrupted []schema.Result, err error) {
	if err := s.reuniteMoved(); err != nil {
		return nil, err
	}
	if !exists(s.path(readyDir)) {
		if err := os.RemoveAll(s.path(draftDir)); err != nil {
			return nil, err
		}
		if interrupted, err = s.assemble(schema.RunInterrupted); err != nil {
			return nil, err
		}
	}
	duplicates, err := s.publish()
	if len(duplicates) > 0 {
		return nil, err
	}
	return interrupted, err
}
