package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"perfdb/schema"
)

// A run holds this much of its encoded request rows in memory: about ten million.
const requestMemory = 256 << 20

// A Staged is a run that is being measured. Each point is durable once added,
// and the run stays invisible until Publish. It also remembers its points, and
// stages them again if their files are deleted, or taken by a host that cannot
// see its lock. It is not safe for concurrent use.
type Staged struct {
	space    *workspace
	runID    string
	takeover Takeover

	points   []*point
	requests *rowWriter[schema.Request] // of the point under way
	probes   []schema.Probe             // that wait for it
	room     int64                      // bytes of request rows that it may still remember
	bare     int                        // points whose request rows are lost
	replaced []Replacement
}

// Begin starts a run, and so proves that the warehouse is writable. The caller
// must call Publish.
func (w *Warehouse) Begin(runID string) (*Staged, error) {
	return w.Resume(runID, Takeover{})
}

// Resume is Begin for a run whose first points are those of an earlier one.
func (w *Warehouse) Resume(runID string, takeover Takeover) (*Staged, error) {
	if err := checkRunID(runID); err != nil {
		return nil, err
	}
	space, err := w.newWorkspace()
	if err != nil {
		return nil, w.explain(err)
	}
	takeover.By = runID
	err = w.explain(space.probe())
	if err == nil && takeover.RunID != "" {
		err = w.locked(func() error { return space.claim(takeover) })
	}
	if err != nil {
		return nil, errors.Join(err, w.explain(space.discard()))
	}
	staged := &Staged{space: space, runID: runID, takeover: takeover, room: requestMemory}
	staged.beginPoint()
	return staged, nil
}

// probe finds a full disk before the load is sent, since empty files and
// folders still fit on one.
func (s *workspace) probe() error {
	const roomForAPoint = 64 << 10
	path := s.path("probe")
	if err := os.WriteFile(path, make([]byte, roomForAPoint), fileMode); err != nil {
		return err
	}
	return os.Remove(path)
}

func (s *Staged) beginPoint() {
	s.requests = newRowWriter(schema.Requests, s.space.pointFile(len(s.points), schema.Requests.Name))
	s.requests.batch = liveBatchRows
}

// AddRequest adds a request to the point under way.
func (s *Staged) AddRequest(row schema.Request) error {
	s.space.warehouse.admitRequest(s.runID, &row)
	return s.space.warehouse.explain(s.requests.add(row))
}

// DropRequests forgets the requests of a point that will not finish.
func (s *Staged) DropRequests() {
	s.requests.abandon()
	_ = os.Remove(s.requests.path) // there is none before the first full batch
	s.beginPoint()
}

// AddProbes adds the rows of a launch's probe. They are stored with the next point that finishes.
func (s *Staged) AddProbes(rows []schema.Probe) {
	s.probes = append(s.probes, rows...)
}

// AddPoint finishes the point under way.
func (s *Staged) AddPoint(row schema.Result, samples []schema.Sample) error {
	w := s.space.warehouse
	p := &point{number: len(s.points), row: row, requestRows: s.requests.count}
	p.row.RunID = s.runID
	p.row.UpdatedAt = now()
	w.admit(&p.row)
	p.details = schema.Bundle{Samples: slices.Clone(samples), Probes: s.probes}
	w.admitDetails(s.runID, &p.details)
	var err error
	p.requests, err = s.requests.finishAndRead(s.room)
	if err != nil {
		return w.explain(err)
	}
	points := append(slices.Clip(s.points), p)
	if s.space.holds(s.points) {
		err = s.space.write(p)
	}
	if !isDiskRefusal(err) && !s.space.holds(points) {
		err = s.restage(points)
	}
	if err != nil {
		return w.explain(err)
	}
	s.points = points
	s.probes = nil
	s.room -= int64(len(p.requests))
	s.beginPoint()
	return nil
}

// restage writes the points into a new workspace, and gives up the old one.
func (s *Staged) restage(points []*point) error {
	space, err := s.space.warehouse.newWorkspace()
	if err != nil {
		return err
	}
	err = space.noteTakeover(s.takeover)
	for _, p := range points {
		if err == nil {
			s.rescueRequests(p, space)
			err = space.write(p)
		}
	}
	if err != nil {
		return errors.Join(err, space.discard())
	}
	_ = s.space.discard() // what stays of it is a lower version, which recovery drops
	s.space = space
	return nil
}

// rescueRequests carries over a file of requests that is not in memory, if it is still there.
func (s *Staged) rescueRequests(p *point, to *workspace) {
	if p.requestRows == 0 || p.requests != nil {
		return
	}
	var file renames
	path := to.pointFile(p.number, schema.Requests.Name)
	file.add(s.space.pointFile(p.number, schema.Requests.Name), path)
	if file.applyWith(duplicate) != nil || countRows(path) != p.requestRows {
		_ = os.Remove(path) // there may be none
		p.requestRows = 0
		s.bare++
	}
}

// Publish makes the finished points a run with the given run_status, and returns
// its rows once it has read them back from the warehouse. With no finished point
// there is no run. If it fails, the points stay staged for Recover.
func (s *Staged) Publish(status string) ([]schema.Result, error) {
	w := s.space.warehouse
	s.DropRequests()
	if len(s.points) < max(1, s.takeover.Points) {
		return nil, w.explain(s.space.discard())
	}
	defer func() { s.space.release() }()
	const attempts = 3
	rows, err := s.publish(status)
	for range attempts - 1 {
		if err == nil || isDiskRefusal(err) {
			break
		}
		err = s.restage(s.points)
		if err == nil {
			rows, err = s.publish(status)
		}
	}
	switch {
	case err != nil && exists(s.space.dir):
		return nil, fmt.Errorf("%w; the finished points stay in %s, and the next perfdb command publishes them",
			w.explain(err), s.space.dir)
	case err != nil:
		return nil, w.explain(err)
	case s.bare > 0:
		return rows, fmt.Errorf("run %s is stored without the request rows of %s: they were deleted from %s, "+
			"and were too many to hold in memory", s.runID, english.Plural(s.bare, "point", ""), w.path(stagingDir))
	}
	return rows, nil
}

// Replaced returns the partial copies of the run that Publish has found in the warehouse.
func (s *Staged) Replaced() []Replacement { return s.replaced }

func (s *Staged) publish(status string) ([]schema.Result, error) {
	w := s.space.warehouse
	if !s.space.holds(s.points) {
		return nil, errors.New("the staged points have gone")
	}
	rows, err := s.space.assemble(status)
	if err != nil {
		return nil, err
	}
	err = w.locked(func() error {
		done, err := s.space.publish()
		s.replaced = append(s.replaced, done.replaced...)
		if err != nil {
			return err
		}
		return s.confirm(status)
	})
	return rows, err
}

// confirm holds the stored files against the points in memory.
func (s *Staged) confirm(status string) error {
	w := s.space.warehouse
	rows, err := w.Results(s.runID)
	if err != nil {
		return err
	}
	want := map[string]int64{}
	for _, p := range s.points {
		for table, count := range p.rowCounts() {
			want[table] += count
		}
	}
	for _, table := range Tables {
		path := w.PathOf(table, s.runID)
		if got := countRows(path); got < want[table] {
			return fmt.Errorf("%s has %d of the %d rows that were measured", path, got, want[table])
		}
	}
	if rows[0].RunStatus != status {
		return fmt.Errorf("run %s is stored as %s, though it is %s", s.runID, rows[0].RunStatus, status)
	}
	return nil
}

// now is as exact as a stored time.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
