package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"perfdb/schema"
)

// assemble joins the finished points into one sealed run and returns its rows.
func (s *workspace) assemble(status string) ([]schema.Result, error) {
	points, rows, err := s.finishedPoints()
	if err != nil {
		return nil, err
	}
	takeover, err := s.takeover()
	if err != nil || len(rows) < max(1, takeover.Points) {
		return nil, err
	}
	// A recovered run has the time of its last point, so that it is older than any fuller one.
	updatedAt := rows[len(rows)-1].UpdatedAt
	if s.hold != nil || updatedAt.IsZero() {
		updatedAt = now()
	}
	runID := rows[0].RunID
	if err := checkRunID(runID); err != nil {
		return nil, err
	}
	for i := range rows {
		rows[i].RunStatus, rows[i].UpdatedAt = status, updatedAt
		rows[i].Derive()
	}
	schema.SortResults(rows)
	draft := s.path(draftDir)
	err = errors.Join(
		concatenate(schema.Requests, points, runFile(draft, schema.Requests.Name, runID)),
		concatenate(schema.Samples, points, runFile(draft, schema.Samples.Name, runID)),
		writeRows(schema.Results, runFile(draft, results, runID), rows))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(draft))
	}
	return rows, s.seal()
}

// finishedPoints returns each finished point's path, less its extension, and its row.
func (s *workspace) finishedPoints() (points []string, rows []schema.Result, err error) {
	entries, err := os.ReadDir(s.path(pointsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, entry := range entries {
		path := s.path(pointsDir, entry.Name())
		if filepath.Ext(path) != "."+results {
			continue
		}
		row, err := readRows(schema.Results, path)
		if err != nil {
			return nil, nil, err
		}
		points, rows = append(points, path[:len(path)-len(results)]), append(rows, row...)
	}
	return points, rows, nil
}

func concatenate[T any](table schema.Table[T], points []string, path string) error {
	writer := newRowWriter(table, path)
	defer writer.abandon()
	for _, point := range points {
		if part := point + table.Name; exists(part) {
			if err := scanRows(table, part, writer.add); err != nil {
				return err
			}
		}
	}
	return writer.finish()
}

func checkRunID(runID string) error {
	if !schema.ValidRunID(runID) {
		return fmt.Errorf("%q is not a run id of 16 hex digits", runID)
	}
	return nil
}
