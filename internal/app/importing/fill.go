package importing

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"perfdb/ingest"
	"perfdb/internal/output/view"
	"perfdb/internal/setup"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// gaps are what an import can add to a stored run, and what it leaves because the run says otherwise.
type gaps struct {
	rows map[position]gap
	keys []string // of all the rows' gaps
	left []setup.Change
}

type position struct{ point, repeat int }

type gap struct {
	from    *schema.Result
	changes []setup.Change
}

func (g gaps) apply(row *schema.Result) {
	if found, ok := g.rows[position{row.Point, row.Repeat}]; ok {
		setup.Copy(row, found.from, found.changes)
	}
}

// fills is false for an import without flags, which changes no stored run.
func (b *Batch) fills() bool {
	return b.request.Options.Fills() || b.Choice == Replace || b.request.Replace
}

func (b *Batch) gapsOf(run *Run, stored []schema.Result) gaps {
	found := gaps{rows: map[position]gap{}}
	if run.file == nil {
		return found
	}
	places := map[position]int{}
	for i, row := range run.Results {
		places[position{row.Point, row.Repeat}] = i
	}
	for i := range stored {
		row := &stored[i]
		at, isRead := places[position{row.Point, row.Repeat}]
		if !isRead && len(stored) > len(run.Results) { // an export of some points: the others share their run's columns
			at = 0
		}
		plain, given := &run.plain()[at], &run.Results[at]
		fill, leave := setup.Gaps(row, plain, given)
		fill, leave = slices.DeleteFunc(fill, isName), slices.DeleteFunc(leave, isName)
		if !isRead {
			fill, leave = slices.DeleteFunc(fill, isOfPoint), nil
		}
		key, _ := schema.ParseKey("name")
		if rename := (setup.Change{Key: key, From: row.Name, To: given.Name}); b.renames(run, row, plain, given) {
			fill = append(fill, rename)
		} else if given.Name != plain.Name && given.Name != row.Name {
			leave = append(leave, rename)
		}
		found.add(row, gap{given, fill}, leave)
	}
	return found
}

func isName(c setup.Change) bool { return c.Key.Column.Name == "name" }

func isOfPoint(c setup.Change) bool {
	return c.Key.Column.Group != "Run" && c.Key.Column.Group != "Setup"
}

// renames reports whether a run's name is only its file's, and the import has a better one. --name
// replaces only a name that says nothing, such as raw, since a name is also what a gate follows.
// For that reason it also gives a night the name that the earlier nights of its file have.
func (b *Batch) renames(run *Run, stored, plain, given *schema.Result) bool {
	if given.Name == stored.Name || !run.file.IsDefaultName(stored.Name) {
		return false
	}
	if given.Name == plain.Name {
		return stored.SourcePath == "" && !run.file.OwnID[run.place]
	}
	flag := b.request.Options.Name
	byFlag := flag != "" && strings.HasPrefix(given.Name+"/", flag+"/")
	return !byFlag || ingest.IsGenericName(run.file.Names[0]) || b.storedSeries[series{run.file, given.Name}]
}

// A series is the runs of one file that have one name.
type series struct {
	file *ingest.Plain
	name string
}

func (g *gaps) add(row *schema.Result, found gap, left []setup.Change) {
	if len(found.changes) > 0 {
		g.rows[position{row.Point, row.Repeat}] = found
	}
	for _, change := range found.changes {
		key := change.Key.String()
		if change.Key.Column.Name != "tags" {
			key = change.Key.Column.Name
		}
		if !slices.Contains(g.keys, key) {
			g.keys = append(g.keys, key)
		}
	}
	for _, change := range left {
		if !slices.ContainsFunc(g.left, func(c setup.Change) bool { return c.Key.String() == change.Key.String() }) {
			g.left = append(g.left, change)
		}
	}
}

// fill writes the gaps. It also gives a version to the corrected new runs, which as plain imports would give
// way to the same import on a remote.
func (b *Batch) fill(warehouse *store.Warehouse, corrected map[string]time.Time) error {
	byID := map[string]gaps{}
	sources := map[string]time.Time{}
	for _, run := range b.Runs {
		changedAt, isCorrected := corrected[run.ID()]
		if b.fills() && len(run.gaps.keys) > 0 || isCorrected && run.Before == store.Absent {
			byID[run.ID()] = run.gaps
			sources[run.ID()] = changedAt
		}
	}
	if len(sources) == 0 {
		return nil
	}
	return warehouse.Fill(sources, func(row *schema.Result) { byID[row.RunID].apply(row) })
}

// gapNotes says what was filled and what was left, each key once.
func (b *Batch) gapNotes(dryRun bool) []string {
	var keys []string
	counts := map[string]int{}
	filled := view.Filter(b.Runs, func(run Run) bool { return len(run.gaps.keys) > 0 })
	for _, run := range filled {
		for _, key := range run.gaps.keys {
			if counts[key]++; counts[key] == 1 {
				keys = append(keys, key)
			}
		}
	}
	for i, key := range keys {
		if counts[key] < len(filled) {
			keys[i] = fmt.Sprintf("%s (%d)", key, counts[key])
		}
	}
	what := english.WordSeries(keys, "and") + " in " + view.Count(len(filled), "run")
	var notes []string
	switch {
	case len(filled) == 0:
	case !b.fills():
		notes = append(notes, "the files say more than an earlier perfdb stored; --replace fills "+what)
	case dryRun:
		notes = append(notes, "would fill "+what)
	default:
		notes = append(notes, "filled "+what)
	}
	if spared := view.Filter(b.Runs, func(run Run) bool { return run.spared }); len(spared) > 0 {
		notes = append(notes, fmt.Sprintf("gave no flag's value to %s, since %s; `perfdb tag` or --path labels them",
			view.Count(len(spared), "earlier run"), b.unspread))
	}
	return append(notes, b.leftNotes()...)
}

func (b *Batch) leftNotes() []string {
	type left struct {
		runID string
		setup.Change
	}
	var all []left
	for _, run := range b.Runs {
		for _, change := range run.gaps.left {
			all = append(all, left{run.ID(), change})
		}
	}
	var notes []string
	for _, alike := range view.Grouped(all, func(l left) string { return l.Key.String() }) {
		first := alike[0]
		notes = append(notes, fmt.Sprintf("left %s as it is in %s, where it differs: %s has %.60q, not %.60q",
			first.Key, view.Count(len(alike), "run"), view.ShortID(first.runID), first.From, first.To))
	}
	return notes
}
