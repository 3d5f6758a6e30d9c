package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"perfdb/schema"
)

const (
	// Few enough rows that encoding them never holds a core for long in mid-run.
	batchRows = 4096
	// DuckDB reads one row group a thread.
	groupRows = 30 * batchRows
)

// A parquetFile is a new file that takes Arrow batches.
type parquetFile struct {
	file     *os.File
	buffered *bufio.Writer
	encoder  *pqarrow.FileWriter
}

func createParquet(path string, layout *arrow.Schema, properties *parquet.WriterProperties) (*parquetFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return nil, err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	encoder, err := pqarrow.NewFileWriter(layout, buffered, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	return &parquetFile{out, buffered, encoder}, nil
}

func (f *parquetFile) write(batch arrow.RecordBatch) error {
	defer batch.Release()
	return f.cause(f.encoder.WriteBuffered(batch))
}

// finish completes the file and makes it durable.
func (f *parquetFile) finish() error {
	err := f.cause(f.encoder.Close())
	if err == nil {
		err = f.buffered.Flush()
	}
	if err == nil {
		err = f.file.Sync()
	}
	return errors.Join(err, f.file.Close())
}

// cause prefers the disk's own error, which the encoder does not always wrap.
func (f *parquetFile) cause(err error) error {
	if err != nil {
		if diskErr := f.buffered.Flush(); diskErr != nil {
			return diskErr
		}
	}
	return err
}

// A results file has a few rows and many columns, so dictionaries and a strong
// codec would cost more than they save. The other tables are the opposite.
func propertiesOf[T any](table schema.Table[T]) *parquet.WriterProperties {
	if table.Name == results {
		return parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy),
			parquet.WithDictionaryDefault(false), parquet.WithStats(false))
	}
	options := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Zstd), parquet.WithMaxRowGroupLength(groupRows)}
	for _, column := range table.Columns {
		if column.Kind == schema.Float || column.Name == "request" {
			options = append(options, parquet.WithDictionaryFor(column.Name, false))
		}
	}
	return parquet.NewWriterProperties(options...)
}

// A rowWriter streams rows into a file, which it creates only if a row comes.
type rowWriter[T any] struct {
	table   schema.Table[T]
	path    string
	pending []T
	out     *parquetFile
}

func newRowWriter[T any](table schema.Table[T], path string) *rowWriter[T] {
	return &rowWriter[T]{table: table, path: path}
}

func (w *rowWriter[T]) add(rows ...T) error {
	for _, row := range rows {
		w.pending = append(w.pending, row)
		if len(w.pending) == batchRows {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *rowWriter[T]) flush() (err error) {
	if len(w.pending) == 0 {
		return nil
	}
	if w.out == nil {
		if w.out, err = createParquet(w.path, arrowSchema(w.table), propertiesOf(w.table)); err != nil {
			return err
		}
	}
	batch := toBatch(w.table, w.pending)
	w.pending = w.pending[:0]
	return w.out.write(batch)
}

func (w *rowWriter[T]) finish() error {
	if err := w.flush(); err != nil || w.out == nil {
		return err
	}
	out := w.out
	w.out = nil
	return out.finish()
}

// abandon closes a file that was not finished.
func (w *rowWriter[T]) abandon() {
	if w.out != nil {
		_ = w.out.file.Close() // its content is of no use
		w.out = nil
	}
}

func writeRows[T any](table schema.Table[T], path string, rows []T) error {
	writer := newRowWriter(table, path)
	defer writer.abandon()
	if err := writer.add(rows...); err != nil {
		return err
	}
	return writer.finish()
}

// scanBatches calls visit with each batch of a file, valid during the call.
func scanBatches(path string, visit func(arrow.RecordBatch) error) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	return scanOpen(in, visit)
}

// A readError is a file that could not be decoded.
type readError struct {
	path  string
	cause error
}

func (e readError) Error() string { return fmt.Sprintf("read %s: %v", e.path, e.cause) }
func (e readError) Unwrap() error { return e.cause }

func scanOpen(in *os.File, visit func(arrow.RecordBatch) error) (err error) {
	path := in.Name()
	defer func() {
		// Arrow panics on some damaged pages.
		if cause := recover(); cause != nil {
			err = readError{path, fmt.Errorf("%v", cause)}
		}
	}()
	batches, err := openBatches(in)
	if err != nil {
		return readError{path, err}
	}
	defer batches.Release()
	for batches.Next() {
		if err := visit(batches.RecordBatch()); err != nil {
			return err
		}
	}
	if err := batches.Err(); err != nil {
		return readError{path, err}
	}
	return nil
}

func openBatches(in *os.File) (pqarrow.RecordReader, error) {
	pages, err := file.NewParquetReader(in)
	if err != nil {
		return nil, err
	}
	properties := pqarrow.ArrowReadProperties{BatchSize: max(1, min(batchRows, pages.NumRows()))}
	reader, err := pqarrow.NewFileReader(pages, properties, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	return reader.GetRecordReader(context.Background(), nil, nil)
}

// scanRows calls visit with a file's rows, a batch at a time.
func scanRows[T any](table schema.Table[T], path string, visit func(rows ...T) error) error {
	return scanBatches(path, func(batch arrow.RecordBatch) error {
		rows, err := fromBatch(table, batch)
		if err != nil {
			return readError{path, err}
		}
		return visit(rows...)
	})
}

func readRows[T any](table schema.Table[T], path string) ([]T, error) {
	var all []T
	err := scanRows(table, path, func(rows ...T) error {
		all = append(all, rows...)
		return nil
	})
	return all, err
}
