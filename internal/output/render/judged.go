package render

import (
	"encoding/xml"
	"fmt"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
)

// Judged writes a decision in the output's format, and its remarks to log.
func (o *Output) Judged(judged view.Judged, log *Output) {
	switch o.Format {
	case FormatJSON:
		log.Remarks(judged.Remarks)
		o.JSON(judged.JSON)
	case FormatCSV:
		log.Remarks(judged.Remarks)
		o.Data(judged.CSV.Columns, judged.CSV.Rows)
	default:
		o.Print(judged.Evidence)
		log.Remarks(judged.Remarks)
		o.Print(judged.Verdict)
		o.pastedRemarks(judged.Remarks)
	}
}

// Remarks writes what was left out, and then the doubts. It is meant for standard error.
func (o *Output) Remarks(remarks judge.Remarks) {
	for _, note := range remarks.Notes {
		o.Notef("%s", note)
	}
	if o.Unfold == "" {
		for _, doubt := range remarks.Ranked() {
			o.Warnings(doubt.String())
		}
		return
	}
	warnings := view.FoldWarnings(remarks)
	o.Warnings(warnings.Shown...)
	if len(warnings.Folded) > 0 {
		o.Notef("%s; %s shows them", view.Count(len(warnings.Folded), "more warning"), o.Unfold)
	}
}

// pastedRemarks keeps the doubts with Markdown, which is read far from its standard error.
func (o *Output) pastedRemarks(remarks judge.Remarks) {
	if o.Format != FormatMarkdown || len(remarks.Warnings)+len(remarks.Notes) == 0 {
		return
	}
	for _, warning := range remarks.Warnings {
		fmt.Fprintln(o, "- Warning:", escapeMarkdown(warning))
	}
	for _, note := range remarks.Notes {
		fmt.Fprintln(o, "-", escapeMarkdown(note))
	}
	fmt.Fprintln(o)
}

// JUnit writes a test report.
func (o *Output) JUnit(report view.JUnit) {
	text, err := xml.MarshalIndent(report, "", "  ")
	o.fail(err)
	fmt.Fprintf(o, "%s%s\n", xml.Header, text)
}
