package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"perfdb/schema"
)

// A Staged is a run that is being measured. Each point is durable once added,
// and the run stays invisible until Publish. It is not safe for concurrent use.
type Staged struct {
	space    *workspace
	runID    string
	points   int
	requests *rowWriter[schema.Request] // of the point under way
}

// Begin starts a run, and so proves that the warehouse is writable. The caller
// must call Publish.
func (w *Warehouse) Begin(runID string) (*Staged, error) {
	if err := checkRunID(runID); err != nil {
		return nil, err
	}
	space, err := w.newWorkspace()
	if err != nil {
		return nil, w.explain(err)
	}
	staged := &Staged{space: space, runID: runID}
	staged.DropRequests()
	if err := staged.probe(); err != nil {
		return nil, w.explain(errors.Join(err, space.discard()))
	}
	return staged, nil
}

// probe finds a full disk before the load is sent, since empty files and
// folders still fit on one.
func (s *Staged) probe() error {
	const roomForAPoint = 64 << 10
	path := s.space.path("probe")
	if err := os.WriteFile(path, make([]byte, roomForAPoint), fileMode); err != nil {
		return err
	}
	return os.Remove(path)
}

func (s *Staged) pointFile(table string) string {
	return s.space.path(pointsDir, fmt.Sprintf("%09d.%s", s.points, table))
}

// AddRequest adds a request to the point under way.
func (s *Staged) AddRequest(row schema.Request) error {
	row.RunID = s.runID
	return s.space.warehouse.explain(s.requests.add(row))
}

// DropRequests forgets the requests of a point that will not finish.
func (s *Staged) DropRequests() {
	if s.requests != nil {
		s.requests.abandon()
		_ = os.Remove(s.requests.path) // there is none before the first full batch
	}
	s.requests = newRowWriter(schema.Requests, s.pointFile(schema.Requests.Name))
}

// AddPoint finishes the point under way.
func (s *Staged) AddPoint(row schema.Result, samples []schema.Sample) error {
	row.RunID = s.runID
	samples = slices.Clone(samples)
	for i := range samples {
		samples[i].RunID = s.runID
	}
	if err := s.writePoint(row, samples); err != nil {
		return s.space.warehouse.explain(err)
	}
	s.points++
	s.requests = newRowWriter(schema.Requests, s.pointFile(schema.Requests.Name))
	return nil
}

// A point is finished once its results file has its name.
func (s *Staged) writePoint(row schema.Result, samples []schema.Sample) error {
	if err := s.requests.finish(); err != nil {
		return err
	}
	if err := writeRows(schema.Samples, s.pointFile(schema.Samples.Name), samples); err != nil {
		return err
	}
	unnamed := s.pointFile("unfinished")
	if err := writeRows(schema.Results, unnamed, []schema.Result{row}); err != nil {
		return err
	}
	if err := os.Rename(unnamed, s.pointFile(results)); err != nil {
		return err
	}
	return errors.Join(syncPath(s.space.path(pointsDir)), syncPath(s.space.dir), syncPath(filepath.Dir(s.space.dir)))
}

// Publish makes the finished points a run with the given run_status, and
// returns its rows as stored. With no finished point there is no run. If it
// fails, the points stay staged for Recover.
func (s *Staged) Publish(status string) ([]schema.Result, error) {
	w := s.space.warehouse
	s.DropRequests()
	if s.points == 0 {
		return nil, w.explain(s.space.discard())
	}
	defer s.space.release()
	rows, err := s.space.assemble(status)
	if err == nil {
		err = w.locked(func() error {
			_, err := s.space.publish()
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%w; the finished points stay in %s, and the next perfdb command publishes them",
			w.explain(err), s.space.dir)
	}
	return rows, nil
}

// assemble joins the finished points into one sealed run and returns its rows.
func (s *workspace) assemble(status string) ([]schema.Result, error) {
	points, rows, err := s.finishedPoints()
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	runID, now := rows[0].RunID, time.Now().UTC().Truncate(time.Microsecond)
	if err := checkRunID(runID); err != nil {
		return nil, err
	}
	for i := range rows {
		rows[i].RunStatus, rows[i].UpdatedAt = status, now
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
