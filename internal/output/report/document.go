package report

import (
	"fmt"
	"html/template"
	"io"
	"strconv"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/internal/text/suggest"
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
			s.arrangeFigures()
			d.Sections = append(d.Sections, s)
		}
	}
}

// arrangeFigures numbers the charts that share a name, and leaves no row half empty.
func (s *section) arrangeFigures() {
	var halves []*figure
	seen := map[string]int{}
	for _, f := range s.Figures {
		seen[f.Name]++
		if seen[f.Name] > 1 {
			f.Name += "-" + strconv.Itoa(seen[f.Name])
		}
		if !f.Wide {
			halves = append(halves, f)
		}
	}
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
func (d *Document) FoldedWarnings() view.Warnings { return view.FoldWarnings(d.Remarks) }

// WarnOfSkipped adds the warehouse's files that could not be read to the warnings.
func (d *Document) WarnOfSkipped(problems []string) {
	const most = 20
	for _, problem := range view.First(problems, most) {
		d.warn("skipped " + problem)
	}
	if len(problems) > most {
		d.warn(fmt.Sprintf("skipped %d more files; perfdb verify names them", len(problems)-most))
	}
}

// A figure is a chart with the name that --chart takes.
type figure struct {
	Name string
	Wide bool
	chart.Chart
	simulated simulation
}

// describe sets the subtitle, which ends with the chart's subject.
func (f *figure) describe(about subject, parts ...string) {
	f.Subtitle = dotted(dotted(parts...), about.text)
	f.simulated = about.simulated
}

// Drawings returns the chart for a desktop and for a phone, of which CSS shows one.
func (f *figure) Drawings() [2]template.HTML {
	width := 500.0
	if f.Wide {
		width = 1000
	}
	return [2]template.HTML{template.HTML(f.Inline(width)), template.HTML(f.Inline(340))}
}

// alone returns the chart for a file, which has no page to say what is simulated and may cut a long subtitle.
func (f *figure) alone() *chart.Chart {
	c := f.Chart
	c.Caveat = dotted(string(f.simulated), c.Caveat)
	return &c
}

// WriteChart writes one of the document's charts as "svg" or "png".
func (d *Document) WriteChart(to io.Writer, name, format string) error {
	var names, choices []string
	for _, s := range d.Sections {
		for _, f := range s.Figures {
			switch {
			case !strings.EqualFold(f.Name, name):
				names = append(names, f.Name)
				choices = append(choices, fmt.Sprintf("  %-14s %s", f.Name, view.JoinKnown(": ", f.Title, f.Subtitle)))
			case format == "png":
				return f.alone().WritePNG(to)
			default:
				return f.alone().WriteSVG(to)
			}
		}
	}
	switch {
	case len(names) == 0:
		return fmt.Errorf("these runs support no chart; a chart needs several points, runs or requests")
	case name == "":
		return fmt.Errorf("choose a chart with --chart; these runs support:\n%s", lines(choices...))
	}
	return fmt.Errorf("these runs have no chart %q%s\nThey support:\n%s",
		name, suggest.Hint(name, names), lines(choices...))
}
