package judge

import (
	"encoding/json"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

const cutShort = "run_status=interrupted | concurrency=1 output_tok_s=100 | concurrency=2 status=interrupted failed=90"

func TestAnInterruptedPointIsAsIfItWereAbsent(t *testing.T) {
	const whole = "| concurrency=1 output_tok_s=100,101,99 | concurrency=2 output_tok_s=200,201,199"
	var diary rowtest.Diary
	other := diary.Select("name=other " + whole)
	with := diary.Select(whole, cutShort)
	without := with
	without.Rows = with.Rows[:len(with.Rows)-1]
	rules, _ := schema.ParseRules("output_tok_s>=50")
	for name, verdict := range map[string]func(schema.Selection) (any, error){
		"compare":  func(s schema.Selection) (any, error) { return Compare([]schema.Selection{other, s}, CompareOptions{}) },
		"baseline": func(s schema.Selection) (any, error) { return NewBaseline(s, BaselineOptions{}) },
		"history":  func(s schema.Selection) (any, error) { return NewHistory(s, nil) },
		"check":    func(s schema.Selection) (any, error) { return Gate{Rules: rules}.Check(s), nil },
	} {
		got, err := verdict(with)
		want, _ := verdict(without)
		gotJSON, _ := json.Marshal(got)
		wantJSON, _ := json.Marshal(want)
		if err != nil || string(gotJSON) != string(wantJSON) {
			t.Errorf("%s: got %s (%v), want %s", name, gotJSON, err, wantJSON)
		}
	}
}

func TestARunOfOneInterruptedPointPassesNothingAndHidesNothing(t *testing.T) {
	var diary rowtest.Diary
	nights := diary.Select("output_tok_s=100,101,99", "run_status=interrupted status=interrupted engine_version=2")
	candidate := diary.Select("name=other output_tok_s=50")
	rules, _ := schema.ParseRules("output_tok_s>=50")
	if (Gate{Rules: rules}).Check(nights).Passed {
		t.Error("the gate passes")
	}
	c, err := Compare([]schema.Selection{nights, candidate}, CompareOptions{})
	if err != nil || c.Sides[0].Launches != 3 || len(c.Rows) != 1 {
		t.Errorf("as a reference: got %+v and the error %v", c, err)
	}
	if c, err := Compare([]schema.Selection{candidate, nights}, CompareOptions{}); err == nil {
		t.Errorf("as a candidate: got %+v", c.Rows)
	}
	if baseline, err := NewBaseline(nights, BaselineOptions{}); err != nil || len(baseline.RunIDs) != 3 {
		t.Errorf("got the baseline %+v and the error %v", baseline, err)
	}
}
