package judge

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/slo"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

const searchSpec = `spec={"find_max":true;"slo":["ttft_p99_ms<=500"]} `

// atLoads is a sweep of a server that gives each stream 100 tok/s, and breaks its SLO above a concurrency.
func atLoads(capacity int, step string, loads ...int) string {
	var text string
	for _, load := range loads {
		ttft := 100
		if load > capacity {
			ttft = 5000
		}
		text += fmt.Sprintf(" | concurrency=%d output_tok_s=%d ttft_p99_ms=%d search_step=%s", load, 100*load, ttft, step)
	}
	return text
}

// searched is a run with --find-max that tried some loads, and then confirmed its capacity.
func searched(d *rowtest.Diary, words string, capacity int, path ...int) []schema.Result {
	notation := searchSpec + words + atLoads(capacity, schema.StepProbe, append(path, capacity+1)...)
	if capacity > 0 {
		notation += atLoads(capacity, schema.StepConfirm, capacity)
	}
	rows := d.Runs(notation)
	for i := range rows {
		rows[i].Spec = strings.ReplaceAll(rows[i].Spec, ";", ",") // a comma would make a list of runs
	}
	return rows
}

func sloOf(t *testing.T, text string) []schema.Rule {
	rules, err := slo.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func selectionsOf(runs ...[]schema.Result) (selections []schema.Selection) {
	for _, rows := range runs {
		selections = append(selections, schema.Selection{Ref: rows[0].Name, Rows: rows})
	}
	return selections
}

func TestASweepOfSearchesNamesItsWinnerByTheGainWithinTheSLO(t *testing.T) {
	var d rowtest.Diary
	c, err := Compare(selectionsOf(searched(&d, "name=a", 30, 16, 32, 23), searched(&d, "name=b", 40, 16, 32, 64),
		searched(&d, "name=c", 56, 16, 64, 45), searched(&d, "name=d", 0, 16, 4)), CompareOptions{Gate: true})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"c vs a: +86.7% output throughput within the SLO (provisional)", "d vs a: no load holds the SLO"}
	if !slices.Equal(c.Summary[1:], want) || c.Winner.Ref != "c" || !c.Winner.Clear || len(c.Unpaired) > 0 || c.Gate.Passed {
		t.Errorf("got %q, the winner %+v, %d unpaired and the gate %+v", c.Summary, c.Winner, len(c.Unpaired), c.Gate)
	}
}

func TestSweepsThatCannotBeComparedGetNoVerdict(t *testing.T) {
	var d rowtest.Diary
	other := searched(&d, `name=b spec={"find_max":true;"slo":["ttft_p99_ms<=900"]}`, 30, 16)
	sides := selectionsOf(searched(&d, "name=a", 30, 16), other)
	if _, err := Compare(sides, CompareOptions{}); err == nil || !strings.Contains(err.Error(), "different SLOs") {
		t.Errorf("two SLOs gave the error %v", err)
	}
	within := CompareOptions{SLO: sloOf(t, "ttft_p99_ms<=500"), Gate: true}
	if c, err := Compare(sides, within); err != nil || !c.Gate.Passed {
		t.Errorf("held to one SLO: %v", err)
	}
	short, err := Compare(selectionsOf(sides[0].Rows, d.Runs("name=b"+atLoads(30, "", 4, 8))), within)
	if err != nil || short.Rows[0].Verdict != Inconclusive || short.Gate.Passed {
		t.Errorf("a sweep that stopped early gave %+v, %v", short, err)
	}
	none, err := Compare(selectionsOf(searched(&d, "name=a", 0, 16), searched(&d, "name=b", 0, 16)), within)
	if err != nil || none.Gate.Passed || none.Winner != nil {
		t.Errorf("two sides without a load that holds gave %+v, %v", none, err)
	}
}

func TestAGateOnSearchesGoesByTheirAnswers(t *testing.T) {
	var d rowtest.Diary
	var rows []schema.Result
	night := func(want State, tonight []schema.Result) {
		t.Helper()
		rows = append(rows, tonight...)
		history := schema.Selection{Ref: "test", Rows: rows}
		baseline, err := NewBaseline(history, BaselineOptions{Checked: tonight})
		passed := err == nil && Gate{Baseline: baseline}.Check(history).Passed
		if got := Statuses(rows, StatusOptions{})[0].State; got != want || passed != (want == StateOK) {
			t.Fatalf("night %d is %s, want %s; passed %t, %v", d.Days, got, want, passed, err)
		}
	}
	night(StateBroken, searched(&d, "", 0, 16, 4))
	night(StateNew, searched(&d, "", 50, 16, 32, 64))
	for path := range 20 {
		night(StateOK, searched(&d, "", 50, 17+path, 70+path))
	}
	night(StateOK, searched(&d, "", 48, 16)) // one step of the search, after 21 equal nights

	written, _ := NewBaseline(schema.Selection{Ref: "test", Rows: rows}, BaselineOptions{})
	text, _ := json.Marshal(written)
	file, err := ParseBaseline(text)
	if err != nil {
		t.Fatal(err)
	}
	for capacity, want := range map[int]bool{50: true, 40: false, 0: false} {
		if got := (Gate{Baseline: file}).Check(selectionsOf(searched(&d, "", capacity, 7))[0]); got.Passed != want {
			t.Errorf("against a file, a capacity of %d gave %+v", capacity, got)
		}
	}

	for range 10 { // the law: failing makes nothing easier
		night(StateRegressed, searched(&d, "", 40, 16, 32))
	}
	night(StateBroken, searched(&d, "", 0, 16, 4))
	night(StateBroken, searched(&d, `spec={"find_max":true;"slo":["ttft_p99_ms<=900"]}`, 50, 16))
	night(StateBroken, d.Runs(atLoads(50, "", 16, 50)))
	night(StateOK, searched(&d, "baseline=accept", 40, 16))
	night(StateOK, searched(&d, "", 40, 32))
}

func TestReadingsOfSweeps(t *testing.T) {
	const open = "concurrency= completed=400 output_tok_s=100 ttft_p99_ms=100 e2e_p99_ms=300"
	for _, test := range []struct {
		name, sweep string
		want        float64 // -1 is unknown
		doubt       string
	}{
		{"coarse", atLoads(20, "", 8, 16, 32), 1600, "coarse"},
		{"a lower bound", atLoads(99, "", 8, 16), 1600, "lower bound"},
		{"a cold first point", atLoads(0, "", 1) + atLoads(8, "", 8, 9), 800, "a lower one breaks"},
		{"a fluke above a break", atLoads(8, "", 8, 9) + atLoads(99, "", 32), 800, "a lower one breaks"},
		{"broken at length", atLoads(9, "", 8, 9) + atLoads(8, schema.StepConfirm, 9), 800, ""},
		{"failures", atLoads(99, "", 8, 9) + " failed=1", 800, ""},
		{"no load", atLoads(0, "", 8, 16), 0, "no load holds"},
		{"no such metric", "output_tok_s=100", -1, "was not measured"},
		{"a growing queue", open + " | rate=40 queue_growth=0 | rate=45 queue_growth=0.12 output_tok_s=110", 100, ""},
		{"only a summary", open + " | rate=40 request_per_s=39 | rate=45 request_per_s=39.5 output_tok_s=110", 100, ""},
	} {
		got := Readings(new(rowtest.Diary).Runs(test.sweep), sloOutput.Metric, sloOf(t, "ttft_p99_ms<=0.5s"))[0]
		value, doubts := -1.0, strings.Join(got.Doubts, "; ")
		if got.Value != nil {
			value = *got.Value
		}
		if value != test.want || got.NoLoadHolds != (value == 0) || !strings.Contains(doubts, test.doubt) ||
			test.doubt == "" && doubts != "" {
			t.Errorf("%s: got %g with %q, want %g with %q", test.name, value, doubts, test.want, test.doubt)
		}
	}
}

func TestCapacityPutsTheCheapestFirst(t *testing.T) {
	var d rowtest.Diary
	var files []schema.Result // a run for each load
	for i, load := range []int{32, 64, 128} {
		words := fmt.Sprintf("name=tp4-c%d source=vllm gpu_count=4 started_at=2025-01-01T02:0%d:00Z", load, i)
		files = append(files, d.Runs(words+atLoads(64, "", load))...)
	}
	selections := selectionsOf(files, searched(&d, "name=one", 32, 16), searched(&d, "name=none", 0, 16))
	c, err := NewCapacities(selections, CapacityOptions{SLO: sloOf(t, "ttft_p99_ms<=500"), Peak: 100, Headroom: 0.25, Price: 3.6})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range c.Rows {
		got = append(got, fmt.Sprint(r.Name, " ", *r.RequestPerS, r.Launches, orZero(r.Replicas), orZero(r.GPUs),
			math.Round(1e4*orZero(r.CostPerMOutputTokens)), math.Round(1e5*orZero(r.CostPerMTokens))))
	}
	if want := []string{"one 25 1 5 5 3125 15625", "tp4-c* 50 1 3 12 6250 31250", "none 0 1 0 0 0 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
