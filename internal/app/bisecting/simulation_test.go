package bisecting

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/app/running"
	"perfdb/internal/app/study"
	"perfdb/internal/judge/bisect"
	"perfdb/internal/plan/spec"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

const noise = 0.03

// A project is simulated commits, v0 to v128, whose launches are noisy.
type project struct {
	random   *rand.Rand
	drops    map[int]float64 // by first bad commit, in multiples of the noise
	broken   func(commit int) bool
	stalls   float64 // the share of launches that are far too slow
	alter    func(commit int, row *schema.Result)
	launches []study.Launch
}

var plainRow = new(rowtest.Diary).Runs("output_tok_s=1")[0]

func (p *project) Launches() []study.Launch { return p.launches }

func (p *project) Launch(ctx context.Context, step study.Step) (study.Launch, error) {
	var commit int
	if _, err := fmt.Sscanf(step.Variant.Values["commit"], "v%d", &commit); err != nil || ctx.Err() != nil {
		return study.Launch{}, fmt.Errorf("%w, %w", err, ctx.Err())
	}
	level := p.random.NormFloat64()
	for first, size := range p.drops {
		if commit >= first {
			level -= size
		}
	}
	if p.random.Float64() < p.stalls {
		level -= 8
	}
	row := plainRow
	row.OutputTokS = new(1000 * math.Exp(noise*level))
	row.TTFTP50 = new(100 * math.Exp(-noise*level))
	if p.alter != nil {
		p.alter(commit, &row)
	}
	if p.broken != nil && p.broken(commit) {
		row.Outcome = schema.Outcome{Status: schema.StatusFailed, Warnings: []string{"not measured: it ended"}}
	}
	launch := study.Launch{Label: step.Variant.Label(), Stage: step.Stage, Rows: []schema.Result{row}}
	p.launches = append(p.launches, launch)
	return launch, nil
}

func newBisection(t *testing.T, flags spec.Flags) *Bisection {
	t.Helper()
	request := Request{Request: study.Request{
		Command: "bisect", Request: running.Request{Start: "serve {commit}", Flags: flags},
	}}
	for commit := range 129 {
		request.Range.Versions = append(request.Range.Versions, fmt.Sprint("v", commit))
	}
	b, err := New(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (p *project) search(t *testing.T, b *Bisection) Result {
	t.Helper()
	result, err := b.Run(t.Context(), p, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// A tally has the share of trials with each outcome.
type tally struct{ right, wrong, inRange, partial, covered, launches float64 }

func simulate(t *testing.T, build func(p *project, culprit int)) tally {
	t.Helper()
	trials := 100
	if os.Getenv("PERFDB_DRILLS") != "" {
		trials = 1000
	}
	b := newBisection(t, nil)
	random := rand.New(rand.NewPCG(128, 2))
	var sum tally
	add := func(share *float64, is bool) {
		if is {
			*share += 1 / float64(trials)
		}
	}
	for range trials {
		p := &project{random: random}
		build(p, 1+random.IntN(128))
		result := p.search(t, b)
		size, right := p.drops[result.finding.Last]
		add(&sum.right, result.Culprit != nil && right)
		add(&sum.wrong, result.Culprit != nil && !right)
		add(&sum.partial, len(result.Rest) > 0)
		for first := range p.drops {
			add(&sum.inRange, slices.Contains(result.Candidates, fmt.Sprint("v", first)))
		}
		truth := 100 * math.Expm1(-noise*size)
		add(&sum.covered, result.Culprit != nil && *result.LowPct <= truth && truth <= *result.HighPct)
		sum.launches += float64(result.Launches) / float64(trials)
	}
	t.Logf("simulated, %d trials: %+.4v", trials, sum)
	return sum
}

func TestADropOfThreeTimesTheNoiseIsFound(t *testing.T) {
	t.Parallel()
	got := simulate(t, func(p *project, culprit int) { p.drops = map[int]float64{culprit: 3} })
	if got.right < 0.95 || got.launches > 25 || got.covered < 0.93 || got.partial > 0.05 {
		t.Errorf("%+v", got)
	}
}

func TestNoCulpritIsNamedWithoutADrop(t *testing.T) {
	t.Parallel()
	if got := simulate(t, func(*project, int) {}); got.wrong > 0.03 {
		t.Errorf("%+v", got)
	}
}

// Of 1,000 searches, 99.9% named the right commit, in 24.1 launches on average.
func TestAStalledLaunchMakesNoCulprit(t *testing.T) {
	t.Parallel()
	got := simulate(t, func(p *project, culprit int) {
		p.drops = map[int]float64{culprit: 6}
		p.stalls = 0.05
	})
	if got.right < 0.95 {
		t.Errorf("%+v", got)
	}
}

func TestOneOfTwoDropsIsCalledAPart(t *testing.T) {
	t.Parallel()
	got := simulate(t, func(p *project, culprit int) { p.drops = map[int]float64{culprit: 5, 1 + (culprit+40)%128: 5} })
	if got.right < 0.9 || got.partial < 0.9 || got.wrong > 0.03 {
		t.Errorf("%+v", got)
	}
}

func TestCommitsThatDoNotStartAreSkipped(t *testing.T) {
	t.Parallel()
	got := simulate(t, func(p *project, culprit int) {
		p.drops = map[int]float64{culprit: 5}
		p.broken = func(commit int) bool { return commit >= 55 && commit < 70 || commit%10 == 3 }
	})
	if got.inRange < 0.95 || got.right < 0.6 || got.wrong > 0.03 {
		t.Errorf("%+v", got)
	}
}

func seeded(drops map[int]float64) *project {
	return &project{random: rand.New(rand.NewPCG(1, 1)), drops: drops}
}

func TestBrokenCommitsGiveARange(t *testing.T) {
	t.Parallel()
	p := seeded(map[int]float64{41: 10})
	p.broken = func(commit int) bool { return commit >= 40 && commit <= 42 }
	got := p.search(t, newBisection(t, nil))
	if got.Verdict != bisect.Hidden || got.Culprit != nil || *got.Parent != "v39" ||
		!slices.Equal(got.Candidates, []string{"v40", "v41", "v42", "v43"}) || len(got.Skipped) != 3 {
		t.Errorf("%+v", got)
	}
}

func TestALatencyIsBisectedUpwards(t *testing.T) {
	t.Parallel()
	got := seeded(map[int]float64{77: 10}).search(t, newBisection(t, spec.Flags{"metric": {"ttft_p50_ms"}}))
	if got.Culprit == nil || *got.Culprit != "v77" || *got.LowPct > 35 || *got.HighPct < 35 || *got.LowPct < 10 {
		t.Errorf("want v77, 35%% higher: %+v", got)
	}
}

func TestAGainIsNoDrop(t *testing.T) {
	t.Parallel()
	got := seeded(map[int]float64{77: -10}).search(t, newBisection(t, nil))
	if got.Verdict != bisect.NoDrop || got.Launches != 6 || *got.ChangePct < 20 {
		t.Errorf("%+v", got)
	}
}

func TestASpentBudgetGivesARangeAndResumingEndsIt(t *testing.T) {
	t.Parallel()
	p := seeded(map[int]float64{77: 10})
	got := p.search(t, newBisection(t, spec.Flags{"budget": {"10"}}))
	if got.Verdict != bisect.Unconfirmed || got.Culprit != nil || !slices.Contains(got.Candidates, "v77") {
		t.Fatalf("%+v", got)
	}
	got = p.search(t, newBisection(t, nil))
	whole := seeded(p.drops).search(t, newBisection(t, nil))
	if got.Culprit == nil || *got.Culprit != "v77" || got.Launches != whole.Launches {
		t.Errorf("got %+v, and without a break %+v", got, whole)
	}
}

func TestAnEndThatDoesNotStartIsNamedAndCanBeMended(t *testing.T) {
	t.Parallel()
	p := seeded(map[int]float64{77: 10})
	p.broken = func(commit int) bool { return commit == 128 }
	got := p.search(t, newBisection(t, nil))
	text := got.View()[0].Text
	if got.Verdict != bisect.Unreadable || got.Launches != 3 || !strings.HasPrefix(text, "v128 gives no output") {
		t.Fatalf("%s: %+v", text, got)
	}
	p.broken = nil
	if got := p.search(t, newBisection(t, nil)); got.Verdict != bisect.Found {
		t.Errorf("%+v", got)
	}
}

// All of 1,000 searches named one of the drops and called it a part, in 18.5 launches on average.
func TestAGradualDropGivesOneStepAndTheRest(t *testing.T) {
	t.Parallel()
	got := simulate(t, func(p *project, culprit int) {
		p.drops = map[int]float64{}
		for step := range 7 {
			p.drops[1+(culprit+18*step)%128] = 6
		}
	})
	if got.right < 0.85 || got.partial < 0.85 || got.wrong > 0.03 {
		t.Errorf("%+v", got)
	}
}

func TestASlowdownThatWasMendedIsCalledSo(t *testing.T) {
	t.Parallel()
	got := seeded(map[int]float64{30: 25, 90: -25, 110: 6}).search(t, newBisection(t, nil))
	if len(got.Rest) != 1 || *got.Rest[0].ChangePct < 50 || !strings.Contains(got.View()[2].Text, "won back later") {
		t.Errorf("%+v", got.View())
	}
}

func TestAMachineThatChangesEndsTheSearch(t *testing.T) {
	t.Parallel()
	p := seeded(map[int]float64{100: 10})
	p.alter = func(_ int, row *schema.Result) {
		if len(p.launches) >= 6 {
			*row.OutputTokS *= 0.6
		}
	}
	if got := p.search(t, newBisection(t, nil)); got.Verdict != bisect.Unsteady || got.Launches > 35 {
		t.Errorf("%s after %d launches", got.Verdict, got.Launches)
	}
}

func TestOtherWorkIsNoReading(t *testing.T) {
	t.Parallel()
	for want, alter := range map[string]func(*schema.Result){
		"100 of 300 requests failed": func(row *schema.Result) { row.Failed = new(100) },
		"the first launch did less work: its replies are shorter: 2 tokens, against 10": func(row *schema.Result) {
			row.MeanOutputTokens = new(10.0)
		},
		"its replies are shorter: 1 tokens, against 2": func(row *schema.Result) { row.MeanOutputTokens = new(1.0) },
		"a full context ended 4 of 4 conversations":    func(row *schema.Result) { row.ConversationsFull = new(4) },
		"skips 15 of the trace's requests, against 0": func(row *schema.Result) {
			row.Options["skipped_requests"] = "15"
			row.InputTokens = new(100)
		},
	} {
		p := seeded(map[int]float64{77: 10})
		p.alter = func(commit int, row *schema.Result) {
			row.MeanOutputTokens = new(2.0)
			row.Conversations = new(4)
			row.Options = map[string]string{"trace_hash": "a"}
			if commit >= 77 {
				alter(row)
			}
			row.Derive()
		}
		if got := p.search(t, newBisection(t, nil)); got.Reason == nil || !strings.Contains(*got.Reason, want) {
			t.Errorf("want %q: %+v", want, got.View())
		}
	}
}

func TestAFixedRateIsBisectedByLatency(t *testing.T) {
	t.Parallel()
	p := seeded(map[int]float64{77: 10})
	p.alter = func(_ int, row *schema.Result) {
		row.E2EP50 = row.TTFTP50
		row.OutputTokS = new(1000.0)
	}
	b := newBisection(t, spec.Flags{"rate": {"5"}})
	got := p.search(t, b)
	if got.Metric != "e2e_p50_ms" || got.Culprit == nil || *got.Culprit != "v77" {
		t.Errorf("%+v", got.View())
	}
	if !strings.Contains(strings.Join(b.First.Notes, " "), "so the metric is e2e_p50_ms") {
		t.Error(b.First.Notes)
	}
}
