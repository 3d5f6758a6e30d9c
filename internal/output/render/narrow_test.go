package render

import (
	"slices"
	"strings"
	"testing"

	"perfdb/internal/output/view"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func TestALongNameIsBrokenButAPathIsNot(t *testing.T) {
	name := strings.Repeat("results_of/a-night-", 8)
	got := atWidth(60, func(o *Output) { o.Line(view.Plain, name+", run 1: it failed") })
	checkFits(t, got, 60)
	if !strings.HasPrefix(strings.ReplaceAll(got, "\n  ", ""), name) {
		t.Error(got)
	}
	if got := atWidth(60, func(o *Output) { o.Line(view.Plain, "wrote /"+name) }); !strings.Contains(got, "/"+name) {
		t.Error(got)
	}
}

func TestANamedQueryStaysATable(t *testing.T) {
	row := []any{strings.Repeat("n", 70), 1028.5, strings.Repeat("1", 16), "vllm fp8 tp4 max-num-seqs=8"}
	got := atWidth(50, func(o *Output) {
		o.Answer([]string{"name", "per_gpu", "setup_id", "setup"}, slices.Values([][]any{row, row}), []string{"setup_id"})
	})
	checkFits(t, got, 50)
	if strings.Count(got, "per_gpu") != 1 || strings.Count(got, "1028.5") != 2 || !strings.Contains(got, "also shows: setup_id.") {
		t.Error(got)
	}
}

func TestALaterPartHasOnlyTheRowsThatItAddsTo(t *testing.T) {
	table := view.Table{Columns: []view.Column{{Title: "name"}, {Title: "a", Right: true}, {Title: "b", Right: true}}}
	wide := strings.Repeat("9", 20)
	table.Add("full", wide, wide)
	table.Add("half", wide, "")
	if got := atWidth(40, func(o *Output) { o.Table(table) }); strings.Count(got, "full") != 2 || strings.Count(got, "half") != 1 {
		t.Error(got)
	}
}

func TestCSVKeepsTheReleasedColumnsInTheirPlaces(t *testing.T) {
	rows := new(rowtest.Diary).Runs("study_id=s output_tok_s=7")
	place := func(csv, column string) (int, string) {
		header, row, _ := strings.Cut(csv, "\n")
		at := slices.Index(strings.Split(header, ","), column)
		return at, strings.Split(row, ",")[at]
	}
	results := printed(FormatCSV, func(o *Output) { o.Rows(rows) })
	if want := strings.Join(releasedColumns[:len(releasedColumns)-2], ","); !strings.HasPrefix(results, want+",") {
		t.Error(results)
	}
	if at, value := place(results, "output_tok_s"); at != 52 || value != "7" {
		t.Errorf("output_tok_s is %q in column %d", value, at)
	}
	list := printed(FormatCSV, func(o *Output) { o.Runs([][]schema.Result{rows}) })
	if at, value := place(list, "max_output_tok_s"); at != 36 || value != "7" {
		t.Errorf("max_output_tok_s is %q in column %d", value, at)
	}
}
