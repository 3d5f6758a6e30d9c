package importing

import (
	"fmt"
	"strings"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

// MisreadView shows each misread run beside today's reading of it.
func (b *Batch) MisreadView() view.Blocks {
	var blocks view.Blocks
	blocks.Paragraph(view.Plain, "These stored runs have the same figures as the files, which are now read differently:")
	table := view.Table{Columns: []view.Column{
		{Title: "run", Whole: true}, {Title: "name", Cut: true}, {Title: "file", Cut: true},
		{Title: "stored as"}, {Title: "now read as"},
	}}
	for _, old := range view.First(b.Misread, maxRunsShown) {
		var now []string
		for _, next := range view.First(old.successors, 2) {
			now = append(now, reading(next.run.Results))
		}
		if more := len(old.successors) - len(now); more > 0 {
			now = append(now, fmt.Sprintf("%d more", more))
		}
		if len(now) == 0 {
			now = []string{"no measurement"}
		}
		head := old.Rows[0]
		table.Add(view.ShortID(head.RunID), head.Name, old.path, reading(old.Rows), strings.Join(now, "; "))
	}
	if more := len(b.Misread) - maxRunsShown; more > 0 {
		table.Add("…", fmt.Sprintf("%d more", more), "", "", "")
	}
	blocks.Table(table)
	return blocks
}

// reading sums up a run, as "2 points, 1,900 tok/s".
func reading(rows []schema.Result) string {
	repeats := ""
	if points := rows[len(rows)-1].Point + 1; points == 1 && len(rows) > 1 {
		repeats = view.Count(len(rows), "repeat")
	}
	peak := ""
	if tokS := view.PeakOutput(rows); tokS != nil {
		peak = view.Optional(tokS) + " tok/s"
	}
	timings := ""
	if rows[0].Latency == (schema.Latency{}) && len(rows[0].Warnings) > 0 {
		timings = "no timings"
	}
	return view.JoinKnown(", ", view.Workloads(rows), repeats, peak, timings)
}

func (b *Batch) heldWarnings() []string {
	if len(b.Misread) == 0 || b.Choice != HoldBack {
		return nil
	}
	warning := "kept " + view.Count(len(b.Misread), "misread run")
	if held := view.Filter(b.Runs, func(run Run) bool { return run.held }); len(held) > 0 {
		warning += ", and did not store the new reading, which would count the same measurements twice"
	}
	return []string{warning + "; --replace moves the old to the trash and keeps tags and corrections, " +
		"and --keep-both is for runs that are really different"}
}

func (b *Batch) replacementNotes(dryRun bool) []string {
	if len(b.Misread) == 0 || b.Choice != Replace {
		return nil
	}
	runs := view.Count(len(b.Misread), "misread run")
	if dryRun {
		return []string{"would replace " + runs}
	}
	return []string{"replaced " + runs + ", now in the trash; tags and corrections carried over"}
}
