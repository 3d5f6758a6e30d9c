package view

import (
	"fmt"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func TestARateRunShowsWhatWasAchieved(t *testing.T) {
	const served = "request_per_s=4.25 avg_active=12.5 output_tok_s=120 "
	for load, want := range map[string]string{
		"rate=5 concurrency=": "offered/s=5.00 achieved/s=4.25 in flight=12.5 ",
		"concurrency=16":      "requests=200 output tok/s=120 ",
	} {
		table := Points(new(rowtest.Diary).Runs(served + load))[0].Table
		var got strings.Builder
		for i, column := range table.Columns {
			fmt.Fprintf(&got, "%s=%s ", column.Title, table.Rows[0][i].Text)
		}
		if !strings.Contains(got.String(), want) {
			t.Errorf("got %q, want %q", &got, want)
		}
	}
}

func TestBrokenRulesAreNamed(t *testing.T) {
	slo, _ := schema.ParseRules("ttft_p99_ms<=200,output_tok_s>=1000")
	for point, want := range map[string]string{
		"ttft_p99_ms=200 output_tok_s=1000": "",
		"status=failed":                     "",
		"phase=prefill ttft_p99_ms=100":     "",
		"output_tok_s=1000":                 "ttft_p99_ms was not measured",
		"ttft_p99_ms=900 output_tok_s=1000": "ttft_p99_ms is 900, which is 700 over its limit of 200",
		"ttft_p99_ms=220 output_tok_s=750": "ttft_p99_ms is 220, which is 20.0 over its limit of 200 (10.0%); " +
			"output_tok_s is 750, which is 250 under its limit of 1,000 (25.0%)",
	} {
		got := ""
		for _, line := range BrokenSLO(new(rowtest.Diary).Runs(point), slo) {
			_, got, _ = strings.Cut(line.Text, " breaks the SLO: ")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", point, got, want)
		}
	}
}
