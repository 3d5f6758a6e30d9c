package query

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// packed returns a warehouse whose runs are all in its pack, and the pack's path.
func packed(t *testing.T, runs int) (*store.Warehouse, string) {
	warehouse := filled(t, runs)
	db := open(t, warehouse)
	count(t, db, "results")
	packs := db.cached(packName("*"))
	if len(packs) != 1 {
		t.Fatalf("the packs are %v", packs)
	}
	return warehouse, packs[0]
}

// The files, read without DuckDB or the pack, are the truth.
func TestPackIsNeverStale(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	warehouse, pack := packed(t, 20)
	db, next, usedPack := open(t, warehouse), 20, 0
	for step := range 30 {
		runID := idOf(random.IntN(next))
		switch action, state := random.IntN(10), warehouse.StateOf(runID); {
		case action < 3:
			for range 1 + random.IntN(9) {
				must(warehouse.Put(testbed.Run(next)))
				next++
			}
		case action == 3 && step%2 == 0:
			check(t, os.RemoveAll(filepath.Dir(pack)))
		case state == store.Trashed:
			check(t, warehouse.Restore([]string{runID}))
		case action < 7:
			check(t, warehouse.Edit([]string{runID}, func(row *schema.Result) error {
				row.Name = fmt.Sprintf("name-%02d", step) // as long as the last, so the file's size stays
				return nil
			}))
		default:
			check(t, warehouse.Remove([]string{runID}))
		}
		var want []schema.Result
		files, _, err := warehouse.Files("results")
		check(t, err)
		for _, file := range files {
			want = append(want, must(warehouse.Results(file.RunID))...)
		}
		schema.SortResults(want)
		db.Refresh()
		if diff := cmp.Diff(want, must(db.Select(t.Context(), "name=*")).Rows); diff != "" {
			t.Fatalf("step %d: %s", step, diff)
		}
		if got := count(t, db, "runs"); got != len(files) {
			t.Fatalf("step %d: %d runs, want %d", step, got, len(files))
		}
		if count(t, db, "files.loose") < len(want) {
			usedPack++
		}
	}
	if usedPack < 20 {
		t.Errorf("only %d of the answers came from the pack", usedPack)
	}
}

func TestPackMayVanishInMidUse(t *testing.T) {
	warehouse, pack := packed(t, 20)
	db := open(t, warehouse)
	if loose := count(t, db, "files.loose"); loose != 0 {
		t.Fatalf("%d rows were read from files", loose)
	}
	check(t, os.RemoveAll(filepath.Dir(pack)))
	if got := len(must(db.Select(t.Context(), "setup-1")).Rows); got != 30 {
		t.Errorf("%d rows", got)
	}
}

func TestDamagedPackIsLeftOut(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut short": func(pack []byte) []byte { return pack[:len(pack)/2] },
		"bad pages": func(pack []byte) []byte { clear(pack[4:2000]); return pack },
		"one letter, which still decodes": func(pack []byte) []byte {
			return bytes.Replace(pack, []byte("setup-"), []byte("setop-"), 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			warehouse, pack := packed(t, 20)
			check(t, os.WriteFile(pack, damage(must(os.ReadFile(pack))), 0o666))
			db := open(t, warehouse)
			if got := len(must(db.Select(t.Context(), "setup-1")).Rows); got != 30 || len(db.Problems()) > 0 {
				t.Errorf("%d rows, problems %v", got, db.Problems())
			}
			if db.pack != nil {
				t.Error("the damaged pack was read")
			}
			db.Refresh()
			if loose := count(t, db, "files.loose"); loose != 0 || len(db.cached("*.pack")) != 1 {
				t.Errorf("the pack was not replaced: %d loose rows, and %v", loose, db.cached("*.pack"))
			}
		})
	}
}

func TestWorksWhereNoPackCanBeWritten(t *testing.T) {
	warehouse := filled(t, 20)
	check(t, os.WriteFile(warehouse.CacheDir(), nil, 0o666))
	if got := count(t, open(t, warehouse), "runs"); got != 20 {
		t.Errorf("%d runs", got)
	}
}

func TestFolderNameIsNoPatternOrSQL(t *testing.T) {
	parent := t.TempDir()
	for i, name := range []string{"a*", "ab", `it's "[x]" ?`, "model=x"} {
		dir := filepath.Join(parent, name)
		check(t, testbed.Fill(dir, 16+i))
		run := testbed.Run(99)
		run.Requests = testbed.Requests(rand.New(rand.NewPCG(1, 1)), i+1, 10)
		must(must(store.Open(dir)).Put(run))
	}
	for i, name := range []string{"a*", "ab", `it's "[x]" ?`, "model=x"} {
		for pass := range 2 { // from files, then from the pack
			db := open(t, must(store.Open(filepath.Join(parent, name))))
			got := fmt.Sprint(count(t, db, "runs where model <> 'x'"), count(t, db, "requests"))
			if want := strconv.Itoa(17+i) + " " + strconv.Itoa(i+1); got != want {
				t.Errorf("%s, pass %d: %s runs and requests, want %s", name, pass, got, want)
			}
		}
	}
}
