package importing

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/output/view"
	"perfdb/internal/setup"
	"perfdb/internal/warehouse/store"
)

// View gives a single run's points, or else a line for each run.
func (b *Batch) View() view.Blocks {
	var blocks view.Blocks
	switch {
	case len(b.Runs) == 1:
		blocks.Heading(view.Title(b.Runs[0].Results[0]))
		blocks.Add(view.Points(b.Runs[0].Results)...)
	case len(b.Runs) > 1:
		blocks.Table(b.runsTable())
	}
	return blocks
}

// A long import ends in its summary, and `perfdb list` has the rest.
const maxRunsShown = 100

func (b *Batch) runsTable() view.Table {
	runs := b.Runs
	table := view.Table{Columns: []view.Column{
		{Title: "run", Whole: true}, {Title: "name", Cut: true}, {Title: "source", Cut: true, Spare: 2},
		{Title: "model", Cut: true, Spare: 1}, {Title: "workload", Whole: true, Spare: 3},
		{Title: "peak tok/s", Right: true}, {Whole: true},
	}}
	marks := map[store.State]string{store.Stored: "already stored", store.Trashed: "in the trash"}
	for _, run := range runs[:min(len(runs), maxRunsShown)] {
		first := run.Results[0]
		mark := marks[run.Before]
		if run.held {
			mark = "not stored"
		} else if b.fills() && len(run.gaps.keys) > 0 {
			mark = "filled"
		}
		table.Add(view.ShortID(first.RunID), first.Name, first.Source, first.BaseModel,
			view.Workloads(run.Results), view.Optional(view.PeakOutput(run.Results)), mark)
	}
	if more := len(runs) - maxRunsShown; more > 0 {
		table.Add("…", strconv.Itoa(more)+" more", "", "", "", "", "")
	}
	table.DropEmptyColumns()
	return table
}

// Warnings gives each reason to doubt the runs once.
func (b *Batch) Warnings(now time.Time) []string {
	var warnings []string
	seen := map[string]bool{}
	for _, run := range b.Runs {
		for _, warning := range view.PointWarnings(run.Results) {
			if len(b.Runs) > 1 {
				warning = run.Results[0].Name + ": " + warning
			}
			if !seen[warning] {
				seen[warning] = true
				warnings = append(warnings, warning)
			}
		}
	}
	return slices.Concat(warnings, b.DateWarnings(now), b.heldWarnings(), b.rereadWarnings(), b.removedWarnings())
}

// DateWarnings names the runs that are dated in the future, if any are.
func (b *Batch) DateWarnings(now time.Time) []string {
	runs := b.inFuture(now)
	if len(runs) == 0 {
		return nil
	}
	first := runs[0].Results[0]
	subject := first.Name
	if len(runs) > 1 {
		subject += fmt.Sprintf(", like %d more,", len(runs)-1)
	}
	warning := fmt.Sprintf("%s is dated in the future, %s, so it counts as newer than runs made after it; "+
		"the likely cause is the time zone, since a date without one is read as UTC: run the tool with TZ=UTC",
		subject, first.StartedAt.Format(time.RFC3339))
	return []string{warning}
}

// Summary says what became of the runs in the warehouse in dir or, on a dry run, what would.
func (b *Batch) Summary(dir string, dryRun bool) []string {
	var notes []string
	notef := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if runs, _ := b.describe(store.Absent); runs != "" && dryRun {
		notef("would store %s in %s", runs, dir)
	} else if runs != "" {
		notef("stored %s in %s", runs, dir)
	}
	if runs, ref := b.describe(store.Stored); runs != "" {
		notef("already stored: %s; `perfdb tag %s key=value` corrects names and tags", runs, ref)
	}
	notes = append(notes, b.gapNotes(dryRun)...)
	notes = append(notes, b.replacementNotes(dryRun)...)
	notes = append(notes, b.divided...)
	if runs, ref := b.describe(store.Trashed); runs != "" {
		notef("already stored, then removed: %s; `perfdb rm --undo %s` restores from the trash", runs, ref)
	}
	guessed := b.runsThat(func(run *Run) bool {
		return run.Before == store.Absent && !run.held && run.Results[0].DateIsGuessed()
	})
	if len(guessed) > 1 {
		notef("%d runs have no date, so their file's time is taken; "+
			"--path with {date}, or --started-at, gives the real one", len(guessed))
	}
	if b.Repeated > 0 {
		notef("%s repeated in another file, and counted once", view.Count(b.Repeated, "run"))
	}
	return notes
}

// describe names the runs that were in a state, for a sentence and as a REF.
func (b *Batch) describe(before store.State) (runs, ref string) {
	those := b.runsThat(func(run *Run) bool { return run.Before == before && !run.held })
	switch len(those) {
	case 0:
		return "", ""
	case 1:
		return "run " + those[0].ID(), view.ShortID(those[0].ID())
	}
	return view.Count(len(those), "run"), "REF"
}

// SetupHint says what the setup of a single new run lacks, and how to add it. Otherwise it is empty.
func (b *Batch) SetupHint(dryRun bool) string {
	if len(b.Runs) != 1 || b.Runs[0].Before != store.Absent || b.Runs[0].held {
		return ""
	}
	missing := setup.Missing(b.Runs[0].Results[0].Setup)
	switch {
	case len(missing.Names) == 0:
		return ""
	case dryRun:
		return missing.Hint()
	}
	return fmt.Sprintf("not found: %s; `perfdb tag %s key=value` adds them",
		strings.Join(missing.Names, ", "), view.ShortID(b.Runs[0].ID()))
}
