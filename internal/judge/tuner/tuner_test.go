package tuner

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"perfdb/internal/text/compact"
	"perfdb/schema"

	"perfdb/internal/judge"
)

func TestAxes(t *testing.T) {
	choice := number("auto")
	for list, want := range map[string]axis{
		"256,64,1024,128":   {0.5, 0, 1, 0.25},
		"8K,2048,4K,32K":    {0.5, 0, 0.25, 1},
		"0.9,0.8,0.95,0.85": {0.67, 0, 1, 0.33},
		"0,100,1":           {0, 1, 0.5},
		"auto,16,32":        {choice, 0, 1},
		"fp8,auto,8":        {choice, choice, choice},
		"inf,nan,":          {choice, choice, choice},
	} {
		got := axisOf(strings.Split(list, ","))
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 0.01), cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("%s: %s", list, diff)
		}
	}
}

func TestCrashesRuleOutSetupsThatAskMore(t *testing.T) {
	sizes := []string{"1", "2", "4", "8", "16"}
	space := Space{Flags: []Flag{{"n", sizes}, {"b", sizes}, {"kv", []string{"auto", "fp8"}}}}
	failed := []Setup{{3, 3, 0}, {4, 3, 1}}
	served := []Setup{{0, 0, 0}, {4, 0, 1}, {0, 4, 0}, {2, 2, 1}}
	danger := riskOf(space.axes(), failed, served, rand.New(rand.NewPCG(1, 1)))
	more, less := danger.chanceToServe(Setup{4, 4, 0}), danger.chanceToServe(Setup{1, 1, 1})
	if more > 0.2 || less < 0.9 {
		t.Errorf("chances to serve: %.2f with more, %.2f with less", more, less)
	}
}

func TestValuesMayHoldCommasOrNothing(t *testing.T) {
	space := Space{Flags: []Flag{{"eager", []string{"", "--eager"}}, {"c", []string{`{"a":1}`, `{"a":1,"b":2}`}}}}
	for _, setup := range space.list() {
		var row schema.Result
		row.Spec = compact.Text(map[string]any{"recorded": map[string]string{"variant": space.Label(setup)}})
		if got, err := space.setupOf(&row); err != nil || !slices.Equal(got, setup) {
			t.Errorf("%s: got %v, %v", row.Spec, got, err)
		}
		if _, err := (Space{Flags: space.Flags[1:]}).setupOf(&row); err == nil {
			t.Errorf("%s is found in a space without its first flag", row.Spec)
		}
	}
}

func TestARenamedDoubtJoinsTheSameOneFromTheRuns(t *testing.T) {
	queue := judge.Doubt{Text: "the server had a queue"}
	var remarks judge.Remarks
	remarks.Warn(renamed(queue.Of("tags.n=8"), strings.NewReplacer("tags.n=8", "seqs/n=8")), queue.Of("seqs/n=8"))
	if got := strings.Join(remarks.Warnings, "\n"); got != "seqs/n=8: the server had a queue" {
		t.Error(got)
	}
}
