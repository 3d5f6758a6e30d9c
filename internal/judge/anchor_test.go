package judge

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// Nights with broken answers, however fast, fail and leave every other night's verdict, limits and anchor as they were.
func TestBrokenNightsChangeNothingInTheGate(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 2))
	for range 60 {
		var diary rowtest.Diary
		var all, healthy []schema.Result
		for night := range 16 {
			config := fmt.Sprint(" flags.n=", random.IntN(3))
			answers := []string{rowtest.Garbled, rowtest.Garbled + "tags.baseline=accept", rowtest.Perplexed}[random.IntN(3)]
			if random.IntN(3) == 0 && (len(healthy) > 0 || answers != rowtest.Perplexed) {
				all = append(all, diary.Runs(fmt.Sprint("output_tok_s=", 700+random.IntN(2000), config, answers))...)
				continue
			}
			rows := diary.Runs(fmt.Sprint("output_tok_s=", 980+random.IntN(40), config, rowtest.Sound, "probe_loss=", 2+0.15*float64(night)))
			all, healthy = append(all, rows...), append(healthy, rows...)
		}
		alone := stepsByRun(healthy)
		for id, step := range stepsByRun(all) {
			want := alone[id]
			switch {
			case want == nil && (step.State != StateBroken || step.learnt):
				t.Fatalf("broken run %s is %s", id, step.State)
			case want == nil:
			case step.State != want.State || !reflect.DeepEqual(step.Limits(), want.Limits()) ||
				!reflect.DeepEqual(step.anchor.runs(), want.anchor.runs()):
				t.Fatalf("run %s is %s, and %s without the broken nights", id, step.State, want.State)
			case step.State.Fails() != (*step.Rows[0].ProbeLoss >= *healthy[0].ProbeLoss+math.Ln2) && len(step.Failures) == 0:
				t.Fatalf("run %s has crept to a loss of %v, and is %s", id, *step.Rows[0].ProbeLoss, step.State)
			}
		}
	}
}

func TestSinceMovesTheAnchor(t *testing.T) {
	nights := new(rowtest.Diary).Select("output_tok_s=1000,1000,1000" + rowtest.Sound)
	b, err := NewBaseline(nights, BaselineOptions{Since: nights.Rows[1].StartedAt})
	if err != nil || b.Fidelity.Runs[0].RunID != nights.Rows[1].RunID {
		t.Errorf("%v: %+v", err, b.Fidelity)
	}
}

func TestOneBrokenLaunchBreaksARun(t *testing.T) {
	rows := new(rowtest.Diary).Runs("output_tok_s=1000 | launch_id=a" + rowtest.Perplexed + "| launch_id=b" + rowtest.Sound)
	if fault := ProbedRunOf(rows).Fault(); !strings.Contains(fault, "perplexity") {
		t.Errorf("the fault is %q", fault)
	}
}

func TestHistoryShowsNoGainFromBrokenAnswers(t *testing.T) {
	h, err := NewHistory(new(rowtest.Diary).Select("output_tok_s=1000,1001,999,1002,1000"+rowtest.Sound,
		"output_tok_s=2000,2001,1999,2000"+rowtest.Garbled), nil)
	if err != nil || len(h.Changes) > 0 || len(h.Failing) != 1 || h.Failing[0].BadRuns != 4 {
		t.Errorf("%v: %+v", err, h)
	}
}

func TestABrokenSetupIsNeitherWinnerNorCheapest(t *testing.T) {
	var diary rowtest.Diary
	sweep := func(name string, speed int, answers string) schema.Selection {
		return diary.Select(fmt.Sprintf("name=%s flags.n=%[1]s %s| concurrency=8 ttft_p99_ms=100 output_tok_s=%d "+
			"| concurrency=9 ttft_p99_ms=900 output_tok_s=%[3]d", name, answers, speed))
	}
	sides := []schema.Selection{
		sweep("a", 1000, rowtest.Sound), sweep("b", 2000, rowtest.Sound), sweep("c", 4000, rowtest.Perplexed),
	}
	rules, _ := schema.ParseRules("ttft_p99_ms<=500")
	if c, err := Compare(sides, CompareOptions{SLO: rules}); err != nil || c.Winner.Ref != "b" || c.isOpen("c") {
		t.Errorf("%v: %+v", err, c.Winner)
	}
	ranked := CapacitiesOf(sides, CapacityOptions{SLO: rules, Peak: 100})
	if ranked[0].Name != "b" || ranked[2].BrokenAnswers == nil || ranked[2].Replicas != nil {
		t.Errorf("%+v", ranked)
	}
}

func TestABrokenNightIsNoPartOfAReference(t *testing.T) {
	var diary rowtest.Diary
	reference := diary.Select("name=a output_tok_s=1000"+rowtest.Sound, "name=a output_tok_s=9000"+rowtest.Garbled)
	c, err := Compare([]schema.Selection{reference, diary.Select("name=b output_tok_s=1000" + rowtest.Sound)}, CompareOptions{})
	if err != nil || !slices.Equal(c.Sides[0].RunIDs, []string{reference.Rows[0].RunID}) {
		t.Errorf("%v: %+v", err, c.Sides)
	}
}

func TestShiftLimits(t *testing.T) {
	for text, want := range map[string]string{
		"2%": "2%", "KL=0.01, 0.5 %": "0.5%,kl=0.01",
		"": "", "2": "", "0.02": "", "0%": "", "100%": "", "kl=2%": "", "kl=inf": "", "nan%": "", "1%,2%": "",
	} {
		if limit, err := ParseShiftLimit(text); limit.String() != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q: %v", text, limit, err)
		}
	}
}

func TestABaselineFileWithAnEmptyAnchorIsRefused(t *testing.T) {
	for _, anchor := range []string{`{}`, `{"runs":[{"run_id":"a"}]}`, `{"runs":[{"launches":[{}]}]}`} {
		_, err := ParseBaseline([]byte(`{"format":1,"limits":[{"metric":"output_tok_s","min":1}],"fidelity":` + anchor + `}`))
		if err == nil || !strings.Contains(err.Error(), `"fidelity" needs`) {
			t.Errorf("%s: %v", anchor, err)
		}
	}
}
