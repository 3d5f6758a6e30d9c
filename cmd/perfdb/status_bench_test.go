package main

import (
	"os/exec"
	"strconv"
	"testing"
	"time"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// BenchmarkStatusBesideCheck times status on a year of 50 series, and one check of one of them,
// in turns and from the start of the process.
func BenchmarkStatusBesideCheck(b *testing.B) { statusBesideCheck(b, func(*schema.Result) {}) }

// BenchmarkStatusOfSearches is the same where each run is a search.
func BenchmarkStatusOfSearches(b *testing.B) {
	statusBesideCheck(b, func(row *schema.Result) {
		row.Spec = `{"find_max":true,"slo":["ttft_p99_ms<=60000"]}`
		row.SearchStep = schema.StepProbe
	})
}

func statusBesideCheck(b *testing.B, edit func(*schema.Result)) {
	const series, nights = 50, 365
	dir := b.TempDir()
	warehouse, err := store.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	for s := range series {
		setup := testbed.Run(0).Results[0].Setup
		bundles := make([]schema.Bundle, nights)
		for night := range bundles {
			// Every run has noise of its own, around the speed of the first name.
			started := time.Now().AddDate(0, 0, night-nights)
			rows := testbed.Run((s*nights + night) * 5 * testbed.RunsPerName).Results
			for i := range rows {
				rows[i].Name, rows[i].Setup = "series-"+strconv.Itoa(s), setup
				rows[i].EngineCommit = schema.HashID(night)
				rows[i].StartedAt = started
				edit(&rows[i])
				rows[i].Derive()
			}
			bundles[night].Results = rows
		}
		if _, err := warehouse.Put(bundles...); err != nil {
			b.Fatal(err)
		}
	}
	timed := func(args ...string) time.Duration {
		command := exec.CommandContext(b.Context(), "perfdb", append(args, "--db", dir)...)
		start := time.Now()
		output, err := command.CombinedOutput()
		if err != nil && command.ProcessState.ExitCode() != exitGateFailed {
			b.Fatalf("%v: %v\n%s", args, err, output)
		}
		return time.Since(start)
	}
	timed("list") // builds the pack
	var status, check time.Duration
	for b.Loop() {
		status += timed("status")
		check += timed("check", "series-7", "--against", "series-7")
	}
	b.ReportMetric(status.Seconds()/float64(b.N), "s/status")
	b.ReportMetric(check.Seconds()/float64(b.N), "s/check")
	b.ReportMetric(status.Seconds()/check.Seconds(), "status/check")
}
