package judge

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// bothGates holds a sweep to eight nights of another within an SLO: by check, by a baseline file and by compare.
func bothGates(t *testing.T, usual, tonight string, mustCatch float64) (checks []*Check, compared *Comparison) {
	t.Helper()
	var d rowtest.Diary
	history := d.Select(slices.Repeat([]string{usual}, 8)...)
	checked := schema.Selection{Ref: "tonight", Rows: d.Runs(tonight)}
	rules := sloOf(t, "ttft_p99_ms<=500")
	baseline, err := NewBaseline(history, BaselineOptions{SLO: rules, Checked: checked.Rows})
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(baseline)
	file, err := ParseBaseline(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range []*Baseline{baseline, file} {
		checks = append(checks, Gate{Baseline: b, SLO: rules, MustCatch: mustCatch}.Check(checked))
	}
	compared, err = Compare([]schema.Selection{history, checked}, CompareOptions{SLO: rules, Gate: true, MustCatch: mustCatch})
	if err != nil {
		t.Fatal(err)
	}
	return checks, compared
}

func TestWhatAGateCouldMissCountsTheGapOfASweep(t *testing.T) {
	for _, test := range []struct {
		sweep       string
		least, most float64
	}{
		{atLoads(40, "", 20, 40, 41), 5, 15},
		{atLoads(78, "", 20, 40, 80), 50, 60},
		{atLoads(200, "", 20, 40), 100, 100},
	} {
		checks, compared := bothGates(t, test.sweep, test.sweep, 0.15)
		passes := []bool{checks[0].Passed, checks[1].Passed, compared.Gate.Passed}
		for i, pct := range []float64{checks[0].Rows[0].CatchesPct, checks[1].Rows[0].CatchesPct, *compared.Rows[0].DetectablePct} {
			if -pct < test.least-1e-9 || -pct > test.most+1e-9 || passes[i] != (test.most <= 15) {
				t.Errorf("gate %d on%s could miss %.1f%%, and passed: %t", i, test.sweep, pct, passes[i])
			}
		}
	}
}

func TestOnlyAColdFirstPointIsExcused(t *testing.T) {
	usual := "completed=100 failed=0" + atLoads(40, "", 10, 20, 40, 80)
	for tonight, want := range map[string]bool{
		atLoads(0, "", 10) + atLoads(40, "", 20, 40, 80):                 true,
		atLoads(0, "", 10, 20) + atLoads(40, "", 40, 80):                 false,
		atLoads(40, "", 10) + " failed=60" + atLoads(40, "", 20, 40, 80): false,
	} {
		checks, compared := bothGates(t, usual, "completed=100 failed=0"+tonight, 0)
		if got := []bool{checks[0].Passed, checks[1].Passed, compared.Gate.Passed}; slices.Contains(got, !want) {
			t.Errorf("%s passed %v, want %t", tonight, got, want)
		}
	}
}

func TestAFloorOnThroughputRulesOutNoHigherLoad(t *testing.T) {
	rows := new(rowtest.Diary).Runs(atLoads(40, "", 1, 2, 40, 80))
	if got := Readings(rows, sloOutput.Metric, sloOf(t, "output_tok_s>=1000,ttft_p99_ms<=500"))[0]; *got.Value != 4000 {
		t.Errorf("got %g", *got.Value)
	}
}

func nightsOf(d *rowtest.Diary, capacities ...int) (rows []schema.Result) {
	for _, capacity := range capacities {
		rows = append(rows, searched(d, "name=n", capacity, 16)...)
	}
	return rows
}

func TestANightWithoutALoadExcusesNoCandidate(t *testing.T) {
	var d rowtest.Diary
	c, err := Compare(selectionsOf(nightsOf(&d, 40, 40, 0, 40), searched(&d, "name=pr", 20, 16)), CompareOptions{Gate: true})
	if err != nil || c.Gate.Passed || c.Rows[0].Verdict != Worse || *c.Rows[0].Reference != 4000 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestAGateWithoutAVerdictFails(t *testing.T) {
	var d rowtest.Diary
	options := CompareOptions{SLO: sloOf(t, "ttft_p99_ms<=500"), Gate: true}
	short := d.Runs("name=n" + atLoads(30, "", 4, 8))
	for reason, candidate := range map[string][]schema.Result{
		"never tried":      searched(&d, "name=b", 30, 16),
		"was interrupted":  searched(&d, "name=b run_status=interrupted", 30, 16)[:1],
		"was not measured": d.Runs("name=b concurrency=8 output_tok_s=800"),
	} {
		c, err := Compare(selectionsOf(short, candidate), options)
		if err != nil || c.Gate.Passed || !strings.Contains(strings.Join(c.Gate.Reasons, "; "), reason) {
			t.Errorf("%s: got %+v, %v", reason, c, err)
		}
	}
}

func TestCheckAdvisesOnlyWhatHelpsASearch(t *testing.T) {
	var d rowtest.Diary
	old, _ := NewBaseline(d.Select(atLoads(40, "", 16, 32, 45)), BaselineOptions{})
	c := Gate{Baseline: old, Against: "gate.json"}.Check(selectionsOf(searched(&d, "", 40, 16))[0])
	if c.Passed || c.Acceptable || !strings.Contains(fmt.Sprint(c.Problems), "perfdb baseline test --out gate.json") {
		t.Errorf("limits at single loads gave %+v", c)
	}
	for capacity, want := range map[int]bool{0: false, 20: true} {
		history := selectionsOf(nightsOf(&d, 40, 40, capacity))[0]
		baseline, _ := NewBaseline(history, BaselineOptions{Checked: history.Newest()})
		if got := (Gate{Baseline: baseline}).Check(history).AcceptCommand; (got != "") != want {
			t.Errorf("a capacity of %d gave the advice %q", capacity, got)
		}
	}
}
