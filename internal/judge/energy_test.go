package judge

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

const (
	usualSpeed = " output_tok_s=1000,1002,998,1001,999 "
	usualJoule = " joules_per_output_token=1,1.002,0.998,1.001,0.999 "
)

func TestEnergyIsComparedWhereBothSidesHaveIt(t *testing.T) {
	c := mustCompare(t, CompareOptions{}, "name=a"+usualSpeed+usualJoule,
		"name=b output_tok_s=1130,1132,1128 joules_per_output_token=0.89,0.891,0.889")
	if want := "b vs a: +13.0% output throughput; 11% less energy a token"; c.Summary[0] != want {
		t.Errorf("got %q, want %q", c.Summary[0], want)
	}
	if row := c.Rows[len(c.Rows)-1]; row.Metric != schema.MetricEnergy || row.Verdict != Better || *row.LowPct > -11 || *row.HighPct < -11 {
		t.Errorf("the last row is %+v", row)
	}
	for _, sides := range [][]string{{usualJoule, ""}, {"", usualJoule}} {
		c = mustCompare(t, CompareOptions{Gate: true}, "name=a"+usualSpeed+sides[0], "name=b"+usualSpeed+sides[1])
		if len(c.Rows) != 1 || !c.Gate.Passed || len(c.Warnings) > 0 {
			t.Errorf("with energy on one side, got %d rows, %+v and %q", len(c.Rows), c.Gate, c.Warnings)
		}
	}
}

func TestEnergyAtSomePointsIsNotTakenForAll(t *testing.T) {
	for _, reference := range []string{"| concurrency=1" + usualJoule + "| concurrency=8", usualJoule + "| concurrency=1 | concurrency=8"} {
		reference = "name=a" + usualSpeed + reference
		candidate := "name=b output_tok_s=1130,1132,1128 | concurrency=1 joules_per_output_token=0.5 | concurrency=8"
		c := mustCompare(t, CompareOptions{}, reference, candidate)
		if want := "over 2 points; 50% less energy a token at the 1 with a figure"; !strings.HasSuffix(c.Summary[0], want) {
			t.Errorf("got %q, want %q", c.Summary[0], want)
		}
		c = mustCompare(t, CompareOptions{Gate: true, Metrics: metrics(schema.MetricEnergy)}, reference, candidate)
		if c.Gate.Passed {
			t.Errorf("a gate on energy passes without it at a point: %q, against %s", c.Summary, reference)
		}
	}
}

func TestEnergyFailsOnlyAGateThatNamesIt(t *testing.T) {
	const points = "| concurrency=1 | concurrency=8"
	reference, candidate := "name=a"+usualSpeed+usualJoule+points, "name=b"+usualSpeed+"joules_per_output_token=1.3"+points
	with := mustCompare(t, CompareOptions{Gate: true}, reference, candidate)
	if !with.Gate.Passed || !strings.HasSuffix(with.Summary[0], "; 30% more energy a token") {
		t.Errorf("got %+v and %q", with.Gate, with.Summary)
	}
	wantMention(t, with.Notes, "--metric joules_per_output_token gates it")

	without := mustCompare(t, CompareOptions{Gate: true}, "name=a"+usualSpeed+points, "name=b"+usualSpeed+points)
	others, _ := json.Marshal(slices.DeleteFunc(with.Rows, func(row Row) bool { return row.Ungated }))
	if alone, _ := json.Marshal(without.Rows); string(others) != string(alone) {
		t.Errorf("energy changed the other rows from\n%s to\n%s", alone, others)
	}

	named := mustCompare(t, CompareOptions{Gate: true, Metrics: metrics(schema.MetricEnergy)}, reference, candidate)
	wantMention(t, named.Gate.Reasons, "b is worse in joules_per_output_token")
}

func TestAFailingGateSaysWhatHeldTheGPUsBack(t *testing.T) {
	const good = "name=a" + usualSpeed + "gpu_clock_mhz=1980 throttled_share=0 power_capped_share=0.9"
	for _, c := range []struct {
		tonight, want string
		passes        bool
	}{
		{"output_tok_s=700 gpu_clock_mhz=1980 throttled_share=0.4", "throttled by heat or a hardware slowdown for 40% of the time", false},
		{"output_tok_s=700 gpu_clock_mhz=1386", "ran at 1386 MHz, 30% below the 1980 of", false},
		{"output_tok_s=700 gpu_clock_mhz=1386 power_capped_share=1", "mostly at their power cap", false},
		{"output_tok_s=700 gpu_clock_mhz=1965 throttled_share=0 power_capped_share=1", "", false},
		{"output_tok_s=700", "", false},
		{"output_tok_s=1000 gpu_clock_mhz=1386 throttled_share=0.4", "", true},
	} {
		want := func(gate string, passed bool, finding *string) {
			if passed != c.passes || !strings.Contains(orZero(finding), c.want) || c.want == "" && finding != nil {
				t.Errorf("%s, %s: passed %t, with %q", c.tonight, gate, passed, orZero(finding))
			}
		}
		var diary rowtest.Diary
		past, tonight := diary.Select(good), diary.Select("name=a "+c.tonight)
		series, err := NewBaseline(past, BaselineOptions{Checked: tonight.Rows})
		if err != nil {
			t.Fatal(err)
		}
		text, _ := json.Marshal(series)
		file, err := ParseBaseline(text)
		if err != nil {
			t.Fatal(err)
		}
		for name, baseline := range map[string]*Baseline{"a REF": series, "a file": file} {
			check := Gate{Baseline: baseline}.Check(tonight)
			want("check against "+name, check.Passed, check.Throttling)
		}
		status := Statuses(slices.Concat(past.Rows, tonight.Rows), StatusOptions{})[0]
		want("status", !status.State.Fails(), status.Throttling)
		compared := mustCompare(t, CompareOptions{Gate: true}, good, "name=b "+c.tonight)
		want("compare", compared.Gate.Passed, compared.Gate.Throttling)
	}
}

func TestCapacityGivesThePowerAtTheLoadThatHolds(t *testing.T) {
	var diary rowtest.Diary
	sweep := diary.Select("output_tok_s=1000 | concurrency=8 ttft_p99_ms=100 request_per_s=10 gpu_power_w=2400" +
		"| concurrency=16 ttft_p99_ms=900 request_per_s=12 gpu_power_w=2800")
	rules, _ := schema.ParseRules("ttft_p99_ms<=500")
	row := CapacitiesOf([]schema.Selection{sweep}, CapacityOptions{SLO: rules, Peak: 25})[0]
	wantNear(t, "a replica's kW", orZero(row.KWPerReplica), 2.4)
	wantNear(t, "the fleet's kW", orZero(row.KW), 7.2)
}
