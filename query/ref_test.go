package query

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func refWarehouse(t *testing.T) *DB {
	warehouse := must(store.Open(t.TempDir()))
	must(warehouse.Put(
		edited(0, func(r *schema.Result) { r.Name, r.GPU, r.EngineCommit = "nightly", "NVIDIA H200", "52be12cfac0c" }),
		edited(1, func(r *schema.Result) { r.Name, r.GPU, r.EngineCommit = "nightly", "NVIDIA H200 NVL", "52be12c" }),
		edited(2, func(r *schema.Result) { r.Name, r.GPU, r.Model = "sweep/n=128", "NVIDIA GH200", "Qwen/Qwen3-32B" }),
		edited(3, func(r *schema.Result) {
			r.Name, r.Flags = "sweep/n=256", map[string]string{"gpu-memory-utilization": "0.90", "config": `{"a":1,"b":2}`}
		}),
		edited(4, func(r *schema.Result) { r.Name, r.GPU = "it's 100%_odd", "" }),
		edited(5, func(r *schema.Result) { r.Name = idOf(0)[:6] }),
		edited(6, func(r *schema.Result) { r.Name, r.StartedAt = "undated", time.Time{} }),
	))
	return open(t, warehouse)
}

func TestRefSelects(t *testing.T) {
	db := refWarehouse(t)
	for _, test := range []struct {
		ref    string
		runs   []int
		single bool
	}{
		{"nightly", []int{0, 1}, false},
		{"nightly~0", []int{1}, true},
		{"nightly~1", []int{0}, true},
		{"latest", []int{5}, true},
		{"latest~2", []int{3}, true},
		{"latest~6", []int{6}, true},
		{idOf(1)[:6], []int{1}, true},
		{strings.ToUpper(idOf(1)), []int{1}, true},
		{idOf(0)[:6], []int{5}, false}, // a name wins
		{"sweep", []int{2, 3}, false},
		{"sweep/n=256", []int{3}, false},
		{"sweep/*", []int{2, 3}, false},
		{"it's 100%_odd", []int{4}, false},
		{"name=it's*", []int{4}, false},
		{"gpu=H200*", []int{0, 1}, false},
		{"GPU=h200", []int{0}, false},
		{"gpu=", []int{4}, false},
		{"gpu=H200*~1", []int{0}, true},
		{"engine_commit=52be12c", []int{0, 1}, false},
		{"commit=52be12cfac0c99", []int{0, 1}, false},
		{"model=qwen3-32b", []int{2}, false},
		{"flags.--gpu_memory_utilization=0.9", []int{3}, false},
		{`flags.config={"a":1,"b":2}, tags.pr=3`, []int{3}, false},
		{"name=nightly,concurrency=64,isl=1K", []int{0, 1}, false},
		{"started_at=2026-01-01T00:02", []int{2}, false},
	} {
		selection, err := db.Select(t.Context(), test.ref)
		if err != nil {
			t.Errorf("%s: %v", test.ref, err)
			continue
		}
		var got, want []string
		for _, run := range selection.Runs() {
			got = append(got, run[0].RunID)
		}
		for _, n := range test.runs {
			want = append(want, idOf(n))
		}
		if !slices.Equal(got, want) || selection.Single != test.single || len(selection.Rows) != 3*len(want) {
			t.Errorf("%s: runs %v (single %t, %d rows), want %v (single %t)", test.ref, got, selection.Single, len(selection.Rows), want, test.single)
		}
	}
}

func TestRefThatSelectsNothingSaysWhy(t *testing.T) {
	db := refWarehouse(t)
	for _, test := range []struct {
		ref, message string
		noMatch      bool
	}{
		{"nightli", "did you mean nightly?", true},
		{"nightly~2", "the oldest is nightly~1", true},
		{"it's 100%", "no run matches", true},
		{"n_ghtly", "no run matches", true},
		{"gpu=A100", "perfdb list", true},
		{"tags.x' OR '1'='1=y", "no run matches", true},
		{"gpuu=H200", "did you mean gpu?", false},
		{"concurrency=many", "not a whole count", false},
	} {
		_, err := db.Select(t.Context(), test.ref)
		if err == nil || !strings.Contains(err.Error(), test.message) || errors.Is(err, ErrNoMatch) != test.noMatch {
			t.Errorf("%s: %v, want %q (no match: %t)", test.ref, err, test.message, test.noMatch)
		}
	}
}

func TestRowsComeBackAsStored(t *testing.T) {
	warehouse := must(store.Open(t.TempDir()))
	run := edited(0, func(r *schema.Result) { r.Warnings, r.Rate, r.Extra = []string{"a", "b"}, new(2.5), `{"x":1}` })
	must(warehouse.Put(run))
	if diff := cmp.Diff(run.Results, must(open(t, warehouse).Select(t.Context(), "latest")).Rows); diff != "" {
		t.Error(diff)
	}
}

func TestPathIsARefButABareFolderIsNot(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("nightly", 0o777))
	check(t, os.WriteFile(filepath.Join("nightly", "n=2.json"), nil, 0o666))
	db := must(Open("absent", Options{ReadFile: func(context.Context, string) ([]schema.Result, error) {
		return slices.Concat(testbed.Run(1).Results, testbed.Run(0).Results), nil
	}}))
	defer db.Close()
	for ref, rows := range map[string]int{"nightly/n=2.json": 6, "nightly/": 6, "nightly/n=2.json~1": 3} {
		if got := must(db.Select(t.Context(), ref)).Rows; len(got) != rows || got[0].RunID != idOf(0) {
			t.Errorf("%s: %d rows from %s, want %d from %s", ref, len(got), got[0].RunID, rows, idOf(0))
		}
	}
	if _, err := db.Select(t.Context(), "nightly"); !errors.Is(err, ErrNoMatch) {
		t.Errorf("a folder's bare name: %v", err)
	}
	if _, err := os.Stat("absent"); err == nil {
		t.Error("reading created the warehouse")
	}
}

func TestListPagesAndSorts(t *testing.T) {
	db := open(t, filled(t, 12))
	runs, total, err := db.List(t.Context(), "", Page{Skip: 1, Limit: 2})
	check(t, err)
	if total != 12 || len(runs) != 2 || runs[0][0].RunID != idOf(10) || runs[1][0].RunID != idOf(9) {
		t.Errorf("%d of %d runs, from %s", len(runs), total, runs[0][0].RunID)
	}
	runs, _, err = db.List(t.Context(), "setup-0", Page{SortBy: "output_tok_s", Ascending: true})
	check(t, err)
	if len(runs) != 10 || !slices.IsSortedFunc(runs, func(a, b []schema.Result) int { return int(1000 * (*a[2].OutputTokS - *b[2].OutputTokS)) }) {
		t.Error("the runs are not in order of throughput")
	}
	if _, _, err := db.List(t.Context(), "", Page{SortBy: `x"; drop`}); err == nil {
		t.Error("sorted by an unknown column")
	}
}

func TestRelatedSharesModelGPUAndWorkload(t *testing.T) {
	warehouse := filled(t, 2)
	must(warehouse.Put(testbed.Run(50), testbed.Run(200))) // another GPU; another model
	related := must(open(t, warehouse).Related(t.Context(), testbed.Run(3).Results[:1]))
	if len(related) != 2 || related[0].RunID != idOf(0) || related[1].RunID != idOf(1) || related[1].Point != 0 {
		t.Errorf("%d related rows", len(related))
	}
}
