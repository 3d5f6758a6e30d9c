package importing

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"perfdb/ingest"
	"perfdb/internal/misread"
	"perfdb/internal/setup"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// An ImportScanner is query.DB's ScanImports.
type ImportScanner func(ctx context.Context, scan Scan, visit func(*schema.Result)) error

// A Scan chooses the imported rows to visit, and their columns.
type Scan struct {
	WithPath bool // besides the rows that an earlier perfdb stored
	Trash    bool // in place of the stored runs
	Columns  []string
}

// A Misread is a stored run that holds measurements of a file as they are not read today.
type Misread struct {
	*misread.Match
	path       string
	successors []successor
}

type successor struct {
	run     *Run
	place   int  // among the runs of the match's file
	isNew   bool // the warehouse lacks it
	takesID bool // it has the misread run's id, and needs another
}

// A Choice is what becomes of misread runs.
type Choice int

// The choices.
const (
	HoldBack Choice = iota // they stay, and what would double them is not stored
	Replace                // they go to the trash
	KeepBoth
)

// nextID is the id of a corrected reading whose own id is taken by the misreading. Every warehouse gets the same.
func nextID(runID string) string { return schema.HashID(runID, "read again") }

func setID(runID string, readings ...[]schema.Result) {
	for _, rows := range readings {
		for i := range rows {
			isOwnLaunch := setup.HasImportedLaunchID(&rows[i])
			rows[i].RunID = runID
			if isOwnLaunch {
				rows[i].LaunchID = setup.ImportedLaunchID(&rows[i])
			}
		}
	}
}

// followReplacements gives each run the id under which it has replaced a misreading, if it has.
func followReplacements(files []ingest.File, warehouse *store.Warehouse) {
	for _, file := range files {
		for place, run := range file.Runs {
			for file.Plain != nil && warehouse.StateOf(nextID(run.Results[0].RunID)) != store.Absent {
				runID := nextID(run.Results[0].RunID)
				plain := misread.Load(&file.Plain.File, place)
				setID(runID, run.Results, plain, file.Plain.ByPath[place])
			}
		}
	}
}

func (b *Batch) runsByID() map[string]*Run {
	byID := map[string]*Run{}
	for i := range b.Runs {
		byID[b.Runs[i].ID()] = &b.Runs[i]
	}
	return byID
}

func (b *Batch) findMisread(ctx context.Context, warehouse *store.Warehouse) error {
	for i := range b.Runs {
		run := &b.Runs[i]
		if run.file == nil || run.file.OwnID[run.place] || warehouse.StateOf(run.ID()) != store.Stored {
			continue
		}
		if stored, err := readStored(warehouse, run.ID()); err == nil && !misread.SameFigures(stored.Rows, run.Results) {
			stored.Edited = true
			match := run.file.SameRun(stored, run.place)
			b.Misread = append(b.Misread, Misread{match, run.file.Path, []successor{{run, run.place, true, true}}})
		}
	}
	others, err := b.otherReadings(ctx, warehouse, Scan{WithPath: b.request.Replace})
	b.Misread = append(b.Misread, others...)
	return err
}

// otherReadings returns the stored runs that hold measurements of the batch under other ids.
func (b *Batch) otherReadings(ctx context.Context, warehouse *store.Warehouse, scan Scan) ([]Misread, error) {
	byID := b.runsByID()
	var readings []Misread
	candidates, err := b.candidates(ctx, warehouse, scan)
	for _, runID := range slices.Sorted(maps.Keys(candidates)) {
		stored, err := readStored(warehouse, runID)
		if err != nil || byID[runID] != nil { // verify names a damaged file
			continue
		}
		if best, found := bestMatch(candidates[runID], stored, byID, warehouse); found {
			readings = append(readings, best)
		}
	}
	return readings, err
}

func bestMatch(files []*File, stored misread.Stored, byID map[string]*Run, warehouse *store.Warehouse) (Misread, bool) {
	var matches []Misread
	for _, file := range files {
		if found, ok := matchWith(file, stored, byID, warehouse); ok {
			matches = append(matches, found)
		}
	}
	if len(matches) == 0 {
		return Misread{}, false
	}
	return slices.MaxFunc(matches, func(a, b Misread) int { return a.Compare(b.Match) }), true
}

// candidates returns, by run id, the files that have the figures of a row of an earlier import.
func (b *Batch) candidates(ctx context.Context, warehouse *store.Warehouse, scan Scan) (map[string][]*File, error) {
	var readings []*misread.File
	files := map[*misread.File]*File{}
	for i := range b.Files {
		plain := b.Files[i].Plain
		if plain != nil && (slices.Contains(plain.OwnID, false) || len(plain.LeftOut) > 0) {
			readings = append(readings, &plain.File)
			files[&plain.File] = &b.Files[i]
		}
	}
	if b.request.Imports == nil || len(readings) == 0 || !store.IsWarehouse(warehouse.Dir()) {
		return nil, nil
	}
	index := misread.NewIndex(readings)
	candidates := map[string][]*File{}
	scan.Columns = misread.Columns()
	err := b.request.Imports(ctx, scan, func(row *schema.Result) {
		for _, reading := range index.MayHold(row) {
			fits := row.SourcePath == "" || row.SourcePath == reading.Path && reading.Path != "-"
			if fits && !slices.Contains(candidates[row.RunID], files[reading]) {
				candidates[row.RunID] = append(candidates[row.RunID], files[reading])
			}
		}
	})
	return candidates, err
}

func readStored(warehouse *store.Warehouse, runID string) (misread.Stored, error) {
	snapshot, err := warehouse.Snapshot(schema.Results.Name, runID)
	if err != nil {
		return misread.Stored{}, err
	}
	defer snapshot.Close()
	version, checkErr := snapshot.Check()
	rows, err := warehouse.Results(runID)
	return misread.Stored{Rows: rows, Edited: !version.IsImport()}, errors.Join(checkErr, err)
}

func matchWith(file *File, stored misread.Stored, byID map[string]*Run, warehouse *store.Warehouse) (Misread, bool) {
	match, ok := file.Plain.Match(stored)
	if !ok {
		return Misread{}, false
	}
	found := Misread{Match: match, path: file.Plain.Path}
	asOld := 0
	for _, place := range match.Successors() {
		run := byID[file.Runs[place].Results[0].RunID]
		state := warehouse.StateOf(run.ID())
		if state == store.Trashed { // the user has chosen the other reading
			return Misread{}, false
		}
		if rows, err := warehouse.Results(run.ID()); err == nil && rows[0].SourcePath == "" {
			asOld++
		}
		found.successors = append(found.successors, successor{run: run, place: place, isNew: state == store.Absent})
	}
	// Where one perfdb stored both readings, neither is its misreading of the other.
	return found, asOld == 0 || asOld < len(found.successors)
}

// applyChoice readies the successors, and returns those that inherit a correction, with its time.
func (b *Batch) applyChoice() map[string]time.Time {
	corrected := map[string]time.Time{}
	for _, old := range b.Misread {
		for _, next := range old.successors {
			run := next.run
			if b.Choice == HoldBack {
				run.held = next.isNew
				continue
			}
			if next.takesID {
				setID(nextID(old.Rows[0].RunID), run.Results, run.plain(), run.plainByPath())
			}
			if b.unspread != "" && !run.inherited {
				run.withoutFlags()
				run.spared = true
			}
			if b.Choice == Replace && run.inherit(old, next.place) && !old.Rows[0].UpdatedAt.Before(corrected[run.ID()]) {
				corrected[run.ID()] = old.Rows[0].UpdatedAt
			}
		}
	}
	return corrected
}

// inherit reports whether the run gained more than a guessed date.
func (r *Run) inherit(old Misread, place int) bool {
	r.inherited = true
	given := r.Results[0]
	r.Results = slices.Clone(r.Results) // the file's plain reading may be these very rows
	old.Carry(place, r.Results)
	now := &r.Results[0]
	_, left := setup.Gaps(now, &r.plain()[0], &given)
	r.gaps.add(now, gap{}, left)
	return slices.ContainsFunc(setup.Changes(&given, now), func(change setup.Change) bool {
		return change.Key.Column.Name != "started_at" || !now.DateIsGuessed()
	})
}

// MisreadRuns returns the rows of each misread run.
func (b *Batch) MisreadRuns() [][]schema.Result {
	runs := make([][]schema.Result, len(b.Misread))
	for i, old := range b.Misread {
		runs[i] = old.Rows
	}
	return runs
}

// Unstored counts the rows that were held back, and that no misread run has either.
func (b *Batch) Unstored() int {
	covered := map[*Run]int{}
	for _, old := range b.Misread {
		for _, next := range old.successors {
			covered[next.run] += old.Covered(next.place)
		}
	}
	count := 0
	for run, rows := range covered {
		if run.held {
			count += max(0, run.measuredRows()-rows)
		}
	}
	return count
}

func isMeasured(row schema.Result) bool { return row.Status == schema.StatusOK }
