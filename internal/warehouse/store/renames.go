package store

import (
	"os"
	"path/filepath"
)

// renames are made in order, and then made durable with one sync for each folder.
type renames []rename

type rename struct{ from, to string }

func (r *renames) add(from, to string) { *r = append(*r, rename{from, to}) }

func (r *renames) apply() error {
	return r.applyWith(os.Rename)
}

// applyWith passes over a file that does not exist.
func (r *renames) applyWith(move func(from, to string) error) error {
	folders := map[string]bool{}
	for _, step := range *r {
		if !exists(step.from) {
			continue
		}
		folder := filepath.Dir(step.to)
		if !folders[folder] {
			if err := os.MkdirAll(folder, dirMode); err != nil {
				return err
			}
			folders[folder] = true
		}
		if err := move(step.from, step.to); err != nil {
			return err
		}
	}
	for folder := range folders {
		if err := syncPath(folder); err != nil {
			return err
		}
	}
	return nil
}

// moveFiles durably moves those of the runs' files of one table that exist.
func moveFiles(fromRoot, toRoot, table string, runIDs []string) error {
	var moves renames
	for _, runID := range runIDs {
		moves.add(runFile(fromRoot, table, runID), runFile(toRoot, table, runID))
	}
	return moves.apply()
}
