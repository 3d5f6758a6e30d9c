package query

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"perfdb/internal/warehouse/store"
)

// Files that one statement probes.
const probedChunk = 512

// skippingDamaged reads chunks of files and returns the files for which that
// succeeded. DuckDB does not always name a file that it cannot read, so a chunk
// that fails is halved until it has been found.
func (db *DB) skippingDamaged(ctx context.Context, pending [][]store.File, read func([]store.File) error) ([]store.File, error) {
	var good []store.File
	for len(pending) > 0 {
		chunk := pending[0]
		pending = pending[1:]
		err := read(chunk)
		switch {
		case err == nil:
			good = append(good, chunk...)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case hasType(err, duckdb.ErrorTypeOutOfMemory):
			return nil, err
		case len(chunk) > 1:
			pending = append(pending, chunk[:len(chunk)/2], chunk[len(chunk)/2:])
		default:
			db.skip(chunk[0], err)
		}
	}
	return good, nil
}

func (db *DB) skip(file store.File, cause error) {
	if _, err := os.Lstat(file.Path); errors.Is(err, fs.ErrNotExist) {
		return // another process has removed the run
	}
	line, _, _ := strings.Cut(cause.Error(), "\n")
	line = strings.ReplaceAll(line, " "+quote(file.Path), "")
	db.problems = append(db.problems, store.Problem{Path: file.Path, Cause: "cannot be read: " + line})
}

func hasType(err error, types ...duckdb.ErrorType) bool {
	failure, ok := errors.AsType[*duckdb.Error](err)
	return ok && slices.Contains(types, failure.Type)
}

// despiteDamage runs a query over the tables named, and once more if it failed
// on a damaged file that could be left out.
func (db *DB) despiteDamage(ctx context.Context, tables []string, query func() error) error {
	if db.trino != nil {
		return db.askTrino(ctx, query)
	}
	attempt := func() error {
		err := db.needResults(ctx)
		for _, table := range tables {
			if err == nil {
				err = db.needDetails(ctx, table)
			}
		}
		if err != nil {
			return err
		}
		return query()
	}
	err := attempt()
	// These say that the query is at fault, so reading every file would be in vain.
	if err == nil || ctx.Err() != nil || db.conn == nil || hasType(err, duckdb.ErrorTypeParser, duckdb.ErrorTypeBinder,
		duckdb.ErrorTypeCatalog, duckdb.ErrorTypeOutOfMemory, duckdb.ErrorTypePermission, duckdb.ErrorTypeOutOfRange) {
		return err
	}
	if !db.dropDamagedDetails(ctx, tables) {
		return err
	}
	return attempt()
}

func (db *DB) dropDamagedDetails(ctx context.Context, tables []string) (dropped bool) {
	for _, table := range tables {
		good, err := db.skippingDamaged(ctx, slices.Collect(slices.Chunk(db.files[table], probedChunk)), func(chunk []store.File) error {
			return db.exec(ctx, "probe_files", statementData{Columns: tableColumns[table]}, patternsOf(chunk))
		})
		if err == nil && len(good) < len(db.files[table]) {
			dropped = db.createDetailView(ctx, table, good) == nil || dropped
		}
	}
	return dropped
}
