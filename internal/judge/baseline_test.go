package judge

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"perfdb/internal/test/rowtest"
)

const steadyNights = "output_tok_s=1000,1010,990,1005,995,1002,998,1008"

func mustBaseline(t *testing.T, options BaselineOptions, notations ...string) *Baseline {
	t.Helper()
	b, err := NewBaseline(new(rowtest.Diary).Select(notations...), options)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func wantLevel(t *testing.T, b *Baseline, center float64, launches int) {
	t.Helper()
	if limit := b.Limits[0]; math.Abs(limit.Center/center-1) > 0.005 || limit.N != launches {
		t.Errorf("the center is %.0f of %d launches, want %.0f of %d\n%v", limit.Center, limit.N, center, launches, b.Warnings)
	}
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		runs        string
		margin      float64
		want        float64
		provisional bool
	}{
		"1000 × exp(−2.326 × 4% × √2)":        {runs: "output_tok_s=1000", want: 876, provisional: true},
		"100 × exp(2.326 × 30% × √2)":         {runs: "ttft_p99_ms=100", want: 269, provisional: true},
		"1001 × exp(−2.998 × 0.67% × √1.125)": {runs: steadyNights, want: 979},
		"at least 1% away":                    {runs: "output_tok_s=500,500,500,500,500", want: 495},
		"a margin below":                      {runs: "output_tok_s=18093.35", margin: 0.45, want: 9950},
		"a margin above":                      {runs: "ttft_p99_ms=219.28", margin: 0.45, want: 318},
		"a round margin":                      {runs: "ttft_p99_ms=100", margin: 0.1, want: 110},
	} {
		limit := mustBaseline(t, BaselineOptions{Margin: c.margin}, c.runs).Limits[0]
		if limit.Value() != c.want || limit.Provisional != c.provisional || (limit.Max != nil) != strings.HasPrefix(c.runs, "ttft") {
			t.Errorf("%s: the limit is %g, provisional %t; want %g", name, limit.Value(), limit.Provisional, c.want)
		}
	}
}

func TestAFifthNightDoesNotLoosenTheGate(t *testing.T) {
	four := mustBaseline(t, BaselineOptions{}, "output_tok_s=1040,960,1035,965").Limits[0]
	five := mustBaseline(t, BaselineOptions{}, "output_tok_s=1040,960,1035,965,1000").Limits[0]
	if *five.Min < *four.Min || five.Provisional {
		t.Errorf("the floor went from %g to %g", *four.Min, *five.Min)
	}
}

func TestAnOutlierIsNamedAndLeftOut(t *testing.T) {
	b := mustBaseline(t, BaselineOptions{}, "output_tok_s=1000,1010,400,1005,995,1002")
	wantLevel(t, b, 1002, 5)
	wantMention(t, b.Warnings, "run 000003abcdef0123 is an outlier")
	if limit := b.Limits[0]; limit.PastFailed != 1 || limit.PastRuns != 6 || slices.Contains(b.RunIDs, "000003abcdef0123") {
		t.Errorf("%d of %d would fail; the runs are %v", limit.PastFailed, limit.PastRuns, b.RunIDs)
	}
}

func TestABaselineFollowsGainsAndNotLosses(t *testing.T) {
	const slower = "output_tok_s=900,905,895,902"
	wantLevel(t, mustBaseline(t, BaselineOptions{}, steadyNights, "output_tok_s=1200,1210,1190"), 1200, 3)
	wantLevel(t, mustBaseline(t, BaselineOptions{}, "tpot_p50_ms=10,10.1,9.9,10,10.05", "tpot_p50_ms=12,12.1,11.9,12"), 10, 5)
	wantLevel(t, mustBaseline(t, BaselineOptions{}, steadyNights, slower, steadyNights), 1001, 16)

	kept := mustBaseline(t, BaselineOptions{}, steadyNights, slower)
	wantLevel(t, kept, 1001, 8)
	wantMention(t, kept.Warnings, "perfdb tag 000009abcdef0123 baseline=accept")

	wantLevel(t, mustBaseline(t, BaselineOptions{}, steadyNights, slower+" tags.baseline=accept,"), 900, 4)
	wantLevel(t, mustBaseline(t, BaselineOptions{Since: rowtest.Start.AddDate(0, 0, 8)}, steadyNights, slower), 900, 4)
	wantLevel(t, mustBaseline(t, BaselineOptions{}, steadyNights+" tags.baseline=exclude", slower), 900, 4)
}

// However young the history, a night or two that are far worse do not drag the floor below themselves.
func TestAYoungBaselineAbsorbsNoRegression(t *testing.T) {
	for _, nights := range []string{"1000,700", "1000,1010,800", "1000,700,705", "1000,1010,800,805", "1000,1010,990,850", "1000,1010,990,850,855"} {
		b := mustBaseline(t, BaselineOptions{}, "output_tok_s="+nights)
		if limit := b.Limits[0]; limit.Center < 995 || limit.PastFailed == 0 || len(b.Warnings) == 0 {
			t.Errorf("%s: the center is %.0f and the floor %g, with warnings %v", nights, limit.Center, *limit.Min, b.Warnings)
		}
	}
}

func TestWhichRunsABaselineUses(t *testing.T) {
	b := mustBaseline(t, BaselineOptions{},
		"flags.max-num-seqs=1 output_tok_s=10",
		"commit=aaaaaaa | output_tok_s=100 | concurrency=99 output_tok_s=500",
		"commit=bbbbbbb | output_tok_s=100 | concurrency=99 output_tok_s=500",
		"commit=ccccccc output_tok_s=100",
		"status=failed",
		"run_status=interrupted output_tok_s=1")
	if wantLevel(t, b, 100, 2); len(b.Limits) != 2 || len(b.RunIDs) != 2 {
		t.Errorf("limits %+v from %v", b.Limits, b.RunIDs)
	}
	for _, note := range []string{"did not finish", "no point worked", "another config than the newest (flags.max-num-seqs)", "failed the gate: 000004"} {
		wantMention(t, b.Notes, note)
	}

	one := new(rowtest.Diary).Select("output_tok_s=1")
	if _, err := NewBaseline(one, BaselineOptions{Checked: one.Rows}); !errors.Is(err, ErrNoHistory) {
		t.Errorf("without its only run: %v", err)
	}
	_, err := NewBaseline(one, BaselineOptions{Metrics: metrics("output_tok_s", "itl_p99_ms")})
	wantError(t, err, "has no itl_p99_ms")
}

func TestCheck(t *testing.T) {
	file, err := json.Marshal(mustBaseline(t, BaselineOptions{}, steadyNights+" ttft_p99_ms=100"))
	if err != nil {
		t.Fatal(err)
	}
	baseline, err := ParseBaseline(file)
	if err != nil {
		t.Fatal(err)
	}
	gate := Gate{Baseline: baseline, MaxAge: 12 * time.Hour, Now: rowtest.Start.AddDate(0, 0, 100).Add(time.Hour)}
	for run, want := range map[string]string{
		"": "",
		"gpu=NVIDIA-H200 model=/m/model commit=fffffff flags.x=1": "",
		"output_tok_s=970":           "output_tok_s at 128→128 c=16",
		"ttft_p99_ms=103":            "ttft_p99_ms at",
		"ttft_p99_ms=":               "ttft_p99_ms at",
		"concurrency=32":             "output_tok_s at 128→128 c=16",
		"dataset=text":               "output_tok_s at",
		"status=over_capacity":       "output_tok_s at",
		"| | repeat=1 status=failed": "output_tok_s at",
		"completed=180 failed=20":    "failed_pct at",
		"run_status=interrupted":     "was interrupted",
		"model=other/model":          "for model org/model, and the run has other/model",
		"gpu=GH200":                  "for GPU H200",
		"gpus=2":                     "for GPU count 1",
		"started_at=":                "no start time",
	} {
		check := gate.Check((&rowtest.Diary{Days: 100}).Select("output_tok_s=1000 ttft_p99_ms=100 " + run))
		if wantMention(t, check.Reasons(), want); check.Passed != (want == "") {
			t.Errorf("%q: passed is %t for %v", run, check.Passed, check.Reasons())
		}
	}
	yesterday := (&rowtest.Diary{Days: 99}).Select("output_tok_s=1000 ttft_p99_ms=100")
	wantMention(t, gate.Check(yesterday).Problems, "started 25h0m0s ago")
	wantMention(t, Gate{}.Check(yesterday).Problems, "nothing was checked")
	if check := (Gate{NoHistory: true}).Check(yesterday); check.Passed || !check.Undecided() {
		t.Errorf("without history: %+v", check)
	}
}

func TestABaselineFileThatChecksNothingIsRefused(t *testing.T) {
	for file, want := range map[string]string{
		`{"format": 1, "limits": [{"min": "9,000"}]}`:                        "min cannot be a string",
		`{"limits": [{"metric": "output_tok_s", "min": 1}]}`:                 `add "format": 1`,
		`{"format": 1, "limits": [{"metric": "output_tok_s", "min": 0}]}`:    "any run meets",
		`{"format": 1, "limits": []}`:                                        "no limits",
		`{"format": 2, "limits": [{"metric": "output_tok_s", "min": 1}]}`:    "format 2",
		`{"format": 1, "limits": [{"metric": "output_toks", "min": 1}]}`:     "did you mean output_tok_s",
		`{"format": 1, "limits": [{"metric": "output_tok_s", "floor": 10}]}`: "needs either a min or a max",
		"{\"format\": 1,\n\"limits\": [}":                                    "line 2",
	} {
		_, err := ParseBaseline([]byte(file))
		wantError(t, err, want)
	}
}

func TestHistoryNamesWhatChanged(t *testing.T) {
	h, err := NewHistory(new(rowtest.Diary).Select("commit=aaaaaaa output_tok_s=1000,1010,990,400,1005,995",
		"commit=bbbbbbb flags.x=1 tags.pr=7 output_tok_s=900,909,891", "status=failed"), nil)
	if err != nil || len(h.Changes) != 1 || !h.Series[0].Points[3].Spike || len(h.Series[0].Points) != 9 {
		t.Fatalf("got %+v, %v", h, err)
	}
	change := h.Changes[0]
	if wantNear(t, "the change", change.ChangePct, -10); change.RunID != "000007abcdef0123" || change.Verdict != Worse ||
		change.CommitRange != "aaaaaaa..bbbbbbb" || len(change.Differences) != 3 {
		t.Errorf("got %+v", change)
	}
	wantMention(t, h.Warnings, "run 000010abcdef0123: left out what is failed")
}

func TestAMildRegressionFailsOnEveryNight(t *testing.T) {
	for _, c := range []struct{ steady, slow string }{
		{steadyNights, "output_tok_s=965"},
		{"ttft_p99_ms=100,102,98,101,99,100,103,97", "ttft_p99_ms=120"},
	} {
		nights := []string{c.steady}
		for night := range 8 {
			gate := Gate{Baseline: mustBaseline(t, BaselineOptions{}, nights...)}
			if gate.Check((&rowtest.Diary{Days: 100}).Select(c.slow)).Passed {
				t.Errorf("%s passes on night %d, at a limit of %g", c.slow, night+1, gate.Baseline.Limits[0].Value())
			}
			nights = append(nights, c.slow)
		}
	}
}

func TestAShortRunDoesNotNarrowTheNextCheck(t *testing.T) {
	tonight := (&rowtest.Diary{Days: 100}).Select("| output_tok_s=100 | concurrency=64 output_tok_s=1")
	b := mustBaseline(t, BaselineOptions{Checked: tonight.Rows}, "| output_tok_s=100 | concurrency=64 output_tok_s=400", "output_tok_s=100")
	wantMention(t, Gate{Baseline: b}.Check(tonight).Reasons(), "output_tok_s at 128→128 c=64")
}

func TestALimitAddedByHandFindsItsPoint(t *testing.T) {
	const written = `"phase": "serve", "api": "chat", "dataset": "random", "input_tokens": 128, "output_tokens": 128, "concurrency": 16`
	for workload, want := range map[string]bool{`"concurrency": 16`: true, `"concurrency": 16, "input_tokens": 125`: false} {
		b, err := ParseBaseline([]byte(`{"format": 1, "limits": [{` + written + `, "metric": "output_tok_s", "min": 9},
			{` + workload + `, "metric": "ttft_p99_ms", "max": 500}]}`))
		if err != nil {
			t.Fatal(err)
		}
		if check := (Gate{Baseline: b}).Check(new(rowtest.Diary).Select("output_tok_s=10 ttft_p99_ms=100")); check.Passed != want {
			t.Errorf("%s: passed is %t for %v", workload, check.Passed, check.Reasons())
		}
	}
}
