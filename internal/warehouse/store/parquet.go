package store

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"perfdb/schema"
)

const (
	batchRows = 4096
	// In mid-run, encoding a batch keeps a core from sending. This many take a millisecond.
	liveBatchRows = 512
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
	out, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	encoder, err := newEncoder(buffered, layout, properties)
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	return &parquetFile{out, buffered, encoder}, nil
}

func newEncoder(
	out io.Writer, layout *arrow.Schema, properties *parquet.WriterProperties,
) (*pqarrow.FileWriter, error) {
	return pqarrow.NewFileWriter(layout, out, properties, pqarrow.DefaultWriterProps())
}

func (f *parquetFile) write(batch arrow.RecordBatch) error {
	defer batch.Release()
	return f.cause(f.encoder.WriteBuffered(batch))
}

// finish completes the file and makes it durable.
func (f *parquetFile) finish() error {
	return errors.Join(f.complete(), f.file.Close())
}

func (f *parquetFile) complete() error {
	err := f.cause(f.encoder.Close())
	if err == nil {
		err = f.buffered.Flush()
	}
	if err == nil {
		err = f.file.Sync()
	}
	return err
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
		switch {
		case column.Kind == schema.Float || column.Name == "request":
			options = append(options, parquet.WithDictionaryFor(column.Name, false))
		case column.Kind == schema.FloatList:
			// Few values repeat, but rounded decimals share their last bytes, which Zstandard finds.
			options = append(options, parquet.WithDictionaryFor(column.Name+".list.element", false))
		}
	}
	return parquet.NewWriterProperties(options...)
}

// A rowWriter streams rows into a file, which it creates only if a row comes.
type rowWriter[T any] struct {
	table   schema.Table[T]
	path    string
	batch   int // rows that are encoded at once
	count   int64
	pending []T
	out     *parquetFile
}

func newRowWriter[T any](table schema.Table[T], path string) *rowWriter[T] {
	return &rowWriter[T]{table: table, path: path, batch: batchRows}
}

func (w *rowWriter[T]) add(rows ...T) error {
	w.count += int64(len(rows))
	for _, row := range rows {
		w.pending = append(w.pending, row)
		if len(w.pending) == w.batch {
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

// finishAndRead also returns the file's content, unless that is over limit. It
// reads by the open descriptor, since the file's name may have been deleted.
func (w *rowWriter[T]) finishAndRead(limit int64) ([]byte, error) {
	if err := w.flush(); err != nil || w.out == nil {
		return nil, err
	}
	defer w.abandon()
	if err := w.out.complete(); err != nil {
		return nil, err
	}
	size, err := w.out.file.Seek(0, io.SeekCurrent)
	if err != nil || size > limit {
		return nil, err
	}
	content := make([]byte, size)
	_, err = w.out.file.ReadAt(content, 0)
	return content, err
}

// abandon closes a file that was not finished.
func (w *rowWriter[T]) abandon() {
	if w.out != nil {
		_ = w.out.file.Close() // its content is durable, or of no use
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
