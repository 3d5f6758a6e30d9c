// Package store is the only code that writes or removes a warehouse's run
// files. A run exists exactly when its results file does; every change is
// prepared in staging/ and committed by a rename, and Recover finishes what a
// crash left half done.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// Format is the version of the warehouse's layout that this build writes.
const Format = 1

const (
	formatFile = "FORMAT"
	lockFile   = "LOCK"
	stagingDir = "staging"
	trashDir   = "trash"
	cacheDir   = "cache"
	extension  = ".parquet"

	// The umask decides whether a team can share the folder.
	dirMode  = 0o777
	fileMode = 0o666
)

var (
	results  = schema.Results.Name
	requests = schema.Requests.Name
	probes   = schema.Probes.Name
	// DetailTables hold files that follow their run's results file wherever it goes.
	DetailTables = detailNames()
	// Tables names every table, results first.
	Tables = append([]string{results}, DetailTables...)
	// Results are published last, since they make a run exist.
	publishOrder = append(slices.Clip(DetailTables), results)
)

// A Warehouse is a folder of runs. Any number of processes may use one at once.
type Warehouse struct {
	// Secrets cleans every row and log on its way in. It starts out knowing no value.
	Secrets *secret.Scrubber

	dir string
}

// admit readies a row to be written. Every row that is added or edited passes through it.
func (w *Warehouse) admit(row *schema.Result) {
	w.Secrets.Row(row)
	row.Derive()
}

// Open checks that this build can read the warehouse in dir. A folder that does
// not exist is an empty warehouse, and is created by the first write.
func Open(dir string) (*Warehouse, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	warehouse := &Warehouse{dir: dir, Secrets: &secret.Scrubber{}}
	text, err := os.ReadFile(warehouse.path(formatFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return warehouse, nil
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fmt.Errorf("warehouse %s is not a folder; choose another with --db", dir)
	case err != nil:
		return nil, fmt.Errorf("open warehouse: %w", err)
	}
	format, ok := ParseFormat(text)
	if !ok {
		return nil, fmt.Errorf("%s does not hold a format number; this perfdb writes %d there", warehouse.path(formatFile), Format)
	}
	if format > Format {
		return nil, fmt.Errorf("warehouse %s has format %d, and this perfdb reads up to format %d; upgrade perfdb", dir, format, Format)
	}
	return warehouse, nil
}

// ParseFormat reads the FORMAT file of a warehouse or a bucket.
func ParseFormat(text []byte) (format int, ok bool) {
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return format, err == nil && format >= 1
}

// Dir returns the warehouse's absolute path.
func (w *Warehouse) Dir() string { return w.dir }

// CacheDir returns the folder for derived files, which may vanish at any moment.
func (w *Warehouse) CacheDir() string { return w.path(cacheDir) }

func (w *Warehouse) path(parts ...string) string {
	return filepath.Join(w.dir, filepath.Join(parts...))
}

// runFile returns where a run's rows of one table lie under root.
func runFile(root, table, runID string) string {
	return filepath.Join(root, table, runID+extension)
}

// create makes the folders and the FORMAT file where they are missing.
func (w *Warehouse) create() error {
	for _, dir := range append([]string{stagingDir}, Tables...) {
		if err := os.MkdirAll(w.path(dir), dirMode); err != nil {
			return err
		}
	}
	if exists(w.path(formatFile)) {
		return nil
	}
	return renameio.WriteFile(w.path(formatFile), fmt.Appendln(nil, Format), fileMode, renameio.WithTempDir(w.dir))
}

// locked runs change while this process holds the warehouse's one lock.
func (w *Warehouse) locked(change func() error) error {
	lock := flock.New(w.path(lockFile), flock.SetPermissions(fileMode))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

// explain names the warehouse and the way out of a failure to write to it.
func (w *Warehouse) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case isFull(err):
		return fmt.Errorf("the disk of warehouse %s is full; stored runs are unharmed, so free some space or choose another folder with --db: %w", w.dir, syscall.ENOSPC)
	case isReadOnly(err):
		return fmt.Errorf("warehouse %s is not writable; choose another folder with --db: %w", w.dir, err)
	}
	return fmt.Errorf("write to warehouse %s: %w", w.dir, err)
}

// isDiskRefusal reports whether writing again would fail again.
func isDiskRefusal(err error) bool { return isFull(err) || isReadOnly(err) }

func isFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func isReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
