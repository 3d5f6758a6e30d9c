package store

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// What a workspace may hold.
const (
	pointsDir = "points" // the finished points of a run under way
	draftDir  = "draft"  // table folders that are being written
	readyDir  = "ready"  // the draft, once whole and durable; from then on it must be published
	movingDir = "moving" // an empty file for each run on its way into or out of the trash
)

// A workspace is a folder in staging/ that its process holds by flock. One that
// nobody holds was left by a crash.
type workspace struct {
	warehouse *Warehouse
	dir       string
	hold      *flock.Flock // nil during recovery
}

func (w *Warehouse) newWorkspace() (*workspace, error) {
	if err := w.create(); err != nil {
		return nil, err
	}
	space := &workspace{warehouse: w, dir: w.path(stagingDir, rand.Text())}
	space.hold = flock.New(space.path(lockFile), flock.SetPermissions(fileMode))
	// Under the lock, so that recovery never sees the folder before it is held.
	err := w.locked(func() error {
		if err := os.Mkdir(space.dir, dirMode); err != nil {
			return err
		}
		return space.hold.Lock()
	})
	return space, err
}

func (s *workspace) path(parts ...string) string {
	return filepath.Join(s.dir, filepath.Join(parts...))
}

// inUse reports whether a live process holds the workspace.
func (s *workspace) inUse() bool {
	// Shared, so that two probes do not take each other for the owner.
	probe := flock.New(s.path(lockFile), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// release leaves whatever the workspace still holds to recovery.
func (s *workspace) release() {
	_ = s.hold.Close() // the lock ends with the descriptor either way
}

// discard deletes the workspace and what it holds.
func (s *workspace) discard() error {
	defer s.release()
	return s.warehouse.locked(func() error { return os.RemoveAll(s.dir) })
}

// seal declares the draft whole. Its files are durable already.
func (s *workspace) seal() error {
	for _, table := range publishOrder {
		if err := syncPath(s.path(draftDir, table)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.Rename(s.path(draftDir), s.path(readyDir)); err != nil {
		return err
	}
	return syncPath(s.dir)
}

// A publication says what became of a workspace's sealed runs that were here already.
type publication struct {
	duplicates []string // the runs that were left out
	replaced   []Replacement
}

// publish moves the sealed runs into the tables and deletes the workspace. The
// caller holds the warehouse's lock. After a crash it can simply be called again.
func (s *workspace) publish() (publication, error) {
	w := s.warehouse
	ready := s.path(readyDir)
	files, _, err := listFiles(filepath.Join(ready, results))
	if err != nil {
		return publication{}, err
	}
	var done publication
	var fresh []string
	update := s.newUpdate(ready)
	for _, file := range files {
		if w.StateOf(file.RunID) == Absent {
			fresh = append(fresh, file.RunID)
			continue
		}
		taken, err := update.takeIfHigher(file.RunID)
		if err != nil {
			return publication{}, err
		}
		if !taken {
			done.duplicates = append(done.duplicates, file.RunID)
		}
	}
	if err := update.apply(); err != nil {
		return publication{}, err
	}
	done.replaced = update.replaced
	for _, table := range publishOrder {
		if err := moveFiles(ready, w.dir, table, fresh); err != nil {
			return done, err
		}
	}
	if exists(ready) {
		if err := s.removeTakenOver(); err != nil {
			return done, err
		}
	}
	return done, os.RemoveAll(s.dir)
}
