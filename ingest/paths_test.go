package ingest

import (
	"path/filepath"
	"strings"
	"testing"
)

// onlyRun returns the one file that has runs, and wants the others skipped.
func onlyRun(t *testing.T, files []File) (found File) {
	t.Helper()
	for _, file := range files {
		if !skipped(file) && found.Path != "" {
			t.Fatalf("%s was read as well as %s: %v", file.Path, found.Path, file.Err)
		} else if !skipped(file) {
			found = file
		}
	}
	if len(found.Runs) != 1 {
		t.Fatalf("%s has %d runs: %v", found.Path, len(found.Runs), found.Err)
	}
	return found
}

func inferencePerfFolder(t *testing.T, lastStage string) string {
	stage := fixture(t, "inference-perf.json")
	return folderOf(t,
		"stage_9_lifecycle_metrics.json", stage,
		"stage_10_lifecycle_metrics.json", lastStage,
		"summary_lifecycle_metrics.json", strings.Replace(stage, "48.0", "50.0", 1),
		"per_request_lifecycle_metrics.json", fixture(t, "inference-perf-requests.json"),
		"config.yaml", fixture(t, "inference-perf-config.yaml"))
}

func TestInferencePerfFolderIsOneRun(t *testing.T) {
	folder := inferencePerfFolder(t, strings.Replace(fixture(t, "inference-perf.json"), `"concurrency": 4`, `"concurrency": 8`, 1))
	named, _ := filepath.Glob(filepath.Join(folder, "*"))
	for _, paths := range [][]string{{folder}, named} {
		file := onlyRun(t, ReadPaths(paths, Options{}))
		wantRows(t, file, "name=reports; model=acme/Tern-8B; engine=vllm; output_tokens=100; point=0; concurrency=4", "point=1; concurrency=8")
		wantRequests(t, file.Runs[0], "point=0; input_tokens=10", "point=0; request=1", "point=1; request=0; start_ms=0; input_tokens=30", "point=1; start_ms=1000")
		wantNothingPrivate(t, file)
	}
	summary := ReadPaths([]string{filepath.Join(folder, "summary_lifecycle_metrics.json")}, Options{})
	wantRows(t, summary[0], "name=summary_lifecycle_metrics; model=acme/Tern-8B; output_tok_s=50")
}

func TestADamagedStageHoldsBackItsRun(t *testing.T) {
	for _, file := range ReadPaths([]string{inferencePerfFolder(t, `{"load_summary": {`)}, Options{}) {
		if damaged := strings.Contains(file.Path, "stage_10"); file.Runs != nil || skipped(file) == damaged {
			t.Errorf("%s has %d runs and the error %v", file.Path, len(file.Runs), file.Err)
		}
	}
}

func TestAIPerfFolderIsOneRun(t *testing.T) {
	summary := fixture(t, "aiperf.json")
	file := onlyRun(t, ReadPaths([]string{folderOf(t,
		"profile_export_aiperf.json", summary,
		"profile_export_aiperf.csv", "Metric,avg\nTime to First Token (ms),60.00\n\nMetric,Value\nBenchmark Duration (sec),0.50\nRequest Count,2.00\nOutput Token Throughput (tokens/sec),480.00\nRequest Throughput (requests/sec),4.00\n",
		"profile_export.jsonl", fixture(t, "aiperf-requests.jsonl"),
		"phases/warmup/profile_export_aiperf.json", strings.Replace(summary, "480.0", "99.0", 1),
		"phases/profiling/profile_export_aiperf.json", summary,
	)}, Options{}))
	wantRows(t, file, "model=acme/Tern-8B; output_tok_s=480")
	wantRequests(t, file.Runs[0], "ttft_ms=50", "start_ms=250")
}

func TestALogBesideItsJSONCountsOnce(t *testing.T) {
	result, log := fixture(t, "vllm.json"), fixture(t, "vllm-console.log")
	file := onlyRun(t, ReadPaths([]string{folderOf(t, "bench.log", log, "out/result.json", result, ".cache/other.log", fixture(t, "aicr.log"))}, Options{}))
	wantRows(t, file, "name=result")
	for _, file := range ReadPaths([]string{folderOf(t, "bench.log", strings.Replace(log, "512.00", "512.01", 1), "result.json", result)}, Options{}) {
		wantRows(t, file, "concurrency=8")
	}
}
