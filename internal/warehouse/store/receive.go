package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"perfdb/schema"
)

// Recovery deletes this folder of a workspace, as it does any that it does not know.
const incomingDir = "incoming"

// A Delivery is a batch of files from elsewhere, invisible until Commit.
// Several goroutines may add to it, each for its own run.
type Delivery struct {
	space *workspace

	mu       sync.Mutex
	arrivals []Arrival
}

// An Arrival is a run whose files are all in a delivery.
type Arrival struct {
	RunID string
	// Version is that of its results file, and nil where only other files came.
	Version *Version
	// LacksRequests says that its request rows stayed behind, so their absence is no damage.
	LacksRequests bool
}

// A Change is what Commit did to a run.
type Change int

// The changes. Trashed runs that were never here before count as Unchanged.
const (
	Unchanged Change = iota
	Added
	Corrected
	Removed
	Restored
	Completed // it gained request rows or samples
)

// Receive starts a delivery. The caller must call Commit.
func (w *Warehouse) Receive() (*Delivery, error) {
	space, err := w.newWorkspace()
	if err != nil {
		return nil, w.explain(err)
	}
	return &Delivery{space: space}, nil
}

// Add takes a run's file of one table from fill, and returns its version. It
// keeps nothing unless the file is sound and, if sums are given, has one of them.
func (d *Delivery) Add(table, runID string, sums []string, fill func(io.Writer) error) (Version, error) {
	if !slices.Contains(Tables, table) {
		return Version{}, fmt.Errorf("%q is no table", table)
	} else if err := checkRunID(runID); err != nil {
		return Version{}, err
	}
	path := runFile(d.space.path(incomingDir), table, runID)
	var version Version
	err := d.write(path, fill)
	if err == nil {
		version, err = checkFile(d.space.path(incomingDir), table, runID, sums)
	}
	if err != nil {
		_ = os.Remove(path) // Commit moves no file of a run that has not arrived
	}
	return version, err
}

func (d *Delivery) write(path string, fill func(io.Writer) error) error {
	explain := d.space.warehouse.explain
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return explain(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return explain(err)
	}
	defer file.Close()
	err = fill(file)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == path {
		return explain(failure)
	} else if err != nil {
		return err
	}
	return explain(file.Sync())
}

func checkFile(root, table, runID string, sums []string) (Version, error) {
	snapshot, err := openSnapshot(root, table, runID)
	if err != nil {
		return Version{}, err
	}
	defer snapshot.Close()
	if len(sums) > 0 && !slices.Contains(sums, snapshot.Sum) {
		return Version{}, DamageError{Problem: "it does not match its checksum"}
	}
	return snapshot.Check()
}

// Arrived declares a run's files complete.
func (d *Delivery) Arrived(arrival Arrival) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.arrivals = append(d.arrivals, arrival)
}

// Commit ends the delivery. Each run that has arrived takes the place of a
// version that it Replaces, and gets the files that it lacks. Nothing is deleted:
// a removed run goes to the trash.
func (d *Delivery) Commit() (map[string]Change, error) {
	s, w := d.space, d.space.warehouse
	defer s.release()
	changes := map[string]Change{}
	err := w.locked(func() error {
		plan, err := d.plan(changes)
		if err == nil {
			err = w.noteLacksRequests(plan.lacking)
		}
		if err == nil {
			err = errors.Join(s.update(plan), s.reuniteMoved())
		}
		if err == nil {
			err = s.publishIncoming(plan.fresh)
		}
		for _, runID := range plan.details[schema.Requests.Name] {
			if err == nil {
				err = os.RemoveAll(w.LacksRequestsNote(runID))
			}
		}
		return err
	})
	if err != nil {
		return nil, w.explain(err)
	}
	return changes, nil
}

// A deliveryPlan sorts runs by what is to be done with them.
type deliveryPlan struct {
	fresh    []string
	replaced map[State][]string // by where they are to be
	details  map[string][]string
	lacking  []string
}

func (d *Delivery) plan(changes map[string]Change) (deliveryPlan, error) {
	w := d.space.warehouse
	plan := deliveryPlan{replaced: map[State][]string{}, details: map[string][]string{}}
	for _, arrival := range d.arrivals {
		runID, state := arrival.RunID, w.StateOf(arrival.RunID)
		newer, err := w.isNewer(arrival)
		if err != nil {
			return plan, err
		}
		if arrival.LacksRequests {
			plan.lacking = append(plan.lacking, runID)
		}
		if newer && state == Absent && !arrival.Version.Removed {
			plan.fresh, changes[runID] = append(plan.fresh, runID), Added
			continue
		}
		for _, table := range DetailTables {
			if state != Absent && !w.Has(table, runID) && exists(runFile(d.space.path(incomingDir), table, runID)) {
				plan.details[table], changes[runID] = append(plan.details[table], runID), Completed
			}
		}
		if newer {
			target := map[bool]State{false: Stored, true: Trashed}[arrival.Version.Removed]
			plan.replaced[target], changes[runID] = append(plan.replaced[target], runID), changeOf[[2]State{state, target}]
		}
	}
	return plan, nil
}

var changeOf = map[[2]State]Change{{Stored, Stored}: Corrected, {Stored, Trashed}: Removed, {Trashed, Stored}: Restored}

// isNewer looks again, since the run may have changed during the download.
func (w *Warehouse) isNewer(arrival Arrival) (bool, error) {
	if arrival.Version == nil {
		return false, nil
	}
	snapshot, err := w.snapshotAnywhere(results, arrival.RunID)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	defer snapshot.Close()
	current, err := snapshot.Check()
	if err != nil {
		return false, fmt.Errorf("%s is %w", snapshot.Path(), err)
	}
	return arrival.Version.Replaces(current), nil
}

// update changes the runs that are here, and leaves their other files to reuniteMoved.
func (s *workspace) update(plan deliveryPlan) error {
	w, incoming := s.warehouse, s.path(incomingDir)
	touched := slices.Concat(plan.replaced[Stored], plan.replaced[Trashed],
		plan.details[schema.Requests.Name], plan.details[schema.Samples.Name])
	if len(touched) == 0 {
		return nil
	}
	trash := w.path(trashDir)
	// A run moves before it is replaced, so a crash between the two leaves it
	// with its old time, and the next delivery is still the newer.
	steps := []struct {
		from, to, table string
		runIDs          []string
	}{
		{incoming, w.dir, schema.Requests.Name, plan.details[schema.Requests.Name]},
		{incoming, w.dir, schema.Samples.Name, plan.details[schema.Samples.Name]},
		{w.dir, trash, results, plan.replaced[Trashed]},
		{incoming, trash, results, plan.replaced[Trashed]},
		{trash, w.dir, results, plan.replaced[Stored]},
		{incoming, w.dir, results, plan.replaced[Stored]},
	}
	err := s.noteMoving(touched)
	for _, step := range steps {
		if err == nil {
			err = moveFiles(step.from, step.to, step.table, step.runIDs)
		}
	}
	return err
}

// publishIncoming adds new runs as any others are added, and deletes the workspace.
func (s *workspace) publishIncoming(runIDs []string) error {
	for _, table := range publishOrder {
		if err := moveFiles(s.path(incomingDir), s.path(draftDir), table, runIDs); err != nil {
			return err
		}
	}
	if len(runIDs) > 0 {
		if err := s.seal(); err != nil {
			return err
		}
	}
	_, err := s.publish()
	return err
}
