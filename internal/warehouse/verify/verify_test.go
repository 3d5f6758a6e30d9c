package verify

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func idOf(n int) string { return testbed.Run(n).Results[0].RunID }

// measured returns a run of two points whose summaries follow from its request rows.
func measured(n int) schema.Bundle {
	run := testbed.Probed(testbed.Run(n), 2)
	run.Results, run.Requests, run.Samples = run.Results[:2], nil, []schema.Sample{{Running: new(1)}}
	for point := range run.Results {
		var summary schema.Summary
		for i, request := range testbed.Requests(rand.New(rand.NewPCG(uint64(n), uint64(point))), 30, 10) {
			if request.Point = point; i == 7 {
				request.Status = schema.StatusFailed
			}
			summary.Add(&request, nil)
			run.Requests = append(run.Requests, request)
		}
		summary.Fill(&run.Results[point], 4)
	}
	return run
}

func holding(t *testing.T, runs ...schema.Bundle) *store.Warehouse {
	t.Helper()
	warehouse, err := store.Open(t.TempDir())
	check(t, err)
	_, err = warehouse.Put(runs...)
	check(t, err)
	return warehouse
}

func verified(t *testing.T, warehouse *store.Warehouse) Report {
	t.Helper()
	report, err := Warehouse(t.Context(), warehouse, func(int, int) {})
	check(t, err)
	return report
}

func wantOne(t *testing.T, warehouse *store.Warehouse, kind, path, problem string) {
	t.Helper()
	findings := verified(t, warehouse).Findings
	if len(findings) != 1 || findings[0].Kind != kind || findings[0].Path != path || !strings.Contains(findings[0].Problem, problem) || findings[0].Repair == "" {
		t.Errorf("got %+v, want %s at %s: %s", findings, kind, path, problem)
	}
}

func TestSoundRunsRaiseNoAlarm(t *testing.T) {
	imported, summaryOnly, decode, skipped := measured(1), testbed.Run(2), measured(3), measured(4)
	for i := range imported.Results {
		imported.Results[i].Source, imported.Results[i].TTFTP99 = "inference-perf", new(1.0)
		decode.Results[i].Phase, decode.Results[i].OutputTokS = schema.PhaseDecode, new(1.0)
	}
	summaryOnly.Requests = nil
	for i := range summaryOnly.Results {
		summaryOnly.Results[i].Source = "vllm-bench"
	}
	skipped.Results = append(skipped.Results, schema.Result{
		Run: skipped.Results[0].Run, Position: schema.Position{Point: 2}, Outcome: schema.Outcome{Status: schema.StatusOverCapacity},
	})
	exported := measured(6)
	exported.Requests, exported.Samples, exported.Probes = nil, nil, nil
	warehouse := holding(t, measured(0), imported, summaryOnly, decode, skipped, measured(5), exported)
	check(t, warehouse.Remove([]string{idOf(5)}))
	if report := verified(t, warehouse); len(report.Findings) > 0 || report.Runs != 6 || report.Files != 22 || report.Recomputed != 6 {
		t.Errorf("%+v", report)
	}
}

func TestWrongSummaryIsFound(t *testing.T) {
	for problem, spoil := range map[string]func(*schema.Bundle){
		"ttft_p99_ms of point 1":  func(run *schema.Bundle) { *run.Results[1].TTFTP99 *= 1.00001 },
		"output_tok_s of point 0": func(run *schema.Bundle) { *run.Results[0].OutputTokS++ },
		"failed of point 0, repeat 0 is 0, and its request rows give 1":      func(run *schema.Bundle) { *run.Results[0].Failed = 0 },
		"completed of point 1, repeat 0 is 29, and its request rows give 28": func(run *schema.Bundle) { run.Requests = run.Requests[:59] },
		"tpot_p50_ms of point 0": func(run *schema.Bundle) {
			run.Results[0].Phase, run.Results[0].TPOTP50 = schema.PhaseDecode, new(1.0)
		},
	} {
		run := measured(0)
		spoil(&run)
		warehouse := holding(t, run)
		wantOne(t, warehouse, Inconsistent, warehouse.PathOf("results", idOf(0)), problem)
	}
	run := measured(0)
	run.Requests = append(run.Requests, schema.Request{Point: 9})
	warehouse := holding(t, run)
	wantOne(t, warehouse, Inconsistent, warehouse.PathOf("requests", idOf(0)), "belong to no point")
}

func TestBadFilesAreNamed(t *testing.T) {
	for _, table := range store.Tables {
		warehouse := holding(t, measured(0), measured(1))
		path := warehouse.PathOf(table, idOf(0))
		check(t, os.Truncate(path, 300))
		wantOne(t, warehouse, Damaged, path, "parquet")
		other, err := os.ReadFile(warehouse.PathOf(table, idOf(1)))
		check(t, err)
		check(t, os.WriteFile(path, other, 0o666))
		wantOne(t, warehouse, Damaged, path, "holds rows of run")
	}
	warehouse := holding(t, measured(0))
	check(t, warehouse.Remove([]string{idOf(0)}))
	path := warehouse.TrashView().PathOf("requests", idOf(0))
	check(t, os.Truncate(path, 0))
	wantOne(t, warehouse, Damaged, path, "parquet")
}

func TestMissingAndOrphanedFiles(t *testing.T) {
	unsampled := measured(0)
	unsampled.Results[1].KVUsageMax, unsampled.Samples = new(0.5), nil
	warehouse := holding(t, unsampled)
	wantOne(t, warehouse, Missing, warehouse.PathOf("samples", idOf(0)), "was measured with samples")

	warehouse = holding(t, measured(0))
	check(t, os.Remove(warehouse.PathOf("probes", idOf(0))))
	wantOne(t, warehouse, Missing, warehouse.PathOf("probes", idOf(0)), "was measured with the fidelity probe")
	note := warehouse.LacksNote("probes", idOf(0))
	check(t, os.Mkdir(filepath.Dir(note), 0o777))
	check(t, os.WriteFile(note, nil, 0o666))
	check(t, os.Remove(warehouse.PathOf("requests", idOf(0))))
	wantOne(t, warehouse, Missing, warehouse.PathOf("requests", idOf(0)), "was measured with request rows")
	check(t, os.Remove(warehouse.PathOf("results", idOf(0))))
	wantOne(t, warehouse, Orphaned, warehouse.PathOf("samples", idOf(0)), "no results file")
	stray := filepath.Join(warehouse.Dir(), "samples", "notes.txt")
	check(t, os.Rename(warehouse.PathOf("samples", idOf(0)), stray))
	wantOne(t, warehouse, Orphaned, stray, "not a run id")
	left := filepath.Join(warehouse.Dir(), "staging", "left")
	check(t, os.Remove(stray))
	check(t, os.Mkdir(left, 0o777))
	wantOne(t, warehouse, Orphaned, left, "a perfdb that was killed")
}

func TestProbesThatARemovalLeftBehindAreNamedUntilTheyFollow(t *testing.T) {
	warehouse := holding(t, measured(0))
	check(t, warehouse.Remove([]string{idOf(0)}))
	left := warehouse.PathOf("probes", idOf(0))
	check(t, os.Rename(warehouse.TrashView().PathOf("probes", idOf(0)), left))
	wantOne(t, warehouse, Orphaned, left, "removed or restored without it")
	_, err := warehouse.Recover()
	check(t, err)
	if report := verified(t, warehouse); len(report.Findings) > 0 || report.Files != 4 {
		t.Errorf("%+v", report)
	}
}

func TestWritersRaiseNoAlarm(t *testing.T) {
	warehouse := holding(t, measured(0))
	staged, err := warehouse.Begin(idOf(99))
	check(t, err)
	var writer sync.WaitGroup
	done := make(chan struct{})
	writer.Go(func() {
		defer close(done)
		for n := 1; n < 8; n++ {
			_, err := warehouse.Put(measured(n))
			for _, change := range []func([]string) error{warehouse.Remove, warehouse.Restore} {
				if err == nil {
					err = change([]string{idOf(0)})
				}
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	defer writer.Wait()
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		default:
		}
		if findings := verified(t, warehouse).Findings; len(findings) > 0 {
			t.Fatalf("%+v", findings)
		}
	}
	_, err = staged.Publish(schema.RunComplete)
	check(t, err)
}
