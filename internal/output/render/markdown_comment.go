package render

import (
	"fmt"
	"slices"

	"perfdb/internal/output/view"
)

const simulatedNote = "Simulated: these numbers come from `perfdb sim`, and say nothing of a real server."

// comment writes a decision as Markdown that can be posted as it is. It is read far
// from its standard error, so it has the remarks too.
func (o *Output) comment(judged view.Judged) {
	verdict := slices.Clone(judged.Verdict)
	if len(verdict) > 0 && verdict[0].Kind != view.KindHeading {
		verdict[0].Style = view.Bold
	}
	if judged.Simulated {
		verdict = slices.Insert(verdict, min(1, len(verdict)), paragraph(view.Doubtful, simulatedNote))
	}

	warnings := view.SeriousWarnings(judged.Remarks)
	var serious, lesser view.Blocks
	for _, warning := range warnings.Shown {
		serious.Paragraph(view.Doubtful, "⚠ Warning: "+warning)
	}
	for _, warning := range warnings.Folded {
		lesser.Paragraph(view.Plain, "Warning: "+warning)
	}
	for _, note := range judged.Remarks.Notes {
		lesser.Paragraph(view.Plain, note)
	}
	var folds view.Blocks
	folds.Fold("Launch commands", judged.Launches)
	folds.Fold(remarksTitle(warnings, len(judged.Remarks.Notes)), lesser)

	// Secrets go first, since they are not recognised once they are escaped or cut.
	blocks := mapTexts(slices.Concat(verdict, judged.Evidence, serious, judged.Details, folds), o.scrub)
	if len(judged.Verdict) == 0 { // a listing, which nobody posts
		o.markdown(blocks...)
		return
	}
	fmt.Fprint(o, fitComment(blocks, len(verdict), commentLimit))
}

func (o *Output) scrub(_ view.Kind, text string) string {
	if o.Scrub == nil {
		return text
	}
	return o.Scrub(text)
}

func paragraph(style view.Style, text string) view.Block {
	return view.Block{Kind: view.KindParagraph, Style: style, Text: text}
}

func remarksTitle(warnings view.Warnings, notes int) string {
	var ofWarnings, ofNotes string
	if len(warnings.Folded) > 0 && len(warnings.Shown) > 0 {
		ofWarnings = view.Count(len(warnings.Folded), "more warning")
	} else if len(warnings.Folded) > 0 {
		ofWarnings = view.Count(len(warnings.Folded), "warning")
	}
	if notes > 0 {
		ofNotes = view.Count(notes, "note")
	}
	return view.JoinKnown(" and ", ofWarnings, ofNotes)
}

// mapTexts returns a copy of blocks with each text changed. A table's texts have the table's kind.
func mapTexts(blocks view.Blocks, change func(kind view.Kind, text string) string) view.Blocks {
	changed := slices.Clone(blocks)
	for i := range changed {
		block := &changed[i]
		block.Text = change(block.Kind, block.Text)
		block.Folded = mapTexts(block.Folded, change)
		table := &block.Table
		table.Columns = slices.Clone(table.Columns)
		for c, column := range table.Columns {
			table.Columns[c].Title = change(block.Kind, column.Title)
		}
		table.Rows = slices.Clone(table.Rows)
		for r := range table.Rows {
			table.Rows[r] = slices.Clone(table.Rows[r])
			for c, cell := range table.Rows[r] {
				table.Rows[r][c].Text = change(block.Kind, cell.Text)
			}
		}
	}
	return changed
}
