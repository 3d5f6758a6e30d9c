package render

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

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
	case FormatMarkdown:
		log.Remarks(judged.Remarks)
		o.comment(judged)
	default:
		o.screen(judged, log)
	}
}

// screen gives the verdict, the evidence, and then the doubts. Where those push
// the verdict off a terminal, it is said again at the end.
func (o *Output) screen(judged view.Judged, log *Output) {
	const usualHeight = 24
	blocks := slices.Concat(judged.Verdict, view.Blocks{{Kind: view.KindGap}}, judged.Evidence, judged.Details)
	blocks = singleSpaced(blocks)
	o.Print(blocks)
	log.Remarks(judged.Remarks)
	remarks := len(judged.Remarks.Notes) + len(judged.Remarks.Warnings)
	if o.Width > 0 && len(judged.Evidence) > 0 && len(judged.Verdict) > 0 && o.height(blocks)+remarks >= usualHeight {
		o.Gap()
		o.Print(judged.Verdict)
	}
}

// singleSpaced opens the folds, and leaves one gap between parts and none at either end.
func singleSpaced(blocks view.Blocks) view.Blocks {
	var spaced view.Blocks
	wantsGap := false
	for _, block := range blocks {
		parts := view.Blocks{block}
		switch block.Kind {
		case view.KindGap:
			wantsGap = true
			continue
		case view.KindFold:
			parts = singleSpaced(block.Folded)
			wantsGap = true
		}
		if wantsGap && len(spaced) > 0 {
			spaced.Gap()
		}
		spaced.Add(parts...)
		wantsGap = block.Kind == view.KindFold
	}
	return spaced
}

// height counts the lines that blocks take.
func (o *Output) height(blocks view.Blocks) int {
	var text strings.Builder
	trial := New(&text, o.Format)
	trial.Width = o.Width
	trial.Print(blocks)
	return strings.Count(text.String(), "\n")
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

// JUnit writes a test report.
func (o *Output) JUnit(report view.JUnit) {
	text, err := xml.MarshalIndent(report, "", "  ")
	o.fail(err)
	fmt.Fprintf(o, "%s%s\n", xml.Header, text)
}
