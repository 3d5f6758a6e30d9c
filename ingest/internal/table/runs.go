package table

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// A runIndex finds the run, the point and the repeat of each row in a file.
type runIndex struct {
	input  *record.Input
	byKey  map[string]*record.Run
	points map[workloadKey]int // a workload's point
	counts map[*record.Run]int // of points
	next   map[placeKey]int    // the lowest repeat that a point has not used
	taken  map[placeKey]bool
}

func newRunIndex(in *record.Input) runIndex {
	return runIndex{
		input: in, byKey: map[string]*record.Run{}, points: map[workloadKey]int{},
		counts: map[*record.Run]int{}, next: map[placeKey]int{}, taken: map[placeKey]bool{},
	}
}

type workloadKey struct {
	run      *record.Run
	workload string
}

type placeKey struct {
	run           *record.Run
	point, repeat int
}

func (x runIndex) addAll(t *rowReader) error {
	for _, e := range t.entries {
		if err := x.add(t, e); err != nil {
			return record.AtLine(e.from.Line, err)
		}
	}
	return nil
}

// add puts a row in the run with its id, or else with its name, time and setup.
func (x runIndex) add(t *rowReader, e entry) error {
	row := t.finished(e.Result)
	key := row.RunID
	if key == "" {
		key = runKey(&row)
	}
	run := x.byKey[key]
	switch {
	case run == nil:
		run = &record.Run{Numbered: true, Exported: t.exported, Hashes: map[int]string{}}
		x.byKey[key] = run
		x.input.Runs = append(x.input.Runs, run)
	case row.RunID != "" && runKey(&row) != runKey(&run.Rows[0]):
		return fmt.Errorf("run %s has another name, time or setup in an earlier row; "+
			"give each run its own run_id, or none", row.RunID)
	}
	if err := x.number(t, run, &row); err != nil {
		return err
	}
	if first, ok := t.asFirstRead(e); ok {
		first.Repeat = row.Repeat
		run.Hashes[len(run.Rows)] = record.Hash(&first)
	}
	x.input.Place(run, row)
	return nil
}

func (t *rowReader) finished(row schema.Result) schema.Result {
	if !t.exported {
		row.Source = cmp.Or(row.Source, "table")
		record.Settle(&row)
	}
	if row.RunID != "" && !schema.ValidRunID(row.RunID) {
		t.notef("run_id is not 16 hex digits, so it is kept as tags.run_id and perfdb makes its own")
		record.Tag(&row, "run_id", row.RunID)
		row.RunID = ""
	}
	return row
}

// asFirstRead returns a row without what perfdb has learnt to read since 0.1.0, so that
// its run keeps its id. A reading that was corrected stays corrected, and changes the id.
func (t *rowReader) asFirstRead(e entry) (row schema.Result, ok bool) {
	if t.exported || !t.hasListedMetric() {
		return row, false
	}
	fields := slices.Clone(t.fields[:len(t.fields)-t.source.added])
	for i, f := range fields {
		isOdd := slices.ContainsFunc(e.odd, func(odd cellError) bool { return odd.column == i })
		switch {
		case f.Later || isOdd:
			fields[i] = meaning.Field{Heading: f.Heading, Secret: secret.IsName(f.Heading)}
		case f.Summed:
			fields[i] = meaning.Field{Heading: f.ExtraKey()}
		}
	}
	row = t.finished(t.readRow(e.from, fields).Result)
	secret.RedactRow(&row)
	return row, true
}

func runKey(row *schema.Result) string {
	shared := schema.Result{Run: row.Run, Setup: row.Setup}
	shared.UpdatedAt = time.Time{}
	return record.Hash(&shared)
}

// number gives a row the point of its workload, and that point's next repeat.
func (x runIndex) number(t *rowReader, run *record.Run, row *schema.Result) error {
	if !t.has("point") {
		workload := row.Workload
		workload.Identify()
		key := workloadKey{run, workload.WorkloadID}
		if _, known := x.points[key]; !known {
			x.points[key] = x.counts[run]
			x.counts[run]++
		}
		row.Point = x.points[key]
	}
	point := placeKey{run: run, point: row.Point}
	if x.taken[placeKey{run, row.Point, row.Repeat}] {
		if row.RunID != "" && t.has("point") && t.has("repeat") {
			return fmt.Errorf("run %s has point %d, repeat %d twice", row.RunID, row.Point, row.Repeat)
		}
		t.notef("rows with one name, setup and workload were read as repeats; " +
			"if a column tells them apart, give --map 'HEADING=name'")
		row.Repeat = x.next[point]
	}
	x.taken[placeKey{run, row.Point, row.Repeat}] = true
	x.next[point] = max(x.next[point], row.Repeat+1)
	return nil
}
