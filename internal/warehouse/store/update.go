package store

import (
	"errors"
	"fmt"
	"os"
)

// A Change is what an arrival did to a run.
type Change int

// The changes. Trashed runs that were never here before count as Unchanged.
const (
	Unchanged Change = iota
	Added
	Corrected
	Removed
	Restored
	Completed // it gained rows of a detail table
)

var changeOf = map[[2]State]Change{
	{Stored, Stored}: Corrected, {Stored, Trashed}: Removed, {Trashed, Stored}: Restored,
}

// An update lets files from a workspace take the place of lower versions, for
// publishing, recovery and pulling alike. Whatever gives way is kept in the
// trash. Its caller holds the warehouse's lock.
type update struct {
	space   *workspace
	source  string // the root of the new files
	keptDir string

	changes  map[string]Change
	replaced []Replacement

	moving                 []string // run ids
	kept, details, results renames
	stale                  []string // paths
}

func (s *workspace) newUpdate(source string) *update {
	return &update{space: s, source: source, keptDir: s.warehouse.newReplacedDir(), changes: map[string]Change{}}
}

// rootOf says where the files of a run in that state lie.
func (w *Warehouse) rootOf(state State) string {
	if state == Trashed {
		return w.path(trashDir)
	}
	return w.dir
}

// keep puts a file that is about to go into the trash, and returns its path.
func (u *update) keep(table, runID string) string {
	w := u.space.warehouse
	path := runFile(w.rootOf(w.StateOf(runID)), table, runID)
	u.kept.add(path, runFile(u.keptDir, table, runID))
	return path
}

// takeIfHigher takes a measured run that outranks the version here, or finds it damaged.
func (u *update) takeIfHigher(runID string) (taken bool, err error) {
	version, err := checkFile(u.source, results, runID, nil)
	if err != nil {
		return false, err
	}
	current, err := u.space.warehouse.versionOf(runID)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return false, err
	}
	if version.IsImport() || !version.Replaces(current) {
		return false, nil
	}
	u.takeResults(runID, current, version)
	for _, table := range DetailTables {
		u.takeDetail(table, runID)
	}
	return true, nil
}

// takeResults puts a version in the place of the one here, if there is one.
func (u *update) takeResults(runID string, old, version Version) {
	w := u.space.warehouse
	state := w.StateOf(runID)
	target := Stored
	if version.Removed {
		target = Trashed
	}
	here := u.keep(results, runID)
	incoming := runFile(u.source, results, runID)
	place := runFile(w.rootOf(target), results, runID)
	if state != Absent {
		replacement := Replacement{RunID: runID, Old: old, New: version, Dir: u.keptDir}
		replacement.compare(w.rootOf(state), u.source)
		u.replaced = append(u.replaced, replacement)
	}
	// A run moves before it is replaced, so a crash between the two leaves its
	// old version, which gives way again.
	if state != target {
		u.results.add(here, place)
	}
	u.results.add(incoming, place)
	u.moving = append(u.moving, runID)
	u.changes[runID] = changeOf[[2]State{state, target}]
}

// takeDetail takes the new file of a detail table if it has more rows than
// the one here, and reports whether it does.
func (u *update) takeDetail(table, runID string) bool {
	w := u.space.warehouse
	incoming := runFile(u.source, table, runID)
	here := runFile(w.rootOf(w.StateOf(runID)), table, runID)
	if !exists(incoming) || exists(here) && countRows(incoming) <= countRows(here) {
		return false
	}
	u.keep(table, runID)
	u.details.add(incoming, here)
	u.moving = append(u.moving, runID)
	if u.changes[runID] == Unchanged {
		u.changes[runID] = Completed
	}
	return true
}

// dropDetail gives up a file that covers only some of its run's points.
func (u *update) dropDetail(table, runID string) {
	u.stale = append(u.stale, u.keep(table, runID))
}

// apply leaves each run's files together, whatever its error.
func (u *update) apply() error {
	if len(u.moving) == 0 {
		return nil
	}
	if err := u.space.noteMoving(u.moving); err != nil {
		return err
	}
	return errors.Join(u.move(), u.space.reuniteMoved())
}

func (u *update) move() error {
	if err := u.kept.applyWith(duplicate); err != nil {
		return err
	}
	for _, path := range u.stale {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	if err := u.details.apply(); err != nil {
		return err
	}
	return u.results.apply()
}

// versionOf returns the version of a run that is here, in the trash or out of it.
func (w *Warehouse) versionOf(runID string) (Version, error) {
	snapshot, err := w.snapshotAnywhere(results, runID)
	if err != nil {
		return Version{}, err
	}
	defer snapshot.Close()
	version, err := snapshot.Check()
	if err != nil {
		return Version{}, fmt.Errorf("%s is %w", snapshot.Path(), err)
	}
	return version, nil
}
