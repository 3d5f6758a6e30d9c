package ingest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sweptResult is a result as `vllm bench sweep serve` saves it, at so many tok/s.
func sweptResult(minute, number, concurrency, speed int, swept string) string {
	return fmt.Sprintf(`{"date": "20260501-09%02d00", "backend": "openai", "model_id": "acme/Tern-8B", "tokenizer_id": "t",
		"max_concurrency": %d, "duration": %g, "completed": 10, "total_input_tokens": 5100, "total_output_tokens": 1000,
		"output_throughput": %d, "mean_ttft_ms": 30, "run_number": %d, %s}`,
		minute, concurrency, 1000/float64(speed), speed, number, swept)
}

const (
	smallServer = `"max_num_seqs": 8, "enable_prefix_caching": false, "random_input_len": 512`
	largeServer = `"max_num_seqs": 64, "tensor-parallel-size": 2, "random_input_len": 512`
)

func sweepFiles() []string {
	const (
		small = "night/SERVE--max_num_seqs=8-enable_prefix_caching=False-BENCH--max_concurrency="
		large = "night/SERVE--max_num_seqs=64-tensor-parallel-size=2-BENCH--max_concurrency="
	)
	first, second := sweptResult(1, 0, 4, 100, smallServer), sweptResult(2, 1, 4, 125, smallServer)
	return []string{
		small + "4/warmup.json", sweptResult(0, -1, 4, 10, smallServer),
		small + "4/run=0.json", first,
		small + "4/run=1.json", second,
		small + "4/summary.json", "[" + first + "," + second + "]",
		small + "16/run=0.json", sweptResult(3, 0, 16, 200, smallServer),
		small + "16/run=1.failure.json", `{"run_number": 1, "error_type": "Timeout", "serve_overrides": {}}`,
		large + "4/run=0.json", sweptResult(4, 0, 4, 250, largeServer),
		"night/summary.csv", ",date,backend,model_id,tokenizer_id,max_concurrency,duration,completed,total_input_tokens," +
			"total_output_tokens,output_throughput,mean_ttft_ms,run_number,max_num_seqs,enable_prefix_caching," +
			"random_input_len,tensor-parallel-size\n" +
			"0,20260501-090100,openai,acme/Tern-8B,t,4,10.0,10,5100,1000,100.0,30.0,0,8,False,512,\n" +
			"1,20260501-090200,openai,acme/Tern-8B,t,4,8.0,10,5100,1000,125.0,30.0,1,8,False,512,\n" +
			"2,20260501-090300,openai,acme/Tern-8B,t,16,5.0,10,5100,1000,200.0,30.0,0,8,False,512,\n" +
			"3,20260501-090400,openai,acme/Tern-8B,t,4,4.0,10,5100,1000,250.0,30.0,0,64,,512,2.0\n",
	}
}

func TestASweepIsARunForEachServer(t *testing.T) {
	folder := folderOf(t, sweepFiles()...)
	options := Options{LaunchCmd: "vllm serve acme/Tern-8B --max-num-seqs 256 --max-model-len 4096", GPU: "H100"}
	file := onlyResults(t, ReadPaths([]string{folder}, options))
	const small = `name~night/max_num_seqs=8,enable_prefix_caching=false; gpu_count=1; input_tokens=512; tags.max_num_seqs=8;
		flags=map[enable-prefix-caching:false max-model-len:4096 max-num-seqs:8]; `
	wantRows(t, file,
		small+"point=0; repeat=0; concurrency=4; output_tok_s=100",
		small+"point=0; repeat=1; concurrency=4; output_tok_s=125",
		small+"point=1; repeat=0; concurrency=16; output_tok_s=200",
		`name~night/max_num_seqs=64,tensor-parallel-size=2; flags.max-num-seqs=64; tp=2; gpu_count=2; output_tok_s_per_gpu=125;
		launch_cmd~--max-num-seqs 64`)
	rows := file.Rows()
	if len(file.Runs) != 2 || rows[0].ConfigID == rows[3].ConfigID || rows[0].WorkloadID != rows[3].WorkloadID {
		t.Errorf("%d runs, of the setups %+v and %+v", len(file.Runs), rows[0].Setup, rows[3].Setup)
	}
	if rows[0].LaunchID != rows[2].LaunchID || rows[0].LaunchID == rows[3].LaunchID {
		t.Errorf("the launches are %s, %s and %s", rows[0].LaunchID, rows[2].LaunchID, rows[3].LaunchID)
	}
	summary := ReadPaths([]string{filepath.Join(folder, "night/summary.csv")}, Options{Name: "mine"})[0]
	if !slices.Equal(runIDs(summary), runIDs(file)) {
		t.Errorf("the summary gives the ids %q, and the folder %q", runIDs(summary), runIDs(file))
	}
	wantRows(t, summary, "tp=NULL; gpu_count=NULL", "repeat=1", "point=1", "name=mine/max_num_seqs=64,tensor-parallel-size=2; tp=2")
}

// onlyResults returns the one file that is not skipped.
func onlyResults(t *testing.T, files []File) File {
	t.Helper()
	kept := slices.DeleteFunc(slices.Clone(files), skipped)
	if len(kept) != 1 {
		t.Fatalf("%d files are not skipped: %+v", len(kept), kept)
	}
	return kept[0]
}

func TestASweepWithNamedCombinations(t *testing.T) {
	const swept = `"_benchmark_name": "shared", "compilation_config": {"mode": 3}, "api_key": "sk-fixture-9", "random_prefix_len": 64`
	file := onlyResults(t, readFolder(t, "SERVE--compiled-BENCH--shared/run=0.json", sweptResult(1, 0, 4, 100, swept)))
	wantRows(t, file, `name~/compiled; flags=map[compilation-config:{"mode":3}]; workload_options=map[random_prefix_len:64]`)
	wantNothingPrivate(t, file)
}

func TestADamagedResultHoldsBackItsSweep(t *testing.T) {
	files := sweepFiles()
	files[9] = files[9][:40]
	for _, file := range readFolder(t, files...) {
		if damaged := strings.HasSuffix(file.Path, "16/run=0.json"); file.Err == nil || skipped(file) == damaged {
			t.Errorf("%s has the error %v", file.Path, file.Err)
		}
	}
}

func TestASweepsCSVAsItIsSavedAgain(t *testing.T) {
	files := sweepFiles()
	text := files[len(files)-1]
	want := readText(text, Options{})
	european := strings.NewReplacer(",", ";", ".", ",", "False", "FALSE").Replace(text)
	for _, saved := range []string{european, "Monday's sweep\n\n" + text, "```csv\n" + text + "```\n"} {
		wantSameIDs(t, want, readText(saved, Options{}))
	}
	for changed, cause := range map[string]string{
		strings.Replace(text, "5100", "5,1,00", 1): "line 2: the row has 19 cells",
		text[:len(text)-12]:                        "line 5: the row has",
	} {
		if err := readText(changed, Options{}).Err; !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("the error is %v, want %s", err, cause)
		}
	}
}

func TestTheSummariesOfTwoSweepsStayApart(t *testing.T) {
	files := readFolder(t, "monday.json", sweptResult(1, 0, 4, 100, smallServer), "tuesday.json", sweptResult(2, 0, 4, 125, smallServer))
	wantRows(t, files[0], "name~monday/max_num_seqs=8; output_tok_s=100")
	wantRows(t, files[1], "name~tuesday/max_num_seqs=8; output_tok_s=125")
}

func TestARunNumberAloneMakesNoSweep(t *testing.T) {
	wantRows(t, readText(sweptResult(1, 2, 4, 100, `"note": "warm"`), Options{}), `repeat=0; tags.note=warm; extra~"run_number":2`)
}

func TestASweepsSummaryHasTheNamesOfItsFolders(t *testing.T) {
	const swept = `"_benchmark_name": "small", "max_num_seqs": 8`
	folder := folderOf(t,
		"seqs/20260501_090000/SERVE--small/summary.json", "["+sweptResult(1, 0, 4, 100, swept)+"]",
		"seqs/20260501_090000/summary.csv", "date,model_id,tokenizer_id,duration,completed,output_throughput,run_number,"+
			"_benchmark_name,max_num_seqs\n20260501-090100,acme/Tern-8B,t,10.0,10,100.0,0,small,8\n")
	whole := onlyResults(t, ReadPaths([]string{folder}, Options{}))
	summary := ReadPaths([]string{filepath.Join(folder, "seqs/20260501_090000/summary.csv")}, Options{})[0]
	wantRows(t, whole, "name=seqs/small")
	wantRows(t, summary, "name=seqs/small")
	wantSameIDs(t, whole, summary)
}

func TestAResultThatTheSweepHasYetToLabelIsSkipped(t *testing.T) {
	unlabelled := strings.Replace(sweptResult(2, 1, 4, 125, `"rtfx": 0`), `"run_number": 1,`, "", 1)
	files := readFolder(t,
		"SERVE--max_num_seqs=8/run=0.json", sweptResult(1, 0, 4, 100, smallServer),
		"SERVE--max_num_seqs=8/run=1.json", unlabelled)
	wantRows(t, onlyResults(t, files), "output_tok_s=100")
}
