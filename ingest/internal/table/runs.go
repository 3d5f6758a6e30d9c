package table

import (
	"fmt"
	"time"

	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

// A runIndex finds the run, the point and the repeat of each row in a file.
type runIndex struct {
	byKey  map[string]*record.Run
	points map[pointKey]int    // a workload's point
	counts map[*record.Run]int // of points
	next   map[placeKey]int    // the lowest repeat that a point has not used
	taken  map[placeKey]bool
}

func newRunIndex() runIndex {
	return runIndex{
		map[string]*record.Run{}, map[pointKey]int{}, map[*record.Run]int{}, map[placeKey]int{}, map[placeKey]bool{},
	}
}

type pointKey struct {
	run      *record.Run
	workload string
}

type placeKey struct {
	run           *record.Run
	point, repeat int
}

// group adds a row to the run with its id, or else with its name, time and setup.
func (t *rowReader) group(row schema.Result) error {
	if row.RunID != "" && !schema.ValidRunID(row.RunID) {
		t.Notef("run_id is not 16 hex digits, so it is kept as tags.run_id and perfdb makes its own")
		record.Tag(&row, "run_id", row.RunID)
		row.RunID = ""
	}
	key := row.RunID
	if key == "" {
		key = runKey(&row)
	}
	run := t.index.byKey[key]
	switch {
	case run == nil:
		run = &record.Run{Numbered: true, Exported: t.exported}
		t.index.byKey[key] = run
		t.Runs = append(t.Runs, run)
	case row.RunID != "" && runKey(&row) != runKey(&run.Rows[0]):
		return fmt.Errorf("run %s has another name, time or setup in an earlier row; "+
			"give each run its own run_id, or none", row.RunID)
	}
	if err := t.number(run, &row, t.has("point"), t.has("repeat")); err != nil {
		return err
	}
	t.Place(run, row)
	return nil
}

func runKey(row *schema.Result) string {
	shared := schema.Result{Run: row.Run, Setup: row.Setup}
	shared.UpdatedAt = time.Time{}
	return record.Hash(&shared)
}

// number gives a row the point of its workload, and that point's next repeat.
func (r *Reader) number(run *record.Run, row *schema.Result, hasPoint, hasRepeat bool) error {
	t := r.index
	if !hasPoint {
		workload := row.Workload
		workload.Identify()
		key := pointKey{run, workload.WorkloadID}
		if _, known := t.points[key]; !known {
			t.points[key] = t.counts[run]
			t.counts[run]++
		}
		row.Point = t.points[key]
	}
	point := placeKey{run: run, point: row.Point}
	if t.taken[placeKey{run, row.Point, row.Repeat}] {
		if row.RunID != "" && hasPoint && hasRepeat {
			return fmt.Errorf("run %s has point %d, repeat %d twice", row.RunID, row.Point, row.Repeat)
		}
		r.Notef("rows with one name, setup and workload were read as repeats; " +
			"if a column tells them apart, give --map 'HEADING=name'")
		row.Repeat = t.next[point]
	}
	t.taken[placeKey{run, row.Point, row.Repeat}] = true
	t.next[point] = max(t.next[point], row.Repeat+1)
	return nil
}
