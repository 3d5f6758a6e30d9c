package main

import (
	"bytes"
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"perfdb/internal/test/rowtest"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// stored KEY=VALUE… puts made-up runs into the story's warehouse, in the notation of package rowtest.
func stored(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(storeMadeUp(ts.Getenv("PERFDB_DB"), strings.Join(args, " ")))
}

func storeMadeUp(dir, notation string) error {
	warehouse, err := store.Open(dir)
	if err != nil {
		return err
	}
	earlier, _ := filepath.Glob(filepath.Join(dir, "results", "*"))
	diary := rowtest.Diary{Days: len(earlier)}
	var bundles []schema.Bundle
	for _, run := range schema.SplitRuns(diary.Runs(notation)) {
		bundles = append(bundles, schema.Bundle{Results: run})
	}
	_, err = warehouse.Put(bundles...)
	return err
}

// decodeCommand runs a command that must succeed, and decodes the JSON that it prints.
func decodeCommand(t *testing.T, into any, args ...string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	sys := system{stdout: &stdout, stderr: &stderr, getenv: func(string) string { return "" }, now: time.Now}
	if code := execute(t.Context(), append(args, "--json"), sys); code != 0 {
		t.Fatalf("perfdb %v: exit %d: %s", args, code, &stderr)
	}
	if err := json.Unmarshal(stdout.Bytes(), into); err != nil {
		t.Fatal(err)
	}
}

type changeRow struct {
	WorkloadID string   `json:"workload_id"`
	Metric     string   `json:"metric"`
	Reference  float64  `json:"reference"`
	Candidate  float64  `json:"candidate"`
	ChangePct  *float64 `json:"change_pct"`
	NReference int      `json:"n_reference"`
	NCandidate int      `json:"n_candidate"`
}

func TestCompareMacroGivesTheCommandsChanges(t *testing.T) {
	db := t.TempDir()
	const both = "ttft_p50_ms=50,70,55 goodput_per_s=2,0,3 "
	for _, notation := range []string{
		"name=a flags.max-num-seqs=1 output_tok_s=5", // another setup than the newest
		"name=a launch_id=x,x,y " + both +
			"| output_tok_s=100,110,90 | concurrency=32 output_tok_s=200,210,190" +
			"| input_tokens=1000 output_tok_s=10,11,12 | input_tokens=1040 output_tok_s=13" +
			"| input_tokens=4000 concurrency=1 output_tok_s=7 | input_tokens=4000 concurrency=2 output_tok_s=8" +
			"| input_tokens=8000 dataset=other workload_options.dataset_hash=1 output_tok_s=3" +
			"| input_tokens=9000 workload_options.prefix=1 output_tok_s=3 | concurrency=64 output_tok_s=300" +
			"| concurrency= rate=4 output_tok_s=40 | concurrency=128 status=ok,ok,failed output_tok_s=400,405,",
		"name=b " + both +
			"| output_tok_s=120,125,130 | concurrency=32 api= output_tok_s=190,180,185" +
			"| input_tokens=1010 output_tok_s=20,21,22" + // nearer to 1000 than to 1040
			"| input_tokens=4000 concurrency= output_tok_s=9" + // could be either load
			"| input_tokens=8000 output_tok_s=4 | input_tokens=9000 output_tok_s=4" +
			"| concurrency=64 status=ok,ok,failed output_tok_s=310,320," +
			"| concurrency=8 rate=4 output_tok_s=41 | concurrency=128 status=failed,ok,ok output_tok_s=,410,420",
		"name=a flags.max-num-seqs=2 tags.baseline=exclude output_tok_s=6",
	} {
		if err := storeMadeUp(db, notation); err != nil {
			t.Fatal(err)
		}
	}
	var command struct{ Rows []changeRow }
	decodeCommand(t, &command, "compare", "a", "b", "--db", db, "--metric", "output_tok_s,goodput_per_s,ttft_p50_ms")
	var macro []changeRow
	decodeCommand(t, &macro, "sql", "--db", db, "from compare('a', 'b') where metric <> 'output_tok_s_per_gpu'")

	want := map[[2]string]changeRow{}
	for _, row := range command.Rows {
		if row.Metric != "status" && row.Metric != "failed_pct" {
			want[[2]string{row.WorkloadID, row.Metric}] = row
		}
	}
	if len(want) != 5*3 || len(macro) != len(want) {
		t.Fatalf("the command has %d rows and the macro %d, want 15", len(want), len(macro))
	}
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }
	for _, got := range macro {
		w, ok := want[[2]string{got.WorkloadID, got.Metric}]
		if !ok || !near(got.Reference, w.Reference) || !near(got.Candidate, w.Candidate) || !near(*got.ChangePct, *w.ChangePct) ||
			got.NReference != w.NReference || got.NCandidate != w.NCandidate {
			t.Errorf("the macro has %+v, the command %+v", got, w)
		}
	}
}
