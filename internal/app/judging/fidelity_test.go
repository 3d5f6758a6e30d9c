package judging

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/judge/fidelity"
	"perfdb/internal/test/rowtest"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A probedShelf is a warehouse in which a REF is a name, and Skim gives no probe unless it is asked to.
type probedShelf struct {
	warehouse.Reader
	diary rowtest.Diary
	rows  []schema.Result
	read  []string // the runs whose token rows were read
}

func (s *probedShelf) Whole() (warehouse.Reader, error) { return s, nil }

func (*probedShelf) LeftOn(string) string { return "" }

const sound = "output_tok_s=1000" + rowtest.Sound

// shelfOf gives the nth run the commit cn.
func shelfOf(notations ...string) *probedShelf {
	s := &probedShelf{}
	for i, notation := range notations {
		s.rows = append(s.rows, s.diary.Runs(fmt.Sprintf("engine_commit=c%d %s", i+1, notation))...)
	}
	return s
}

func (s *probedShelf) Select(_ context.Context, ref string) (schema.Selection, error) {
	rows := slices.DeleteFunc(slices.Clone(s.rows), func(row schema.Result) bool { return row.Name != ref })
	return schema.Selection{Ref: ref, Rows: rows}, nil
}

func (s *probedShelf) Skim(_ context.Context, _ string, columns ...string) ([]schema.Result, error) {
	rows := slices.Clone(s.rows)
	for i := 0; i < len(rows) && !slices.Contains(columns, "probe_loss"); i++ {
		rows[i].Answers = schema.Answers{}
	}
	return rows, nil
}

func (s *probedShelf) List(_ context.Context, ref string, _ warehouse.Page) ([][]schema.Result, int, error) {
	if strings.HasPrefix(ref, "probe_") {
		return nil, 1, nil
	}
	return nil, 0, nil
}

func (s *probedShelf) ScanProbes(_ context.Context, runID string, visit func(...schema.Probe) error) error {
	s.read = append(s.read, runID)
	var probes []schema.Probe
	for i := range s.rows { // each is a launch
		if s.rows[i].RunID == runID {
			probes = append(probes, rowtest.Probes(s.rows[i:])...)
		}
	}
	return visit(probes...)
}

func (*probedShelf) Related(context.Context, []schema.Result) ([]schema.Result, error) {
	return nil, nil
}
func (*probedShelf) Problems() []string { return nil }
func (*probedShelf) ScanRequests(context.Context, string, func(...schema.Request) error) error {
	return nil
}

func limitOf(t *testing.T, text string) judge.ShiftLimit {
	t.Helper()
	limit, err := judge.ParseShiftLimit(text)
	if err != nil && text != "" {
		t.Fatal(err)
	}
	return limit
}

func TestCompareJudgesTheAnswers(t *testing.T) {
	const fast = "output_tok_s=2000 "
	for _, test := range []struct {
		name, reference, candidate, limit string
		verdict                           fidelity.Verdict
		sentence, failure                 string
	}{
		{"same", sound, sound + fast, "0.1%", fidelity.Same, "output throughput; answers the same", ""},
		{"shifted", sound, sound + "tags.shift=4", "", fidelity.Shifted, "answers shifted (96.0% same top token)", ""},
		{"within the limit", sound, sound + "tags.shift=4", "5%", fidelity.Shifted, "shifted", ""},
		{"past it", sound, sound + "tags.shift=4", "2%", fidelity.Shifted, "shifted", "4% of the first choices changed in the short"},
		{"past it in KL", sound, sound + "tags.shift=4", "5%,kl=0.001", fidelity.Shifted, "shifted", "KL divergence"},
		{"past it far in", sound, sound + "tags.long_shift=10", "5%", fidelity.Shifted, "long context", "in the long context"},
		{"garbled", sound, fast + rowtest.Garbled, "", fidelity.Broken, "b vs a: answers broken (100%", "broken"},
		{"perplexed", sound, fast + rowtest.Perplexed, "", fidelity.Broken, "b vs a: answers broken (its perplexity", "broken"},
		{"garbled alone", "output_tok_s=1000", fast + rowtest.Garbled, "", fidelity.Broken, "answers broken", "broken"},
		{"a broken reference", sound + rowtest.Garbled, sound, "", fidelity.Unknown, "the reference's answers are broken", ""},
		{"no probe", sound, fast, "", fidelity.Unknown, "answers not compared", "not probed"},
		{"no reference", "output_tok_s=1000", sound, "", fidelity.Unknown, "answers not compared", ""},
		{"a limit needs one", "output_tok_s=1000", sound, "2%", fidelity.Unknown, "not compared", "--fidelity"},
		{"and needs both", "output_tok_s=1000", fast, "2%", fidelity.Unknown, "not compared", "--fidelity"},
	} {
		t.Run(test.name, func(t *testing.T) {
			runs := shelfOf("name=a "+test.reference, "name=b "+test.candidate)
			options := judge.CompareOptions{Gate: true, MaxShift: limitOf(t, test.limit)}
			c, err := Compare(t.Context(), runs, []string{"a", "b"}, options)
			if err != nil {
				t.Fatal(err)
			}
			if c.Fidelity[0].Verdict != test.verdict || !strings.Contains(c.Summary[0], test.sentence) {
				t.Errorf("%s: %s", c.Fidelity[0].Verdict, c.Summary[0])
			}
			if c.Gate.Passed != (test.failure == "") || !strings.Contains(fmt.Sprint(c.Gate.Reasons), test.failure) {
				t.Errorf("the gate: %+v", c.Gate)
			}
			if test.verdict == fidelity.Broken && c.Headline("b").Verdict == judge.Better {
				t.Error("broken answers are called better")
			}
			isWarned := strings.Contains(fmt.Sprint(c.Warnings), "--max-shift would")
			if isWarned != (test.verdict == fidelity.Shifted && test.limit == "") {
				t.Error(c.Warnings)
			}
		})
	}
}

func TestCompareWithoutProbesHasAnEmptyList(t *testing.T) {
	runs := shelfOf("name=a output_tok_s=1000", "name=b output_tok_s=1000")
	c, err := Compare(t.Context(), runs, []string{"a", "b"}, judge.CompareOptions{})
	if text, _ := json.Marshal(c); err != nil || !strings.Contains(string(text), `"fidelity":[]`) || len(runs.read) > 0 {
		t.Errorf("%v: %s", err, text)
	}
}

func TestAnEarlierRunHidesNoShiftOfTheCandidate(t *testing.T) {
	const candidate = "name=b engine_commit=x " + sound
	runs := shelfOf("name=a "+sound, candidate, candidate, candidate+"tags.shift=6")
	c, err := Compare(t.Context(), runs, []string{"a", "b"}, judge.CompareOptions{Gate: true, MaxShift: limitOf(t, "4%")})
	if err != nil || c.Gate.Passed {
		t.Errorf("%v: %+v", err, c.Fidelity)
	}
}

func (s *probedShelf) check(t *testing.T, against, limit string) *judge.Check {
	t.Helper()
	check, err := Check(t.Context(), s, CheckRequest{Ref: "test", Against: against, MaxShift: limitOf(t, limit)})
	if err != nil {
		t.Fatal(err)
	}
	return check
}

func (s *probedShelf) status(t *testing.T, limit string) judge.Status {
	t.Helper()
	statuses, err := Status(t.Context(), s, "", judge.StatusOptions{MaxShift: limitOf(t, limit)})
	if err != nil {
		t.Fatal(err)
	}
	return statuses[0]
}

func TestCheckAndStatusAgreeOnTheAnswers(t *testing.T) {
	const (
		bare    = "output_tok_s=1000 "
		accept  = " tags.baseline=accept"
		exclude = " tags.baseline=exclude"
		crash   = "status=failed"
	)
	shift := func(percent int) string { return fmt.Sprint(sound, "tags.shift=", percent) }
	garbled, perplexed := bare+rowtest.Garbled, bare+rowtest.Perplexed
	for _, test := range []struct {
		name            string
		nights          []string
		limit           string
		state           judge.State
		reason, commits string
	}{
		{"sound", []string{sound, sound}, "1%", judge.StateOK, "", ""},
		{"broken for two nights", []string{sound, sound, perplexed, perplexed}, "", judge.StateBroken, "perplexity", "c2..c3"},
		{"a crash is not its start", []string{sound, crash, garbled}, "", judge.StateBroken, "100% of its replies", "c1..c3"},
		{"broken from the first", []string{garbled}, "", judge.StateBroken, "100% of its replies", ""},
		{"and ever since", []string{garbled, garbled}, "", judge.StateBroken, "100% of its replies", ""},
		{"a fast broken night is no level", []string{"output_tok_s=9000" + rowtest.Garbled, sound, sound}, "", judge.StateOK, "", ""},
		{"garble cannot be accepted", []string{sound, garbled + accept}, "", judge.StateBroken, "100% of its replies", "c1..c2"},
		{"a higher loss can", []string{sound, perplexed + accept, perplexed}, "", judge.StateOK, "", ""},
		{"a new config inherits", []string{sound, perplexed + "flags.x=1"}, "", judge.StateBroken, "perplexity", "c1..c2"},
		{"only token rows show it", []string{sound, shift(80) + " probe_loss=2.5"}, "", judge.StateBroken, "broken", "c1..c2"},
		{"the probe stays required", []string{sound, bare, bare}, "", judge.StateBroken, "not probed", "c1..c2"},
		{"until accepted", []string{sound, bare + accept, bare}, "", judge.StateOK, "", ""},
		{"which keeps the reference", []string{sound, bare + accept, perplexed}, "", judge.StateBroken, "perplexity", "c2..c3"},
		{"another probe_id", []string{sound, sound + "probe_id=b"}, "", judge.StateBroken, "tokenizer", "c1..c2"},
		{"accepted", []string{sound, sound + "probe_id=b" + accept, sound + "probe_id=b"}, "1%", judge.StateOK, "", ""},
		{"no log probabilities", []string{sound, sound + "probe_loss="}, "", judge.StateBroken, "no log prob", "c1..c2"},
		{"a shift without a limit", []string{sound, shift(10)}, "", judge.StateOK, "", ""},
		{"creep", []string{sound, shift(2), shift(4), shift(6), shift(8), shift(10)}, "5%", judge.StateRegressed, "10% of", "c3..c4"},
		{"a shift is no noise", []string{sound, shift(6), shift(6), shift(6)}, "5%", judge.StateRegressed, "6% of", "c1..c2"},
		{"creep by new configs", []string{sound, shift(4) + " flags.x=1", shift(8) + " flags.x=2"}, "5%", judge.StateRegressed, "8% of", "c2..c3"},
		{"an accepted shift", []string{sound, shift(10) + accept, shift(12)}, "5%", judge.StateOK, "", ""},
		{"on its own night", []string{sound, shift(10) + accept}, "5%", judge.StateOK, "", ""},
		{"an excluded reference", []string{sound + exclude, shift(10), shift(10)}, "5%", judge.StateOK, "", ""},
		{"a limit needs the probe", []string{bare, bare}, "5%", judge.StateBroken, "--fidelity", ""},
		{"and a reference", []string{bare, sound}, "5%", judge.StateBroken, "no run that was probed", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			runs := shelfOf(test.nights...)
			check, status := runs.check(t, "test", test.limit), runs.status(t, test.limit)
			text := func(p *string) string { return *cmp.Or(p, new("")) }
			if status.State != test.state || !strings.Contains(text(status.Reason), test.reason) ||
				text(status.CommitRange) != test.commits {
				t.Errorf("status is %s in %q: %s", status.State, text(status.CommitRange), text(status.Reason))
			}
			if check.Passed == test.state.Fails() || check.Undecided() || text(check.CommitRange) != test.commits ||
				!strings.Contains(fmt.Sprint(check.Problems), test.reason) {
				t.Errorf("check passed: %t in %q: %v", check.Passed, text(check.CommitRange), check.Reasons())
			}
		})
	}
}

func TestANightThatFailsInItsTokenRowsSetsNoLimit(t *testing.T) {
	const fast, slow = " output_tok_s=2000", " output_tok_s=930"
	shifted, derailed := sound+"tags.shift=10", sound+"tags.shift=80 probe_loss=2.5"
	nights := func(notation string, n int) []string { return slices.Repeat([]string{notation}, n) }
	for _, test := range []struct {
		name    string
		between []string
		limit   string
		leftOut int
	}{
		{"faster", nights(shifted+fast, 5), "5%", 5},
		{"slower", nights(shifted+slow, 5), "5%", 5},
		{"broken, without a limit", nights(derailed+fast, 5), "", 5},
		{"twice", slices.Concat(nights(shifted+fast, 4), nights(sound, 2), nights(shifted+" output_tok_s=1500", 4)), "5%", 8},
		{"then mended, and as fast", slices.Concat(nights(shifted+fast, 7), nights(sound+fast, 5)), "5%", 7},
		{"within the limit", nights(sound+"tags.shift=4"+fast, 5), "5%", 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			runs := shelfOf(slices.Concat(nights(sound, 2), test.between, nights(sound, 1))...)
			healthy := &probedShelf{rows: slices.DeleteFunc(slices.Clone(runs.rows), func(row schema.Result) bool {
				return row.Tags["shift"] == "10" || row.Tags["shift"] == "80"
			})}
			got, want := runs.check(t, "test", test.limit), healthy.check(t, "test", "")
			if got.Passed != want.Passed || *got.Rows[0].Min != *want.Rows[0].Min {
				t.Errorf("the limit is %v, and %v without those nights", *got.Rows[0].Min, *want.Rows[0].Min)
			}
			if noted := strings.Contains(fmt.Sprint(got.Notes), fmt.Sprint("left out ", test.leftOut, " runs")); noted != (test.leftOut > 0) {
				t.Error(got.Notes)
			}
			if status := runs.status(t, test.limit); status.State.Fails() == want.Passed {
				t.Errorf("status is %s", status.State)
			}
			request := BaselineRequest{Ref: "test", MaxShift: limitOf(t, test.limit)}
			file, _ := Baseline(t.Context(), runs, request)
			wantFile, _ := Baseline(t.Context(), healthy, BaselineRequest{Ref: "test"})
			if *file.Limits[0].Min != *wantFile.Limits[0].Min {
				t.Errorf("the file's limit is %v, and not %v", *file.Limits[0].Min, *wantFile.Limits[0].Min)
			}
		})
	}
}

func TestOneLaunchCannotHideAmongOthers(t *testing.T) {
	for _, test := range []struct{ launch, limit, problem string }{
		{"tags.shift=4", "5%", ""},
		{"tags.shift=12", "5%", "in one of its launches, 12% of the first choices"},
		{"tags.shift=80", "", "broken: in one of its launches"},
		{"probe_loss=", "", "no log probabilities"},
	} {
		runs := shelfOf(sound, sound+"| launch_id=a | launch_id=b "+test.launch+" | launch_id=c")
		check := runs.check(t, "test", test.limit)
		if check.Passed != (test.problem == "") || !strings.Contains(fmt.Sprint(check.Problems), test.problem) {
			t.Errorf("%s: %v", test.launch, check.Reasons())
		}
	}
}

func TestAFirstNightThatWasBrokenIsNamed(t *testing.T) {
	check := shelfOf(sound+"probe_endless_replies=1", sound).check(t, "test", "")
	if !strings.Contains(fmt.Sprint(check.Warnings), "broken beside this run's (100% of its short answers do not end") {
		t.Error(check.Warnings)
	}
}

func TestHistoryAgreesWithStatusOnTokenRows(t *testing.T) {
	derailed := sound + "tags.shift=80 probe_loss=2.5 output_tok_s=2000"
	nights := []string{sound, sound, derailed, derailed, derailed, derailed, sound}
	for night, failing := range map[int]int{6: 1, 7: 0} {
		history, err := History(t.Context(), shelfOf(nights[:night]...), "test", nil)
		if err != nil || len(history.Failing) != failing {
			t.Errorf("night %d: %v, %+v", night, err, history.Failing)
		}
	}
}

func TestAnAcceptWithoutEffectIsNamed(t *testing.T) {
	check := shelfOf(sound, sound+rowtest.Garbled+"tags.baseline=accept").check(t, "test", "")
	if !strings.Contains(fmt.Sprint(check.Warnings), "baseline=accept has no effect") {
		t.Error(check.Warnings)
	}
}

func TestAProbeThatFailedIsNotCalledForgotten(t *testing.T) {
	runs := shelfOf(sound, "output_tok_s=1000")
	runs.rows[1].Spec = `{"fidelity":true}`
	if check := runs.check(t, "test", ""); !strings.Contains(fmt.Sprint(check.Problems), "its probe failed") {
		t.Error(check.Problems)
	}
}

func TestAShiftChangesTheStatusOnce(t *testing.T) {
	shifted := sound + "tags.shift=10"
	nights := []string{sound, sound, sound, shifted, shifted, sound, sound}
	for night, want := range map[int]bool{3: false, 4: true, 5: false, 6: true, 7: false} {
		if got := shelfOf(nights[:night]...).status(t, "5%"); got.Changed != want {
			t.Errorf("night %d is %s, and changed: %t", night, got.State, got.Changed)
		}
	}
}

func TestAYearOfNightsReadsFewProbes(t *testing.T) {
	runs := shelfOf(slices.Concat(slices.Repeat([]string{sound}, 200), slices.Repeat([]string{sound + "tags.shift=10"}, 165))...)
	if runs.status(t, ""); len(runs.read) > 0 {
		t.Errorf("status without a limit read %d probes", len(runs.read))
	}
	if check := runs.check(t, "test", "5%"); *check.CommitRange != "c200..c201" || len(runs.read) > 13 {
		t.Errorf("found %s with %d probes", *check.CommitRange, len(runs.read))
	}
}

func TestABaselineFileCarriesTheAnswers(t *testing.T) {
	baseline, err := Baseline(t.Context(), shelfOf(sound, sound), BaselineRequest{Ref: "test"})
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "gate.json")
	text, _ := json.Marshal(baseline)
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ night, limit, problem string }{
		{sound, "", ""},
		{sound + rowtest.Perplexed, "", "perplexity"},
		{"output_tok_s=1000", "", "not probed"},
		{sound, "2%", "not in this warehouse"},
	} {
		elsewhere := &probedShelf{diary: rowtest.Diary{Days: 9}}
		elsewhere.rows = elsewhere.diary.Runs(test.night)
		check := elsewhere.check(t, file, test.limit)
		if check.Passed != (test.problem == "") || !strings.Contains(fmt.Sprint(check.Problems), test.problem) {
			t.Errorf("%s: %v", test.night, check.Reasons())
		}
	}
}

func TestRulesAloneFailBrokenAnswers(t *testing.T) {
	rules, _ := schema.ParseRules("output_tok_s>=1")
	check, err := Check(t.Context(), shelfOf(sound+rowtest.Garbled), CheckRequest{Ref: "test", Rules: rules})
	if err != nil || check.Passed || !check.Fidelity.IsBroken() {
		t.Errorf("%v: %+v", err, check)
	}
}
