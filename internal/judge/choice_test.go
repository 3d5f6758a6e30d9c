package judge

import (
	"math"
	"slices"
	"testing"
	"time"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// tonight compares a name with its own newest run.
func tonight(t *testing.T, options CompareOptions, notations ...string) *Comparison {
	t.Helper()
	nights := new(rowtest.Diary).Select(notations...)
	newest := schema.Selection{Ref: "newest", Single: true, Rows: nights.Newest()}
	c, err := Compare([]schema.Selection{nights, newest}, options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTonightIsHeldAgainstTheNightsBefore(t *testing.T) {
	const commits = "commit=c1,c2,c3,c4,c5,c6,c7,c8 "
	for name, test := range map[string]struct {
		nights   string
		launches int
	}{
		"a new commit each night":   {commits + "output_tok_s=1000,1004,998,1002,999,1001,997,960", 7},
		"since the last change":     {commits + "output_tok_s=500,502,998,1002,999,1001,997,960", 5},
		"without a stalled night":   {commits + "output_tok_s=1000,300,998,1002,999,1001,997,960", 6},
		"without other flags":       {commits + "flags.x=1,1,2 output_tok_s=1000,1004,998,1002,999,1001,997,960", 5},
		"without an excluded night": {commits + "tags.baseline=exclude, output_tok_s=1000,1004,998,1002,999,1001,997,960", 6},
	} {
		row := tonight(t, CompareOptions{}, test.nights).Rows[0]
		if row.NReference != test.launches || row.Verdict != Worse || math.Abs(*row.Reference-1000) > 1 {
			t.Errorf("%s: %d launches at %.0f, %s; want %d at 1000, worse",
				name, row.NReference, *row.Reference, row.Verdict, test.launches)
		}
	}
}

func TestTonightIsHeldAgainstItsOwnGPU(t *testing.T) {
	c := tonight(t, CompareOptions{Gate: true},
		"gpu=H100,B200,H100,B200,H100 flags.x=1,2,1,2,2 output_tok_s=1000,2000,1002,2004,999")
	if c.Sides[0].Setup.GPU != "H100" || c.Rows[0].NReference != 2 || !c.Gate.Passed {
		t.Errorf("held against %d launches on %s: %+v", c.Rows[0].NReference, c.Sides[0].Setup.GPU, c.Gate)
	}
}

func TestLikeIsPairedWithLike(t *testing.T) {
	c := mustCompare(t, CompareOptions{},
		"quantization=fp8 model=m-fp8 engine=sglang,trtllm gpus=8 output_tok_s=1000,700",
		"quantization=fp4 model=m-fp4 engine=sglang gpus=8,4 output_tok_s=1270,1030")
	wantNear(t, "the change", *c.Rows[0].ChangePct, 27)
	wantMention(t, c.Notes, "b: of its 2 setups, took the one that is like the other side (gpu_count=8)")
}

func TestARefOfUnlikeSetupsMustBeNarrowed(t *testing.T) {
	for name, test := range map[string]struct {
		a, b string
		gate bool
		want string
	}{
		"two pairs":     {a: "gpus=4,8", b: "gpus=4,8", want: "a holds 2 setups (gpu_count=8; gpu_count=4)"},
		"no pair":       {a: "gpus=8", b: "gpus=2,4", want: "such as name=b,gpu_count=4"},
		"half like":     {a: "gpu=H100,B200 gpus=4,8", b: "gpu=H100 gpus=8", want: "a holds 2 setups"},
		"other names":   {a: "gpus=8", b: "name=x,y flags.n=1,2", want: "such as y"},
		"part of a set": {a: "gpu=H100", b: "gpu=H100,B200", gate: true, want: "would pass the others unseen"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tryCompare(CompareOptions{Gate: test.gate}, "output_tok_s=1 "+test.a, "output_tok_s=1 "+test.b)
			wantError(t, err, test.want)
		})
	}
}

func TestFilesCopiedTogetherHaveNoNewest(t *testing.T) {
	var diary rowtest.Diary
	a := diary.Select("name=a flags.n=1 output_tok_s=100")
	b := diary.Select("name=b flags.n=1,2 flags.x=1 output_tok_s=110,300")
	reference := func() float64 {
		c, err := Compare([]schema.Selection{b, a}, CompareOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return *c.Rows[0].Reference
	}
	wantNear(t, "a day apart, the reference", reference(), 300)
	b.Rows[1].StartedAt = b.Rows[0].StartedAt.Add(time.Millisecond)
	b.Rows[1].Origins = map[string]string{"started_at": schema.OriginFileTime}
	wantNear(t, "dated by their files, the reference", reference(), 110)
}

func TestEqualSpeedIsNotReadOffAFlatEnd(t *testing.T) {
	const flat = "| concurrency=4 user_tok_s=53 output_tok_s=210 | concurrency=8 user_tok_s=50 output_tok_s=400 "
	const faster = "| concurrency=4 user_tok_s=76 output_tok_s=300 | concurrency=64 user_tok_s=25 output_tok_s=1600"
	c := mustCompare(t, CompareOptions{}, flat+"| concurrency=32 user_tok_s=30 output_tok_s=960", faster)
	if len(c.EqualSpeed) != 3 || slices.ContainsFunc(c.EqualSpeed, func(e EqualSpeed) bool { return e.UserTokS > 50 }) {
		t.Errorf("got %+v, want three speeds up to 50", c.EqualSpeed)
	}
	if c := mustCompare(t, CompareOptions{}, flat, faster); len(c.EqualSpeed) > 0 {
		t.Errorf("a curve that is flat throughout gave %+v", c.EqualSpeed)
	}
}

func TestAColumnThatIsNoMetricGetsAChangeAndNoVerdict(t *testing.T) {
	var options CompareOptions
	for _, name := range []string{"Prefix_Hit_Rate", "preemptions"} {
		column, err := ComparableNamed(name)
		if err != nil {
			t.Fatal(err)
		}
		options.Metrics = append(options.Metrics, column)
	}
	options.Gate = true
	c := mustCompare(t, options, "prefix_hit_rate=0.1,0.3 preemptions=0", "prefix_hit_rate=0.6 preemptions=12")
	wantNear(t, "the change", *c.Rows[0].ChangePct, 200)
	wantMention(t, c.Summary, "b vs a: prefix_hit_rate 0.2 → 0.6, preemptions 0 → 12")
	if c.Rows[0].Verdict != NoVerdict || c.Gate.Passed {
		t.Errorf("the verdict is %s and the gate %+v", c.Rows[0].Verdict, c.Gate)
	}
	_, err := ComparableNamed("model")
	wantError(t, err, "unknown metric")
}

func TestAnExcludedRunStandsOnlyForARefWithoutOthers(t *testing.T) {
	gate := CompareOptions{Gate: true}
	c := mustCompare(t, gate, "flags.x=1,1,2 tags.baseline=,,exclude output_tok_s=1000,1000,400", "output_tok_s=500")
	wantNear(t, "the change", *c.Rows[0].ChangePct, -50)
	wantMention(t, c.Notes, "a: left out 1 run tagged baseline=exclude")

	c = mustCompare(t, gate, "output_tok_s=1000", "flags.x=1,2 tags.baseline=,exclude output_tok_s=500,1000")
	wantNear(t, "the change of a candidate", *c.Rows[0].ChangePct, -50)

	c = mustCompare(t, gate, "tags.baseline=exclude output_tok_s=400", "output_tok_s=500")
	wantNear(t, "the change from a run that is named singly", *c.Rows[0].ChangePct, 25)

	nights := new(rowtest.Diary).Select("tags.baseline=exclude, output_tok_s=400,500")
	_, err := Compare([]schema.Selection{nights, {Ref: "newest", Single: true, Rows: nights.Newest()}}, gate)
	wantError(t, err, "or tagged baseline=exclude")
}

func TestTonightIsHeldAgainstItsOwnConfig(t *testing.T) {
	const usual = "output_tok_s=1000,1000,1000,1000"
	for name, test := range map[string]struct {
		between   string
		reference float64
	}{
		"a slow experiment":         {"flags.x=1 output_tok_s=400", 1000},
		"several slow ones":         {"flags.x=1,1,2 output_tok_s=400", 1000},
		"a fast experiment":         {"flags.x=1 output_tok_s=1500", 1000},
		"a config that has lasted":  {"flags.x=1 output_tok_s=1500,1500", 1500},
		"configs that take turns":   {"flags.x=1,2,,1,2 output_tok_s=1500,1500,1000,1500,1500", 1000},
		"an experiment that failed": {"flags.x=1 status=failed", 1000},
	} {
		c := tonight(t, CompareOptions{Gate: true}, usual, test.between, "output_tok_s=500")
		wantNear(t, "after "+name+", the reference", *c.Rows[0].Reference, test.reference)
		if c.Gate.Passed {
			t.Errorf("after %s, a halved night passed", name)
		}
	}
	c := tonight(t, CompareOptions{}, usual, "flags.x=1,,1 output_tok_s=500,1000,500")
	wantNear(t, "for a config without a good run, the reference", *c.Rows[0].Reference, 1000)

	const main, pr = "flags.x=1,1,2 output_tok_s=1000,1000,400", "flags.x=1 output_tok_s=500"
	wantNear(t, "in a gate, the reference", *mustCompare(t, CompareOptions{Gate: true}, main, pr).Rows[0].Reference, 1000)
	wantNear(t, "of two names, the reference", *mustCompare(t, CompareOptions{}, main, pr).Rows[0].Reference, 400)
}

func TestAPassAgainstARegressedReferenceWarns(t *testing.T) {
	const good = "commit=c1,c2,c3,c4 output_tok_s=1000,1004,998,1002"
	c := tonight(t, CompareOptions{Gate: true}, good, "commit=c5,c6,c7 output_tok_s=500,501,500")
	wantMention(t, c.Warnings, "test had itself failed its series' gate in its last 2 runs")
	wantMention(t, c.Warnings, "perfdb check")

	for _, later := range []string{"output_tok_s=1000", "tags.baseline=accept, output_tok_s=500,501,500"} {
		c := tonight(t, CompareOptions{Gate: true}, good, "commit=c5,c6,c7 "+later)
		if !c.Gate.Passed || len(c.Warnings) > 0 {
			t.Errorf("%s: the gate is %+v, with %q", later, c.Gate, c.Warnings)
		}
	}
}
