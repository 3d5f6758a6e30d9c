package lab

import (
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"perfdb/internal/plan/spec"
	"perfdb/internal/sim"
	"perfdb/schema"
)

func TestAnExporterThatFailsChangesNoIDAndFailsNoRun(t *testing.T) {
	b := newBench(t)
	server, err := sim.Listen(b.address, sim.Config{Fixed: quick})
	b.check(err)
	defer server.Close()
	measure := func(urls ...string) schema.Result {
		run := b.open(b.trial("a", "", spec.Flags{"gpu-metrics": urls}))
		b.launch(run)
		return b.publish(run, schema.RunComplete)[0]
	}
	absent := "http://me:hunter2pass@" + b.address + "/absent?token=hunter2token"
	with, off := measure(absent), measure(absent, "off")
	text, err := with.MarshalJSON()
	b.check(err)
	if with.Status != schema.StatusOK || !strings.Contains(string(text), "GPU power and energy are not recorded") ||
		strings.Contains(string(text), "hunter2") {
		t.Errorf("got %s", text)
	}
	if with.SetupID != off.SetupID || with.WorkloadID != off.WorkloadID || strings.Contains(strings.Join(off.Warnings, ""), "GPU power") {
		t.Errorf("with it off, got %+v", off)
	}
}

func TestEnergyInRealTime(t *testing.T) {
	if os.Getenv("PERFDB_DRILLS") == "" {
		t.Skip("set PERFDB_DRILLS=1 for 20 s of load")
	}
	b := newBench(t)
	server, err := sim.Listen(b.address, sim.Config{GPUs: sim.GPUs{PerEngine: 2, Unused: 2, Refresh: 100 * time.Millisecond}})
	b.check(err)
	defer server.Close()
	run := b.open(b.trial("a", "", spec.Flags{
		"gpu-metrics": {server.URL + sim.GPUMetricsPath}, "gpus": {"2"}, "concurrency": {"64"}, "rate": {"10"},
		"requests": {"200"}, "input-tokens": {"256"}, "output-tokens": {"64"},
	}))
	b.launch(run)
	row := b.publish(run, schema.RunComplete)[0]
	if row.JoulesPerOutputToken == nil {
		t.Fatalf("no figure: %q", row.Warnings)
	}
	var start time.Time
	b.check(b.Warehouse.ScanSamples(row.RunID, func(samples ...schema.Sample) error {
		for _, sample := range samples {
			if sample.GPUPowerW != nil {
				start = sample.SampledAt.Add(-time.Duration(sample.ElapsedS * float64(time.Second)))
			}
		}
		return nil
	}))
	firstMS, lastMS, tokens := math.Inf(1), 0.0, 0
	b.check(b.Warehouse.ScanRequests(row.RunID, func(requests ...schema.Request) error {
		for _, r := range requests {
			firstMS, lastMS = min(firstMS, *r.StartMS), max(lastMS, *r.StartMS+*r.E2E)
			tokens += *r.OutputTokens
		}
		return nil
	}))
	at := func(ms float64) time.Time { return start.Add(time.Duration(ms * float64(time.Millisecond))) }
	truth := server.Joules(at(firstMS), at(lastMS)) / float64(tokens)
	t.Logf("%.4f J a token, and the truth is %.4f", *row.JoulesPerOutputToken, truth)
	if math.Abs(*row.JoulesPerOutputToken/truth-1) > 0.03 {
		t.Error("that is over 3% off")
	}
}
