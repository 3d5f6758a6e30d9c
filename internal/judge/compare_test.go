package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func metrics(names ...string) []schema.Metric {
	var list []schema.Metric
	for _, name := range names {
		list = append(list, measureNamed(name).Metric)
	}
	return list
}

// tryCompare compares sides that are each one notation of package rowtest.
func tryCompare(options CompareOptions, notations ...string) (*Comparison, error) {
	diary := rowtest.Diary{Days: 1000}
	var sides []schema.Selection
	for i, notation := range notations {
		sides = append(sides, diary.Select(fmt.Sprintf("name=%c %s", 'a'+i, notation)))
	}
	return Compare(sides, options)
}

func mustCompare(t *testing.T, options CompareOptions, notations ...string) *Comparison {
	t.Helper()
	c, err := tryCompare(options, notations...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 0.006) {
		t.Errorf("%s is %.3f, want %.2f", what, got, want)
	}
}

func wantMention(t *testing.T, texts []string, want string) {
	t.Helper()
	if all := strings.Join(texts, "\n"); !strings.Contains(all, want) {
		t.Errorf("no mention of %q in:\n%s", want, all)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}

func TestOneLaunchASideAssumesTheNoise(t *testing.T) {
	c := mustCompare(t, CompareOptions{}, "output_tok_s=1000 ttft_p50_ms=300 ttft_p99_ms=900 tpot_p50_ms=20",
		"output_tok_s=1133 ttft_p50_ms=100 ttft_p99_ms=300 tpot_p50_ms=19")
	for i, noise := range []float64{4, 12, 30, 4} {
		if wantNear(t, c.Rows[i].Metric+"'s noise", *c.Rows[i].NoisePct, noise); !c.Rows[i].Provisional || c.Rows[i].LaunchesToMeasure != 2 {
			t.Errorf("%+v should be provisional for 2 more launches", c.Rows[i].Estimate)
		}
	}
	wantNear(t, "the interval's low end", *c.Rows[0].LowPct, 100*(1.133*math.Exp(-1.959964*0.04*math.Sqrt2)-1))
	if got, want := c.Summary[0], "b vs a: +13.3% output throughput, 3.0× lower TTFT p50 (provisional)"; got != want {
		t.Errorf("the sentence is %q, want %q", got, want)
	}
	// ln(20/19) is 1.96 standard errors at 4.7 launches a side.
	if row := c.Rows[3]; row.Verdict != Inconclusive || row.LaunchesToSettle != 4 {
		t.Errorf("TPOT is %s for %d more launches, want inconclusive for 4", row.Verdict, row.LaunchesToSettle)
	}
}

func TestMeasuredNoiseGivesAStudentInterval(t *testing.T) {
	row := mustCompare(t, CompareOptions{}, "output_tok_s=100,102,104", "output_tok_s=110,112.2,114.4").Rows[0]
	const t975, sd = 2.776445, 0.0196107 // of 4 degrees of freedom; of ln 100, ln 102 and ln 104
	wantNear(t, "change", *row.ChangePct, 10)
	wantNear(t, "high", *row.HighPct, 100*(1.1*math.Exp(t975*sd*math.Sqrt(2.0/3))-1))
	if row.Provisional || row.Verdict != Better || row.NReference != 3 {
		t.Errorf("got %+v", row.Estimate)
	}
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		a, b    string
		options CompareOptions
		want    Verdict
	}{
		"higher latency":            {a: "tpot_p50_ms=10,10.1,9.9", b: "tpot_p50_ms=11,11.1,10.9", want: Worse},
		"real but under 1%":         {a: "output_tok_s=1000,1000.1,999.9", b: "output_tok_s=995,995.1,994.9", want: Same},
		"no scatter at all":         {a: "output_tok_s=10,10,10", b: "output_tok_s=10,10,10", want: Same},
		"repeats are no launches":   {a: "launch_id=x output_tok_s=100,100,100,100", b: "launch_id=y output_tok_s=97,97,97,97", want: Inconclusive},
		"repeats halve the assumed": {a: "launch_id=x output_tok_s=100,100,100,100", b: "launch_id=y output_tok_s=93,93,93,93", want: Worse},
		"wider than assumed":        {a: "output_tok_s=80,120", b: "output_tok_s=100,140", want: Inconclusive},
		"a given noise":             {a: "output_tok_s=100", b: "output_tok_s=95", options: CompareOptions{Noise: 0.01}, want: Worse},
		"down to nothing":           {a: "goodput_per_s=5", b: "goodput_per_s=0", options: CompareOptions{Metrics: metrics("goodput_per_s")}, want: Worse},
	} {
		if got := mustCompare(t, c.options, c.a, c.b).Rows[0].Verdict; got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestHistoryMakesOneLaunchEnough(t *testing.T) {
	const steady = " output_tok_s=500,502,499,501,498,500,503,497"
	for name, c := range map[string]struct {
		history string
		learnt  bool
	}{
		"another config":          {"flags.x=1" + steady, true},
		"with a level step":       {"flags.x=1" + steady + ",700,702,698,701", true},
		"another GPU":             {"gpu=A100" + steady, false},
		"another model":           {"model=other" + steady, false},
		"another workload":        {"concurrency=1" + steady, false},
		"a sweep":                 {"flags.x=1,2,3,4,5,6,7,8" + steady, false},
		"one launch":              {"launch_id=x" + steady, false},
		"a name for each":         {"name=a,b,c,d,e,f,g,h" + steady, true},
		"names and unknown flags": {"name=a,b,c,d,e,f,g,h launch_cmd=" + steady, false},
		"excluded runs":           {"tags.baseline=exclude" + steady, false},
	} {
		options := CompareOptions{History: new(rowtest.Diary).Runs(c.history)}
		row := mustCompare(t, options, "output_tok_s=100", "output_tok_s=96").Rows[0]
		if row.Provisional == c.learnt || (row.Verdict == Worse) != c.learnt || row.FromHistory != c.learnt {
			t.Errorf("%s: %s, provisional %t", name, row.Verdict, row.Provisional)
		}
	}
}

func TestTheSidesCountOnceAndOutweighAQuietHistory(t *testing.T) {
	var diary rowtest.Diary
	a, b := diary.Select("name=a output_tok_s=100,101"), diary.Select("name=b output_tok_s=96,97")
	if c, _ := Compare([]schema.Selection{a, b}, CompareOptions{History: slices.Concat(a.Rows, b.Rows)}); !c.Rows[0].Provisional {
		t.Error("the sides' own launches counted as history")
	}
	quiet := diary.Runs("output_tok_s=500,501,500,499,500,501,500,499,500,501")
	row := mustCompare(t, CompareOptions{History: quiet}, "output_tok_s=90,100,110", "output_tok_s=85,95,105").Rows[0]
	if *row.NoisePct < 10 || row.Verdict != Inconclusive {
		t.Errorf("%s at a noise of %.1f%%, want the sides' own 10%%", row.Verdict, *row.NoisePct)
	}
}

func TestAGateCorrectsOverAllRows(t *testing.T) {
	const rest = " ttft_p50_ms=1 ttft_p99_ms=1 tpot_p50_ms=1"
	if c := mustCompare(t, CompareOptions{}, "output_tok_s=100"+rest, "output_tok_s=88"+rest); c.Rows[0].Verdict != Worse {
		t.Errorf("alone, the row is %s", c.Rows[0].Verdict)
	}
	c := mustCompare(t, CompareOptions{Gate: true}, "output_tok_s=100"+rest, "output_tok_s=88"+rest)
	if c.Rows[0].Verdict != Inconclusive || !c.Gate.Passed || *c.Rows[0].DetectablePct > -12 {
		t.Errorf("in a gate, the row is %+v and the gate %+v", c.Rows[0].Estimate, c.Gate)
	}
}

func TestAGateFailsWhateverTheNumbersSay(t *testing.T) {
	for candidate, want := range map[string]string{
		"status=failed":        "worse in status",
		"status=over_capacity": "worse in status",
		"output_tok_s=200 ttft_p50_ms=1 completed=180 failed=20": "worse in failed_pct",
		"output_tok_s=200 ttft_p50_ms=1 run_status=interrupted":  "was interrupted",
		"ttft_p50_ms=1": "b lacks output_tok_s",
	} {
		c := mustCompare(t, CompareOptions{Gate: true}, "output_tok_s=100 ttft_p50_ms=5", candidate)
		if wantMention(t, c.Gate.Reasons, want); c.Gate.Passed {
			t.Errorf("%s passed", candidate)
		}
	}
	if c := mustCompare(t, CompareOptions{Gate: true}, "output_tok_s=100", "output_tok_s=100 completed=199 failed=1"); !c.Gate.Passed {
		t.Errorf("one failed request in 200 failed the gate: %v", c.Gate.Reasons)
	}
	_, err := tryCompare(CompareOptions{Gate: true}, "status=failed", "status=failed")
	wantError(t, err, "none of the default metrics")
	_, err = tryCompare(CompareOptions{Metrics: metrics("itl_p99_ms")}, "output_tok_s=1", "output_tok_s=1")
	wantError(t, err, "do not both have itl_p99_ms")
}

func TestPairing(t *testing.T) {
	for _, c := range []struct{ a, b, ignore, warning, err string }{
		{a: "isl=1024", b: "isl=1000", warning: "input_tokens (1024 against 1000)"},
		{b: "api=", warning: "b does not record its api"},
		{b: "concurrency=", warning: "b does not record its concurrency or rate"},
		{b: "dataset=text", warning: "dataset (random against text)"},
		{b: "concurrency=32", ignore: "Concurrency", warning: "concurrency (16 against 32)"},
		{b: "isl=256", ignore: "isl", warning: "input_tokens (128 against 256)"},
		{b: "isl=256 concurrency=32", err: "--ignore input_tokens,concurrency"},
		{b: "concurrency= rate=4", err: "concurrency (16 against unlimited), rate (unlimited against 4)"},
		{b: "rate=4", err: "--ignore rate"},
		{b: "api=completions", err: "--ignore api"},
		{b: "workload_options.shared_prefix=64", err: "--ignore workload_options"},
		{a: "isl= osl=", b: "isl= osl= dataset=sharegpt", err: "--ignore dataset"},
		{a: "| concurrency=1 | concurrency=2", b: "concurrency=", err: "more than one way"},
		{b: "gpus=2 concurrency=32", err: "try --per-gpu"},
	} {
		ignore, _ := ParseIgnore(strings.Fields(c.ignore))
		got, err := tryCompare(CompareOptions{Ignore: ignore}, "output_tok_s=1 "+c.a, "output_tok_s=1 "+c.b)
		switch {
		case c.err != "":
			wantError(t, err, c.err)
		case err != nil:
			t.Errorf("%s against %s: %v", c.a, c.b, err)
		default:
			wantMention(t, got.Warnings, c.warning)
		}
	}
	_, err := ParseIgnore([]string{"concurency"})
	wantError(t, err, "did you mean concurrency")

	c := mustCompare(t, CompareOptions{}, "output_tok_s=1 | concurrency=1 | concurrency=2", "output_tok_s=1 | concurrency=2 | concurrency=3")
	if len(c.Rows) != 1 || *c.Rows[0].Concurrency != 2 || len(c.Unpaired) != 2 {
		t.Errorf("rows %+v, unpaired %+v", c.Rows, c.Unpaired)
	}
}

func TestGPUCounts(t *testing.T) {
	c := mustCompare(t, CompareOptions{}, "gpus=4 output_tok_s=400", "gpus=8 output_tok_s=600")
	wantMention(t, c.Summary, "b vs a: -25.0% output throughput per GPU, +50.0% output throughput")

	c = mustCompare(t, CompareOptions{PerGPU: true}, "gpus=4 | concurrency=64 output_tok_s=400 | concurrency=128 output_tok_s=500",
		"gpus=8 | concurrency=128 output_tok_s=880")
	if row := c.Rows[0]; len(c.Rows) != 1 || row.Metric != "output_tok_s_per_gpu" || *row.Reference != 100 || *row.Candidate != 110 {
		t.Errorf("rows %+v, want 100 against 110 per GPU", c.Rows)
	}
	_, err := tryCompare(CompareOptions{PerGPU: true}, "output_tok_s=1", "gpus= output_tok_s=1")
	wantError(t, err, "needs the GPU count of b")
}

func TestWarnsOfADifferenceInWarmUp(t *testing.T) {
	const cold, warm = `output_tok_s=1 spec={"workloads":[{}]}`, `output_tok_s=4 spec={"workloads":[{"warmup":20}]}`
	wantMention(t, mustCompare(t, CompareOptions{}, cold, warm).Warnings, "warm-ups differ (the default against --warmup 20)")
	for _, other := range []string{warm, "output_tok_s=4"} {
		if quiet := mustCompare(t, CompareOptions{}, warm, other).Warnings; len(quiet) > 0 {
			t.Errorf("against %s: got the warnings %q", other, quiet)
		}
	}
}

func TestWarnsOfOtherExplanations(t *testing.T) {
	for candidate, want := range map[string]string{
		"source=guidellm":        "source tools differ",
		"token_source=chunks":    "token_source differs",
		"completed=1000":         "request counts differ (200 against 1000)",
		"completed=199 failed=1": "failure rates differ",
		"prefix_hit_rate=0.6":    "prefix cache hits differ (0% against 60%",
		"mean_output_tokens=90":  "replies differ in length",
		"launch_cmd=":            "b: the flags are unknown",
		"launch_cmd=,":           "b: the launches have unknown flags",
		"warnings=busy":          "b: busy",
	} {
		const shared = "output_tok_s=1 token_source=usage prefix_hit_rate=0 mean_output_tokens=128 "
		wantMention(t, mustCompare(t, CompareOptions{}, shared, shared+candidate).Warnings, want)
		if quiet := mustCompare(t, CompareOptions{}, shared, shared).Warnings; len(quiet) > 0 {
			t.Fatalf("equal sides got warnings: %v", quiet)
		}
	}
}

func TestARunIsNeverComparedWithItself(t *testing.T) {
	nightly := new(rowtest.Diary).Select("name=nightly commit=aaaaaaa,bbbbbbb,bbbbbbb,ccccccc output_tok_s=1,2,2,3")
	single := func(ref string, i int) schema.Selection {
		return schema.Selection{Ref: ref, Single: true, Rows: nightly.Rows[i : i+1]}
	}
	c, err := Compare([]schema.Selection{nightly, single("latest", 3)}, CompareOptions{})
	if err != nil || *c.Rows[0].Reference != 2 || c.Rows[0].NReference != 2 || *c.Rows[0].Candidate != 3 {
		t.Fatalf("got %+v, %v", c, err)
	}
	wantMention(t, c.Notes, "nightly: left out 1 run with another setup than the newest (engine_commit)")

	part := schema.Selection{Ref: "commit=bbbbbbb", Rows: nightly.Rows[1:3]}
	whole := schema.Selection{Ref: "early", Rows: nightly.Rows[:3]}
	if c, err = Compare([]schema.Selection{whole, part}, CompareOptions{}); err != nil || *c.Rows[0].Reference != 1 {
		t.Errorf("overlapping filters: %+v, %v", c, err)
	}
	_, err = Compare([]schema.Selection{single("latest", 3), single("nightly~0", 3)}, CompareOptions{})
	wantError(t, err, "never compared with itself")
	_, err = Compare([]schema.Selection{nightly, nightly}, CompareOptions{})
	wantError(t, err, "named twice")
}

func TestDifferencesLeaveOutWhatCannotMatter(t *testing.T) {
	c := mustCompare(t, CompareOptions{},
		"output_tok_s=1 commit=52be12c tp=1 flags.port=1 flags.max-num-seqs=256 flags.block-size=16 env.HF_HOME=a",
		"output_tok_s=1 commit=52be12c99 driver=580 flags.port=2 flags.max-num-seqs=512 flags.block-size=16 env.NCCL_P2P_LEVEL=SYS")
	const want = "[driver unset → 580 flags.max-num-seqs 256 → 512 env.NCCL_P2P_LEVEL unset → SYS]"
	if got := fmt.Sprint(c.Differences); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestEqualSpeedShowsWhatOneConcurrencyHides(t *testing.T) {
	// a gives 2,500 − 20 × speed; b gives 2,000 − 20 × speed, yet has more at c=64.
	c := mustCompare(t, CompareOptions{},
		"| concurrency=4 user_tok_s=100 output_tok_s=500 | concurrency=64 user_tok_s=50 output_tok_s=1500 "+
			"| concurrency=256 user_tok_s=5 output_tok_s=1400",
		"| concurrency=4 user_tok_s=80 output_tok_s=400 | concurrency=64 user_tok_s=10 output_tok_s=1800")
	if len(c.EqualSpeed) != 3 || c.EqualSpeed[0].UserTokS != 50 || c.EqualSpeed[2].UserTokS != 80 {
		t.Fatalf("got %+v, want speeds from 50 to 80", c.EqualSpeed)
	}
	for _, at := range c.EqualSpeed {
		wantNear(t, "the reference", at.Reference, 2500-20*at.UserTokS)
		wantNear(t, "the candidate", at.Candidate, 2000-20*at.UserTokS)
	}
}

func TestABrokenReferenceExcusesNoCandidate(t *testing.T) {
	const downLastNight = "status=ok,ok,ok,failed output_tok_s=100,101,99,"
	for _, c := range [][3]string{
		{downLastNight, "output_tok_s=50", "worse in output_tok_s"},
		{downLastNight, "status=failed", "worse in status"},
		{"status=failed", "output_tok_s=50", "none of the default metrics"},
	} {
		wantMention(t, mustCompare(t, CompareOptions{Gate: true}, c[0], c[1]).Gate.Reasons, c[2])
	}
}
