package ingest

import (
	"fmt"
	"time"

	"perfdb/schema"
)

// tableRuns gathers a file's rows into runs.
type tableRuns struct {
	byKey  map[string]*run
	points map[pointKey]int // a workload's point
	counts map[*run]int     // of points
	next   map[placeKey]int // the lowest repeat that a point has not used
	taken  map[placeKey]bool
}

type pointKey struct {
	run      *run
	workload string
}

type placeKey struct {
	run           *run
	point, repeat int
}

// group adds a row to the run with its id, or else with its name, time and setup.
func (t *tableReader) group(row schema.Result) error {
	d := t.draft
	if d.tables == nil {
		d.tables = &tableRuns{map[string]*run{}, map[pointKey]int{}, map[*run]int{}, map[placeKey]int{}, map[placeKey]bool{}}
	}
	if row.RunID != "" && !schema.ValidRunID(row.RunID) {
		d.notef("run_id is not 16 hex digits, so it is kept as tags.run_id and perfdb makes its own")
		tag(&row, "run_id", row.RunID)
		row.RunID = ""
	}
	key := row.RunID
	if key == "" {
		key = runKey(&row)
	}
	r := d.tables.byKey[key]
	switch {
	case r == nil:
		r = &run{numbered: true, exported: t.exported}
		d.tables.byKey[key], d.runs = r, append(d.runs, r)
	case row.RunID != "" && runKey(&row) != runKey(&r.rows[0]):
		return fmt.Errorf("run %s has another name, time or setup in an earlier row; give each run its own run_id, or none", row.RunID)
	}
	if err := d.number(r, &row, t.has("point"), t.has("repeat")); err != nil {
		return err
	}
	d.place(r, row)
	return nil
}

func runKey(row *schema.Result) string {
	shared := schema.Result{Run: row.Run, Setup: row.Setup}
	shared.UpdatedAt = time.Time{}
	return hashRow(&shared)
}

// number gives a row the point of its workload, and that point's next repeat.
func (d *draft) number(r *run, row *schema.Result, hasPoint, hasRepeat bool) error {
	t := d.tables
	if !hasPoint {
		workload := row.Workload
		workload.Identify()
		key := pointKey{r, workload.WorkloadID}
		if _, known := t.points[key]; !known {
			t.points[key] = t.counts[r]
			t.counts[r]++
		}
		row.Point = t.points[key]
	}
	point := placeKey{run: r, point: row.Point}
	if t.taken[placeKey{r, row.Point, row.Repeat}] {
		if row.RunID != "" && hasPoint && hasRepeat {
			return fmt.Errorf("run %s has point %d, repeat %d twice", row.RunID, row.Point, row.Repeat)
		}
		d.notef("rows with one name, setup and workload were read as repeats; " +
			"if a column tells them apart, give --map 'HEADING=name'")
		row.Repeat = t.next[point]
	}
	t.taken[placeKey{r, row.Point, row.Repeat}], t.next[point] = true, max(t.next[point], row.Repeat+1)
	return nil
}
