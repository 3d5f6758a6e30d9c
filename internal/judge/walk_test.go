package judge

import (
	"strings"
	"testing"
	"time"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// verdictsOf writes a letter for each run, in order: new, ok (.), regressed or broken.
func verdictsOf(rows []schema.Result) string {
	letters := map[State]string{StateNew: "n", StateOK: ".", StateRegressed: "R", StateBroken: "B"}
	steps := stepsByRun(rows)
	var text strings.Builder
	for _, r := range schema.SplitRuns(rows) {
		text.WriteString(letters[steps[r[0].RunID].State])
	}
	return text.String()
}

func TestTheLawOfTheGate(t *testing.T) {
	const (
		fourPoints = "output_tok_s=1000,1005,995 | concurrency=1 | concurrency=16 | concurrency=64 | concurrency=256"
		neverUp    = "status=failed model= engine= gpus="
	)
	for name, c := range map[string]struct {
		nights []string
		want   string
	}{
		"a flag that halves it": {
			[]string{steadyNights, "flags.x=1 output_tok_s=500,501,499,500,502,500"}, "n.......RRRRRR"},
		"a slow experiment, then a drop": {
			[]string{steadyNights, "flags.x=1 output_tok_s=400", "output_tok_s=500,1000"}, "n.......RR."},
		"a fast experiment raises no other config's limit": {
			[]string{steadyNights, "flags.x=1 output_tok_s=1500", "flags.y=1 output_tok_s=1000", "output_tok_s=1000"}, "n.........."},
		"a config is held to its own history": {
			[]string{steadyNights, "flags.x=1 output_tok_s=1500,1000"}, "n........R"},
		"a new config each night cannot walk the level down": {
			[]string{steadyNights, "flags.x=1,2,3,4,5 output_tok_s=990,960,930,900,870"}, "n........RRRR"},
		"a new config each night follows an improvement": {
			[]string{steadyNights, "flags.x=1,2,3,4 output_tok_s=1500,1505,1495,1000"}, "n..........R"},
		"of configs that take turns, a new one inherits from the most alike": {
			[]string{"flags.x=1,2,1,2,1,2,1 flags.y=,1,,1,,1, output_tok_s=1000,1500,1001,1501,999,1499,1000", "flags.x=3 flags.y=1 output_tok_s=1004", "flags.x=3 output_tok_s=1004"},
			"n......R."},
		"a bad first night licenses no failed requests": {
			[]string{"output_tok_s=1000 completed=40,100,100,100,85,85 failed=60,0,0,0,15,15"}, "n...BB"},
		"noise from the nights around an early change is forgotten": {
			[]string{"output_tok_s=1000,1480,1116,1504,1519,1501,1510,1495,1000"}, "n.......R"},
		"points that vanish": {
			[]string{fourPoints, "concurrency=1 output_tok_s=1000,1001,1002"}, "n..BBB"},
		"points that a person lets go": {
			[]string{fourPoints, "concurrency=1 output_tok_s=1000,1001,1002 tags.baseline=,accept,"}, "n..B.."},
		"a point that was let go is checked when it returns": {
			[]string{fourPoints, "concurrency=1 output_tok_s=1000 tags.baseline=accept", "| concurrency=1 output_tok_s=1000 | concurrency=64 output_tok_s=500"},
			"n...R"},
		"a metric that vanishes": {
			[]string{"output_tok_s=1000,1001 ttft_p99_ms=200", "output_tok_s=1000,1001,1002"}, "n.BBB"},
		"a latency of zero": {
			[]string{"output_tok_s=1000 ttft_p99_ms=200,201,0,0"}, "n.BB"},
		"a point that never worked": {
			[]string{"| output_tok_s=1000,1001,1002,1000 tags.baseline=,,accept, | concurrency=64 status=failed tags.baseline=,,accept,"}, "BB.."},
		"a server that is never restarted": {
			[]string{"launch_id=one output_tok_s=1000,1010,990,1005,995,820,821,819,820,822,820,818"}, "n....RRRRRRR"},
		"a drop on the second night": {
			[]string{"output_tok_s=1000,501,500,501,500,501,500,501"}, "nRRRRRRR"},
		"a lucky night does not loosen a young gate": {
			[]string{"output_tok_s=1000,1400,667,1000,667"}, "n.R.R"},
		"a stalled first night is outgrown": {
			[]string{"output_tok_s=500,1000,1005,667"}, "n..R"},
		"a drop that a provisional limit let through is found later": {
			[]string{"output_tok_s=1000,1005,995,1000,920,925,915,920,922"}, "n.....RRR"},
		"three GPU types": {
			[]string{"gpu=H100,H200,B200,H100,H200,B200,H100,H200,B200 output_tok_s=600,1000,1500,601,1001,1501,600,700,1500"}, "nnn....R."},
		"another spelling of the GPU, or none, starts nothing afresh": {
			[]string{steadyNights, "gpu=NVIDIA-H200, output_tok_s=500,500"}, "n.......RR"},
		"a server that never started": {
			[]string{steadyNights, neverUp, "output_tok_s=1000"}, "n.......B."},
		"a run that could be of either series": {
			[]string{"gpu=H100,H200, output_tok_s=600,1000,300"}, "nnB"},
		"an accepted crash accepts nothing": {
			[]string{steadyNights, neverUp + " tags.baseline=accept", "output_tok_s=500"}, "n.......BR"},
		"an excluded run is judged, and counts in nothing": {
			[]string{steadyNights, "output_tok_s=2000,2000,2000,500 tags.baseline=exclude", "output_tok_s=1000"}, "n..........R."},
	} {
		selection := new(rowtest.Diary).Select(c.nights...)
		if got := verdictsOf(selection.Rows); got != c.want {
			t.Errorf("%s: the verdicts are %s, want %s", name, got, c.want)
		}
	}
}

func TestAcceptingKeepsTheNoise(t *testing.T) {
	b := mustBaseline(t, BaselineOptions{}, steadyNights, "output_tok_s=800 tags.baseline=accept")
	if limit := b.Limits[0]; limit.Center != 800 || *limit.Min != 777 || limit.Provisional || len(b.NoiseRunIDs) != 8 || len(b.RunIDs) != 1 {
		t.Errorf("the floor is %g around %g, from %v with the noise of %v", *limit.Min, limit.Center, b.RunIDs, b.NoiseRunIDs)
	}
}

func statusOf(t *testing.T, options StatusOptions, nights ...string) Status {
	t.Helper()
	statuses := Statuses(new(rowtest.Diary).Select(nights...).Rows, options)
	if len(statuses) != 1 {
		t.Fatalf("%d series", len(statuses))
	}
	return statuses[0]
}

func TestTheCommitRangeHoldsTheCulprit(t *testing.T) {
	good := steadyNights + " commit=aaaaaaa"
	for name, c := range map[string]struct{ before, want string }{
		"a bad night":   {"output_tok_s=700 commit=bbbbbbb", "aaaaaaa..bbbbbbb"},
		"a crash":       {"status=failed commit=bbbbbbb", "aaaaaaa..ccccccc"},
		"a false alarm": {"output_tok_s=975 commit=bbbbbbb", "aaaaaaa..ccccccc"},
		"an experiment": {"output_tok_s=700 commit=bbbbbbb flags.x=1", "aaaaaaa..ccccccc"},
	} {
		status := statusOf(t, StatusOptions{}, good, c.before, "output_tok_s=700,701 commit=ccccccc,ddddddd")
		if status.State != StateRegressed || orZero(status.CommitRange) != c.want || *status.LastGoodRunID != "000008abcdef0123" {
			t.Errorf("after %s: %s at %s", name, status.State, orZero(status.CommitRange))
		}
		wantNear(t, "the change", *status.ChangePct, 100*(701/1000.98-1))
	}
}

func TestARunThatIsSlowAndBrokenIsTracedByItsSpeed(t *testing.T) {
	status := statusOf(t, StatusOptions{}, steadyNights+" commit=aaaaaaa", "status=failed commit=bbbbbbb",
		"output_tok_s=700,701 commit=ccccccc,ddddddd", "output_tok_s=700 failed=100 commit=eeeeeee")
	if status.State != StateBroken || orZero(status.CommitRange) != "aaaaaaa..ccccccc" {
		t.Errorf("%s at %s", status.State, orZero(status.CommitRange))
	}
	if status.BadRuns != 4 || status.BeforeFirstBad != 1 {
		t.Errorf("%d bad runs, %d of them before the first of its kind", status.BadRuns, status.BeforeFirstBad)
	}
}

func TestStatusOfASeries(t *testing.T) {
	const twoConfigs = "flags.x=1,2,1,2,1,2 output_tok_s=1000,1001,1002,1000,1001,999"
	options := StatusOptions{MaxAge: 30 * 24 * time.Hour, Now: rowtest.Start.AddDate(0, 0, 20)}
	for name, c := range map[string]struct {
		nights  []string
		state   State
		changed bool
	}{
		"the first night":                    {[]string{"output_tok_s=1000"}, StateNew, true},
		"a good night":                       {[]string{steadyNights}, StateOK, false},
		"the first bad night":                {[]string{steadyNights, "output_tok_s=700"}, StateRegressed, true},
		"the second":                         {[]string{steadyNights, "output_tok_s=700,700"}, StateRegressed, false},
		"mended":                             {[]string{steadyNights, "output_tok_s=700,1000"}, StateOK, true},
		"an excluded run hides nothing":      {[]string{steadyNights, "output_tok_s=700,1000 tags.baseline=,exclude"}, StateRegressed, true},
		"one of two configs in turn":         {[]string{twoConfigs, "flags.x=1,2 output_tok_s=700,1000"}, StateRegressed, true},
		"one of them with a slow new flag":   {[]string{twoConfigs, "flags.x=3,2,3,2,3,2 output_tok_s=500,1000,500,1000,500,1000"}, StateRegressed, false},
		"one of them, and the other retried": {[]string{twoConfigs, "flags.x=1,2,2 output_tok_s=700,1000,1000 started_at=2025-01-07T02:00:00Z,2025-01-07T03:00:00Z,2025-01-07T05:00:00Z"}, StateRegressed, true},
		"a config that was given up":         {[]string{steadyNights, "flags.x=1,1, output_tok_s=1000,700,1000"}, StateOK, true},
		"an experiment between nights":       {[]string{steadyNights, "flags.x=1,,1, output_tok_s=700,1000,700,1000"}, StateOK, true},
		"a bad night, and none since":        {[]string{"output_tok_s=1000,700 started_at=2024-01-01T00:00:00Z,2024-01-02T00:00:00Z"}, StateRegressed, false},
		"no start time":                      {[]string{"output_tok_s=1000 started_at="}, StateStale, false},
		"a crash":                            {[]string{steadyNights, "status=failed model= gpus="}, StateBroken, true},
		"more failed requests than once":     {[]string{steadyNights, "output_tok_s=1000 failed=50"}, StateBroken, true},
	} {
		if status := statusOf(t, options, c.nights...); status.State != c.state || status.Changed != c.changed {
			t.Errorf("%s: %s, changed %t", name, status.State, status.Changed)
		}
	}
}

func TestACrashOfUnknownSeriesIsReportedUntilEachHasRunAgain(t *testing.T) {
	var diary rowtest.Diary
	rows := diary.Select("gpu=H100,H200 output_tok_s=600,1000", "status=failed gpu=", "gpu=H100 output_tok_s=600").Rows
	if statuses := Statuses(rows, StatusOptions{}); len(statuses) != 3 || statuses[0].State != StateBroken {
		t.Errorf("got %+v", statuses)
	}
	rows = append(rows, diary.Runs("gpu=H200 output_tok_s=1000")...)
	if statuses := Statuses(rows, StatusOptions{}); len(statuses) != 2 || statuses[0].State != StateOK {
		t.Errorf("got %+v", statuses)
	}
}

func TestARetryUnderANewNameIsStillHeldToTheOldOnes(t *testing.T) {
	all := new(rowtest.Diary).Select("name=n1,n2,n3,n4,n4 output_tok_s=1000,1005,995,500,501")
	wantLevel(t, mustBaseline(t, BaselineOptions{Checked: all.Newest()}, "name=n1,n2,n3,n4,n4 output_tok_s=1000,1005,995,500,501"), 1000, 3)
}

func TestAConfigThatReturnsToALowLevelIsWarnedOf(t *testing.T) {
	nights := []string{"flags.x=1 output_tok_s=500,501,499", steadyNights, "flags.x=1 output_tok_s=502"}
	b := mustBaseline(t, BaselineOptions{Checked: new(rowtest.Diary).Select(nights...).Newest()}, nights...)
	wantLevel(t, b, 500, 3)
	wantMention(t, b.Warnings, "50% below theirs")
}

func TestWhichRunsOfASeriesAreChecked(t *testing.T) {
	for nights, want := range map[string]int{
		"output_tok_s=1000,500,1000":                                                                           1,
		"output_tok_s=1000,500,1000 tags.baseline=,,exclude":                                                   2,
		"output_tok_s=1000,500,1000 started_at=2025-01-01T00:00:00Z,2025-01-02T00:00:00Z":                      2,
		"output_tok_s=1000,500,1000 started_at=2025-01-01T00:00:00Z,2025-01-02T00:00:00Z,2099-01-01T00:00:00Z": 2,
	} {
		if members := Members(new(rowtest.Diary).Select(nights), rowtest.Start.AddDate(1, 0, 0)); len(members) != want {
			t.Errorf("%s: %d runs are checked, want %d", nights, len(members), want)
		}
	}
}

func TestAnImportThatIsNowReadMoreFullyKeepsItsLimits(t *testing.T) {
	gate := Gate{Baseline: mustBaseline(t, BaselineOptions{}, steadyNights+" source=inference-perf")}
	for tonight, want := range map[string]string{
		"source=inference-perf output_tok_s=1000": "",
		"source=inference-perf output_tok_s=900":  "output_tok_s at",
		"source=perfdb output_tok_s=1000":         "output_tok_s at",
	} {
		check := gate.Check(new(rowtest.Diary).Select("workload_options.input_distribution=normal " + tonight))
		if wantMention(t, check.Reasons(), want); check.Passed != (want == "") {
			t.Errorf("%s: passed is %t", tonight, check.Passed)
		}
	}
}

func TestMustCatch(t *testing.T) {
	for name, c := range map[string]struct {
		history, tonight, want string
	}{
		"a sharp gate":             {steadyNights, "output_tok_s=1000", ""},
		"a provisional one":        {"output_tok_s=1000", "output_tok_s=1000", "finds a drop in throughput of 16.8%"},
		"one that was outgrown":    {steadyNights, "output_tok_s=1500", "too blunt"},
		"one on latency alone":     {"ttft_p99_ms=100,100", "ttft_p99_ms=100", "no limit on throughput"},
		"a point without a limit":  {steadyNights, "output_tok_s=1000 | | concurrency=64", "no limit on throughput"},
		"one on a noisier machine": {"output_tok_s=1000,1060,950,1030,960,1050,940", "output_tok_s=1000", "too blunt"},
	} {
		gate := Gate{Baseline: mustBaseline(t, BaselineOptions{}, c.history), MustCatch: 0.1}
		check := gate.Check((&rowtest.Diary{Days: 100}).Select(c.tonight))
		if wantMention(t, check.Problems, c.want); check.Passed != (c.want == "") {
			t.Errorf("%s: passed is %t for %v", name, check.Passed, check.Problems)
		}
	}
}

func TestAMisspeltKeyOfABaselineFileIsNamed(t *testing.T) {
	const limit = `"metric": "output_tok_s", "min": 900`
	for file, want := range map[string]string{
		`{"format": 1, "limits": [{` + limit + `, "concurency": 256}]}`:              `limit 1: unknown key "concurency"; did you mean concurrency?`,
		`{"format": 1, "limits": [{` + limit + `, "isl": 8192}]}`:                    `unknown key "isl"; write input_tokens`,
		`{"format": 1, "limits": [{` + limit + `, "users": 8}]}`:                     `unknown key "users"`,
		`{"format": 1, "limits": [{` + limit + `, "Min": 1}]}`:                       `"Min" is given twice`,
		`{"format": 1, "limits": [{` + limit + `}], "limits": [{` + limit + `}]}`:    `"limits" is given twice`,
		`{"format": 1, "setup": {"gpu_cont": 8}, "limits": [{` + limit + `}]}`:       `setup: unknown key "gpu_cont"`,
		`{"format": 1, "limit": [{` + limit + `}], "limits": [{` + limit + `}]}`:     `unknown key "limit"`,
		`{"format": 1, "limits": [{` + limit + `}, {` + limit + `, "datset": "x"}]}`: `limit 2: unknown key "datset"`,
	} {
		_, err := ParseBaseline([]byte(file))
		wantError(t, err, want)
	}
	b, err := ParseBaseline([]byte(`{"format": 1, "note": "ours", "limits": [{` + limit + `, "comment": "agreed", "_ticket": 7},
		{"metric": "ttft_p99_ms", "min": 100}]}`))
	if err != nil {
		t.Fatal(err)
	}
	wantMention(t, b.Warnings, "limit 2, on ttft_p99_ms, is on the side")
}
