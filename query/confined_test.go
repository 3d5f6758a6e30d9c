package query_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/query"
	"perfdb/schema"
)

func askConfined(t *testing.T, dir, text string) (string, error) {
	t.Helper()
	db, err := query.Open(dir, query.Options{MemoryLimit: "100MB"})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	rows, err := db.Confined(t.Context(), text, 3)
	if err != nil {
		return "", err
	}
	answer := fmt.Sprint(slices.Collect(rows.All()))
	return answer, rows.Close()
}

func putWithRequest(t *testing.T, dir string, from, to int) {
	t.Helper()
	var bundles []schema.Bundle
	for n := from; n < to; n++ {
		bundle := testbed.Probed(testbed.Run(n), 1)
		bundle.Requests = []schema.Request{{RunID: bundle.Results[0].RunID, Status: schema.StatusOK}}
		bundles = append(bundles, bundle)
	}
	warehouse, err := store.Open(dir)
	if err == nil {
		_, err = warehouse.Put(bundles...)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestConfinedReadsTheTables(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "it's [a] warehouse")
	check := func(text, want string) {
		t.Helper()
		if got, err := askConfined(t, dir, text); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	check("select count(*) from results, requests, probes", "[[0]]")
	putWithRequest(t, dir, 0, 20)
	check("select count(*) from probes where list_contains(top_token_ids, token_id)", "[[20]]")
	check("select count(*) from runs; -- as files", "[[20]]")
	check("select count(*) from runs join requests using (run_id)", "[[20]]")
	putWithRequest(t, dir, 20, 40)
	check("select count(*) from runs -- from a pack that this very query replaces", "[[40]]")
	check("with p as (from points) select count(*) from p union all select 7 order by 1", "[[7] [12]]")
	check("from range(1000000000000)", "[[0] [1] [2]]")
}

func TestConfinedRefusesAllElse(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	dir := filepath.Join(root, "db")
	putWithRequest(t, dir, 0, 1)
	for _, path := range []string{filepath.Join(root, "outside.csv"), filepath.Join(dir, "beside.csv")} {
		if err := os.WriteFile(path, []byte("a\n1\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tree := func() (paths []string) {
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, _ error) error {
			paths = append(paths, path)
			return nil
		})
		return paths
	}
	before := tree()
	const notSelect = "only one SELECT"
	for text, want := range map[string]string{
		"copy runs to 'DB/requests/x.csv'":                            notSelect,
		"with x as (copy runs to 'DB/requests/x.csv') from x":         notSelect,
		"copy runs to 'DB/requests/x.csv'; select 1":                  notSelect,
		"with x as (delete from files.loose returning *) from x":      notSelect,
		"select json_serialize_plan('export database ''DB/x''')":      notSelect,
		"attach 'DB/requests/x.db'":                                   notSelect,
		"load json":                                                   notSelect,
		"set memory_limit = '9GB'":                                    notSelect,
		"select 1; select 2":                                          notSelect,
		"from enable_logging(storage_path = 'DB/requests')":           "enable_logging cannot run here",
		"select (from Read_Text('DB/../outside.csv') select content)": "read_text cannot run here",
		"from query('select 1')":                                      "query cannot run here",
		"from 'DB/../outside.csv'":                                    "Permission Error",
		"from 'DB/beside.csv'":                                        "Permission Error",
		"from 'DB/requests/../../outside.csv'":                        "Permission Error",
		"select count(distinct range) from range(100000000)":          "Out of Memory",
		"selec 1":     `syntax error at or near "selec"`,
		"from reslts": `Did you mean "results"`,
	} {
		got, err := askConfined(t, dir, strings.ReplaceAll(text, "DB", dir))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "FROM query(") {
			t.Errorf("%s: got %s, %v; want %q", text, got, err, want)
		}
	}
	if after := tree(); !slices.Equal(before, after) {
		t.Errorf("the files were %q and are %q", before, after)
	}
}
