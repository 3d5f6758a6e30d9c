package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"perfdb/schema"
)

// A point is a finished point as its process remembers it, in case its files are lost.
type point struct {
	number  int
	row     schema.Result
	details schema.Bundle // all but the requests

	requestRows int64
	requests    []byte // their file; nil where it is too large to hold
}

// rowCounts says how many rows the point has in each table.
func (p *point) rowCounts() map[string]int64 {
	counts := map[string]int64{results: 1, requests: p.requestRows}
	for _, table := range detailTables {
		counts[table.name()] += table.count(&p.details)
	}
	return counts
}

func (s *workspace) pointFile(number int, table string) string {
	return s.path(pointsDir, fmt.Sprintf("%09d.%s", number, table))
}

// write stages a point, whose requests may be there already. It is finished once
// its results file has its name.
func (s *workspace) write(p *point) error {
	if path := s.pointFile(p.number, requests); p.requests != nil && !exists(path) {
		if err := writeDurably(path, bytes.NewReader(p.requests)); err != nil {
			return err
		}
	}
	if len(p.details.Probes) > 0 {
		if err := s.markForLaterRelease(); err != nil {
			return err
		}
	}
	for _, table := range detailTables {
		if err := table.write(&p.details, s.pointFile(p.number, table.name())); err != nil {
			return err
		}
	}
	unnamed := s.pointFile(p.number, "unfinished")
	if err := writeRows(schema.Results, unnamed, []schema.Result{p.row}); err != nil {
		return err
	}
	if err := os.Rename(unnamed, s.pointFile(p.number, results)); err != nil {
		return err
	}
	return errors.Join(syncPath(s.path(pointsDir)), syncPath(s.dir), syncPath(filepath.Dir(s.dir)))
}

// holds reports whether the workspace is still there, with the points' files.
func (s *workspace) holds(points []*point) bool {
	for _, p := range points {
		for table, count := range p.rowCounts() {
			if count > 0 && !exists(s.pointFile(p.number, table)) {
				return false
			}
		}
	}
	return exists(s.path(lockFile))
}
