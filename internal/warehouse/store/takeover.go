package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// takeoverFile, in a workspace, holds the Takeover of a resumed run.
const takeoverFile = "takeover"

// A Takeover says that a run begins with the points of an earlier one. Whoever
// publishes the run, also after a crash, removes the earlier one, and nobody
// publishes it without all of those points. So each is stored once.
type Takeover struct {
	RunID  string // of the earlier run
	Rows   int    // that it has
	Points int    // that are taken over
	By     string // the run that takes them; Resume sets it
}

// claim refuses a run that another process is resuming, or has changed.
// The caller holds the warehouse's lock.
func (s *workspace) claim(takeover Takeover) error {
	w := s.warehouse
	for _, other := range w.workspaces() {
		theirs, _ := other.takeover() // one that cannot be read claims nothing
		if other.dir != s.dir && theirs.RunID == takeover.RunID {
			return fmt.Errorf("another process is resuming run %s, in %s; wait for it to end", takeover.RunID, other.dir)
		}
	}
	if !w.stillHolds(takeover) {
		return fmt.Errorf("another process has just resumed, removed or replaced run %s; see perfdb list",
			takeover.RunID)
	}
	return w.explain(s.noteTakeover(takeover))
}

func (w *Warehouse) stillHolds(takeover Takeover) bool {
	return w.StateOf(takeover.RunID) == Stored && countRows(w.PathOf(results, takeover.RunID)) == int64(takeover.Rows)
}

func (s *workspace) noteTakeover(takeover Takeover) error {
	if takeover.RunID == "" {
		return nil
	}
	text, err := json.Marshal(takeover)
	if err != nil {
		return err
	}
	unnamed := s.path(takeoverFile + ".unfinished")
	if err := writeDurably(unnamed, bytes.NewReader(text)); err != nil {
		return err
	}
	return os.Rename(unnamed, s.path(takeoverFile))
}

// takeover returns the zero Takeover for a run that resumes none.
func (s *workspace) takeover() (Takeover, error) {
	var takeover Takeover
	text, err := os.ReadFile(s.path(takeoverFile))
	if errors.Is(err, fs.ErrNotExist) {
		return takeover, nil
	} else if err != nil {
		return takeover, err
	}
	err = json.Unmarshal(text, &takeover)
	return takeover, err
}

// removeTakenOver leaves a run that has gained points meanwhile, since they are nowhere else.
func (s *workspace) removeTakenOver() error {
	takeover, err := s.takeover()
	if err != nil || !s.warehouse.stillHolds(takeover) {
		return err
	}
	return errors.Join(s.remove([]string{takeover.RunID}, takeover.By), s.reuniteMoved())
}
