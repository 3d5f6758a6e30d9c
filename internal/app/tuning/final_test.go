package tuning

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

type edit = func(n int, rows []schema.Result) []schema.Result

// inLaunches applies a fault to the launches with these numbers.
func inLaunches(fault func(*schema.Result), numbers ...int) edit {
	return func(n int, rows []schema.Result) []schema.Result {
		if slices.Contains(numbers, n) {
			fault(&rows[0])
		}
		return rows
	}
}

// stopAfter runs the tuning until it has so many launches.
func (b *bench) stopAfter(t *testing.T, launches int) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	b.edit = inLaunches(func(*schema.Result) { stop() }, launches)
	if err := b.Run(ctx, b); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

// resumed is another process, which finds the launches so far.
func (b *bench) resumed(t *testing.T) *bench {
	t.Helper()
	next := newBench(t, b.surface, 1, budget(b.Problem.Budget))
	next.launches, next.noise = slices.Clone(b.launches), b.noise
	return next
}

func faster(factor float64) edit {
	return func(_ int, rows []schema.Result) []schema.Result {
		*rows[0].OutputTokS *= factor
		return rows
	}
}

func TestReferenceThatFailsIsRetriedAndKept(t *testing.T) {
	t.Parallel()
	failsOne := func(row *schema.Result) { row.Failed = new(1) }
	for name, test := range map[string]struct {
		edit    edit
		budget  int
		finding string
	}{
		"in the last launch":  {inLaunches(crash, 9), 9, "from 2 and 2 fresh"},
		"one request":         {inLaunches(failsOne, 9), 9, "from 2 and 2 fresh"},
		"with room to retry":  {inLaunches(crash, 9), 10, "from 3 and 3 fresh"},
		"twice in a row":      {inLaunches(crash, 7, 8), 10, "from 1 and 1 fresh"},
		"in every final":      {inLaunches(crash, 5, 6), 9, "No setup is shown to beat"},
		"in its first launch": {inLaunches(crash, 1), 9, "from 3 and 3 fresh"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, rising("n=4,2,1"), 1, budget(test.budget))
			b.edit = test.edit
			wantFinding(t, b.tune(t), "n=4", test.finding)
		})
	}
}

func TestReferenceThatStopsWorkingLosesToABetterSetup(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=2,4,1"), 1, budget(9))
	b.edit = inLaunches(crash, 5, 6)
	wantFinding(t, b.tune(t), "n=4", "does not work (did not serve)")
}

func TestReplacementGetsPairsOfItsOwn(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=100,95,200"), 1, budget(12))
	b.noise = 0.001
	b.edit = func(n int, rows []schema.Result) []schema.Result {
		if n > 8 {
			return faster(1.3)(n, rows)
		}
		return inLaunches(crash, 8)(n, rows)
	}
	result := b.tune(t)
	wantFinding(t, result, "n=100", "from 2 and 2 fresh")
	const want = "perfdb compare 'tags.n=100,run_id=0000000a|0000000c' 'tags.n=95,run_id=00000009|0000000b' "
	if math.Abs(*result.ChangePct+5) > 0.5 || !strings.HasPrefix(result.Compare, want) {
		t.Errorf("%+.1f%% by %s", *result.ChangePct, result.Compare)
	}
}

func TestPairThatAResumeSplitsIsBegunAgain(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=100,95"), 1, budget(3))
	b.noise = 0.001
	b.stopAfter(t, 1)
	b = b.resumed(t)
	b.edit = faster(0.7)
	result := b.tune(t)
	wantFinding(t, result, "n=100", "from 1 and 1 fresh")
	if math.Abs(*result.ChangePct+5) > 0.5 || !strings.Contains(strings.Join(result.Notes, "\n"), "do not count") {
		t.Errorf("%+.1f%%; %q", *result.ChangePct, result.Notes)
	}
}

func TestWholePairsOutlastAResume(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=1,2,4"), 1, budget(9))
	b.stopAfter(t, 7)
	wantFinding(t, b.resumed(t).tune(t), "n=4", "from 3 and 3 fresh")
}

func TestTuningThatTwoMachinesFinishedKeepsItsWinner(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"model", "other"} {
		begun := newBench(t, rising("n=10,13,5,7"), 1, budget(10))
		begun.stopAfter(t, 2)
		first, second := begun.resumed(t), begun.resumed(t)
		second.edit = func(n int, rows []schema.Result) []schema.Result {
			rows[0].Model, rows[0].RunID = model, "f"+rows[0].RunID[1:]
			rows[0].LaunchID = rows[0].RunID
			if rows[0].StudyStage == schema.StageFinal {
				return faster(2)(n, rows)
			}
			return rows
		}
		first.tune(t)
		alone := second.tune(t)
		pulled := first.resumed(t)
		pulled.launches = append(pulled.launches, second.launches[2:]...)
		result, err := pulled.Result(t.Context(), pulled, pulled.launches)
		if err != nil {
			t.Fatal(err)
		}
		if result.Verdict != judge.Better || result.Compare != alone.Compare {
			t.Fatalf("%s: %s by %s", model, result.Verdict, result.Compare)
		}
		wantFinding(t, result, "n=13", "from 3 and 3 fresh")
	}
}

func TestSetupThatDoesLessWorkCannotWin(t *testing.T) {
	t.Parallel()
	for want, cheat := range map[string]func(*schema.Result){
		"its replies are shorter: 100 tokens, against 128": func(row *schema.Result) { row.MeanOutputTokens = new(100.0) },
		"a full context ended 9 of 40 conversations":       func(row *schema.Result) { row.ConversationsFull = new(9) },
		"skips 3 of the trace's requests, against 0": func(row *schema.Result) {
			row.Options = maps.Collect(maps.All(row.Options))
			row.Options["skipped_requests"] = "3"
		},
		"breaks the SLO: ttft_p99_ms<=25": func(row *schema.Result) { row.TTFTP99 = new(40.0) },
	} {
		flags := spec.Flags{
			"budget": {"9"}, "metric": {"output_tok_s"}, "slo": {"ttft_p99_ms<=25"}, "find-max": {"false"},
		}
		b := newBench(t, rising("n=1,2,4"), 1, flags)
		b.edit = func(_ int, rows []schema.Result) []schema.Result {
			row := &rows[0]
			row.MeanOutputTokens, row.TTFTP99 = new(128.0), new(20.0)
			row.Conversations, row.ConversationsFull = new(40), new(0)
			if row.Flags["n"] == "4" {
				cheat(row)
			}
			return rows
		}
		result := b.tune(t)
		wantFinding(t, result, "n=2", "n=2 beats")
		for _, trial := range result.Trials {
			if trial.Values["n"] == "4" && trial.Failure != want {
				t.Errorf("the failure is %q, want %q", trial.Failure, want)
			}
		}
	}
}

func TestReferenceThatSkipsRowsOfATraceEndsTheTuning(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=1,2,4"), 1, budget(12))
	b.edit = func(_ int, rows []schema.Result) []schema.Result {
		rows[0].Options = map[string]string{"trace_hash": "a"}
		if rows[0].Flags["n"] == "1" {
			rows[0].Options["skipped_requests"] = "15"
			rows[0].InputTokens = new(100)
		}
		return rows
	}
	result := b.tune(t)
	wantFinding(t, result, "", "the reference, n=1, skips 15 of the trace's requests, against 0 for n=")
	if result.Launches != 2 {
		t.Errorf("%d launches", result.Launches)
	}
}

func TestRepliesOfVariedLengthMayDifferByChance(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=1,2"), 1, budget(6))
	b.edit = func(n int, rows []schema.Result) []schema.Result {
		rows[0].MeanOutputTokens = new(130.0)
		if n%2 == 1 {
			rows[0].MeanOutputTokens, rows[0].Completed = new(112.0), new(300)
		}
		return rows
	}
	wantFinding(t, b.tune(t), "n=2", "n=2 beats")
}

func TestPrintedCommandHasServed(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=1,2,3"), 1, budget(9))
	b.stopAfter(t, 1)
	request := requestOf(b.surface, budget(9))
	request.Start = "./servv --n {n}"
	var err error
	if b.Tuning, err = New(request); err != nil {
		t.Fatal(err)
	}
	b.edit = inLaunches(crash, 2, 3)
	result := b.tune(t)
	wantFinding(t, result, "n=1", "No setup but the reference, n=1, was measured")
	if result.Winner.Command != "./serve --n 1" {
		t.Error(result.Winner.Command)
	}
}
