package judge_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// A sequence simulates --repeat auto on two setups, by the rule that the command asks.
type sequence struct {
	change, noise float64 // as logarithms
	budget        int     // launches a side
}

var sequenceRows = new(rowtest.Diary).Runs("study_id=s study_stage=sequential name=a,b flags.n=1,2 output_tok_s=1")

func (s sequence) play(t *testing.T, random *rand.Rand) (verdict judge.Estimate, launches int) {
	t.Helper()
	setups := make([][]schema.Result, 2)
	for open := []int{0, 1}; launches < 3 || len(open) > 0 && launches < s.budget; launches++ {
		for i := range setups {
			row := sequenceRows[i]
			row.Repeat, row.LaunchID = launches, fmt.Sprint(i, "-", launches)
			row.OutputTokS = new(1000 * math.Exp(float64(i)*s.change+s.noise*random.NormFloat64()))
			setups[i] = append(setups[i], row)
		}
		var err error
		if open, err = judge.Unsettled(setups, nil); err != nil {
			t.Fatal(err)
		}
	}
	comparison, err := judge.Compare([]schema.Selection{{Ref: "a", Rows: setups[0]}, {Ref: "b", Rows: setups[1]}},
		judge.CompareOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return comparison.Rows[0].Estimate, launches
}

type sequenceRates struct{ better, worse, same, covered, launches float64 }

func (s sequence) rates(t *testing.T) sequenceRates {
	t.Helper()
	trials := 150
	if os.Getenv("PERFDB_DRILLS") != "" {
		trials = 4000
	}
	random := rand.New(rand.NewPCG(3, uint64(s.budget)))
	var r sequenceRates
	one := 1 / float64(trials)
	for range trials {
		estimate, launches := s.play(t, random)
		r.launches += one * float64(launches)
		switch estimate.Verdict {
		case judge.Better:
			r.better += one
		case judge.Worse:
			r.worse += one
		case judge.Same:
			r.same += one
		}
		if truth := 100 * math.Expm1(s.change); *estimate.LowPct <= truth && truth <= *estimate.HighPct {
			r.covered += one
		}
	}
	t.Logf("simulated %+v: %+.4v", s, r)
	return r
}

// In 4,000 trials the rate was 0.9 to 1.2% with a budget of 10 launches a side, and 1.8% with 30.
func TestRepeatAutoRarelyCallsNoiseAChange(t *testing.T) {
	t.Parallel()
	for _, s := range []sequence{{0, 0.01, 10}, {0, 0.03, 10}, {0, 0.08, 10}, {0, 0.04, 30}} {
		if r := s.rates(t); r.better+r.worse > 0.03 || r.covered < 0.95 {
			t.Errorf("%+v: %+v", s, r)
		}
	}
}

func TestRepeatAutoFindsThreeTimesTheNoiseInFiveLaunches(t *testing.T) {
	t.Parallel()
	if r := (sequence{0.09, 0.03, 10}).rates(t); r.better < 0.95 || r.launches > 5 || r.covered < 0.95 {
		t.Errorf("a gain: %+v", r)
	}
	if r := (sequence{-0.06, 0.02, 10}).rates(t); r.worse < 0.95 || r.launches > 5 || r.same > 0.03 {
		t.Errorf("a loss: %+v", r)
	}
}

func TestRepeatAutoRarelyCallsAChangeTheSame(t *testing.T) {
	t.Parallel()
	if r := (sequence{-0.031, 0.015, 10}).rates(t); r.same+r.better > 0.03 {
		t.Errorf("%+v", r)
	}
}

func TestRepeatAutoLaunchesOnlyWhatIsOpen(t *testing.T) {
	t.Parallel()
	var diary rowtest.Diary
	setup := func(name, figures string) []schema.Result {
		return diary.Runs("study_id=s study_stage=sequential name=" + name + " flags.n=" + name + " " + figures)
	}
	setups := [][]schema.Result{
		setup("dead", "status=failed"),
		setup("reference", "output_tok_s=100,101,99,100"),
		setup("clear", "output_tok_s=150,151,149,150"),
		setup("open", "output_tok_s=95,108,103,99"),
		setup("crashing", "output_tok_s=95,108,103, status=ok,ok,ok,failed"),
	}
	open, err := judge.Unsettled(setups, nil)
	if err != nil || !slices.Equal(open, []int{1, 3}) {
		t.Errorf("got %v, %v; want the reference and the open one", open, err)
	}
	if open, _ := judge.Unsettled(setups[:3], nil); open != nil {
		t.Errorf("every verdict is reached, but got %v", open)
	}
}
