package view

import (
	"fmt"
	"strings"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/slo"
	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func TestCapacityOfAgentsIsASpeedInAClosedLoop(t *testing.T) {
	rows := new(rowtest.Diary).Runs("output_tok_s=368 request_per_s=46 ttft_p99_ms=100")
	rows[0].Concurrency = nil
	rows[0].Rate = new(24576.0)
	rows[0].Options = map[string]string{"arrival": slo.AfterReplies, schema.OptionTraceRate: "24"}
	rows[0].Derive()
	rules, _ := slo.Parse("ttft_p99_ms<=500")
	c, err := judge.NewCapacities([]schema.Selection{{Rows: rows}}, judge.CapacityOptions{SLO: rules, Peak: 300})
	if err != nil {
		t.Fatal(err)
	}
	if got := heldCell(c.Rows[0]).Text; got != "1,024× speed or more" {
		t.Errorf("it holds %q", got)
	}
	if !strings.Contains(fmt.Sprint(c.Warnings), "closed loop has no bursts") {
		t.Error(c.Warnings)
	}
}

func TestASetupThatDoesLessWorkIsNeverTheCheapest(t *testing.T) {
	light := judge.Capacity{Name: "light", Held: &schema.Workload{}, LessWork: new("skips 15")}
	for _, rows := range [][]judge.Capacity{{{Name: "whole"}, light}, {light, light}} {
		if got := capacitySentence(rows, judge.CapacityOptions{}); got != "No setup that does all of the work holds the SLO." {
			t.Error(got)
		}
	}
}
