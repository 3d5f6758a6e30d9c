package main

import (
	"context"
	"errors"

	"perfdb/internal/app/importing"
	"perfdb/query"
	"perfdb/schema"
)

// importScans reads a warehouse and its trash. DuckDB starts at the first scan of each.
type importScans struct {
	dir      string
	indexing func(files int)
	byTrash  map[bool]*query.DB
}

func (e *environment) importScans(dir string) *importScans {
	return &importScans{dir: dir, indexing: e.noteIndexing, byTrash: map[bool]*query.DB{}}
}

func (s *importScans) scan(ctx context.Context, scan importing.Scan, visit func(*schema.Result)) error {
	if s.byTrash[scan.Trash] == nil {
		db, err := query.Open(s.dir, query.Options{Trash: scan.Trash, Indexing: s.indexing})
		if err != nil {
			return err
		}
		s.byTrash[scan.Trash] = db
	}
	return s.byTrash[scan.Trash].ScanImports(ctx, scan.WithPath, scan.Columns, visit)
}

func (s *importScans) close() (err error) {
	for _, db := range s.byTrash {
		err = errors.Join(err, db.Close())
	}
	return err
}
