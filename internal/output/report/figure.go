package report

import (
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/internal/text/suggest"
)

// A figure is a chart with the name that --chart takes.
type figure struct {
	Name string
	Wide bool
	chart.Chart
	about  subject
	doubts []judge.Doubt // that a page says elsewhere, and a file must say itself
}

// describe sets the subtitle, which ends with the chart's subject.
func (f *figure) describe(about subject, parts ...string) {
	f.Subtitle = dotted(about.name, dotted(parts...), about.text)
	f.about = about
}

// Drawings returns the chart for a desktop and for a phone, of which CSS shows one.
func (f *figure) Drawings() [2]template.HTML {
	width := 500.0
	if f.Wide {
		width = 1000
	}
	return [2]template.HTML{template.HTML(f.Inline(width)), template.HTML(f.Inline(340))}
}

// caveats are all that a file must say, since it has no page around it.
func (f *figure) caveats() string {
	const most = 8
	var remarks judge.Remarks
	for _, s := range f.about.setups { // first, so that they are never cut
		for _, doubt := range s.answerDoubts() {
			remarks.Warn(doubt.Of(s.label))
		}
	}
	remarks.Warn(f.doubts...)
	for _, s := range f.about.setups {
		remarks.Warn(s.doubts()...)
	}
	warnings := view.SeriousWarnings(remarks).Shown
	text := lines(string(f.about.simulated), f.Caveat, lines(view.First(warnings, most)...))
	if more := len(warnings) - most; more > 0 {
		text = lines(text, "and "+view.Count(more, "more warning"))
	}
	return text
}

// chartAlone returns the chart of a name as it is saved.
func (d *Document) chartAlone(name string) (*chart.Chart, error) {
	figures := d.figures()
	at := slices.IndexFunc(figures, func(f *figure) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 {
		return nil, noSuchChart(name, figures)
	}
	c := figures[at].Chart
	c.Caveat = figures[at].caveats()
	if d.skipped > 0 {
		c.Caveat = lines(c.Caveat, "runs may be missing: "+view.Count(d.skipped, "file")+" of the warehouse could not be read")
	}
	if d.chartTitle != "" {
		c.Title, c.Subtitle = d.chartTitle, dotted(c.Title, c.Subtitle)
	}
	return &c, nil
}

// WriteChart writes one of the document's charts as "svg" or "png".
func (d *Document) WriteChart(to io.Writer, name, format string) error {
	c, err := d.chartAlone(name)
	switch {
	case err != nil:
		return err
	case format == "png":
		return c.WritePNG(to)
	}
	return c.WriteSVG(to)
}

// ChartWarnings says what a chart loses in a format. The file says so too.
func (d *Document) ChartWarnings(name, format string) []string {
	if c, err := d.chartAlone(name); err == nil && format == "png" && !c.FitsPNG() {
		return []string{"a PNG cannot draw some letters of these names, and has □ for them; save the chart as SVG to keep them"}
	}
	return nil
}

func noSuchChart(name string, figures []*figure) error {
	var names, choices []string
	for _, f := range figures {
		names = append(names, f.Name)
		choices = append(choices, fmt.Sprintf("  %-14s %s", f.Name, view.JoinKnown(": ", f.Title, f.Subtitle)))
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
