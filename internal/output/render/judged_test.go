package render

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
)

func TestAJudgedViewInEachFormat(t *testing.T) {
	table := view.Table{Columns: []view.Column{{Title: "point"}, {Title: "tok/s", Right: true}}}
	table.Add("c=1", "90")
	judged := view.Judged{
		JSON:    []int{90},
		CSV:     view.Data{Columns: []string{"value"}, Rows: [][]any{{90}}},
		Remarks: judge.Remarks{Warnings: []string{"a <doubt>"}},
	}
	judged.Evidence.Heading("Run")
	judged.Evidence.Table(table)
	judged.Evidence.Gap()
	judged.Evidence.Code("sh", "a *")
	judged.Verdict.Paragraph(view.Bold, "Fine *")

	// Both streams go to one screen, where the verdict must follow the doubts.
	const doubt = "warning: a <doubt>\n"
	for format, want := range map[Format]string{
		FormatTable: "Run\npoint  tok/s\nc=1       90\n\na *\n" + doubt + "Fine *\n",
		FormatMarkdown: "### Run\n\n| point | tok/s |\n|---|--:|\n| c=1 | 90 |\n\n```sh\na *\n```\n\n" + doubt +
			"**Fine \\***\n\n- Warning: a \\<doubt\\>\n\n",
		FormatJSON: doubt + "[\n  90\n]\n",
		FormatCSV:  doubt + "value\n90\n",
	} {
		var screen strings.Builder
		New(&screen, format).Judged(judged, New(&screen, FormatTable))
		if diff := cmp.Diff(want, screen.String()); diff != "" {
			t.Errorf("%s: %s", format, diff)
		}
	}
}

func TestStylesShowOnlyInColour(t *testing.T) {
	var blocks view.Blocks
	blocks.Line(view.Bad, "worse")
	for color, want := range map[bool]string{false: "worse\n", true: "\x1b[31mworse\x1b[0m\n"} {
		got := printed(FormatTable, func(o *Output) {
			o.Color = color
			o.Print(blocks)
		})
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
