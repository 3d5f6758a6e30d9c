package importing

import (
	"fmt"
	"strings"

	"perfdb/internal/output/view"
)

// MisreadView shows each misread run beside today's reading of it.
func (b *Batch) MisreadView() view.Blocks {
	var blocks view.Blocks
	blocks.Paragraph(view.Plain, "An earlier import read these files differently. These stored runs hold the same measurements:")
	table := view.Table{Columns: []view.Column{
		{Title: "run", Whole: true}, {Title: "name", Cut: true}, {Title: "file"}, {Title: "what changes"},
	}}
	for _, old := range view.First(b.Misread, maxRunsShown) {
		head := old.Rows[0]
		table.Add(view.ShortID(head.RunID), head.Name, old.path, strings.Join(view.First(old.Differences(), 3), "; "))
	}
	if more := len(b.Misread) - maxRunsShown; more > 0 {
		table.Add("…", fmt.Sprintf("%d more", more), "", "")
	}
	blocks.Table(table)
	return blocks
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
