package table

import (
	"cmp"
	"fmt"
	"slices"

	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// A runIndex finds the run, the point and the repeat of each row in a file.
type runIndex struct {
	input  *record.Input
	byKey  map[string]*openRun
	points map[workloadKey]int // a workload's point
	next   map[placeKey]int    // the lowest repeat that a point has not used
	taken  map[placeKey]bool
}

func newRunIndex(in *record.Input) runIndex {
	return runIndex{
		input: in, byKey: map[string]*openRun{}, points: map[workloadKey]int{},
		next: map[placeKey]int{}, taken: map[placeKey]bool{},
	}
}

// An openRun is a run whose rows are still in their tables.
type openRun struct {
	*record.Run
	key    string // the record.RunKey of its first row
	number int    // among the file's runs
	points int
}

type workloadKey struct {
	run      *openRun
	workload string
}

type placeKey struct {
	run           *openRun
	point, repeat int
}

// A seat is where an entry goes.
type seat struct {
	placeKey
	idHash string // see record.Run.Hashes
}

func (x runIndex) seatAll(t *rowReader) ([]seat, error) {
	seats := make([]seat, len(t.entries))
	var row schema.Result
	for i, e := range t.entries {
		row = *e.Result // the report tells of the entry as it was read
		t.finish(&row)
		run, err := x.runOf(t, &row)
		if err == nil {
			err = x.number(t, run, &row)
		}
		if err != nil {
			return nil, record.AtLine(e.from.Line, err)
		}
		seats[i].placeKey = placeKey{run, row.Point, row.Repeat}
		if t.readAsFirst(&row, e) {
			row.Repeat = seats[i].repeat
			seats[i].idHash = record.Hash(&row)
		}
	}
	return seats, nil
}

// runOf returns the run with a row's id, or else with its name, time and setup.
func (x runIndex) runOf(t *rowReader, row *schema.Result) (*openRun, error) {
	own := record.RunKey(row)
	key := cmp.Or(row.RunID, own)
	run := x.byKey[key]
	switch {
	case run == nil:
		run = &openRun{Run: &record.Run{Numbered: true, Exported: t.exported}, key: own, number: len(x.byKey)}
		x.byKey[key] = run
		x.input.Runs = append(x.input.Runs, run.Run)
	case own != run.key:
		return nil, fmt.Errorf("run %s has another name, time or setup in an earlier row; "+
			"give each run its own run_id, or none", row.RunID)
	}
	return run, nil
}

// handOver gives the results to their runs, and leaves no entry of use. It sorts
// the results by run where they lie, so that each run's rows are a part of the one list.
func (t *rowReader) handOver(seats []seat) {
	results := t.results[:len(seats)]
	order := make([]int, len(seats))
	for i, e := range t.entries {
		results[i] = *e.Result // which closes the gaps of the rows that were left out
		t.finish(&results[i])
		results[i].Point, results[i].Repeat = seats[i].point, seats[i].repeat
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return seats[a].run.number - seats[b].run.number })
	rearrange(results, order)
	first := t.input.Reserve(len(results))
	positions := make([]int, len(order))
	hashes := make([]string, len(order))
	from := 0
	for i, entry := range order {
		positions[i] = first + entry
		hashes[i] = seats[entry].idHash
		run := seats[entry].run
		if to := i + 1; to == len(order) || seats[order[to]].run != run {
			run.Rows = extended(run.Rows, results[from:to])
			run.Positions = extended(run.Positions, positions[from:to])
			run.Hashes = extended(run.Hashes, hashes[from:to])
			from = to
		}
	}
}

// rearrange moves items[order[i]] to i, without a second list of them.
func rearrange[T any](items []T, order []int) {
	targets := make([]int, len(order))
	for to, from := range order {
		targets[from] = to
	}
	for i := range targets {
		for targets[i] != i {
			j := targets[i]
			items[i], items[j] = items[j], items[i]
			targets[i], targets[j] = targets[j], j
		}
	}
}

// extended is append, except that an empty list becomes the items themselves.
func extended[T any](list, items []T) []T {
	if len(list) == 0 {
		return slices.Clip(items)
	}
	return append(list, items...)
}

func (t *rowReader) finish(row *schema.Result) {
	if !t.exported {
		row.Source = cmp.Or(row.Source, "table")
		record.Settle(row)
	}
	if row.RunID != "" && !schema.ValidRunID(row.RunID) {
		t.notef("run_id is not 16 hex digits, so it is kept as tags.run_id and perfdb makes its own")
		record.Tag(row, "run_id", row.RunID)
		row.RunID = ""
	}
}

// readAsFirst reads a row without what perfdb has learnt to read since 0.1.0, so that
// its run keeps its id. A reading that was corrected stays corrected, and changes the id.
func (t *rowReader) readAsFirst(row *schema.Result, e entry) (ok bool) {
	if t.exported || !t.hasListedMetric() {
		return false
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
	t.readRow(row, e.from, fields)
	t.finish(row)
	secret.RedactRow(row)
	return true
}

// number gives a row the point of its workload, and that point's next repeat.
func (x runIndex) number(t *rowReader, run *openRun, row *schema.Result) error {
	if !t.has("point") {
		workload := row.Workload
		workload.Identify()
		key := workloadKey{run, workload.WorkloadID}
		if _, known := x.points[key]; !known {
			x.points[key] = run.points
			run.points++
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
