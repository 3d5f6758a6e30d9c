package judge

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "perfdb/internal/heap" // collects garbage as the program does
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000)        // these tests make much garbage and keep little
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
	os.Exit(m.Run())
}

// drawSide makes up to five runs of up to three points; some share a launch, and some fail.
func drawSide(t *rapid.T, diary *rowtest.Diary, name string) schema.Selection {
	level, scatter := rapid.Float64Range(80, 120).Draw(t, "level"), rapid.Float64Range(0.001, 0.1).Draw(t, "scatter")
	side := schema.Selection{Ref: name}
	for range rapid.IntRange(1, 5).Draw(t, "runs") {
		notation := fmt.Sprintf("name=%s launch_id=%[1]s%d", name, rapid.IntRange(0, 9).Draw(t, "launch"))
		for point := range rapid.IntRange(1, 3).Draw(t, "points") {
			value := level * math.Exp(scatter*rapid.Float64Range(-2, 2).Draw(t, "noise"))
			notation += fmt.Sprintf("| concurrency=%d output_tok_s=%g ttft_p99_ms=%g failed=%d",
				point+1, value, 1e4/value, rapid.SampledFrom([]int{0, 0, 0, 1, 30}).Draw(t, "failed"))
		}
		side.Rows = append(side.Rows, diary.Runs(notation)...)
	}
	return side
}

type trial struct {
	a, b    schema.Selection
	options CompareOptions
}

func drawTrial(t *rapid.T) trial {
	var diary rowtest.Diary
	options := CompareOptions{History: drawSide(t, &diary, "past").Rows, Gate: rapid.Bool().Draw(t, "gate")}
	return trial{drawSide(t, &diary, "a"), drawSide(t, &diary, "b"), options}
}

func (tr trial) compare(t *rapid.T) (*Comparison, []Estimate) {
	c, err := Compare([]schema.Selection{tr.a, tr.b}, tr.options)
	if err != nil {
		t.Fatal(err)
	}
	var estimates []Estimate
	for _, row := range c.Rows {
		estimates = append(estimates, row.Estimate)
	}
	for _, overall := range c.Overall {
		estimates = append(estimates, overall.Estimate)
	}
	return c, estimates
}

func (tr trial) transformed(change func([]schema.Result) []schema.Result) trial {
	tr.a.Rows, tr.b.Rows, tr.options.History = change(slices.Clone(tr.a.Rows)), change(slices.Clone(tr.b.Rows)), change(slices.Clone(tr.options.History))
	return tr
}

func TestSwappingTheSidesInvertsTheRatio(t *testing.T) {
	mirrored := map[Verdict]Verdict{Better: Worse, Worse: Better, Same: Same, Inconclusive: Inconclusive}
	inverse := func(a, b *float64) bool { return a == nil && b == nil || math.Abs((1+*a/100)*(1+*b/100)-1) < 1e-9 }
	rapid.Check(t, func(t *rapid.T) {
		tr := drawTrial(t)
		_, forth := tr.compare(t)
		_, back := trial{tr.b, tr.a, tr.options}.compare(t)
		if !slices.EqualFunc(forth, back, func(f, b Estimate) bool {
			return mirrored[f.Verdict] == b.Verdict && inverse(f.ChangePct, b.ChangePct) && inverse(f.LowPct, b.HighPct)
		}) {
			t.Fatalf("forth %+v\nback %+v", forth, back)
		}
	})
}

func TestScalingBothSidesChangesNoVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr, factor := drawTrial(t), rapid.Float64Range(1e-3, 1e6).Draw(t, "factor")
		_, plain := tr.compare(t)
		_, scaled := tr.transformed(func(rows []schema.Result) []schema.Result {
			for i := range rows {
				rows[i].OutputTokS, rows[i].TTFTP99 = new(factor**rows[i].OutputTokS), new(factor**rows[i].TTFTP99)
			}
			return rows
		}).compare(t)
		if !slices.EqualFunc(plain, scaled, func(a, b Estimate) bool { return a.Verdict == b.Verdict && a.Provisional == b.Provisional }) {
			t.Fatalf("plain %+v\nscaled %+v", plain, scaled)
		}
	})
}

func TestRowOrderChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		everything := func(tr trial) string {
			comparison, _ := tr.compare(t)
			baseline, baselineErr := NewBaseline(tr.a, BaselineOptions{})
			history, historyErr := NewHistory(tr.a, nil)
			text, err := json.Marshal([]any{comparison, baseline, history, Gate{Baseline: baseline}.Check(tr.b)})
			if err != nil || baselineErr != nil || historyErr != nil {
				t.Fatal(err, baselineErr, historyErr)
			}
			return string(text)
		}
		tr := drawTrial(t)
		shuffled := tr.transformed(func(rows []schema.Result) []schema.Result { return rapid.Permutation(rows).Draw(t, "order") })
		if want, got := everything(tr), everything(shuffled); got != want {
			t.Fatalf("in order: %s\nshuffled: %s", want, got)
		}
	})
}
