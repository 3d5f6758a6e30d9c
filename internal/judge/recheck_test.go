package judge

import (
	"fmt"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

const steadyReference = "output_tok_s=1000,1004,998,1002,999"

func TestAGateSeesThroughABadLaunch(t *testing.T) {
	const newest = "worse in output_tok_s in its newest run"
	for name, test := range map[string]struct{ a, b, want string }{
		"the newest run fell":       {steadyReference, "output_tok_s=1001,997,1003,500", newest + ", 001009"},
		"it fell a little":          {steadyReference, "output_tok_s=1001,997,1003,950", newest},
		"the newest two fell":       {"output_tok_s=1000", "output_tok_s=1001,997,500,502", newest},
		"the second of two fell":    {"output_tok_s=1000", "output_tok_s=1001,500", newest},
		"on a long-lived launch":    {steadyReference, "launch_id=x output_tok_s=1000,1000,1000,1000,1000,1000,1000,1000,950", newest},
		"one launch of a run fell":  {steadyReference, "| launch_id=x output_tok_s=500 | launch_id=y output_tok_s=1000 | output_tok_s=999", newest},
		"the reference stalled":     {"output_tok_s=1000,300,998,1002", "output_tok_s=800", "without the stray launches of 001002"},
		"the reference had faults":  {"output_tok_s=1000,850,998,1002,999,1001 failed=0,90,0", "output_tok_s=950", "without the stray"},
		"requests fail only now":    {steadyReference, "output_tok_s=1000 completed=1000 failed=0,0,0,0,0,30", "failed_pct in its newest"},
		"two launches never start":  {steadyReference, "| output_tok_s=1000 | launch_id=x status=failed | launch_id=y status=failed", "worse in status"},
		"two runs never start":      {steadyReference, "status=failed,failed,ok model=,,org/model output_tok_s=,,1000", "worse in status"},
		"the newest never starts":   {steadyReference, "status=ok,failed model=org/model, output_tok_s=1000,", "worse in status"},
		"a new flag keeps it down":  {steadyReference, "status=ok,failed flags.x=,1 model=org/model, output_tok_s=1000,", "worse in status"},
		"the reference never began": {"status=ok,failed model=org/model, output_tok_s=1000,", "output_tok_s=500", "worse in output_tok_s"},
	} {
		t.Run(name, func(t *testing.T) {
			c := mustCompare(t, CompareOptions{Gate: true}, test.a, test.b)
			wantMention(t, c.Gate.Reasons, test.want)
		})
	}
}

func TestAGateForgivesWhatALaterRunMadeGood(t *testing.T) {
	for _, candidate := range []string{"output_tok_s=1001,500,997,1003", "status=failed,ok output_tok_s=,1000"} {
		if c := mustCompare(t, CompareOptions{Gate: true}, steadyReference, candidate); !c.Gate.Passed {
			t.Errorf("%s: %v", candidate, c.Gate.Reasons)
		}
	}
}

func TestTheSentenceLeadsWithANewestRunThatFell(t *testing.T) {
	c := mustCompare(t, CompareOptions{}, "output_tok_s=1000,1000,1000", "output_tok_s=1001,997,1003,500")
	wantMention(t, c.Summary, "b vs a: worse in its newest run, 001007abcdef0123 (2.0× lower output throughput); no clear change")
}

func TestBadRunsAddNoNoise(t *testing.T) {
	const nights = "name=nightly flags.x=1 output_tok_s=500,502,499,501,498"
	for name, test := range map[string]struct {
		history []string
		sources string
	}{
		"one broken trial of two": {[]string{"name=try1,try2 output_tok_s=1000,300"}, "[]"},
		"two of five":             {[]string{"output_tok_s=1000,300,1000,310,1005"}, "[test 3]"},
		"beside steady nights":    {[]string{nights, "name=try1,try2 output_tok_s=1000,300"}, "[nightly 5]"},
		"failed requests":         {[]string{nights, "output_tok_s=1000,850 failed=0,40"}, "[nightly 5]"},
		"an interrupted run":      {[]string{nights, "output_tok_s=1000,850 run_status=complete,interrupted"}, "[nightly 5]"},
		"a crash at a later point": {
			[]string{nights, "| output_tok_s=1000,850 | concurrency=64 status=ok,failed"}, "[nightly 5]",
		},
	} {
		options := CompareOptions{Gate: true, History: new(rowtest.Diary).Select(test.history...).Rows}
		c := mustCompare(t, options, "output_tok_s=1000", "output_tok_s=600")
		var sources []string
		for _, source := range c.NoiseSources {
			sources = append(sources, fmt.Sprint(source.Name, " ", len(source.RunIDs)))
		}
		if c.Gate.Passed || *c.Rows[0].NoisePct > 4.001 || fmt.Sprint(sources) != test.sources {
			t.Errorf("%s: a noise of %.1f%% from %v, and the gate %+v", name, *c.Rows[0].NoisePct, sources, c.Gate)
		}
	}
}

func TestANoisyMachineKeepsItsNoise(t *testing.T) {
	history := new(rowtest.Diary).Runs("output_tok_s=1000,1300,750,1100,620,900,1250")
	c := mustCompare(t, CompareOptions{History: history, Gate: true}, "output_tok_s=1000", "output_tok_s=1100,700")
	if *c.Rows[0].NoisePct < 25 || !c.Gate.Passed || len(c.NoiseSources[0].RunIDs) != 7 {
		t.Errorf("a noise of %.1f%% from %v, and the gate %+v", *c.Rows[0].NoisePct, c.NoiseSources, c.Gate)
	}
}

func TestAGateMustCatchWhatItIsAskedTo(t *testing.T) {
	for _, test := range []struct{ a, b, want string }{
		{steadyReference, steadyReference, ""},
		{"output_tok_s=1000", "output_tok_s=1000", "could miss one of 16.8% (output_tok_s at 128→128 c=16)"},
		{"ttft_p50_ms=5,5,5", "ttft_p50_ms=5,5,5", "and compares none"},
		{steadyReference + "| | concurrency=64", steadyReference, "compares none at 128→128 c=64"},
	} {
		gate := mustCompare(t, CompareOptions{Gate: true, MustCatch: 0.1}, test.a, test.b).Gate
		if gate.Passed != (test.want == "") {
			t.Errorf("%s against %s: %+v", test.a, test.b, gate)
		}
		wantMention(t, gate.Reasons, test.want)
	}
}

func TestARunDatedInTheFutureHidesNoCandidateFromAGate(t *testing.T) {
	var diary rowtest.Diary
	reference := diary.Select("name=a " + steadyReference)
	candidate := diary.Select("name=b commit=tonight,import output_tok_s=500,1000")
	candidate.Rows[1].UpdatedAt = candidate.Rows[0].StartedAt
	_, err := Compare([]schema.Selection{reference, candidate}, CompareOptions{Gate: true})
	wantError(t, err, "run 000006abcdef0123 may be newer")
}

// At a noise of 4%, the gate failed 2.6% of the time with 3 launches a side, and 2.7% with 5.
// With 3 at a noise of 15%, it failed 3.6% of the time.
func TestRateOfFalseGatesWithRechecks(t *testing.T) {
	for _, test := range []struct {
		n        int
		cv, most float64
	}{{3, 0.04, 3.5}, {5, 0.04, 3.5}, {3, 0.15, 4.5}} {
		t.Run(fmt.Sprintf("n=%d,cv=%g", test.n, test.cv), func(t *testing.T) {
			l := newLab(t)
			var failed rate
			for range trials(2000) {
				a, b := l.launch(setup{name: "a", cv: test.cv}, test.n), l.launch(setup{name: "b", cv: test.cv}, test.n)
				failed.add(!l.compare(a, b, CompareOptions{Gate: true}).Gate.Passed)
			}
			l.want("exit 3", failed, 0, test.most)
		})
	}
}

// A drop of 15% at a noise of 2% was found 96.4% of the time where only the newest run had it,
// 98.8% where a launch of the reference stalled, and always where three of the history's did.
func TestRateOfFindingADropAmongBadRuns(t *testing.T) {
	for name, spoil := range map[string]func(history, a, b []schema.Result){
		"only the newest run fell": func(_, _, b []schema.Result) {
			for i := range 3 {
				*b[i].OutputTokS /= 0.85
			}
		},
		"a launch of the reference stalled": func(_, a, _ []schema.Result) { *a[1].OutputTokS *= 0.3 },
		"a third of the history is broken": func(history, _, _ []schema.Result) {
			for i := 1; i < len(history); i += 3 {
				*history[i].OutputTokS *= 0.3
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			var failed rate
			for range trials(300) {
				history := l.launch(setup{name: "past", cv: 0.02}, 9).Rows
				a, b := l.launch(setup{name: "a", cv: 0.02}, 4), l.launch(setup{name: "b", cv: 0.02, change: -0.15}, 4)
				spoil(history, a.Rows, b.Rows)
				failed.add(!l.compare(a, b, CompareOptions{Gate: true, History: history}).Gate.Passed)
			}
			l.want("exit 3", failed, 90, 100)
		})
	}
}
