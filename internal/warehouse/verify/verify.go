// Package verify reads every file of a warehouse and says what is wrong with
// it. It changes nothing.
package verify

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// The kinds of Finding.
const (
	Damaged      = "damaged"      // it cannot be read, or holds another run
	Inconsistent = "inconsistent" // a summary does not follow from its request rows
	Missing      = "missing"
	Orphaned     = "orphaned" // it belongs to no run
)

// A Finding is one thing wrong.
type Finding struct {
	Kind    string
	Path    string
	RunID   string // "" where the path names none
	Problem string
	Repair  string
}

// A Report covers the warehouse and its trash.
type Report struct {
	Findings    []Finding // in order of path
	Runs, Files int
	Recomputed  int // points whose summaries were checked against their request rows
}

func (r *Report) add(part Report) {
	r.Findings = append(r.Findings, part.Findings...)
	r.Runs, r.Files, r.Recomputed = r.Runs+part.Runs, r.Files+part.Files, r.Recomputed+part.Recomputed
}

// Warehouse checks every run. Other processes may go on writing meanwhile.
// The calls of progress never overlap.
func Warehouse(ctx context.Context, warehouse *store.Warehouse, progress func(done, total int)) (Report, error) {
	runIDs, report, err := survey(warehouse)
	if err != nil {
		return report, err
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	done := 0
	for _, runID := range runIDs {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			part := checkRun(warehouse, runID)
			if len(part.Findings) > 0 { // it may have been caught halfway through a change
				warehouse.WhileLocked(func() { part = checkRun(warehouse, runID) })
			}
			mu.Lock()
			defer mu.Unlock()
			report.add(part)
			done++
			progress(done, len(runIDs))
			return nil
		})
	}
	err = cmp.Or(group.Wait(), ctx.Err())
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return cmp.Compare(a.Path, b.Path) })
	return report, err
}

// survey returns every run that has a file, and finds what belongs to none.
func survey(warehouse *store.Warehouse) (runIDs []string, report Report, err error) {
	seen := map[string]bool{}
	for _, place := range []*store.Warehouse{warehouse, warehouse.TrashView()} {
		for _, table := range store.Tables {
			files, problems, err := place.Files(table)
			if err != nil {
				return nil, report, err
			}
			for _, file := range files {
				seen[file.RunID] = true
			}
			for _, problem := range problems {
				report.Findings = append(report.Findings, Finding{Kind: Orphaned, Path: problem.Path, Problem: problem.Cause,
					Repair: "move it out of the warehouse or, if it is a run's file, name it after its run_id"})
			}
		}
	}
	abandoned := warehouse.Abandoned()
	if len(abandoned) > 0 {
		warehouse.WhileLocked(func() { abandoned = warehouse.Abandoned() })
	}
	for _, dir := range abandoned {
		report.Findings = append(report.Findings, Finding{Kind: Orphaned, Path: dir, Problem: "a perfdb that was killed left this run behind, and it could not be stored",
			Repair: "make the warehouse writable and run any perfdb command; if that warns of a damaged point, delete that point's files"})
	}
	return slices.Sorted(maps.Keys(seen)), report, nil
}

// An inspection looks at one run's files in the warehouse, or in its trash.
type inspection struct {
	Report
	place *store.Warehouse
	runID string
	// A remote's trash has no results files.
	resultsInLog bool
	inRemote     bool
	isElsewhere  bool // the run is in the other of the two places
}

func checkRun(warehouse *store.Warehouse, runID string) Report {
	isRemote := store.IsRemote(warehouse.Dir())
	stored := inspection{place: warehouse, runID: runID, inRemote: isRemote}
	trashed := inspection{place: warehouse.TrashView(), runID: runID, resultsInLog: isRemote, inRemote: isRemote}
	state := warehouse.StateOf(runID)
	stored.isElsewhere = state == store.Trashed
	trashed.isElsewhere = state == store.Stored
	trashed.files()
	if present, sound := stored.files(); sound[schema.Results.Name] {
		stored.Runs++
		stored.rows(present, sound)
	}
	stored.add(trashed.Report)
	return stored.Report
}

func (c *inspection) find(kind, table, problem, repair string) {
	if c.inRemote { // nothing is pulled into one
		repair = "perfdb push from a machine that has the run; if the file stays as it is, delete it and push again"
	}
	c.Findings = append(c.Findings, Finding{kind, c.place.PathOf(table, c.runID), c.runID, problem, repair})
}

const (
	fetchAgain = "perfdb pull, or copy it from a backup"
	replace    = "move it out of the warehouse, then " + fetchAgain
)

func (c *inspection) files() (present, sound map[string]bool) {
	present, sound = map[string]bool{}, map[string]bool{}
	for _, table := range store.Tables {
		err := c.place.Check(table, c.runID)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		c.Files++
		present[table], sound[table] = true, err == nil
		isOrphan := !present[schema.Results.Name] && !c.resultsInLog
		var damage store.DamageError
		switch {
		case isOrphan && c.isElsewhere:
			c.find(Orphaned, table, "its run was removed or restored without it", "move it beside the run's other files, "+
				"as any perfdb command does for a user who can write here; if the run has such a file, move this one out of the warehouse")
		case isOrphan:
			c.find(Orphaned, table, "its run has no results file", "get "+c.place.PathOf(schema.Results.Name, c.runID)+" back with "+fetchAgain+"; otherwise move this file out of the warehouse")
		case errors.Is(err, fs.ErrPermission):
			c.find(Damaged, table, "permission denied", "make it readable")
		case errors.As(err, &damage):
			c.find(Damaged, table, damage.Problem, replace+otherSource[table])
		case err != nil:
			c.find(Damaged, table, err.Error(), replace+otherSource[table])
		}
	}
	return present, sound
}

var otherSource = map[string]string{schema.Results.Name: "; an imported run can be imported again"}

func (c *inspection) rows(present, sound map[string]bool) {
	rows, err := c.place.Results(c.runID)
	if err != nil {
		c.find(Damaged, schema.Results.Name, err.Error(), replace)
		return
	}
	if sound[schema.Requests.Name] {
		c.summaries(rows)
	}
	if rows[0].Source != schema.SourcePerfdb { // imports mostly come without other files
		return
	}
	for _, file := range expectedFiles {
		note := c.place.LacksNote(file.noteOf, c.runID)
		_, err := os.Stat(note)
		if err == nil || present[file.table] || !slices.ContainsFunc(rows, file.follows) {
			continue
		}
		problem := "run " + rows[0].Name + " was measured with " + file.what
		c.find(Missing, file.table, problem, fetchAgain+file.advice+"; to do without them, create the empty file "+note)
	}
}

// expectedFiles say which rows of results imply a file in another table.
var expectedFiles = []struct {
	table, noteOf string
	follows       func(schema.Result) bool
	what, advice  string
}{
	{schema.Requests.Name, schema.Requests.Name, sentRequests, "request rows", ""},
	{schema.Samples.Name, schema.Requests.Name, wasSampled, "samples of /metrics", ""},
	{schema.Probes.Name, schema.Probes.Name, store.WasProbed, "the fidelity probe, whose rows perfdb 0.1.0 neither pushes nor pulls",
		"; if the remote lacks it too, push first from a machine that has it"},
}

func wasSampled(row schema.Result) bool { return row.KVUsageMax != nil }

func sentRequests(row schema.Result) bool {
	return row.Completed != nil && *row.Completed > 0 || row.Failed != nil && *row.Failed > 0
}
