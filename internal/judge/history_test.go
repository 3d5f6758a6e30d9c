package judge

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
)

// nearly lists n values that scatter by half a percent around a level.
func nearly(level float64, n int) string {
	values := make([]string, n)
	for i := range values {
		values[i] = fmt.Sprintf("%.1f", level*(1+0.007*math.Sin(2.4*float64(i))))
	}
	return strings.Join(values, ",")
}

// historyOf gives each throughput a night with a commit and a job of its own, from c0.
func historyOf(t *testing.T, throughputs ...string) *History {
	t.Helper()
	var nights []string
	for i, value := range strings.Split(strings.Join(throughputs, ","), ",") {
		night := fmt.Sprintf("name=nightly commit=c%d. tags.job=%[1]d output_tok_s=%s", i, value)
		if value == "" {
			night += " status=failed model="
		}
		nights = append(nights, night)
	}
	h, err := NewHistory(new(rowtest.Diary).Select(nights...), nil)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestTheRangeOfAStepHoldsTheOutlierThatBeganIt(t *testing.T) {
	for outlier, want := range map[string]string{"891": "c25...c26.", "850": "c25...c27."} {
		h := historyOf(t, nearly(1000, 26), outlier, nearly(930, 8))
		if len(h.Changes) != 1 || h.Changes[0].CommitRange != want {
			t.Errorf("after %s, got %+v", outlier, h.Changes)
		}
	}
	// One night on, the step is not yet lasting, and must not be put a night early.
	h := historyOf(t, nearly(1000, 26), "850,930")
	if len(h.Changes) > 0 && h.Changes[0].PreviousRunID != h.Series[0].Points[25].RunID {
		t.Errorf("got %+v", h.Changes)
	}
}

func TestHistoryReportsTheFirstBadNight(t *testing.T) {
	h := historyOf(t, nearly(1000, 10), "900")
	if len(h.Failing) != 1 || h.Failing[0].State != StateRegressed || *h.Failing[0].CommitRange != "c9...c10." {
		t.Errorf("got %+v", h.Failing)
	}
	if h := historyOf(t, nearly(1000, 10), "900,1000"); len(h.Failing) > 0 {
		t.Errorf("a mended series is failing: %+v", h.Failing)
	}
}

func TestHistoryReportsNightsThatMeasuredNothing(t *testing.T) {
	h := historyOf(t, nearly(1000, 10), ",,,,")
	if len(h.Series) != 1 || len(h.Failing) != 1 || h.Failing[0].State != StateBroken || h.Failing[0].BadRuns != 5 {
		t.Errorf("got %+v", h.Failing)
	}
}

func TestAnEpisodeIsNotTwoChanges(t *testing.T) {
	for _, apart := range []string{"600,602,599", "300,800,550", "1400,1300"} {
		h := historyOf(t, nearly(1000, 60), apart, nearly(1000, 60))
		runs := 1 + strings.Count(apart, ",")
		if len(h.Changes) > 0 || len(h.Episodes) != 1 || h.Episodes[0].Runs != runs || h.Episodes[0].CommitRange != "c59...c60." {
			t.Errorf("%s: changes %+v, episodes %+v", apart, h.Changes, h.Episodes)
		}
	}
	h := historyOf(t, nearly(1000, 30), "970,968,971,969", nearly(1000, 6))
	if len(h.Changes) > 0 || len(h.Episodes) != 1 {
		t.Errorf("a mild one: changes %+v, episodes %+v", h.Changes, h.Episodes)
	}
	for _, lasting := range [][2]string{{nearly(600, 8), nearly(1000, 20)}, {nearly(600, 3), nearly(850, 20)}} {
		if h := historyOf(t, nearly(1000, 20), lasting[0], lasting[1]); len(h.Changes) != 2 || len(h.Episodes) > 0 {
			t.Errorf("%s: changes %+v, episodes %+v", lasting, h.Changes, h.Episodes)
		}
	}
}

func TestHistoryHasASeriesForEachGPU(t *testing.T) {
	var nights []string
	for range 4 {
		nights = append(nights, "name=nightly gpu=H100,H200,B200 output_tok_s=1000,1480,2200")
	}
	h, err := NewHistory(new(rowtest.Diary).Select(nights...), nil)
	if err != nil || len(h.Series) != 3 || len(h.Changes)+len(h.Failing) > 0 {
		t.Fatalf("got %+v, %v", h, err)
	}
	if s := h.Series[0]; len(s.Points) != 4 || s.Points[0].Value != 2200 || h.Title(s.Key) != "nightly on 1× B200" {
		t.Errorf("the first series is %s: %+v", h.Title(s.Key), s.Points)
	}
}

func TestATagOfEveryRunIsNoCause(t *testing.T) {
	h, err := NewHistory(new(rowtest.Diary).Select("tags.job=1,2,3,3,4 tags.rack=a output_tok_s="+nearly(1000, 5),
		"tags.job=5,6,7 tags.rack=b tags.baseline=accept, output_tok_s="+nearly(800, 3)), nil)
	if err != nil || len(h.Changes) != 1 || fmt.Sprint(h.Changes[0].Differences) != "[tags.rack a → b]" {
		t.Errorf("got %+v, %v", h.Changes, err)
	}
}

func TestNightsWithNamesOfTheirOwnAreOneHistory(t *testing.T) {
	var nights []string
	for i, value := range strings.Split(nearly(1000, 16)+","+nearly(500, 4), ",") {
		nights = append(nights, fmt.Sprintf("name=n%d source=csv commit=c%[1]d. output_tok_s=%s", i, value))
	}
	selection := new(rowtest.Diary).Select(nights...)
	h, err := NewHistory(selection, nil)
	if err != nil || len(h.Series) != 1 || len(h.Changes) != 1 || h.Changes[0].CommitRange != "c15...c16." {
		t.Fatalf("got %+v, %v", h, err)
	}
	if len(h.Failing) != 1 || h.Failing[0].BadRuns != 4 || h.Failing[0].Name != "n0 … n19" {
		t.Errorf("failing: %+v", h.Failing)
	}
	if selection.Rows[0].Name != "n0" {
		t.Errorf("the caller's run is now named %s", selection.Rows[0].Name)
	}
}

func TestWhichNamesAHistoryJoins(t *testing.T) {
	for notation, want := range map[string]string{
		"name=a,b,c,d gpu=H100,B200,H100,B200":      "a … c on 1× H100; b … d on 1× B200",
		"name=a,b,a,b":                              "a; b",
		"name=a,b,c,b,d":                            "a … d; b; c",
		"name=a,b input_tokens=128,4096":            "a; b",
		"name=s/n=1,s/n=2":                          "s/n=1; s/n=2",
		"name=s/n=1,s/n=2,t/n=1,t/n=2":              "s/n=1 … t/n=1; s/n=2 … t/n=2",
		"name=a,b,c source=csv flags.x=1,2,3":       "a; b; c",
		"name=a,b,c source=csv flags.x=1,1,2":       "ref",
		"name=a,b,c flags.x=1,2,3":                  "ref",
		"name=a,b,c model=m,,m status=ok,failed,ok": "ref",
	} {
		selection := new(rowtest.Diary).Select("output_tok_s=1000 " + notation)
		selection.Ref = "ref"
		h, err := NewHistory(selection, nil)
		if err != nil {
			t.Fatal(err)
		}
		var titles []string
		for _, s := range h.Series {
			titles = append(titles, h.Title(s.Key))
		}
		if got := strings.Join(titles, "; "); got != want {
			t.Errorf("%s: got %s, want %s", notation, got, want)
		}
	}
}

func TestSetupsOfOneMomentAreNoHistory(t *testing.T) {
	selection := new(rowtest.Diary).Select("name=a,b,c output_tok_s=1000,700,400")
	for i := range selection.Rows {
		selection.Rows[i].StartedAt = rowtest.Start
	}
	h, err := NewHistory(selection, nil)
	if err != nil || len(h.Series) != 3 || len(h.Failing) > 0 {
		t.Errorf("got %+v, %v", h, err)
	}
}
