package store

import (
	"os"
	"path/filepath"
	"strings"
)

// Perfdb 0.1.0 knows no probes. It leaves that file where it is when it moves a
// run into the trash or out of it, and would recover a crashed run without it.

// laterReleaseMark, among a workspace's points, is a results file that 0.1.0 cannot read.
// So it leaves the run for a later perfdb to recover, with a warning that has this name.
const laterReleaseMark = "this-run-needs-a-later-perfdb.results"

func (s *workspace) markForLaterRelease() error {
	return writeDurably(s.path(pointsDir, laterReleaseMark), strings.NewReader(""))
}

// astray returns the moves that put each file of probes beside its run. It overwrites none.
func (w *Warehouse) astray() renames {
	if IsRemote(w.dir) { // which a push mends
		return nil
	}
	trash := w.path(trashDir)
	if !exists(w.path(probes)) && !exists(filepath.Join(trash, probes)) {
		return nil
	}
	// Either the run or its probes are in the trash, so the far larger warehouse need not be listed.
	var moves renames
	for _, stray := range []struct{ listed, from string }{{results, w.dir}, {probes, trash}} {
		entries, _ := os.ReadDir(filepath.Join(trash, stray.listed)) // without the folder there are none
		for _, entry := range entries {
			runID := strings.TrimSuffix(entry.Name(), extension)
			if !exists(runFile(stray.from, probes, runID)) {
				continue
			}
			state := w.StateOf(runID)
			place := w.rootOf(state)
			if state != Absent && place != stray.from && !exists(runFile(place, probes, runID)) {
				moves.add(runFile(stray.from, probes, runID), runFile(place, probes, runID))
			}
		}
	}
	return moves
}

// reuniteAstray does nothing in a read-only warehouse.
func (w *Warehouse) reuniteAstray() error {
	if len(w.astray()) == 0 {
		return nil
	}
	err := w.locked(func() error {
		moves := w.astray()
		return moves.apply()
	})
	if isReadOnly(err) {
		return nil
	}
	return w.explain(err)
}

// find returns where a run's file of one table lies: beside its results, or else where it was left.
func (w *Warehouse) find(table, runID string) (path string, found bool) {
	for _, root := range []string{w.rootOf(w.StateOf(runID)), w.dir, w.path(trashDir)} {
		if path := runFile(root, table, runID); exists(path) {
			return path, true
		}
	}
	return "", false
}
