package report

import (
	"fmt"
	"slices"
	"strconv"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
)

// A Document is a report, or a page of the dashboard.
type Document struct {
	Title         string
	About         string
	Simulated     simulation
	Findings      []string
	Tiles         []tile
	Sections      []*section
	Command       string // gives the same numbers in a terminal
	judge.Remarks        // only its warnings

	chartTitle string // that the user gave
	skipped    int    // files of the warehouse
}

type tile struct {
	Label, Value, Unit, Detail string
	Style                      view.Style
}

type section struct {
	ID, Title string
	Above     []block
	Figures   []*figure
	Below     []block
	Folds     []fold
	Notes     []string
	warnings  []string      // for the top of the document
	doubts    []judge.Doubt // the same, where they have a rank
}

type fold struct {
	Title, Detail string
	Open          bool
	Blocks        []block
}

// add takes the sections' warnings, and keeps those sections that have anything to show.
func (d *Document) add(sections ...*section) {
	for _, s := range sections {
		d.warn(s.warnings...)
		d.Warn(s.doubts...)
		if len(s.Above)+len(s.Figures)+len(s.Below)+len(s.Folds) > 0 {
			d.numberFigures(s)
			s.fillRows()
			d.Sections = append(d.Sections, s)
		}
	}
}

// numberFigures numbers a new section's charts whose names are taken.
func (d *Document) numberFigures(s *section) {
	taken := map[string]bool{}
	for _, f := range d.figures() {
		taken[f.Name] = true
	}
	for _, f := range s.Figures {
		kind := f.Name
		for n := 2; taken[f.Name]; n++ {
			f.Name = kind + "-" + strconv.Itoa(n)
		}
		taken[f.Name] = true
	}
}

func (d *Document) figures() (figures []*figure) {
	for _, s := range d.Sections {
		figures = append(figures, s.Figures...)
	}
	return figures
}

// fillRows leaves no row of charts half empty.
func (s *section) fillRows() {
	halves := view.Filter(s.Figures, func(f *figure) bool { return !f.Wide })
	if len(halves)%2 == 1 {
		halves[0].Wide = true
	}
}

// noteLeftOut says that a section shows only the first of its charts.
func (s *section) noteLeftOut(shown, all int, things string) {
	if all > shown {
		s.Notes = append(s.Notes, fmt.Sprintf("This shows %d of %s %s; a narrower REF shows the others.",
			shown, view.OptionalInt(&all), things))
	}
}

// warn adds warnings that are about the page itself, and so are never folded.
func (d *Document) warn(warnings ...string) {
	for _, warning := range warnings {
		d.Warnf(judge.Serious, "%s", warning)
	}
}

// FoldedWarnings divides the warnings into those that are shown and the rest.
// It leaves out one that the page has as its finding.
func (d *Document) FoldedWarnings() view.Warnings {
	remarks := d.Remarks
	remarks.Warnings = view.Filter(d.Warnings, func(warning string) bool { return !slices.Contains(d.Findings, warning) })
	return view.FoldWarnings(remarks)
}

// WarnOfSkipped adds the warehouse's files that could not be read to the warnings,
// and to the caveats of every saved chart.
func (d *Document) WarnOfSkipped(problems []string) {
	const most = 20
	d.skipped += len(problems)
	for _, problem := range view.First(problems, most) {
		d.warn("skipped " + problem)
	}
	if len(problems) > most {
		d.warn(fmt.Sprintf("skipped %d more files; perfdb verify names them", len(problems)-most))
	}
}

// AdviseFields makes the document's advice name the dashboard's fields in place of flags.
func (d *Document) AdviseFields() {
	for i := range d.Doubts {
		d.Doubts[i].Text = AdviseFields(d.Doubts[i].Text)
	}
	sentences := [][]string{d.Findings, d.Warnings}
	for _, s := range d.Sections {
		sentences = append(sentences, s.Notes)
	}
	for _, list := range sentences {
		for i := range list {
			list[i] = AdviseFields(list[i])
		}
	}
}
