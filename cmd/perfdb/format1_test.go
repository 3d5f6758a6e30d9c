package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// testdata/format1 was written by perfdb 0.1.0, and the JSON files beside its
// warehouse by pyarrow. Neither is ever made again.
func TestFormat1OpensWhole(t *testing.T) {
	overlap(t)
	d := newDrill(t)
	d.check(os.CopyFS(d.db, os.DirFS("testdata/format1/warehouse")))
	d.perfdb("verify")
	sameAsWritten := func(ignored string) {
		for table, order := range map[string]string{"results": "point, repeat", "requests": "point, repeat, request", "samples": "sampled_at"} {
			written, err := os.ReadFile("testdata/format1/" + table + ".json")
			d.check(err)
			var want, got []map[string]any
			d.check(json.Unmarshal(written, &want))
			d.check(json.Unmarshal([]byte(d.perfdb("sql", "--json", "from "+table+" order by run_id, "+order)), &got))
			for i := range min(len(got), len(want)) {
				delete(want[i], ignored)
				maps.DeleteFunc(got[i], func(column string, _ any) bool { _, known := want[i][column]; return !known })
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s: %s", table, diff)
			}
		}
	}
	sameAsWritten("")

	// A correction recomputes the ids, which must come out as they were.
	d.perfdb("tag", "name=*", "tags.absent=", "--yes")
	sameAsWritten("updated_at")
	d.perfdb("check", "measured", "--against", absolute(t, "testdata/format1/baseline.json"))
	d.perfdb("rm", "--undo")
	d.perfdb("show", "removed")
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDuckDBShellReadsTheFiles(t *testing.T) {
	peers := os.Getenv("PERFDB_PEERS")
	if peers == "" {
		t.Skip("set PERFDB_PEERS to the folder that bench/install duckdb fills")
	}
	d := newDrill(t)
	d.perfdb(append(d.measuring(), "--tag", "pr=280")...)
	shell := exec.Command(filepath.Join(peers, "duckdb", "bin", "duckdb"), "-csv", "-noheader", "-c", `
		select tags['pr'], typeof(started_at), count(*), count(gpu), (select count(ttft_ms) from 'requests/*.parquet')
		from 'results/*.parquet' group by 1, 2`)
	shell.Dir = d.db
	if got, err := shell.CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != "280,TIMESTAMP WITH TIME ZONE,3,0,48" {
		t.Errorf("%s, %v", got, err)
	}
}
