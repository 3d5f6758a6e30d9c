package query

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// varied stores runs that differ in their rows, in their NULLs and in the sizes of their maps and lists.
func varied(t *testing.T, runs int) (*store.Warehouse, []schema.Result) {
	warehouse := must(store.Open(t.TempDir()))
	bundles := make([]schema.Bundle, runs)
	for n := range bundles {
		bundles[n] = edited(n, func(row *schema.Result) {
			row.Tags = map[string]string{}
			for key := range n % 4 {
				row.Tags[fmt.Sprint("key", key)] = fmt.Sprint(n)
			}
			row.Warnings = slices.Repeat([]string{fmt.Sprint("warning ", n)}, (n+row.Point)%3)
			if (n+row.Point)%2 == 0 {
				row.OutputTokS = nil
			}
		})
		bundles[n].Results = bundles[n].Results[:1+n%3]
		bundles[n].Requests = nil
	}
	must(warehouse.Put(bundles...))
	var stored []schema.Result
	for n := range runs {
		stored = append(stored, must(warehouse.Results(idOf(n)))...)
	}
	return warehouse, stored
}

func TestSplicedFilesHaveTheRowsOfTheirSources(t *testing.T) {
	warehouse, want := varied(t, 14)
	// One file is another program's, with dictionaries, and so is read by itself.
	ask(t, open(t, warehouse), fmt.Sprintf("copy (from results where run_id = '%s') to %s", idOf(5), quote(fileOf(warehouse, "results", 5))))
	files, _, err := warehouse.Files(results)
	check(t, err)
	part := splicePart(files, 0, len(files))
	defer part.close()
	if len(part.joined) != 1 || len(part.left) != 1 || part.left[0].RunID != idOf(5) {
		t.Errorf("%d spliced files, and left out %v", len(part.joined), part.left)
	}
	for _, temporary := range []string{os.TempDir(), filepath.Join(warehouse.Dir(), "absent")} {
		t.Setenv("TMPDIR", temporary)
		db := open(t, warehouse)
		if diff := cmp.Diff(want, must(db.Select(t.Context(), "name=*")).Rows); diff != "" {
			t.Errorf("with temporary files in %s: %s", temporary, diff)
		}
		if got := count(t, db, "runs"); got != 14 {
			t.Errorf("%d runs", got)
		}
	}
}

// A page with a row too many or too few would shift that column of the files after it.
func TestDamageStaysInItsFile(t *testing.T) {
	flips := 2
	if os.Getenv("PERFDB_DRILLS") != "" {
		flips = 60
	}
	warehouse, stored := varied(t, 6)
	files, _, err := warehouse.Files(results)
	check(t, err)
	victim := files[1]
	isVictim := func(row schema.Result) bool { return row.RunID == victim.RunID }
	want := slices.DeleteFunc(stored, isVictim)
	whole := must(os.ReadFile(victim.Path))
	pages := len(whole) - 8 - int(binary.LittleEndian.Uint32(whole[len(whole)-8:]))
	random := rand.New(rand.NewPCG(3, 4))
	db := open(t, warehouse)
	for range flips {
		damaged, at := slices.Clone(whole), random.IntN(pages)
		damaged[at] ^= 1 << random.IntN(8)
		check(t, os.WriteFile(victim.Path, damaged, 0o666))
		db.Refresh()
		got := slices.DeleteFunc(must(db.Select(t.Context(), "name=*")).Rows, isVictim)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("a flipped bit in byte %d changed other runs: %s", at, diff)
		}
	}
}

func TestRunsAreReadFromTheirFilesOnlyWhileThoseAreUnchanged(t *testing.T) {
	warehouse, _ := varied(t, 16)
	db := open(t, warehouse)
	count(t, db, "runs")
	later := where("point >= ?", 1)
	for _, runIDs := range [][]string{{idOf(2)}, {idOf(1), idOf(2), idOf(5), idOf(7), idOf(8)}} {
		want := must(db.rows(t.Context(), join("AND", later, oneOf("run_id", runIDs))))
		got, ok := db.rowsFromFiles(t.Context(), runIDs, later)
		if diff := cmp.Diff(want, got); !ok || len(got) == 0 || diff != "" {
			t.Errorf("%d runs: read %v: %s", len(runIDs), ok, diff)
		}
	}
	check(t, warehouse.Edit([]string{idOf(2)}, func(row *schema.Result) error {
		row.Name = "renamed"
		return nil
	}))
	if _, ok := db.rowsFromFiles(t.Context(), []string{idOf(2)}, everything); ok {
		t.Error("a file was read that is newer than what the REF was resolved on")
	}
}
