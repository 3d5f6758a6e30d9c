package view

import (
	"slices"
	"strings"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func compared(t *testing.T, options judge.CompareOptions, reference, candidate string) *judge.Comparison {
	t.Helper()
	var diary rowtest.Diary
	c, err := judge.Compare([]schema.Selection{diary.Select(reference), diary.Select(candidate)}, options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAPageHasTheTablesOfTheCommand(t *testing.T) {
	c := compared(t, judge.CompareOptions{}, "name=a output_tok_s=100", "name=b flags.max-num-seqs=9 output_tok_s=150")
	differences, changes := outline(SetupDifferences(c)), outline(Changes(c))
	if !slices.Equal(differences, []string{"flags.max-num-seqs|–|9"}) {
		t.Errorf("differences: %q", differences)
	}
	if !strings.HasPrefix(changes[0], "output_tok_s|100|150|+50.0%") {
		t.Errorf("changes: %q", changes)
	}
	judged := Comparison(c, true, Page)
	whole := outline(slices.Concat(judged.Evidence, judged.Details[0].Folded))
	if want := slices.Concat(changes[:1], []string{"In common: model, 1× H200, vllm"}, differences, changes[1:]); !slices.Equal(whole, want) {
		t.Errorf("got %q, want %q", whole, want)
	}
}

func TestAPairNamesACapThatDiffers(t *testing.T) {
	c := compared(t, judge.CompareOptions{Ignore: []string{"concurrency"}},
		"name=a rate=5 concurrency=8 output_tok_s=100", "name=b rate=5 concurrency=16 output_tok_s=100")
	if got := Changes(c)[0].Table.Columns[0].Title; got != "128→128 c=8 5/s vs c=16 5/s" {
		t.Error(got)
	}
}
