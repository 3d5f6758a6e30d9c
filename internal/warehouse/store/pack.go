package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"

	"perfdb/schema"
)

// The key of a pack's footer that holds its Contents.
const contentsMark = "perfdb.contents"

// A Pack is a derived file with the results of many runs of a remote. Its name is its checksum.
type Pack struct {
	Path string
	Sum  string
	Contents
}

// Contents say which files a pack stands for.
type Contents struct {
	Columns string            `json:"columns"` // as PackColumns
	Sums    map[string]string `json:"sums"`    // by run id, of the file whose rows it holds
	// Versions has, by run id, those of the runs that have several, which only their content can rank.
	Versions map[string][]Version `json:"versions"`
}

// PackColumns names the columns of this build's packs. It can use no others.
func PackColumns() string {
	var columns []string
	for _, column := range schema.Results.Columns {
		columns = append(columns, column.Name+" "+string(column.Kind))
	}
	return schema.HashID(columns)
}

// PackPath says where the pack with a checksum belongs in dir.
func PackPath(dir, sum string) string { return filepath.Join(dir, sum+extension) }

// OpenPack returns the pack with a checksum in dir, once it has been checked.
func OpenPack(dir, sum string) (*Pack, error) {
	pack := &Pack{Path: PackPath(dir, sum), Sum: sum}
	in, err := openChecked(pack.Path, sum)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if err := readContents(in, &pack.Contents); err != nil {
		return nil, DamageError{Problem: err.Error()}
	}
	if pack.Columns != PackColumns() {
		return nil, errOtherColumns
	}
	return pack, nil
}

var errOtherColumns = DamageError{Problem: "it has the columns of another perfdb"}

func openChecked(path, sum string) (*os.File, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	found, err := Checksum(in)
	if err == nil && found != sum {
		err = DamageError{Problem: "it does not match its checksum"}
	}
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

func readContents(in *os.File, contents *Contents) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // as Arrow does on some footers
			err = fmt.Errorf("%v", cause)
		}
	}()
	pages, err := file.NewParquetReader(in)
	if err != nil {
		return err
	}
	text := pages.MetaData().KeyValueMetadata().FindValue(contentsMark)
	if text == nil {
		return errors.New("it does not say which runs it holds")
	}
	return json.Unmarshal([]byte(*text), contents)
}

// SavePack copies a pack into dir, where OpenPack then finds it.
func SavePack(dir, sum string, content io.Reader) error {
	out, err := os.OpenFile(PackPath(dir, sum), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	if err == nil {
		err = out.Sync()
	}
	return errors.Join(err, out.Close())
}

// A PackWriter makes a pack. It is not safe for concurrent use.
type PackWriter struct {
	rows *rowWriter[schema.Result]
	sums map[string]string
}

// NewPackWriter starts a pack in dir. The caller must call Close.
func NewPackWriter(dir string) *PackWriter {
	table := schema.Results
	table.Name = "pack" // many rows, so they are encoded as those of the other tables
	return &PackWriter{newRowWriter(table, filepath.Join(dir, "draft")), map[string]string{}}
}

// Add takes the rows of a run, with the checksum of their file.
func (w *PackWriter) Add(sum string, rows []schema.Result) error {
	w.sums[rows[0].RunID] = sum
	return w.rows.add(rows...)
}

// Copy takes some runs of another pack.
func (w *PackWriter) Copy(from *Pack, runIDs []string) error {
	if len(runIDs) == 0 {
		return nil
	}
	wanted := make(map[string]bool, len(runIDs))
	for _, runID := range runIDs {
		wanted[runID] = true
		w.sums[runID] = from.Sums[runID]
	}
	return scanRows(schema.Results, from.Path, func(rows ...schema.Result) error {
		return w.rows.add(slices.DeleteFunc(rows, func(row schema.Result) bool { return !wanted[row.RunID] })...)
	})
}

// Finish returns the pack, or nil if it would be empty.
func (w *PackWriter) Finish(versions map[string][]Version) (*Pack, error) {
	if err := w.rows.flush(); err != nil || w.rows.out == nil {
		return nil, err
	}
	pack := &Pack{Contents: Contents{PackColumns(), w.sums, versions}}
	text, err := json.Marshal(pack.Contents)
	if err != nil {
		return nil, err
	}
	if err := w.rows.out.encoder.AppendKeyValueMetadata(contentsMark, string(text)); err != nil {
		return nil, err
	}
	if err := w.rows.finish(); err != nil {
		return nil, err
	}
	draft, err := os.Open(w.rows.path)
	if err != nil {
		return nil, err
	}
	defer draft.Close()
	pack.Sum, err = Checksum(draft)
	if err != nil {
		return nil, err
	}
	pack.Path = PackPath(filepath.Dir(w.rows.path), pack.Sum)
	return pack, os.Rename(w.rows.path, pack.Path)
}

// Close abandons a pack that was not finished.
func (w *PackWriter) Close() { w.rows.abandon() }

// Rows decodes a results file, and makes sure that it holds its run.
func (s *Snapshot) Rows() ([]schema.Result, error) {
	var rows []schema.Result
	err := scanContent(s.reader(), s.path, func(batch arrow.RecordBatch) error {
		decoded, err := fromBatch(schema.Results, batch)
		if err != nil {
			return err
		}
		rows = append(rows, decoded...)
		return checkOwner(batch, s.runID)
	})
	if unread, ok := errors.AsType[readError](err); ok {
		err = unread.cause // whoever reports damage names the file
	}
	if err != nil {
		return nil, DamageError{Problem: err.Error()}
	}
	if len(rows) == 0 {
		return nil, DamageError{Problem: "it has no rows"}
	}
	return rows, nil
}
