package store

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"

	"perfdb/schema"
)

// Checksum returns the MD5 of content in hex. It guards against accidents, and
// is the sum that S3 and GCS list.
func Checksum(content io.Reader) (string, error) {
	hash := md5.New()
	_, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func sumOf(content []byte) string {
	sum := md5.Sum(content)
	return hex.EncodeToString(sum[:])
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

	content            io.ReaderAt
	path, table, runID string
}

// ResultsInMemory returns the content of a run's results file as a Snapshot.
func ResultsInMemory(runID string, content []byte, removed bool) *Snapshot {
	return &Snapshot{
		Sum: sumOf(content), Size: int64(len(content)), Removed: removed,
		content: bytes.NewReader(content), table: results, runID: runID,
	}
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
	if !schema.ValidRunID(runID) {
		return false
	}
	_, found := w.find(table, runID)
	return found
}

// SizeOf returns the size of the file that Has finds, or 0.
func (w *Warehouse) SizeOf(table, runID string) int64 {
	path, _ := w.find(table, runID)
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func openSnapshot(root, table, runID string) (*Snapshot, error) {
	opened, err := os.Open(runFile(root, table, runID))
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{content: opened, path: opened.Name(), table: table, runID: runID}
	snapshot.Size, err = opened.Seek(0, io.SeekEnd)
	if err == nil {
		snapshot.Sum, err = Checksum(snapshot.Content())
	}
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return snapshot, nil
}

// Content returns the file's bytes from their start.
func (s *Snapshot) Content() io.Reader { return s.reader() }

func (s *Snapshot) reader() *io.SectionReader { return io.NewSectionReader(s.content, 0, s.Size) }

// Path says where the file lay when it was opened.
func (s *Snapshot) Path() string { return s.path }

// Close releases the file.
func (s *Snapshot) Close() error {
	if opened, ok := s.content.(io.Closer); ok {
		return opened.Close()
	}
	return nil
}

// Check makes sure that the whole file can be decoded, and returns its version.
func (s *Snapshot) Check() (Version, error) {
	key := contentKey{s.table, s.runID, s.Sum, s.Size}
	if version, ok := checked.get(key); ok {
		version.Removed = s.Removed
		return version, nil
	}
	version, err := s.decode()
	if err == nil {
		checked.put(key, version)
	}
	return version, err
}

func (s *Snapshot) decode() (Version, error) {
	version := Version{Removed: s.Removed, Sum: s.Sum}
	rows := int64(0)
	err := scanContent(s.reader(), s.path, func(batch arrow.RecordBatch) error {
		rows += batch.NumRows()
		if s.table != results {
			version.Extent.Rows = rows
			return checkOwner(batch, s.runID)
		}
		decoded, err := fromBatch(schema.Results, batch)
		for i := range decoded {
			version.include(&decoded[i])
		}
		return cmp.Or(err, checkOwner(batch, s.runID))
	})
	if err == nil && rows == 0 && s.table == results {
		err = errors.New("it has no rows")
	}
	if err == nil {
		err = s.readMarks(&version)
	}
	if unread, ok := errors.AsType[readError](err); ok {
		err = unread.cause // whoever reports damage names the file
	}
	if err != nil {
		return version, DamageError{Problem: err.Error()}
	}
	return version, nil
}

func (v *Version) include(row *schema.Result) {
	if row.UpdatedAt.After(v.UpdatedAt) {
		v.UpdatedAt = row.UpdatedAt.UTC().Truncate(time.Microsecond)
	}
	if row.Source != schema.SourcePerfdb {
		return
	}
	v.Extent.Rows++
	v.Probed = v.Probed || WasProbed(*row)
	v.Extent.Complete = row.RunStatus != schema.RunInterrupted
	for _, count := range []*int{row.Completed, row.Failed} {
		if count != nil {
			v.Requests += int64(*count)
		}
	}
}

func (s *Snapshot) readMarks(version *Version) error {
	pages, err := file.NewParquetReader(s.reader())
	if err != nil {
		return err
	}
	marks := pages.MetaData().KeyValueMetadata()
	if marks.FindValue(importMark) != nil {
		version.UpdatedAt = time.Time{}
	}
	if original := marks.FindValue(reissueMark); original != nil {
		return json.Unmarshal([]byte(*original), &version.Original)
	}
	return nil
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
