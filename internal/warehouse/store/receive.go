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
)

// Recovery deletes this folder of a workspace, as it does any that it does not know.
const incomingDir = "incoming"

// A Delivery is a batch of files from elsewhere, invisible until Commit.
// Several goroutines may add to it, each for its own run.
type Delivery struct {
	space *workspace

	mu       sync.Mutex
	arrivals []Arrival
	replaced []Replacement
}

// An Arrival is a run whose files are all in a delivery.
type Arrival struct {
	RunID string
	// Version is that of its results file, and nil where only other files came.
	Version *Version
	// Lacks names the tables whose rows stayed behind, so their absence is no damage.
	Lacks []string
}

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
// version that it Replaces, and gets the rows that it lacks. Nothing is deleted:
// a removed run goes to the trash, and so does every file that gives way.
func (d *Delivery) Commit() (map[string]Change, error) {
	s, w := d.space, d.space.warehouse
	defer s.release()
	plan := deliveryPlan{update: s.newUpdate(s.path(incomingDir)), lacking: map[string][]string{}}
	err := w.locked(func() error {
		for _, arrival := range d.arrivals {
			if err := plan.add(arrival); err != nil {
				return err
			}
		}
		return plan.commit()
	})
	if err != nil {
		return nil, w.explain(err)
	}
	d.replaced = plan.replaced
	return plan.changes, nil
}

// Replaced returns the versions that gave way in Commit.
func (d *Delivery) Replaced() []Replacement { return d.replaced }

// A deliveryPlan sorts runs by what is to be done with them.
type deliveryPlan struct {
	*update
	fresh    []string
	lacking  map[string][]string // by table, the runs that are left without its rows
	outdated []string            // the notes of runs that get their rows
}

// add looks at the run again, since it may have changed during the download.
func (p *deliveryPlan) add(arrival Arrival) error {
	w := p.space.warehouse
	runID := arrival.RunID
	isHere := w.StateOf(runID) != Absent
	for _, table := range arrival.Lacks {
		p.lacking[table] = append(p.lacking[table], runID)
	}
	var current Version
	if isHere && arrival.Version != nil {
		var err error
		current, err = w.versionOf(runID)
		if err != nil {
			return err
		}
	}
	gainsPoints := false
	switch {
	case arrival.Version == nil:
	case !isHere && !arrival.Version.Removed:
		p.fresh = append(p.fresh, runID)
		p.changes[runID] = Added
		return nil
	case !isHere || arrival.Version.Replaces(current):
		p.takeResults(runID, current, *arrival.Version)
		gainsPoints = arrival.Version.Extent.Rows > current.Extent.Rows
	}
	if isHere {
		p.addDetails(runID, gainsPoints)
	}
	return nil
}

func (p *deliveryPlan) addDetails(runID string, gainsPoints bool) {
	for _, table := range DetailTables {
		switch {
		case p.takeDetail(table, runID):
			p.outdated = append(p.outdated, p.space.warehouse.LacksNote(table, runID))
		case table == probes: // those of a partial copy are whole for the launches that it has
		case gainsPoints && !exists(runFile(p.source, table, runID)):
			p.dropDetail(table, runID)
			if table == requests {
				p.lacking[table] = append(p.lacking[table], runID)
			}
		}
	}
}

func (p *deliveryPlan) commit() error {
	w := p.space.warehouse
	if err := w.noteLacking(p.lacking); err != nil {
		return err
	}
	if err := p.apply(); err != nil {
		return err
	}
	for _, note := range p.outdated {
		if err := os.RemoveAll(note); err != nil {
			return err
		}
	}
	return p.space.publishIncoming(p.fresh)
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
