package judge

import (
	"slices"
	"testing"

	"perfdb/internal/slo"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// chatNight is a run of four conversations whose replies should have 60 tokens.
func chatNight(d *rowtest.Diary, notation string, full int, reply float64) []schema.Result {
	rows := d.Runs(notation)
	for i := range rows {
		row := &rows[i]
		row.Source = schema.SourcePerfdb
		row.Completed = new(32)
		row.OutputTokens = new(60)
		row.MeanOutputTokens = &reply
		row.Conversations = new(4)
		row.ConversationsFull = &full
	}
	return rows
}

func TestDoingLessThanWasAskedIsWorseAndRaisesNoLimit(t *testing.T) {
	for metric, c := range map[string]struct {
		full  int
		reply float64
	}{MetricFullContexts: {2, 60}, MetricShortReplies: {0, 30}} {
		var d rowtest.Diary
		nights := [][]schema.Result{chatNight(&d, "output_tok_s=100", 0, 60), chatNight(&d, "output_tok_s=101", 0, 60)}
		for range 4 {
			nights = append(nights, chatNight(&d, "output_tok_s=180", c.full, c.reply))
		}
		nights = append(nights, chatNight(&d, "output_tok_s=100", 0, 60))
		if got := verdictsOf(slices.Concat(nights...)); got != "n.BBBB." {
			t.Errorf("%s: the nights are %s", metric, got)
		}
		e, changed := outcomeChange(pair{reference: pointsOf(nights[1])[0], candidate: pointsOf(nights[2])[0]})
		if !changed || e.Metric != metric || e.Verdict != Worse {
			t.Errorf("%s: the change is %+v", metric, e)
		}
		if e, changed := outcomeChange(pair{reference: pointsOf(nights[2])[0], candidate: pointsOf(nights[3])[0]}); changed {
			t.Errorf("%s: the same shortfall is %+v", metric, e)
		}
	}
}

func TestALoadThatTheContextCutShortMeetsNoRule(t *testing.T) {
	for _, c := range []struct {
		full          int
		skipped       string
		passes, holds bool
	}{{2, "", true, true}, {3, "", false, false}, {0, "1", false, true}} {
		rows := chatNight(&rowtest.Diary{}, "output_tok_s=100", c.full, 60)
		rows[0].Options = map[string]string{slo.SkippedOption: c.skipped}
		var found findings
		found.requireServed(pointsOf(rows)[0])
		holds := slo.Judge(&rows[0], nil).State == slo.Holds
		if found.passes() != c.passes || holds != c.holds {
			t.Errorf("%+v: the problems are %q, and the SLO holds: %v", c, found.problems, holds)
		}
	}
}
