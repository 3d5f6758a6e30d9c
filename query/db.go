// Package query reads a warehouse: the runs that a REF selects, and any SQL
// over the tables results, runs, requests, samples and probes.
package query

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/trinodb/trino-go-client/trino"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// Options are what a caller may add to a DB.
type Options struct {
	// ReadFile, if set, makes the path of a file or folder a REF.
	ReadFile func(ctx context.Context, path string) ([]schema.Result, error)
	// MemoryLimit caps DuckDB's memory, as "1GB". The default is 80% of the machine's.
	MemoryLimit string
	// Trash reads the removed runs instead of the stored ones.
	Trash bool
	// Trino, if set, is the URL of a cluster whose tables are read in place of the
	// warehouse, as http://HOST:8080/CATALOG/SCHEMA. DDL defines them.
	Trino string
	// Indexing, if set, is called before a wait for many files that the cache lacks.
	Indexing func(files int)
}

// A DB sees a warehouse as it was at the first query, or the first after
// Refresh. It is not safe for concurrent use.
type DB struct {
	warehouse *store.Warehouse
	options   Options

	pool *sql.DB
	conn *sql.Conn // one, so that a user's settings and tables last; nil until DuckDB is needed

	trino  *trino.Config // where conn is a cluster's
	copied *DB           // see resultsCopy
	isCopy bool

	whole *DB       // see Whole
	left  remainder // where this is such a one

	pack         *os.File
	firstPack    string // see keepFooters
	keepsFooters bool

	files    map[string][]store.File // what each table's view reads, once it has one
	problems []store.Problem
}

// Open prepares to read the warehouse in dir, which need not exist. DuckDB
// starts with the first query.
func Open(dir string, options Options) (*DB, error) {
	warehouse, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	if options.Trash {
		warehouse = warehouse.TrashView()
	}
	db := &DB{warehouse: warehouse, options: options, files: map[string][]store.File{}}
	if options.Trino != "" {
		if options.Trash {
			return nil, errors.New("a cluster has no trash; pull, and look in the warehouse's")
		} else if db.trino, err = trinoConfig(options.Trino); err != nil {
			return nil, err
		}
	}
	return db, nil
}

// DuckDBVersion returns the version of the DuckDB that is linked in, without starting it.
func DuckDBVersion() string { return strings.TrimPrefix(mapping.LibraryVersion(), "v") }

// Refresh makes the next query see the runs that have been added, corrected or
// removed since.
func (db *DB) Refresh() {
	_ = db.closeWhole() // it has only read
	clear(db.files)
	db.problems = nil
}

// Problems names the files that the queries so far have skipped, each with its cause.
func (db *DB) Problems() []string {
	problems := make([]string, len(db.problems))
	for i, problem := range db.problems {
		problems[i] = problem.String()
	}
	if db.whole != nil {
		problems = append(problems, db.whole.Problems()...)
	}
	slices.Sort(problems)
	return slices.Compact(problems)
}

// Close ends DuckDB.
func (db *DB) Close() error {
	defer db.closePack()
	defer db.left.close()
	if db.conn == nil {
		return db.closeWhole()
	}
	return errors.Join(db.closeWhole(), db.closeCopy(), db.conn.Close(), db.pool.Close())
}

func (db *DB) start(ctx context.Context) error {
	if db.conn != nil {
		return nil
	}
	settings := url.Values{
		"autoinstall_known_extensions": {"false"},
		"temp_directory":               {filepath.Join(os.TempDir(), "perfdb-spill-"+rand.Text())},
		// That cache goes by path, and the pack's path is a descriptor's number.
		"enable_external_file_cache": {"false"},
		// Some damage in a file is an internal error to DuckDB, which would then refuse every later
		// statement. The one that failed is rolled back, and no database on disk is at stake.
		"disable_database_invalidation": {"true"},
	}
	if db.options.MemoryLimit != "" {
		settings.Set("memory_limit", db.options.MemoryLimit)
	}
	connector, err := duckdb.NewConnector("?"+settings.Encode(), nil)
	if err != nil {
		return fmt.Errorf("start DuckDB: %w", err)
	}
	db.pool = sql.OpenDB(connector)
	if db.conn, err = db.pool.Conn(ctx); err != nil {
		return errors.Join(err, db.pool.Close())
	}
	_, err = db.conn.ExecContext(ctx, "SET GLOBAL TimeZone = 'UTC'")
	return err
}

// exec runs one of the embedded statements.
func (db *DB) exec(ctx context.Context, name string, data statementData, args ...any) error {
	_, err := db.conn.ExecContext(ctx, statement(name, data), args...)
	return err
}

// column runs a query of one column.
func column[T any](ctx context.Context, db *DB, text string, args ...any) ([]T, error) {
	rows, err := db.conn.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var value T
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}
