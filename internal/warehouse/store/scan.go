package store

import (
	"context"
	"fmt"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"perfdb/schema"
)

// scanBatches calls visit with each batch of a file, valid during the call.
func scanBatches(path string, visit func(arrow.RecordBatch) error) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	return scanContent(in, path, visit)
}

// A readError is a file that could not be decoded.
type readError struct {
	path  string
	cause error
}

func (e readError) Error() string { return fmt.Sprintf("read %s: %v", e.path, e.cause) }
func (e readError) Unwrap() error { return e.cause }

func scanContent(in parquet.ReaderAtSeeker, path string, visit func(arrow.RecordBatch) error) (err error) {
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

func openBatches(in parquet.ReaderAtSeeker) (pqarrow.RecordReader, error) {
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

// countRows goes by a file's footer. One that is absent or cut short has none.
func countRows(path string) int64 {
	in, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer in.Close()
	pages, err := file.NewParquetReader(in)
	if err != nil {
		return 0
	}
	return pages.NumRows()
}
