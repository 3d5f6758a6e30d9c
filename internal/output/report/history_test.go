package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// told returns the runs of rowtest's notation.
func told(notations ...string) (warehouse memory) {
	var diary rowtest.Diary
	for _, run := range diary.Select(notations...).Runs() {
		warehouse = append(warehouse, schema.Bundle{Results: run})
	}
	return warehouse
}

var steadyNights = "output_tok_s=" + strings.Repeat("1000,1002,998,", 4) + "1000"

func mustHistory(t *testing.T, warehouse memory, ref string) *Document {
	t.Helper()
	selections, err := Select(t.Context(), warehouse, []string{ref})
	if err != nil {
		t.Fatal(err)
	}
	document, _, err := History(t.Context(), warehouse, selections[0], Options{})
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestASavedHistorySaysWhatItsLineHides(t *testing.T) {
	t.Parallel()
	for tonight, want := range map[string]string{
		"completed=33 failed=31":  ">The newest run of nightly fails the gate: 31 of 64 requests failed",
		"probe_bad_replies=0.9":   "its answers are broken",
		"run_status=interrupted":  ">the newest run: the run was interrupted",
		"concurrency=2":           "the run lacks this point",
		"completed=1999 failed=1": ">the newest run: 1 of 2,000 requests failed",
	} {
		warehouse := told("name=nightly "+steadyNights, "name=nightly output_tok_s=1000 "+tonight)
		for _, document := range []*Document{mustHistory(t, warehouse, "nightly"), mustReport(t, warehouse, Options{}, "nightly")} {
			wantTexts(t, svgOf(t, document, "history"), want)
			if warnings := document.ChartWarnings("history", "png"); len(warnings) > 0 {
				t.Errorf("after %s: %q", tonight, warnings)
			}
		}
	}
}

func TestTheLineThatFailsIsDrawnFirstAndAloneHasTheCaveat(t *testing.T) {
	t.Parallel()
	warehouse := told(
		"name=nightly gpu=H100 "+steadyNights,
		"name=nightly gpu=H200 | concurrency=1 "+steadyNights+",1000 | concurrency=8 "+steadyNights+",800",
	)
	document := mustHistory(t, warehouse, "nightly")
	wantTexts(t, svgOf(t, document, "history"), "H200 · 14 runs", "throughput at 128→128 c=8<", "fails the gate: -20.0%")
	if sound := svgOf(t, document, "history-3"); !strings.Contains(sound, "H100") || strings.Contains(sound, "the gate") {
		t.Errorf("the last chart is not that of the sound series, or has another's caveat")
	}
}

func TestAHistoryHasTheNotesOfItsCommand(t *testing.T) {
	t.Parallel()
	warehouse := told("name=nightly-1 output_tok_s=1000", "name=nightly-2 output_tok_s=1002", "name=nightly-3 output_tok_s=998")
	selection := schema.Selection{Ref: "nightly*"}
	for _, bundle := range warehouse {
		selection.Rows = append(selection.Rows, bundle.Results...)
	}
	history, err := judge.NewHistory(selection, nil)
	if err != nil || len(history.Notes) == 0 {
		t.Fatalf("the command has no note: %v", err)
	}
	document, _, err := History(t.Context(), warehouse, selection, Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantTexts(t, htmlOf(t, document), history.Notes...)
}

func TestAComparisonDrawsOnlyTheHistoriesThatAddToIt(t *testing.T) {
	t.Parallel()
	const tuned = "name=b flags.n=2 output_tok_s=1044,1046,1042"
	for name, test := range map[string]struct {
		runs []string
		want bool
	}{
		"only the launches that are compared": {[]string{"name=a " + steadyNights, tuned}, false},
		"earlier software":                    {[]string{"name=a driver=570 " + steadyNights, "name=a driver=580 output_tok_s=1000", tuned}, true},
		"a drop among the launches":           {[]string{"name=a " + steadyNights + ",800", tuned}, true},
	} {
		names := chartNames(mustReport(t, told(test.runs...), Options{}, "a", "b"))
		if slices.Contains(names, "history") != test.want {
			t.Errorf("with %s, the charts are %v", name, names)
		}
	}
}

func TestAHistoryHasItsSetupsColour(t *testing.T) {
	t.Parallel()
	for n := range 6 { // names wish for different colours
		name := fmt.Sprint("nightly", n)
		warehouse := told("name=" + name + " | concurrency=1 user_tok_s=90 " + steadyNights + " | concurrency=8 user_tok_s=30 " + steadyNights)
		inReport, alone := inks(mustReport(t, warehouse, Options{}, name)), inks(mustHistory(t, warehouse, name))
		if want := inReport[name]; len(want) != 1 || !slices.Equal(inReport["run"], want) || !slices.Equal(alone["run"], want) {
			t.Errorf("the inks of a report are %v, and those of the history %v", inReport, alone)
		}
	}
}

func TestAStepNamesItsFirstCauseAndCountsTheRest(t *testing.T) {
	t.Parallel()
	change := judge.Change{ChangePct: -10}
	for _, want := range []string{"a 1 → 2", "a 1 → 2\nb 1 → 2", "a 1 → 2 and 2 more"} {
		key := string(rune('a' + len(change.Differences)))
		change.Differences = append(change.Differences, judge.Difference{Key: key, Values: []*string{new("1"), new("2")}})
		if got := stepLabel(change); got != "-10.0%\n"+want {
			t.Errorf("got %q, want %q below the change", got, want)
		}
	}
}
