package query

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"perfdb/internal/warehouse/store"
)

// Reading this many files can take a second.
const slowFiles = 1000

// needResults creates the views results and runs, from the pack and from the
// files that it does not hold.
func (db *DB) needResults(ctx context.Context) error {
	if _, ok := db.files[results]; ok {
		return nil
	}
	var files []store.File
	var problems []store.Problem
	var listing errgroup.Group // while DuckDB starts
	listing.Go(func() (err error) {
		files, problems, err = db.warehouse.Files(results)
		return err
	})
	if err := db.start(ctx); err != nil {
		return errors.Join(err, listing.Wait())
	}
	unclaimed := db.openPack(ctx)
	if err := listing.Wait(); err != nil {
		return err
	}
	db.problems = slices.Concat(problems, db.warehouse.Stranded())
	packed := files[:0]
	var loose []store.File
	for _, file := range files {
		if unclaimed[file.Stamp] {
			packed = append(packed, file)
			delete(unclaimed, file.Stamp)
		} else {
			loose = append(loose, file)
		}
	}
	if len(loose) >= slowFiles && db.options.Indexing != nil {
		db.options.Indexing(len(loose))
	}
	loose, err := db.loadLoose(ctx, loose)
	if err != nil {
		return err
	}
	views := statementData{RunColumns: runColumns()}
	if len(packed) > 0 {
		views.Pack, views.Stale = descriptorPath(db.pack), slices.Collect(maps.Keys(unclaimed))
	}
	if err := db.exec(ctx, "results_views", views); err != nil {
		return err
	}
	if worthRepacking(len(loose)+len(unclaimed), len(files)) {
		db.repack(ctx)
	}
	db.files[results] = append(packed, loose...)
	return db.addRemainder(ctx)
}

func runColumns() []columnType {
	return slices.DeleteFunc(slices.Clone(resultColumns), func(c columnType) bool {
		return c.group != "Run" && c.group != "Setup"
	})
}

// stamps runs a statement that gives them as one list, which crosses from DuckDB far faster than as many rows.
func (db *DB) stamps(ctx context.Context, name string, data statementData) (map[int64]bool, error) {
	var list any
	if err := db.conn.QueryRowContext(ctx, statement(name, data)).Scan(&list); err != nil {
		return nil, err
	}
	stamps, _ := list.([]any) // NULL for none
	set := make(map[int64]bool, len(stamps))
	for _, value := range stamps {
		if stamp, ok := value.(int64); ok {
			set[stamp] = true
		}
	}
	return set, nil
}

// needDetails creates the view of a detail table. A file whose run has no
// results file is left out, since that run does not exist, or not yet.
func (db *DB) needDetails(ctx context.Context, table string) error {
	if _, ok := db.files[table]; ok {
		return nil
	}
	if db.isCopy {
		return errNotCopied
	}
	files, problems, err := db.warehouse.Files(table)
	if err != nil {
		return err
	}
	db.problems = append(db.problems, problems...)
	exists := make(map[string]bool, len(db.files[results]))
	for _, file := range db.files[results] {
		exists[file.RunID] = true
	}
	return db.createDetailView(ctx, table, slices.DeleteFunc(files, func(file store.File) bool { return !exists[file.RunID] }))
}

func (db *DB) createDetailView(ctx context.Context, table string, files []store.File) error {
	db.files[table] = files
	return db.exec(ctx, "detail_view", statementData{Table: table, Columns: tableColumns[table], Files: files})
}
