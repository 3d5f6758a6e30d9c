package ingest

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

const closedLoad = "load:\n  type: concurrent\n  stages: [{concurrency_level: 4, num_requests: 2}]\n"

// importWithConfig returns the row of a stage at concurrency 4, and the path of its config.
func importWithConfig(t *testing.T, config string) (schema.Result, string) {
	t.Helper()
	folder := folderOf(t, "stage_0_lifecycle_metrics.json", fixture(t, "inference-perf.json"), "config.yaml", config)
	return onlyRun(t, ReadPaths([]string{folder}, Options{})).Rows()[0], filepath.Join(folder, "config.yaml")
}

func randomData(input string) string {
	return "data: {type: random, input_distribution: {" + input + "}, output_distribution: {type: fixed, mean: 9}}\n"
}

func TestAConfigIsOneWorkloadWhetherRunOrImported(t *testing.T) {
	seen := map[string]string{}
	for _, config := range []string{
		randomData("mean: 128, std_dev: 0"),
		randomData("mean: 128, std_dev: 20, min: 64, max: 256"),
		randomData("mean: 128, variance: 6.25, min: 0"),
		randomData("mean: 128"),
		randomData("type: lognormal, mean: 128, std_dev: 20"),
		randomData("type: uniform, min: 20, max: 60, mean: 512"),
		randomData("mean: 128, std_dev: 0") + "server: {ignore_eos: false}\n",
		"data: {type: random, input_distribution: {type: fixed, mean: 9}, output_distribution: {mean: 50, std_dev: 5}}\n",
	} {
		imported, path := importWithConfig(t, closedLoad+"api: {type: chat, streaming: true}\n"+config)
		s, err := spec.Load(path, nil)
		if err != nil {
			t.Fatal(err)
		}
		job, err := s.Job()
		if err != nil {
			t.Fatal(err)
		}
		measured := job.Points[0].Workload(job.Plan)
		if imported.WorkloadID != measured.WorkloadID {
			t.Errorf("%s%s", config, cmp.Diff(measured, imported.Workload))
		}
		if other, twice := seen[imported.WorkloadID]; twice {
			t.Errorf("one workload for\n%s%s", other, config)
		}
		seen[imported.WorkloadID] = config
	}
}

func TestADistributionChangesNoRunID(t *testing.T) {
	fixed, _ := importWithConfig(t, closedLoad+randomData("mean: 128, std_dev: 0"))
	varied, _ := importWithConfig(t, closedLoad+randomData("type: uniform, min: 20, max: 60, mean: 128"))
	if fixed.RunID != varied.RunID || *varied.InputTokens != 40 {
		t.Errorf("ids %s and %s, with %d tokens", fixed.RunID, varied.RunID, *varied.InputTokens)
	}
}

func TestAConfigThatPerfdbCannotRunStillDescribesItsReports(t *testing.T) {
	row, path := importWithConfig(t, closedLoad+"server: {model_name: m, new_key: 1}\napi: {streaming: false}\n"+
		randomData("type: skew_normal, mean: 128, std_dev: 20"))
	if _, err := spec.Load(path, nil); err == nil {
		t.Error("perfdb would run it")
	}
	holds(t, "the row", "model=m; input_tokens=128; workload_options.input_distribution~skew_normal",
		func(name string) string { return cell(&row, name) })
}
