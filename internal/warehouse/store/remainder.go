package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"perfdb/schema"
)

// A folder for each remote from which the last pull did not bring every run. It is no
// cache: without it, a gate would take the runs that are here for the whole history.
const (
	remainderDir  = "not-pulled"
	remainderNote = "NOTE"
	lockSuffix    = ".lock" // of the file beside that folder, which a pull holds
)

const (
	lockPause    = 20 * time.Millisecond
	pullPatience = 30 * time.Second
)

// A Remainder is what the last pull left on a remote.
type Remainder struct {
	URL string `json:"url"` // empty where the note cannot be read
	Ref string `json:"ref"` // of that pull, if it had one
	// Unknown is set where the pull did not finish, or held back a damaged run.
	Unknown bool       `json:"unknown"`
	Parts   []PackPart `json:"parts"`
	// Revised has the runs that were left and have been corrected or removed there.
	Revised []string  `json:"revised"`
	Ended   time.Time `json:"ended"`

	Dir string `json:"-"` // holds the note and its packs
}

// A PackPart is some runs of a pack.
type PackPart struct {
	Sum     string   `json:"md5"`
	Columns string   `json:"columns"`
	RunIDs  []string `json:"runs"`
}

// Part returns some of the pack's runs.
func (p *Pack) Part(runIDs []string) PackPart { return PackPart{p.Sum, p.Columns, runIDs} }

// Open returns the checked pack of one of the parts. The caller must close it.
func (r Remainder) Open(part PackPart) (*os.File, error) {
	if part.Columns != PackColumns() {
		return nil, errOtherColumns
	}
	return openChecked(PackPath(r.Dir, part.Sum), part.Sum)
}

// Remainders returns what the last pull from each remote left there, the latest first. Some of it may have come since.
// It waits a while for a pull that is under way, as where two jobs share a warehouse.
func (w *Warehouse) Remainders() ([]Remainder, error) {
	entries, err := os.ReadDir(w.path(remainderDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var remainders []Remainder
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if remainder, ok := settledRemainder(w.path(remainderDir, entry.Name())); ok {
			remainders = append(remainders, remainder)
		}
	}
	// Two remotes may have the same run, or be one under two URLs, and then the later pull knows better.
	slices.SortStableFunc(remainders, func(a, b Remainder) int { return b.Ended.Compare(a.Ended) })
	return remainders, nil
}

// Reimported returns a run that has been imported here since the pull, without its correction or removal, or "".
func (w *Warehouse) Reimported(left Remainder, isHere map[string]bool) string {
	for _, runID := range left.Revised {
		if isHere[runID] && w.isAsImported(runID) {
			return runID
		}
	}
	return ""
}

// isAsImported leaves a file that cannot be read to the query, which reports it.
func (w *Warehouse) isAsImported(runID string) bool {
	file, err := w.Snapshot(results, runID)
	if err != nil {
		return false
	}
	defer file.Close()
	version, err := file.Check()
	return err == nil && version.IsImport()
}

// RemainderDir returns the folder that says what was left on a remote, or "" if nothing was.
func (w *Warehouse) RemainderDir(address string) string {
	if dir := w.remainderPath(address); exists(dir) {
		return dir
	}
	return ""
}

func (w *Warehouse) remainderPath(address string) string {
	return w.path(remainderDir, schema.HashID(address))
}

// settledRemainder takes a note that is damaged, or lost from beside its packs, for an unknown remainder.
func settledRemainder(dir string) (remainder Remainder, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), pullPatience)
	defer cancel()
	lock := flock.New(dir+lockSuffix, flock.SetPermissions(fileMode))
	defer lock.Close()
	_, _ = lock.TryRLockContext(ctx, lockPause) // without it, a pull that is under way reads as unfinished
	remainder, err := readRemainder(dir)
	if err == nil {
		return remainder, true
	}
	entries, err := os.ReadDir(dir)
	isEmpty := errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
	return Remainder{Unknown: true, Dir: dir}, !isEmpty
}

func readRemainder(dir string) (Remainder, error) {
	path := filepath.Join(dir, remainderNote)
	text, err := os.ReadFile(path)
	if err != nil {
		return Remainder{}, err
	}
	var note checkedNote
	remainder := Remainder{Dir: dir}
	if json.Unmarshal(text, &note) != nil || note.Sum != sumOf(note.Remainder) || json.Unmarshal(note.Remainder, &remainder) != nil {
		return Remainder{}, fmt.Errorf("%s, which says what the last pull left out, is %w", path, ErrDamaged)
	}
	return remainder, nil
}

// A checkedNote has a checksum, since a changed digit would hide a run from the gates.
type checkedNote struct {
	Sum       string          `json:"md5"`
	Remainder json.RawMessage `json:"remainder"`
}

func (r Remainder) write() error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	text, err = json.Marshal(checkedNote{sumOf(text), text})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.Dir, dirMode); err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(r.Dir, remainderNote), text, fileMode, renameio.WithTempDir(r.Dir)); err != nil {
		return err
	}
	return errors.Join(syncPath(r.Dir), syncPath(filepath.Dir(r.Dir)))
}

// A Pull keeps a remote's Remainder unknown until it is finished, whatever becomes of the process.
type Pull struct {
	// Earlier has the parts of the last pull, whose packs may serve again.
	Earlier Remainder

	warehouse *Warehouse
	lock      *flock.Flock
}

// BeginPull waits for any other pull from that remote. The caller must call Close.
func (w *Warehouse) BeginPull(ctx context.Context, address, ref string) (*Pull, error) {
	dir := w.remainderPath(address)
	if err := os.MkdirAll(w.path(remainderDir), dirMode); err != nil {
		return nil, w.explain(err)
	}
	lock := flock.New(dir+lockSuffix, flock.SetPermissions(fileMode))
	if _, err := lock.TryLockContext(ctx, lockPause); err != nil {
		return nil, w.explain(err)
	}
	earlier, _ := readRemainder(dir) // without it, its packs are fetched again
	earlier = Remainder{URL: address, Ref: ref, Unknown: true, Parts: earlier.Parts, Dir: dir}
	if err := earlier.write(); err != nil {
		return nil, errors.Join(w.explain(err), lock.Close())
	}
	return &Pull{earlier, w, lock}, nil
}

// Finish says that the remote's runs which are not here are all among the parts, and which it has revised.
func (p *Pull) Finish(parts []PackPart, revised []string) error {
	left := Remainder{URL: p.Earlier.URL, Ref: p.Earlier.Ref, Ended: time.Now(), Dir: p.Earlier.Dir}
	isHere, err := p.warehouse.Here()
	if err != nil {
		return err
	}
	notHere := func(runIDs []string) []string {
		return slices.DeleteFunc(slices.Clone(runIDs), func(runID string) bool { return isHere[runID] })
	}
	left.Revised = notHere(revised)
	if len(parts) == 0 && len(left.Revised) == 0 {
		return p.warehouse.explain(os.RemoveAll(left.Dir))
	}
	needed := []string{filepath.Join(left.Dir, remainderNote)}
	for _, part := range parts {
		part.RunIDs = notHere(part.RunIDs)
		left.Parts = append(left.Parts, part)
		needed = append(needed, PackPath(left.Dir, part.Sum))
	}
	if err := left.write(); err != nil {
		return p.warehouse.explain(err)
	}
	entries, _ := os.ReadDir(left.Dir) // the others only take space
	for _, entry := range entries {
		if path := filepath.Join(left.Dir, entry.Name()); !slices.Contains(needed, path) {
			_ = os.Remove(path)
		}
	}
	return nil
}

// Close lets the next pull begin.
func (p *Pull) Close() error { return p.lock.Close() }

// Here returns the ids of the runs that are stored or in the trash.
func (w *Warehouse) Here() (map[string]bool, error) {
	isHere := map[string]bool{}
	for _, place := range []*Warehouse{w, w.TrashView()} {
		files, _, err := place.Files(results)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			isHere[file.RunID] = true
		}
	}
	return isHere, nil
}
