package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"perfdb/ingest"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/setup"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// imported is the runs that an import found, and where each was before.
type imported struct {
	runs   []schema.Bundle
	before []store.State
	twice  int // runs that more than one file held
	dryRun bool
	dir    string
}

// useStored shows a run that was there already as it is stored, with any corrections.
func (i *imported) useStored(warehouse *store.Warehouse) {
	for n, run := range i.runs {
		if i.before[n] == store.Stored {
			if rows, err := warehouse.Results(run.Results[0].RunID); err == nil {
				i.runs[n].Results = rows
			}
		}
	}
}

func (i *imported) print(env *environment, files []ingest.File) {
	switch {
	case !env.out.ForPeople():
		env.out.Rows(i.inFileOrder(files))
	case len(i.runs) == 1:
		env.out.Heading(view.Title(i.runs[0].Results[0]))
		env.out.Print(view.Points(i.runs[0].Results))
	case len(i.runs) > 1:
		env.out.Table(i.table())
	}
	warned := map[string]bool{}
	for _, run := range i.runs {
		for _, warning := range view.PointWarnings(run.Results) {
			if len(i.runs) > 1 {
				warning = run.Results[0].Name + ": " + warning
			}
			if !warned[warning] {
				warned[warning] = true
				env.log.Warnings(warning)
			}
		}
	}
	i.summarize(env.log)
	if len(i.runs) == 1 && i.before[0] == store.Absent && env.out.ForPeople() {
		first := i.runs[0].Results[0]
		missing := setup.Missing(first.Setup)
		hint := missing.Hint()
		if hint != "" && !i.dryRun { // importing again would change nothing
			hint = "not found: " + strings.Join(missing.Names, ", ") + "; `perfdb tag " + view.ShortID(first.RunID) + " key=value` adds them"
		}
		if hint != "" {
			env.log.Notef("%s", hint)
		}
	}
}

func (i *imported) inFileOrder(files []ingest.File) []schema.Result {
	type place struct {
		runID         string
		point, repeat int
	}
	stored := map[place]*schema.Result{}
	for _, run := range i.runs {
		for n, row := range run.Results {
			stored[place{row.RunID, row.Point, row.Repeat}] = &run.Results[n]
		}
	}
	var rows []schema.Result
	for _, file := range files {
		for _, row := range file.Rows() {
			rows = append(rows, *cmp.Or(stored[place{row.RunID, row.Point, row.Repeat}], &row))
		}
	}
	return rows
}

// A long import ends in its summary, and `perfdb list` has the rest.
const maxRunsShown = 100

func (i *imported) table() view.Table {
	table := view.Table{Columns: []view.Column{
		{Title: "run", Whole: true}, {Title: "name", Cut: true}, {Title: "source", Cut: true}, {Title: "model", Cut: true},
		{Title: "workload", Whole: true}, {Title: "peak tok/s", Right: true}, {Title: ""},
	}}
	marks := map[store.State]string{store.Stored: "already stored", store.Trashed: "in the trash"}
	for n, run := range i.runs[:min(len(i.runs), maxRunsShown)] {
		first := run.Results[0]
		table.Add(view.ShortID(first.RunID), first.Name, first.Source, first.BaseModel,
			view.Workloads(run.Results), view.Optional(view.PeakOutput(run.Results)), marks[i.before[n]])
	}
	if more := len(i.runs) - maxRunsShown; more > 0 {
		table.Add("…", strconv.Itoa(more)+" more", "", "", "", "", "")
	}
	table.DropEmptyColumns()
	return table
}

func (i *imported) summarize(log *render.Output) {
	describe := func(state store.State) (runs, ref string) {
		first := slices.Index(i.before, state)
		if first < 0 {
			return "", ""
		}
		runID := i.runs[first].Results[0].RunID
		if count := len(slices.DeleteFunc(slices.Clone(i.before), func(s store.State) bool { return s != state })); count > 1 {
			return view.Count(count, "run"), "REF"
		}
		return "run " + runID, view.ShortID(runID)
	}
	if runs, _ := describe(store.Absent); runs != "" && i.dryRun {
		log.Notef("would store %s in %s", runs, i.dir)
	} else if runs != "" {
		log.Notef("stored %s in %s", runs, i.dir)
	}
	if runs, ref := describe(store.Stored); runs != "" {
		log.Notef("already stored: %s; `perfdb tag %s key=value` corrects names and tags", runs, ref)
	}
	if runs, ref := describe(store.Trashed); runs != "" {
		log.Notef("already stored, then removed: %s; `perfdb rm --undo %s` restores from the trash", runs, ref)
	}
	if i.twice > 0 {
		log.Notef("%s repeated in another file, and counted once", view.Count(i.twice, "run"))
	}
}
