package view

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"perfdb/internal/judge"
	"perfdb/internal/slo"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func comparedAll(t *testing.T, byID bool, notations ...string) Judged {
	t.Helper()
	var diary rowtest.Diary
	var sides []schema.Selection
	for _, notation := range notations {
		side := diary.Select(notation)
		if byID {
			side.Ref = side.Rows[0].RunID[:6]
		}
		sides = append(sides, side)
	}
	c, err := judge.Compare(sides, judge.CompareOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return Comparison(c, false, Page)
}

func TestTheFirstLineHidesNoWorseCandidate(t *testing.T) {
	const reference, faster = "name=a output_tok_s=100", "name=b output_tok_s=200"
	for last, want := range map[string]string{
		"name=c output_tok_s=50":                       "✗ 1 of 2 candidates did worse than a: c.",
		"name=c output_tok_s=200 failed=90":            "✗ 1 of 2 candidates did worse than a: c.",
		"name=c output_tok_s=200 flags.max-num-seqs=9": "b vs a: ",
	} {
		if got := comparedAll(t, false, reference, faster, last).Verdict[0].Text; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", last, got, want)
		}
	}
}

func TestIDsOfOneNameSayWhatTellsThemApart(t *testing.T) {
	got := comparedAll(t, true, "tp=4 output_tok_s=100", "tp=8 output_tok_s=200").Verdict[0].Text
	if !strings.HasPrefix(got, "000002 (tp8) vs 000001 (tp4): ") {
		t.Error(got)
	}
}

func TestAQuantizationIsOneDifference(t *testing.T) {
	for candidate, want := range map[string][]string{
		"quantization=fp8 flags.quantization=fp8":  {"quantization|bf16|fp8"},
		"quantization=int4 flags.quantization=awq": {"quantization|bf16|int4", "flags.quantization|–|awq"},
	} {
		c := compared(t, judge.CompareOptions{}, "name=a quantization=bf16 output_tok_s=1", "name=b output_tok_s=1 "+candidate)
		if got := outline(SetupDifferences(c)); !slices.Equal(got, want) || len(c.Differences) != 2 {
			t.Errorf("got %q of %v, want %q", got, c.Differences, want)
		}
		if got := changesText(c.Differences); strings.Count(got, "→") != len(want) {
			t.Error(got)
		}
	}
}

func TestACommentsLaunchHasItsVariables(t *testing.T) {
	judged := comparedAll(t, false, "name=a output_tok_s=1", "name=b output_tok_s=1 env.NCCL_P2P_LEVEL=SYS")
	if got := outline(judged.Launches); !slices.Contains(got, "NCCL_P2P_LEVEL=SYS serve") {
		t.Errorf("%q", got)
	}
}

func TestTheStarIsExplainedOnce(t *testing.T) {
	c := compared(t, judge.CompareOptions{}, "name=a output_tok_s=100", "name=b output_tok_s=150")
	answers := judge.Fidelity{Ref: "b"}
	answers.Top1Agreement, answers.Provisional = new(0.99), true
	c.Fidelity = []judge.Fidelity{answers}
	judged := Comparison(c, false, Terminal)
	for _, blocks := range []Blocks{slices.Concat(judged.Evidence, judged.Details[0].Folded), Fidelity(answers)} {
		if text := strings.Join(outline(blocks), "\n"); strings.Count(text, "* provisional") != 1 {
			t.Error(text)
		}
	}
}

func TestTheReferencesWarningsDoNotHideACandidates(t *testing.T) {
	var remarks judge.Remarks
	for _, failure := range [][2]string{{"a", "1"}, {"a", "2"}, {"a", "3"}, {"b", "190"}} {
		remarks.Warn(judge.Doubt{Rank: judge.Serious, Text: failure[1] + " of 200 failed"}.Of(failure[0]))
	}
	want := []string{"a: 1 of 200 failed", "a: 2 of 200 failed; and 1 more like it", "b: 190 of 200 failed"}
	if got := SeriousWarnings(remarks).Shown; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCapacityTellsSetupsOfOneNameApart(t *testing.T) {
	rows := new(rowtest.Diary).Runs("name=grid flags.a=1,2,2 flags.b=1,1,2 output_tok_s=300,200,100 request_per_s=1 ttft_p99_ms=100")
	rules, _ := slo.Parse("ttft_p99_ms<=500")
	c, err := judge.NewCapacities([]schema.Selection{{Rows: rows}}, judge.CapacityOptions{SLO: rules})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, row := range c.Rows {
		got = append(got, setupName(row, c.Rows))
	}
	if want := []string{"grid (a=1 b=1)", "grid (a=2 b=1)", "grid (a=2 b=2)"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !strings.HasPrefix(c.Warnings[0], "grid: ") {
		t.Errorf("the setup is no side of %q", c.Warnings)
	}
}

func TestCheckTellsConfigsOfOneNameApart(t *testing.T) {
	var checks []*judge.Check
	for _, row := range new(rowtest.Diary).Runs("name=n gpu=H200,H200,H100 flags.x=1,2,2") {
		checks = append(checks, &judge.Check{RunID: row.RunID, Name: row.Name, Setup: row.Setup})
	}
	if got, want := checkedLabels(checks), []string{"n (x=1)", "n (x=2)", "n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPointThatDidNotWorkIsSaidPlainly(t *testing.T) {
	rules, _ := slo.Parse("output_tok_s>=1")
	for status, want := range map[string]string{"failed": "the point failed", "over_capacity": "the point was over capacity"} {
		check := judge.Gate{Rules: rules}.Check(new(rowtest.Diary).Select("status=" + status))
		if got := check.Rows[0].Reason; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAYearsChartFitsTheTerminal(t *testing.T) {
	nights := make([]judge.Observation, 365)
	for i := range nights {
		nights[i].Value, nights[i].StartedAt = float64(1000+i), new(rowtest.Start.AddDate(0, 0, i))
	}
	for columns, want := range map[int]int{60: 60, 80: 80, 200: 92, 0: 92} {
		widest := 0
		for line := range strings.SplitSeq(chart(nights, nil, columns), "\n") {
			widest = max(widest, utf8.RuneCountInString(line))
		}
		if widest != want {
			t.Errorf("in %d columns it takes %d, want %d", columns, widest, want)
		}
	}
}
