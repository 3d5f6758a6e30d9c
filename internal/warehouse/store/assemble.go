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
	if err := writeJoined(draft, points, rows); err != nil {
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
		if filepath.Ext(path) != "."+results || entry.Name() == laterReleaseMark {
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

// writeJoined writes the run that has these rows, with its points' other files.
func writeJoined(root string, points []string, rows []schema.Result) error {
	runID := rows[0].RunID
	for _, table := range detailTables {
		parts := make([]string, len(points))
		for i, point := range points {
			parts[i] = point + table.name()
		}
		if err := table.concatenate(parts, runFile(root, table.name(), runID)); err != nil {
			return err
		}
	}
	return writeRows(schema.Results, runFile(root, results, runID), rows)
}

func checkRunID(runID string) error {
	if !schema.ValidRunID(runID) {
		return fmt.Errorf("%q is not a run id of 16 hex digits", runID)
	}
	return nil
}
