package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func edited(rows []schema.Result, edit func(*schema.Result)) []schema.Result {
	for i := range rows {
		edit(&rows[i])
		rows[i].Derive()
	}
	return rows
}

// replayed turns a row into a replay of a trace of 60 requests, at a speed of its concurrency.
func replayed(hash string, skipped int) func(*schema.Result) {
	return func(row *schema.Result) {
		rate := 40.678
		row.InputTokens = new(825)
		row.Options = map[string]string{"trace_hash": hash}
		if skipped > 0 {
			rate = 31.0345
			row.InputTokens = new(100)
			row.Options["skipped_requests"] = fmt.Sprint(skipped)
		}
		row.Options[schema.OptionTraceRate] = fmt.Sprint(rate)
		row.Rate = new(rate * float64(*row.Concurrency))
		row.Concurrency = nil
		row.RequestPerS = row.Rate
		row.Completed = new(60 - skipped)
	}
}

func talked(full int, reply float64) func(*schema.Result) {
	return func(row *schema.Result) {
		row.Conversations = new(72)
		row.ConversationsFull = &full
		row.OutputTokens = new(100)
		row.MeanOutputTokens = &reply
	}
}

func TestASetupThatDoesLessWorkIsNotSized(t *testing.T) {
	for want, edits := range map[string][2]func(*schema.Result){
		"skips 15 of the trace's requests, against 0":     {replayed("a", 0), replayed("a", 15)},
		"a full context ended 90 of 216 conversations":    {talked(0, 100), talked(30, 100)},
		"its replies are shorter: 80 tokens, against 100": {talked(0, 100), talked(0, 80)},
	} {
		for _, holds := range []int{20, 0} {
			var d rowtest.Diary
			whole := edited(searched(&d, "name=whole", holds, 16), edits[0])
			light := edited(searched(&d, "name=light", 40, 16), edits[1])
			c, err := NewCapacities(selectionsOf(light, whole), CapacityOptions{Peak: 100, Price: 2})
			if err != nil {
				t.Fatal(err)
			}
			first, last := c.Rows[0], c.Rows[1]
			if first.Name != "whole" || first.LessWork != nil || (first.GPUs != nil) != (holds > 0) {
				t.Errorf("%s: the first is %+v", want, first)
			}
			isSized := last.Replicas != nil || last.GPUs != nil || last.CostPerMOutputTokens != nil
			if orZero(last.LessWork) != want || isSized || last.Contest() != first.Contest() {
				t.Errorf("%s: the last has %q in %+v", want, orZero(last.LessWork), last)
			}
			if !slices.Contains(c.Warnings, "light is not ranked or sized, since it does less work than whole: "+want) {
				t.Error(c.Warnings)
			}
		}
	}
}

func TestTheSameWorkOrAnotherTraceBarsNoSetup(t *testing.T) {
	for _, other := range []func(*schema.Result){replayed("a", 15), replayed("b", 0)} {
		var d rowtest.Diary
		a := edited(searched(&d, "name=a", 20, 16), replayed("a", 15))
		b := edited(searched(&d, "name=b", 40, 16), other)
		rows := CapacitiesOf(selectionsOf(a, b), CapacityOptions{Peak: 100})
		if len(rows) != 2 || rows[0].GPUs == nil || rows[1].GPUs == nil {
			t.Errorf("got %+v", rows)
		}
	}
}

func TestAGateFailsACandidateThatSkipsMoreOfATrace(t *testing.T) {
	const speeds = " | concurrency=1 output_tok_s=100 | concurrency=3 output_tok_s=300"
	ignored := []string{"input_tokens", "rate", "workload_options"}
	for name, test := range map[string]struct {
		before, after int
		points        string
		ignore        []string
		want          Verdict
		passes        bool
	}{
		"at two speeds":   {0, 15, speeds, nil, Worse, false},
		"despite ignore":  {0, 15, " | concurrency=1 output_tok_s=100", ignored, Worse, false},
		"that skips less": {15, 0, speeds, nil, Better, true},
	} {
		var d rowtest.Diary
		side := func(name string, skipped int) []schema.Result {
			rows := d.Runs("name=" + name + test.points + " | input_tokens=7 concurrency=9 output_tok_s=100")
			edited(rows[:len(rows)-1], replayed("a", skipped))
			return rows
		}
		sides := selectionsOf(side("before", test.before), side("after", test.after))
		c, err := Compare(sides, CompareOptions{Gate: true, Ignore: test.ignore})
		if err != nil {
			t.Fatal(name, err)
		}
		reason := fmt.Sprintf("it skips %d of the trace's requests, against %d", test.after, test.before)
		found := 0
		for _, row := range c.Rows {
			switch {
			case row.Metric == "skipped_requests" && row.Verdict == test.want && row.Reason == reason:
				found++
			case isTrace(row.Workload) && test.ignore == nil:
				t.Errorf("%s: other rows of the trace are compared in %s", name, row.Metric)
			}
		}
		if found != strings.Count(test.points, "concurrency") || c.Gate.Passed != test.passes || len(c.Unpaired) > 0 {
			t.Errorf("%s: %d rows, %+v, and unpaired %v", name, found, c.Gate, c.Unpaired)
		}
	}
}
