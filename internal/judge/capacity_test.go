package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func TestCapacityIsThatOfThePresentLevel(t *testing.T) {
	for _, test := range []struct {
		before   []int
		words    string // of the newest run
		newest   int
		want     float64
		launches int
		remark   string
	}{
		{[]int{40, 40}, "", 40, 4000, 3, ""},
		{[]int{40, 0}, "", 40, 4000, 2, "1 run in which no load holds"},
		{[]int{40, 40}, "", 0, 0, 1, "2 runs from before the newest"},
		{[]int{40, 40, 40, 40, 40, 40, 20, 20}, "", 20, 2000, 3, "6 runs from before the last lasting change"},
		{[]int{40, 40}, "baseline=accept", 38, 3800, 1, "2 runs from before the one tagged"},
		{[]int{40, 40}, "", 20, 2000, 1, "holds far less"},
		{[]int{40, 40}, "", 80, 4000, 2, "far from the others"},
		{[]int{40, 40}, "engine_commit=bbbbbbb", 39, 3900, 1, "other software"},
	} {
		var d rowtest.Diary
		rows := append(nightsOf(&d, test.before...), searched(&d, "name=n "+test.words, test.newest, 16)...)
		c, err := NewCapacities(selectionsOf(rows), CapacityOptions{Peak: 100})
		if err != nil {
			t.Fatal(err)
		}
		got, remarks := c.Rows[0], fmt.Sprint(c.Remarks)
		if *got.OutputTokS != test.want || got.Launches != test.launches || (got.GPUs != nil) != (test.want > 0) ||
			!strings.Contains(remarks, test.remark) {
			t.Errorf("%+v: got %g from %d launches, with %s", test, *got.OutputTokS, got.Launches, remarks)
		}
	}
}

func TestANumberInANameSplitsNoSweep(t *testing.T) {
	for pattern, want := range map[string]string{
		"fp4-tp8": "fp4-tp8", "cLOAD-tp8": "c*-tp8", "tp8-cLOAD": "tp8-c*", "cLOAD/run-LOAD": "c*/run-*",
	} {
		var d rowtest.Diary
		var rows []schema.Result
		for i, load := range []int{4, 8, 16, 32} {
			name := strings.ReplaceAll(pattern, "LOAD", fmt.Sprint(load))
			words := fmt.Sprintf("name=%s source=vllm started_at=2025-01-01T02:0%d:00Z", name, i)
			rows = append(rows, d.Runs(words+atLoads(16, "", load))...)
		}
		got := CapacitiesOf(selectionsOf(rows), CapacityOptions{SLO: sloOf(t, "ttft_p99_ms<=500")})
		if len(got) != 1 || got[0].Name != want || got[0].Launches != 1 || *got[0].OutputTokS != 1600 {
			t.Errorf("%s gave %+v", pattern, got)
		}
	}
}

func TestOnlyOneKindOfTrafficIsRankedTogether(t *testing.T) {
	var d rowtest.Diary
	talks := searched(&d, "name=talks", 30, 16)
	for i := range talks {
		talks[i].Options = map[string]string{schema.OptionTurns: "3"}
		talks[i].Derive()
	}
	var contests []string
	for _, row := range CapacitiesOf(selectionsOf(searched(&d, "name=a", 20, 16), talks, searched(&d, "name=b", 40, 16)), CapacityOptions{}) {
		contests = append(contests, row.Contest())
	}
	if len(contests) != 3 || len(slices.Compact(contests)) != 2 {
		t.Errorf("got %q", contests)
	}
}

func TestAnInterruptedSearchIsLeftOutUnderAnySLO(t *testing.T) {
	for _, rules := range [][]schema.Rule{nil, sloOf(t, "ttft_p99_ms<=900"), sloOf(t, "ttft_p99_ms<=6000")} {
		var d rowtest.Diary
		// This one was interrupted only after it had confirmed its answer.
		confirmed := searched(&d, "name=n run_status=interrupted", 40, 16)
		cutShort := searched(&d, "name=n run_status=interrupted", 40, 4)[:1]
		c, err := NewCapacities(selectionsOf(slices.Concat(confirmed, cutShort)), CapacityOptions{SLO: rules})
		if err != nil {
			t.Fatal(err)
		}
		isCalledSo := slices.Contains(c.Warnings, "n: left out a sweep whose status is interrupted")
		if !slices.Equal(c.Rows[0].RunIDs, []string{confirmed[0].RunID}) || !isCalledSo {
			t.Errorf("within %v: got %v, with %q", rules, c.Rows[0].RunIDs, c.Warnings)
		}
	}
}
