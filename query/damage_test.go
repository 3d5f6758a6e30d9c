package query

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
)

func withRequests(t *testing.T, runs int) *store.Warehouse {
	warehouse := must(store.Open(t.TempDir()))
	for n := range runs {
		run := testbed.Run(n)
		run.Requests = testbed.Requests(rand.New(rand.NewPCG(1, 1)), 100, 10)
		must(warehouse.Put(run))
	}
	return warehouse
}

func wantProblems(t *testing.T, db *DB, causes map[string]string) {
	t.Helper()
	all := strings.Join(db.Problems(), "\n")
	if len(db.Problems()) != len(causes) {
		t.Errorf("want %d problems, got:\n%s", len(causes), all)
	}
	for path, cause := range causes {
		if !strings.Contains(all, path+": "+cause) {
			t.Errorf("want %s: %s, got:\n%s", path, cause, all)
		}
	}
}

func TestBadResultsFilesAreNamedAndSkipped(t *testing.T) {
	warehouse := filled(t, 20)
	file := func(n int) string { return fileOf(warehouse, "results", n) }
	whole := must(os.ReadFile(file(0)))
	stray := filepath.Join(warehouse.Dir(), "results", "copy.parquet")
	check(t, os.Truncate(file(1), 900))
	check(t, os.Truncate(file(2), 0))
	check(t, os.WriteFile(file(50), whole, 0o666))
	check(t, os.WriteFile(stray, whole, 0o666))
	ask(t, open(t, filled(t, 0)), "copy (from results) to "+quote(file(51)))
	for range 2 { // from files, then from the pack
		db := open(t, warehouse)
		if got := count(t, db, "runs"); got != 18 {
			t.Errorf("%d runs", got)
		}
		wantProblems(t, db, map[string]string{
			file(1): "cannot be read", file(2): "cannot be read", file(50): "its run_id column differs",
			file(51): "it has no rows", stray: "its name is not a run id",
		})
	}
}

// One flipped bit makes a column's size negative, which is an internal error to DuckDB.
func TestDamageThatDuckDBTakesForItsOwnFaultIsSkipped(t *testing.T) {
	warehouse := filled(t, 3)
	path := fileOf(warehouse, "results", 1)
	content := must(os.ReadFile(path))
	end := len(content) - 8
	start := end - int(binary.LittleEndian.Uint32(content[end:]))
	footer := new(format.FileMetaData)
	check(t, thrift.Unmarshal(new(thrift.CompactProtocol), content[start:end], footer))
	footer.RowGroups[0].Columns[5].MetaData.TotalCompressedSize *= -1
	damaged := must(thrift.Marshal(new(thrift.CompactProtocol), footer))
	damaged = binary.LittleEndian.AppendUint32(damaged, uint32(len(damaged)))
	check(t, os.WriteFile(path, slices.Concat(content[:start], damaged, []byte("PAR1")), 0o666))

	db := open(t, warehouse)
	if got := count(t, db, "runs"); got != 2 {
		t.Errorf("%d runs", got)
	}
	wantProblems(t, db, map[string]string{path: "cannot be read: INTERNAL Error"})
}

func TestFilesWithOtherColumnsAreReadByName(t *testing.T) {
	warehouse := filled(t, 1)
	ask(t, open(t, warehouse), fmt.Sprintf(
		"copy (select 'later' as filename, 7::int as output_tok_s, 'few' as name, %s as run_id) to %s",
		quote(idOf(9)), quote(fileOf(warehouse, "results", 9))))
	row := must(open(t, warehouse).Select(t.Context(), "few")).Rows[0]
	if *row.OutputTokS != 7 || row.GPUCount != nil {
		t.Errorf("output_tok_s %v, gpu_count %v", *row.OutputTokS, row.GPUCount)
	}
}

func TestFilterOnRunOpensOnlyItsRequests(t *testing.T) {
	warehouse := withRequests(t, 5)
	for _, n := range []int{0, 1, 3, 4} {
		check(t, os.Truncate(fileOf(warehouse, "requests", n), 0))
	}
	db := open(t, warehouse)
	if got := count(t, db, "requests where ttft_ms > 0 and run_id = "+quote(idOf(2))); got != 100 {
		t.Errorf("%d requests", got)
	}
	wantProblems(t, db, nil) // it never looked at the others
}

func TestDamagedRequestsAreNamedAndSkipped(t *testing.T) {
	warehouse := withRequests(t, 4)
	cut, zeroed := fileOf(warehouse, "requests", 1), fileOf(warehouse, "requests", 2)
	check(t, os.Truncate(cut, 100))
	content := must(os.ReadFile(zeroed))
	clear(content[4:1500])
	check(t, os.WriteFile(zeroed, content, 0o666))
	db := open(t, warehouse)
	if got := count(t, db, "requests where ttft_ms > 0"); got != 200 {
		t.Errorf("%d requests", got)
	}
	wantProblems(t, db, map[string]string{cut: "cannot be read", zeroed: "cannot be read"})
}

func TestRequestsOfAnUnpublishedRunAreInvisible(t *testing.T) {
	warehouse := withRequests(t, 2)
	check(t, os.Remove(fileOf(warehouse, "results", 0)))
	if got := count(t, open(t, warehouse), "requests"); got != 100 {
		t.Errorf("%d requests", got)
	}
}
