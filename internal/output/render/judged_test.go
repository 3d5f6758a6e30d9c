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
	judged.Details.Fold("Method", view.Blocks{paragraph(view.Faint, "By eye")})
	judged.Launches.Code("sh", "serve")
	judged.Remarks.Warnf(judge.Serious, "a grave one")

	// Both streams go to one screen.
	const doubt = "warning: a grave one\nwarning: a <doubt>\n"
	for format, want := range map[Format]string{
		FormatTable: "Fine *\n\nRun\npoint  tok/s\nc=1       90\n\na *\n\nBy eye\n" + doubt,
		FormatMarkdown: doubt + "**Fine \\***\n\n### Run\n\n| point | tok/s |\n|---|--:|\n| c=1 | 90 |\n\n```sh\na *\n```\n\n" +
			"⚠ Warning: a grave one\n\n" +
			"<details><summary>Method</summary>\n\nBy eye\n\n</details>\n\n" +
			"<details><summary>Launch commands</summary>\n\n```sh\nserve\n```\n\n</details>\n\n" +
			"<details><summary>1 more warning</summary>\n\nWarning: a \\<doubt\\>\n\n</details>\n\n",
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

func TestAVerdictThatScrollsAwayIsSaidAgain(t *testing.T) {
	for _, c := range []struct{ lines, width, times int }{{5, 80, 1}, {30, 80, 2}, {30, 0, 1}} {
		var judged view.Judged
		judged.Verdict.Paragraph(view.Bold, "Fine")
		judged.Evidence.Code("", strings.Repeat("row\n", c.lines))
		got := printed(FormatTable, func(o *Output) {
			o.Width = c.width
			o.Judged(judged, o)
		})
		if strings.Count(got, "Fine") != c.times {
			t.Errorf("%+v:\n%s", c, got)
		}
	}
}

func TestFoldedWarningsSayHowToSeeThem(t *testing.T) {
	var remarks judge.Remarks
	remarks.Warnf(judge.Minor, "slight")
	remarks.Warnf(judge.Ordinary, "usual")
	for failed := range 4 {
		remarks.Warnf(judge.Serious, "%d requests failed", failed+1)
	}
	got := printed(FormatTable, func(o *Output) {
		o.Unfold = "--all"
		o.Remarks(remarks)
	})
	want := "warning: 1 requests failed\nwarning: 2 requests failed; and 2 more like it\nwarning: usual\n3 more warnings; --all shows them\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := printed(FormatTable, func(o *Output) { o.Remarks(remarks) }); strings.Count(got, "warning:") != 6 {
		t.Errorf("without a way to unfold them:\n%s", got)
	}
}
