package web

import (
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/internal/text/suggest"
	"perfdb/schema"
)

// A Document is a report, or a page of the dashboard.
type Document struct {
	Title     string
	About     string
	Simulated string // how much of it is, if anything
	Findings  []string
	Tiles     []tile
	Warnings  []string
	Sections  []*section
	Command   string // gives the same numbers in a terminal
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
}

type fold struct {
	Title, Detail string
	Open          bool
	Blocks        []block
}

// add keeps a section if it has anything to show.
func (d *Document) add(s *section) {
	if len(s.Above)+len(s.Figures)+len(s.Below)+len(s.Folds) == 0 {
		return
	}
	var halves []*figure
	seen := map[string]int{}
	for _, f := range s.Figures {
		if seen[f.Name]++; seen[f.Name] > 1 {
			f.Name += "-" + strconv.Itoa(seen[f.Name])
		}
		if !f.Wide {
			halves = append(halves, f)
		}
	}
	if len(halves)%2 == 1 {
		halves[0].Wide = true
	}
	d.Sections = append(d.Sections, s)
}

func (d *Document) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(d.Warnings, warning) {
			d.Warnings = append(d.Warnings, warning)
		}
	}
}

// WarnOfSkipped adds the warehouse's files that could not be read to the warnings.
func (d *Document) WarnOfSkipped(problems []string) {
	const most = 20
	for _, problem := range first(problems, most) {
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
	if strings.Contains(c.Subtitle, partlySimulated) {
		c.Caveat = dotted(someSimulated, c.Caveat)
	} else if strings.Contains(c.Subtitle, schema.EngineSim) {
		c.Caveat = dotted(allSimulated, c.Caveat)
	}
	return &c
}

// WriteChart writes one of the document's charts as "svg" or "png".
func (d *Document) WriteChart(to io.Writer, name, format string) error {
	var names, choices []string
	for _, s := range d.Sections {
		for _, f := range s.Figures {
			switch {
			case !strings.EqualFold(f.Name, name):
				names, choices = append(names, f.Name), append(choices, fmt.Sprintf("  %-14s %s", f.Name, view.JoinKnown(": ", f.Title, f.Subtitle)))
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
	return fmt.Errorf("these runs have no chart %q%s\nThey support:\n%s", name, suggest.Hint(name, names), lines(choices...))
}

// A block is a view.Block that a page has room for, with links.
type block struct {
	view.Block
	Links   []string // of the first cell in each row of the table
	LeftOut int      // rows
}

const (
	mostTableRows = 250
	longestLine   = 2000
)

// blocks cuts a view to what a page has room for.
func blocks(parts view.Blocks) []block {
	var all []block
	for _, part := range parts {
		if part.Kind == view.KindGap {
			continue
		}
		b := block{Block: part}
		b.LeftOut = max(len(part.Table.Rows)-mostTableRows, 0)
		b.Table.Rows = first(part.Table.Rows, mostTableRows)
		if b.Kind != view.KindCode && len(b.Text) > longestLine {
			b.Text = strings.ToValidUTF8(b.Text[:longestLine], "") + "…"
		}
		all = append(all, b)
	}
	return all
}

func tableBlock(table view.Table) block {
	return block{Block: view.Block{Kind: view.KindTable, Table: table}}
}

func faintLine(text string) block {
	return block{Block: view.Block{Kind: view.KindLine, Style: view.Faint, Text: text}}
}

// Link returns where a cell of the table leads, if anywhere.
func (b block) Link(row, column int) string {
	if column > 0 || row >= len(b.Links) {
		return ""
	}
	return b.Links[row]
}

// Class returns the CSS classes of a cell of the table.
func (b block) Class(row, column int) string {
	class, c := string(b.Table.Rows[row][column].Style), b.Table.Columns[column]
	if c.Right {
		return view.JoinKnown(" ", class, "right")
	} else if c.Whole || len(b.Table.Rows[row][column].Text) < 32 {
		return class
	}
	return view.JoinKnown(" ", class, "wraps")
}
