package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/app/importing"
	"perfdb/internal/output/view"
	"perfdb/internal/setup"
	"perfdb/internal/warehouse/store"
)

// reportFiles prints what there is to say of each file, and counts the errors.
func reportFiles(env *environment, files []importing.File) (refused int) {
	for _, file := range files {
		if file.Refused {
			refused++
			env.printError("perfdb: import: ", fmt.Errorf("read %s: %w", file.Path, file.Err))
		} else if file.Err != nil {
			env.log.Notef("skipped %s: %v", file.Path, file.Err)
		}
		printNotes(env, file)
	}
	return refused
}

func printNotes(env *environment, file importing.File) {
	for _, note := range file.Notes {
		env.log.Notef("%s: %s", file.Path, note)
	}
}

func printImported(env *environment, batch *importing.Batch) {
	runs := batch.Runs
	switch {
	case !env.out.ForPeople():
		env.out.Rows(batch.Rows())
	case len(runs) == 1:
		env.out.Heading(view.Title(runs[0].Results[0]))
		env.out.Print(view.Points(runs[0].Results))
	case len(runs) > 1:
		env.out.Table(importedTable(runs))
	}
	warned := map[string]bool{}
	for _, run := range runs {
		for _, warning := range view.PointWarnings(run.Results) {
			if len(runs) > 1 {
				warning = run.Results[0].Name + ": " + warning
			}
			if !warned[warning] {
				warned[warning] = true
				env.log.Warnings(warning)
			}
		}
	}
	warnOfFuture(env, batch)
}

func warnOfFuture(env *environment, batch *importing.Batch) {
	future := batch.InFuture(env.now())
	if len(future) == 0 {
		return
	}
	first := future[0].Results[0]
	subject := first.Name
	if len(future) > 1 {
		subject += fmt.Sprintf(", like %d more,", len(future)-1)
	}
	env.log.Warnings(fmt.Sprintf("%s is dated in the future, %s, so it counts as newer than runs made after it; "+
		"the likely cause is the time zone, since a date without one is read as UTC: run the tool with TZ=UTC",
		subject, first.StartedAt.Format(time.RFC3339)))
}

// A long import ends in its summary, and `perfdb list` has the rest.
const maxRunsShown = 100

func importedTable(runs []importing.Run) view.Table {
	table := view.Table{Columns: []view.Column{
		{Title: "run", Whole: true}, {Title: "name", Cut: true}, {Title: "source", Cut: true},
		{Title: "model", Cut: true}, {Title: "workload", Whole: true}, {Title: "peak tok/s", Right: true},
		{Title: ""},
	}}
	marks := map[store.State]string{store.Stored: "already stored", store.Trashed: "in the trash"}
	for _, run := range runs[:min(len(runs), maxRunsShown)] {
		first := run.Results[0]
		table.Add(view.ShortID(first.RunID), first.Name, first.Source, first.BaseModel,
			view.Workloads(run.Results), view.Optional(view.PeakOutput(run.Results)), marks[run.Before])
	}
	if more := len(runs) - maxRunsShown; more > 0 {
		table.Add("…", strconv.Itoa(more)+" more", "", "", "", "", "")
	}
	table.DropEmptyColumns()
	return table
}

// describeRuns names the runs that were in a state, for a sentence and as a REF.
func describeRuns(all []importing.Run, before store.State) (runs, ref string) {
	those := slices.DeleteFunc(slices.Clone(all), func(run importing.Run) bool { return run.Before != before })
	switch len(those) {
	case 0:
		return "", ""
	case 1:
		return "run " + those[0].ID(), view.ShortID(those[0].ID())
	}
	return view.Count(len(those), "run"), "REF"
}

func (o *importOptions) summarize(env *environment, batch *importing.Batch, dir string) {
	added, addedRef := describeRuns(batch.Runs, store.Absent)
	if added != "" && o.dryRun {
		env.log.Notef("would store %s in %s", added, dir)
	} else if added != "" {
		env.log.Notef("stored %s in %s", added, dir)
	}
	if runs, ref := describeRuns(batch.Runs, store.Stored); runs != "" {
		env.log.Notef("already stored: %s; `perfdb tag %s key=value` corrects names and tags", runs, ref)
	}
	if runs, ref := describeRuns(batch.Runs, store.Trashed); runs != "" {
		env.log.Notef("already stored, then removed: %s; `perfdb rm --undo %s` restores from the trash", runs, ref)
	}
	if batch.Repeated > 0 {
		env.log.Notef("%s repeated in another file, and counted once", view.Count(batch.Repeated, "run"))
	}
	if len(batch.Runs) != 1 || added == "" || !env.out.ForPeople() {
		return
	}
	switch missing := setup.Missing(batch.Runs[0].Results[0].Setup); {
	case len(missing.Names) == 0:
	case o.dryRun:
		env.log.Notef("%s", missing.Hint())
	default: // importing again with flags would change nothing
		env.log.Notef("not found: %s; `perfdb tag %s key=value` adds them", strings.Join(missing.Names, ", "), addedRef)
	}
}
