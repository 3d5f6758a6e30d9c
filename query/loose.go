package query

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"perfdb/internal/warehouse/splice"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

const (
	// Fewer files than this are as quickly read one by one.
	worthSplicing = 4
	// Fewer than this are not shared out among the cores.
	worthACore = 24
	// The most files in one spliced file, which one of DuckDB's threads reads.
	splicedFiles = 256
	// Files read by one statement. One bad file costs a search through its chunk.
	looseChunk = 16 * splicedFiles
)

// loadLoose reads results files into memory and returns those that hold their run.
func (db *DB) loadLoose(ctx context.Context, files []store.File) ([]store.File, error) {
	if err := db.exec(ctx, "create_loose", statementData{Columns: resultColumns}); err != nil || len(files) == 0 {
		return nil, err
	}
	readable, err := db.skippingDamaged(ctx, slices.Collect(slices.Chunk(files, looseChunk)), func(chunk []store.File) error {
		return db.withSpliced(ctx, chunk, func(data statementData, args []any) error {
			return db.exec(ctx, "insert_loose", data, args...)
		})
	})
	if err != nil {
		return nil, err
	}
	misnamed, err := db.stamps(ctx, "misnamed_stamps", statementData{})
	if err == nil && len(misnamed) > 0 {
		err = db.exec(ctx, "delete_misnamed", statementData{})
	}
	if err != nil {
		return nil, err
	}
	loaded, err := db.stamps(ctx, "loose_stamps", statementData{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(readable, func(file store.File) bool {
		if misnamed[file.Stamp] {
			db.problems = append(db.problems, store.Problem{Path: file.Path, Cause: "its run_id column differs from its name"})
		} else if !loaded[file.Stamp] {
			db.problems = append(db.problems, store.Problem{Path: file.Path, Cause: "it has no rows"})
		}
		return !loaded[file.Stamp]
	}), nil
}

// withSpliced calls read with what the statement "file_rows" needs to give the rows of files.
func (db *DB) withSpliced(ctx context.Context, files []store.File, read func(data statementData, args []any) error) error {
	parts := spliceAll(files)
	var spliced []string
	data := statementData{Columns: resultColumns}
	for _, part := range parts {
		defer part.close()
		data.Files = append(data.Files, part.left...)
		for _, file := range part.joined {
			spliced = append(spliced, descriptorPath(file))
		}
	}
	var args []any
	if len(data.Files) > 0 {
		args = append(args, patternsOf(data.Files))
	}
	if len(spliced) > 0 {
		data.Spliced = files
		args = append(args, spliced)
	}
	if err := db.keepFooters(ctx, false); err != nil {
		return err
	}
	return errors.Join(read(data, args), db.keepFooters(ctx, true))
}

// rowsFromFiles reads some runs from their own files. It reports false where
// that failed, or where a file is no longer the one that the DB sees.
func (db *DB) rowsFromFiles(ctx context.Context, runIDs []string, matches condition) ([]schema.Result, bool) {
	wanted := map[string]bool{}
	for _, runID := range runIDs {
		wanted[runID] = true
	}
	var files []store.File
	for _, file := range db.files[results] {
		if wanted[file.RunID] {
			files = append(files, file)
		}
	}
	if len(files) == 0 || len(files) < len(wanted) { // as where a pull has left one out
		return nil, false
	}
	var rows []schema.Result
	err := db.withSpliced(ctx, files, func(data statementData, args []any) (err error) {
		data.Where = matches.where
		rows, err = db.sortedRows(ctx, schema.Results, where(statement("rows_of_files", data), append(args, matches.args...)...))
		return err
	})
	return rows, err == nil && !slices.ContainsFunc(files, store.File.HasChanged)
}

// A splicedPart is some results files, as temporary files without a name and those that are in none.
type splicedPart struct {
	joined []*os.File
	left   []store.File
}

func (p splicedPart) close() {
	for _, file := range p.joined {
		_ = file.Close() // it is of no more use
	}
}

func spliceAll(files []store.File) []splicedPart {
	cores := runtime.GOMAXPROCS(0)
	size := min(max(len(files)/cores+1, worthACore), splicedFiles)
	parts := make([]splicedPart, (len(files)+size-1)/size)
	var workers errgroup.Group
	workers.SetLimit(cores)
	for i := range parts {
		workers.Go(func() error {
			first := i * size
			parts[i] = splicePart(files, first, min(first+size, len(files)))
			return nil
		})
	}
	_ = workers.Wait() // none fails
	return parts
}

// splicePart cannot fail: a file that is not spliced is read by itself, which also says what is wrong with it.
func splicePart(files []store.File, first, end int) (part splicedPart) {
	if end-first < worthSplicing {
		return splicedPart{left: files[first:end]}
	}
	var joiner splice.Joiner
	buffer := make([]byte, splice.MaxSize+1)
	for number := first; number < end; number++ {
		if !joiner.Add(number, readStart(files[number].Path, buffer)) {
			part.left = append(part.left, files[number])
		}
	}
	for _, joined := range joiner.Joined() {
		if len(joined.Files) >= worthSplicing {
			if file, err := writeTemporary(joined); err == nil {
				part.joined = append(part.joined, file)
				continue
			}
		}
		for _, number := range joined.Files {
			part.left = append(part.left, files[number])
		}
	}
	return part
}

// readStart returns as much of a file as fits the buffer and can be read.
func readStart(path string, buffer []byte) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	size, _ := io.ReadFull(file, buffer)
	return buffer[:size]
}

// writeTemporary does not use the warehouse, which may be read-only.
func writeTemporary(joined *splice.Joined) (*os.File, error) {
	file, err := os.CreateTemp("", "perfdb-spliced-")
	if err != nil {
		return nil, err
	}
	err = os.Remove(file.Name())
	if err == nil {
		err = joined.Write(file)
	}
	if err != nil {
		_ = file.Close() // the first error is the cause
		return nil, err
	}
	return file, nil
}
