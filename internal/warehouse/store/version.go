package store

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"

	"perfdb/schema"
)

// A Version is one state of a run's results file.
type Version struct {
	UpdatedAt time.Time
	Removed   bool
	Sum       string
}

// Compare orders versions alike on every machine: by time, then a removal
// above what it removed, then arbitrarily.
func (v Version) Compare(other Version) int {
	rank := map[bool]int{true: 1}
	return cmp.Or(v.UpdatedAt.Compare(other.UpdatedAt), rank[v.Removed]-rank[other.Removed], cmp.Compare(v.Sum, other.Sum))
}

// IsImport reports whether the run is as it was imported. That version has no
// time, whatever its updated_at, so that importing a file again can undo no
// correction or removal, and an export of some points cannot replace the whole run.
func (v Version) IsImport() bool { return v.UpdatedAt.IsZero() }

// Replaces reports whether a remote's version takes the place of the one here.
// Of two imports, the remote's does, since the team has been using it.
func (v Version) Replaces(here Version) bool {
	order := v.Compare(here)
	return order > 0 || order < 0 && here.IsImport()
}

// Checksum returns the MD5 of content in hex. It guards against accidents, and
// is the sum that S3 and GCS list.
func Checksum(content io.Reader) (string, error) {
	hash := md5.New()
	_, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// ErrDamaged is in the chain of the error for a file that does not hold what its name says.
var ErrDamaged = errors.New("damaged")

// A DamageError is ErrDamaged with what is wrong in the file.
type DamageError struct{ Problem string }

func (e DamageError) Error() string { return ErrDamaged.Error() + ": " + e.Problem }
func (e DamageError) Unwrap() error { return ErrDamaged }

// A Snapshot is an open run file, which no later change to the run affects.
type Snapshot struct {
	Sum     string
	Size    int64
	Removed bool // it lay in the trash

	file         *os.File
	table, runID string
}

// Snapshot opens a run's file of one table, in the warehouse or in its trash.
// Without one, the error is fs.ErrNotExist. The caller must close it.
func (w *Warehouse) Snapshot(table, runID string) (*Snapshot, error) {
	if err := checkRunID(runID); err != nil {
		return nil, err
	}
	snapshot, err := openSnapshot(w.dir, table, runID)
	if !errors.Is(err, fs.ErrNotExist) || !exists(w.path(trashDir)) {
		return snapshot, err
	}
	// A run that is being restored has its new time while it is still in the trash.
	w.WhileLocked(func() { snapshot, err = w.snapshotAnywhere(table, runID) })
	return snapshot, err
}

func (w *Warehouse) snapshotAnywhere(table, runID string) (*Snapshot, error) {
	snapshot, err := openSnapshot(w.dir, table, runID)
	if errors.Is(err, fs.ErrNotExist) {
		if snapshot, err = openSnapshot(w.path(trashDir), table, runID); err == nil {
			snapshot.Removed = true
		}
	}
	return snapshot, err
}

// WhileLocked calls look while no other process changes the warehouse, where it can
// be locked, and otherwise just calls it. look must not change it either.
func (w *Warehouse) WhileLocked(look func()) {
	if w.locked(func() error { look(); return nil }) != nil {
		look()
	}
}

// Has reports whether a run has a file of that table, in the warehouse or in its trash.
func (w *Warehouse) Has(table, runID string) bool {
	return schema.ValidRunID(runID) && (exists(runFile(w.dir, table, runID)) || exists(runFile(w.path(trashDir), table, runID)))
}

func openSnapshot(root, table, runID string) (*Snapshot, error) {
	opened, err := os.Open(runFile(root, table, runID))
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{file: opened, table: table, runID: runID}
	if snapshot.Sum, err = Checksum(snapshot.Content()); err == nil {
		snapshot.Size, err = opened.Seek(0, io.SeekEnd)
	}
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return snapshot, nil
}

// Content returns the file's bytes from their start.
func (s *Snapshot) Content() io.Reader { return io.NewSectionReader(s.file, 0, math.MaxInt64) }

// Path says where the file lay when it was opened.
func (s *Snapshot) Path() string { return s.file.Name() }

// Close releases the file.
func (s *Snapshot) Close() error { return s.file.Close() }

// Check decodes the whole file, and returns its version. Only a results file has a time.
func (s *Snapshot) Check() (Version, error) {
	version, rows := Version{Removed: s.Removed, Sum: s.Sum}, int64(0)
	err := scanOpen(s.file, func(batch arrow.RecordBatch) error {
		rows += batch.NumRows()
		if s.table != results {
			return checkOwner(batch, s.runID)
		}
		decoded, err := fromBatch(schema.Results, batch)
		for _, row := range decoded {
			if row.UpdatedAt.After(version.UpdatedAt) {
				version.UpdatedAt = row.UpdatedAt.UTC().Truncate(time.Microsecond)
			}
		}
		return cmp.Or(err, checkOwner(batch, s.runID))
	})
	if err == nil && rows == 0 && s.table == results {
		err = errors.New("it has no rows")
	}
	if unread, ok := errors.AsType[readError](err); ok {
		err = unread.cause // whoever reports damage names the file
	}
	if err != nil {
		return version, DamageError{Problem: err.Error()}
	}
	if s.isImported() {
		version.UpdatedAt = time.Time{}
	}
	return version, nil
}

func (s *Snapshot) isImported() bool {
	pages, err := file.NewParquetReader(io.NewSectionReader(s.file, 0, s.Size))
	return err == nil && pages.MetaData().KeyValueMetadata().FindValue(importMark) != nil
}

func checkOwner(batch arrow.RecordBatch, runID string) error {
	columns := batch.Schema().FieldIndices("run_id")
	if len(columns) == 0 {
		return errors.New("it has no run_id column")
	}
	for row := range int(batch.NumRows()) {
		if owner := batch.Column(columns[0]).ValueStr(row); owner != runID {
			return fmt.Errorf("it holds rows of run %.40q", owner)
		}
	}
	return nil
}
