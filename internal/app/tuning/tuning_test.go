package tuning

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/judge"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/output/view"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

// rising is faster with each n.
func rising(sweep string) surface {
	return surfaceOf("rising", sweep, func(v values) float64 { return 100 * v.number("n") })
}

func budget(launches int) spec.Flags { return spec.Flags{"budget": {fmt.Sprint(launches)}} }

func wantFinding(t *testing.T, result *tuner.Result, winner, text string) {
	t.Helper()
	got := ""
	if result.Winner != nil {
		got = result.Problem.Label(result.Winner.Setup)
	}
	if finding := view.TuningFinding(result); got != winner || !strings.Contains(finding, text) {
		t.Errorf("the winner is %q, want %q; and the finding should have %q:\n%s", got, winner, text, finding)
	}
	if _, err := json.Marshal(result); err != nil {
		t.Error(err)
	}
}

func TestSmallSpaceIsRunWholeAndEndsInTurns(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=2,8,1,4"), 1, budget(10))
	result := b.tune(t)
	if search := b.labels(schema.StageSearch); search[0] != "n=2" || len(search) != 4 || distinct(search) != 4 {
		t.Errorf("searched %v", search)
	}
	if diff := cmp.Diff([]string{"n=8", "n=2", "n=8", "n=2", "n=8", "n=2"}, b.labels(schema.StageFinal)); diff != "" {
		t.Error(diff)
	}
	wantFinding(t, result, "n=8", "n=8 beats the reference, n=2: +")
	if result.Winner.Command != "./serve --n 8" || result.Winner.Name != "tune/n=8" || result.Provisional {
		t.Errorf("winner %+v, provisional: %t", result.Winner, result.Provisional)
	}
}

func TestOnlyFinalLaunchesGiveTheGain(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=2,4,1"), 1, budget(9))
	b.noise = 0.001
	b.edit = func(_ int, rows []schema.Result) []schema.Result {
		if rows[0].StudyStage == schema.StageSearch && rows[0].Flags["n"] == "4" {
			*rows[0].OutputTokS *= 3 // a lucky launch
		}
		return rows
	}
	if result := b.tune(t); math.Abs(*result.ChangePct-100) > 1 || result.NCandidate != 3 || result.NReference != 3 {
		t.Errorf("%+v", result.Estimate)
	}
}

func TestSpareLaunchesGoToCloseRivalsOnly(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=50,100,10 m=a,b"), 1, nil)
	b.tune(t)
	again := b.labels(schema.StageSearch)[6:]
	if len(again) == 0 || strings.Count(strings.Join(again, " "), "n=100,") != len(again) {
		t.Errorf("launched again: %v", again)
	}
	if finals := len(b.labels(schema.StageFinal)); finals != 10 || len(b.launches) > 20 {
		t.Errorf("%d final launches of %d", finals, len(b.launches))
	}
}

func TestEveryBudgetEndsWithFreshLaunchesOfBoth(t *testing.T) {
	t.Parallel()
	for _, sweep := range []string{"n=1,2", "n=1,2,3", "n=1,2,3,4 m=a,b,c"} {
		for _, launches := range []int{4, 5, 7, 9} {
			result := newBench(t, rising(sweep), 1, budget(launches)).tune(t)
			if result.NCandidate == 0 || result.NCandidate != result.NReference {
				t.Errorf("%s in %d: %+v", sweep, launches, result.Estimate)
			}
		}
	}
}

func TestLowerIsBetter(t *testing.T) {
	t.Parallel()
	flags := spec.Flags{"metric": {"ttft_p50_ms"}, "budget": {"10"}}
	result := newBench(t, rising("n=2,8,1,4"), 1, flags).tune(t)
	wantFinding(t, result, "n=8", "% TTFT p50")
	if effect := result.Effects[0]; *result.ChangePct > -70 || effect.Other != "2" || effect.LowPct < 200 {
		t.Errorf("%+v\n%+v", result.Estimate, effect)
	}
}

func TestSeveralWorkloadsCountAlike(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=1,2,3"), 1, spec.Flags{"concurrency": {"1,64"}, "budget": {"9"}})
	speeds := map[string][]float64{"1": {10, 1000}, "2": {30, 700}, "3": {9, 1500}}
	b.edit = func(n int, rows []schema.Result) []schema.Result {
		for i := range rows {
			*rows[i].OutputTokS = speeds[rows[i].Flags["n"]][i] * (1 + float64(n%3)/1000)
		}
		return rows
	}
	result := b.tune(t)
	wantFinding(t, result, "n=2", "+44.9% output throughput")
	if !strings.Contains(strings.Join(result.Warnings, "\n"), "better overall, but worse at 1024→128 c=64") {
		t.Error(result.Warnings)
	}
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	crashes := func(_ int, row *schema.Result) { crash(row) }
	failsSome := func(_ int, row *schema.Result) { row.Failed = new(20) }
	lacksMetric := func(_ int, row *schema.Result) { row.OutputTokS = nil }
	crashesLater := func(n int, row *schema.Result) {
		if n > 3 {
			crash(row)
		}
	}
	for name, test := range map[string]struct {
		sweep, faulty   string // values of n
		fault           func(n int, row *schema.Result)
		winner, finding string
		launches        int
	}{
		"the reference is best":  {"4,1,2", "", nil, "n=4", "No setup beats the reference, n=4. The best of", 9},
		"the reference crashes":  {"4,1,2", "4", crashes, "n=2", "n=4, does not work (did not serve)", 6},
		"it has failed requests": {"4,1,2", "4", failsSome, "n=2", "does not work (20 of its requests failed)", 6},
		"the fastest has them":   {"1,2,4", "4", failsSome, "n=2", "n=2 beats", 9},
		"the best crashes later": {"1,2,4", "4", crashesLater, "n=2", "from 2 and 2 fresh launches", 8},
		"both others do":         {"1,2,4", "24", crashesLater, "n=1", "no other that was launched worked", 5},
		"the only other crashes": {"1,2", "2", crashes, "n=1", "No setup but the reference, n=1, was measured", 2},
		"nothing starts":         {"1,2,3,4,5,6,7", "1234567", crashes, "", "check --start", 6},
		"nothing has the metric": {"1,2,4", "124", lacksMetric, "", "lacks", 1},
	} {
		b := newBench(t, rising("n="+test.sweep), 1, budget(9))
		b.edit = func(n int, rows []schema.Result) []schema.Result {
			if strings.Contains(test.faulty, rows[0].Flags["n"]) {
				test.fault(n, &rows[0])
			}
			return rows
		}
		t.Run(name, func(t *testing.T) {
			result := b.tune(t)
			wantFinding(t, result, test.winner, test.finding)
			if result.Launches != test.launches {
				t.Errorf("%d launches, want %d", result.Launches, test.launches)
			}
		})
	}
}

func TestGainWithinNoiseKeepsTheReference(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=1000,1001,1002"), 1, budget(9))
	result := b.tune(t)
	wantFinding(t, result, "n=1000", "No setup beats the reference, n=1000, by more than noise")
	if result.Verdict != judge.Inconclusive || result.Challenger == nil {
		t.Errorf("%+v", result)
	}
}

// withSearch gives each launch a load that holds the SLO at n streams, unless n is 0, and one that does not.
func withSearch(_ int, rows []schema.Result) []schema.Result {
	held, broken := rows[0], rows[0]
	streams := int(values(held.Flags).number("n"))
	held.Concurrency, held.TTFTP50, held.SearchStep = &streams, new(50.0), schema.StepConfirm
	broken.Concurrency, broken.TTFTP50, broken.Point = new(streams+1), new(500.0), 1
	if streams == 0 {
		return []schema.Result{broken}
	}
	broken.Failed = new(3) // turned away
	return []schema.Result{held, broken}
}

func TestSLOSearchesEachLaunchFromTheLastAnswer(t *testing.T) {
	t.Parallel()
	s := surfaceOf("slo", "n=0,8,32", func(v values) float64 { return 100 + 100*v.number("n") })
	b := newBench(t, s, 1, spec.Flags{"slo": {"ttft_p50_ms<=100"}, "budget": {"7"}})
	b.edit = withSearch
	result := b.tune(t)
	wantFinding(t, result, "n=32", "does not work (no load holds the SLO)")
	if !b.First.Trials[0].Job.FindMax || result.Metric != "slo_output_tok_s" || result.Verdict != judge.Better {
		t.Errorf("%+v", result.Estimate)
	}
	if effect := result.Effects[0]; effect.Other != "8" || result.NReference != 1 {
		t.Errorf("a reference that holds no load has an effect, or %d final launches: %+v", result.NReference, effect)
	}
	var starts []string
	for _, from := range b.startsFrom[2:4] {
		starts = append(starts, fmt.Sprint("n=", *from[len(from)-1].Concurrency))
	}
	if want := []string{b.launches[1].Label, "n=32"}; !slices.Equal(starts, want) {
		t.Errorf("searches began at %v, want %v", starts, want)
	}
}

func TestResumedTuningMakesTheSameLaunches(t *testing.T) {
	t.Parallel()
	s := rising("n=1,2,3,4,5,6 m=a,b,c,d")
	whole, resumed := newBench(t, s, 1, budget(12)), newBench(t, s, 1, budget(12))
	whole.tune(t)
	for _, stopAt := range []int{5, 9} {
		ctx, stop := context.WithCancel(t.Context())
		resumed.edit = func(n int, rows []schema.Result) []schema.Result {
			if n == stopAt {
				stop()
			}
			return rows
		}
		err := resumed.Run(ctx, resumed)
		stop()
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		stored, ok := ProblemOf(resumed.launches[stopAt-1].Rows[0])
		if !ok || stored.Budget != 12 || stored.Size() != 24 {
			t.Fatalf("stored: %+v", stored)
		}
		result, _ := resumed.Result(t.Context(), resumed, resumed.launches)
		if finding := view.TuningFinding(result); !strings.Contains(finding, "claims nothing") {
			t.Error(finding)
		}
	}
	resumed.tune(t)
	for _, stage := range []string{schema.StageSearch, schema.StageFinal} {
		if diff := cmp.Diff(whole.labels(stage), resumed.labels(stage)); diff != "" {
			t.Error(diff)
		}
	}

	resumed.Problem.Budget = 20
	resumed.tune(t)
	search, final := resumed.labels(schema.StageSearch), resumed.labels(schema.StageFinal)
	if len(search) != 8 || len(final) != 12 {
		t.Errorf("with a larger budget: %v, then %v", search, final)
	}
}

func TestHugeSpace(t *testing.T) {
	t.Parallel()
	sweep := "n=1,2,3,4,5,6,7,8,9,10"
	for _, name := range "abcdefghijk" {
		sweep += fmt.Sprintf(" %c=1,2,3,4,5,6,7,8,9,10", name)
	}
	b := newBench(t, rising(sweep), 1, budget(12))
	if result := b.tune(t); b.Problem.Size() != 1e12 || *result.ChangePct < 500 {
		t.Errorf("%g setups: %+v", b.Problem.Size(), result.Estimate)
	}
}

func TestFlagThatChangesNoConfigIsNamed(t *testing.T) {
	t.Parallel()
	b := newBench(t, rising("n=1,2 m=a,b"), 1, budget(6))
	b.edit = func(_ int, rows []schema.Result) []schema.Result {
		rows[0].Flags = map[string]string{"n": rows[0].Flags["n"]}
		return rows
	}
	if warnings := strings.Join(b.tune(t).Warnings, "\n"); !strings.Contains(warnings, "several values of {m}: ") {
		t.Error(warnings)
	}
}

func TestFlagWhoseOtherValueCrashesHasNoEffect(t *testing.T) {
	t.Parallel()
	s := surfaceOf("crashing", "n=1,2 m=a,b", func(v values) float64 {
		return v.number("n") * factor(v["m"] == "b", 0)
	})
	result := newBench(t, s, 1, budget(6)).tune(t)
	if len(result.Effects) != 1 || !strings.Contains(strings.Join(result.Notes, "\n"), "the effect of m is unknown") {
		t.Errorf("%+v\n%q", result.Effects, result.Notes)
	}
}

func TestAForecastCountsAWholeSearchForEachLaunch(t *testing.T) {
	t.Parallel()
	flags := spec.Flags{"rate": {"10"}, "slo": {"ttft_p99_ms<=800"}, "budget": {"4"}}
	forecast, err := newBench(t, rising("n=1,2"), 1, flags).Forecast()
	if err != nil || forecast.Seconds != 4*500 {
		t.Errorf("%g seconds: %v", forecast.Seconds, err)
	}
}
