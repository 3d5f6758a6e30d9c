package remote

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"perfdb/internal/warehouse/store"
)

// Just enough for a pack.
const packedRuns = 33

// namesIn returns the name of each run in the parts, as a REF would find it there.
func namesIn(t testing.TB, all store.Remainder) map[string]string {
	names := map[string]string{}
	for _, part := range all.Parts {
		pack := must(all.Open(part))
		table := must(pqarrow.ReadTable(t.Context(), pack, nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
		column := func(name string, row int) string {
			return table.Column(table.Schema().FieldIndices(name)[0]).Data().Chunk(0).ValueStr(row)
		}
		for row := range int(table.NumRows()) {
			if runID := column("run_id", row); slices.Contains(part.RunIDs, runID) {
				names[runID] += column("name", row) // which shows a run that is there twice
			}
		}
		_ = pack.Close() // the reader may have
	}
	return names
}

func namesOf(warehouse *store.Warehouse) map[string]string {
	names := map[string]string{}
	for runID := range must(warehouse.Here()) {
		if warehouse.StateOf(runID) == store.Stored {
			names[runID] = must(warehouse.Results(runID))[0].Name
		}
	}
	return names
}

// A choice is what a pull by REF was given to choose from, and what that took.
type choice struct {
	names    map[string]string
	logReads int
	warnings []string
}

func choiceOf(t *testing.T, mock *mockS3, into *store.Warehouse) choice {
	t.Helper()
	var reads atomic.Int64
	mock.setFault(func(_ http.ResponseWriter, r *http.Request, key string) bool {
		if r.Method == http.MethodGet && strings.HasPrefix(key, logFolder+"/") {
			reads.Add(1)
		}
		return false
	})
	defer mock.setFault(nil)
	var names map[string]string
	report, err := mock.open(t).Pull(t.Context(), into, PullOptions{
		Choose: func(_ context.Context, all store.Remainder) ([]string, error) {
			names = namesIn(t, all)
			return nil, nil
		},
	})
	if err != nil || len(report.Damaged) > 0 {
		t.Fatalf("pull: %v %v", err, report.Damaged)
	}
	return choice{names, int(reads.Load()), report.Warnings}
}

func (m *mockS3) packs() (keys []string) {
	m.edit(func(objects map[string][]byte) {
		keys = slices.DeleteFunc(slices.Collect(maps.Keys(objects)), func(key string) bool { return !strings.HasPrefix(key, "packs/") })
	})
	return keys
}

func TestPackChangesTimeAndNeverTheChoice(t *testing.T) {
	t.Parallel()
	packed, team := newMockS3(t), machine(t, 0, packedRuns)
	pushed(t, packed.open(t), team)
	wantSame(t, "packs", 1, len(packed.packs()))
	pack, names := packed.packs()[0], namesOf(team)

	t.Run("current", func(t *testing.T) {
		got := choiceOf(t, packed, machine(t, 0, 0))
		wantSame(t, "names", names, got.names)
		wantSame(t, "reads of the log", 0, got.logReads)
	})
	t.Run("damaged", func(t *testing.T) {
		mock := packed.clone(t)
		mock.edit(func(objects map[string][]byte) {
			objects[pack] = bytes.Clone(objects[pack])
			objects[pack][100] ^= 1
		})
		got := choiceOf(t, mock, machine(t, 0, 0))
		wantSame(t, "names", names, got.names)
		if len(got.warnings) != 1 || !strings.Contains(got.warnings[0], pack+" is damaged") {
			t.Errorf("warnings: %q", got.warnings)
		}
		pushed(t, mock.open(t), machine(t, 0, 0)) // which has none of the runs
		got = choiceOf(t, mock, machine(t, 0, 0))
		wantSame(t, "names after a push", names, got.names)
		wantSame(t, "reads of the log after a push", 0, got.logReads)
	})
	t.Run("only of other columns", func(t *testing.T) {
		mock, laptop := packed.clone(t), machine(t, 0, 0)
		foreign := strings.Replace(pack, store.PackColumns(), idOf(0), 1)
		mock.edit(func(objects map[string][]byte) {
			objects[foreign] = objects[pack]
			delete(objects, pack)
		})
		for _, reads := range []int{packedRuns, 0} { // the second pull has the first one's
			got := choiceOf(t, mock, laptop)
			wantSame(t, "names", names, got.names)
			wantSame(t, "reads of the log", reads, got.logReads)
			wantSame(t, "warnings", 0, len(got.warnings))
		}
		var pushes sync.WaitGroup
		for range 2 {
			bucket, from := mock.open(t), must(store.Open(team.Dir()))
			pushes.Go(func() { wantNoWarning(t, must(bucket.Push(t.Context(), from, PushOptions{}))) })
		}
		pushes.Wait()
		wantSame(t, "reads of the log after racing pushes", 0, choiceOf(t, mock, machine(t, 0, 0)).logReads)
		wantSame(t, "the other build's pack is kept", true, slices.Contains(mock.packs(), foreign))
	})
	t.Run("stale", func(t *testing.T) {
		mock, laptop := packed.clone(t), machine(t, 0, 0)
		choiceOf(t, mock, laptop)
		for round := range 2 {
			rename(t, team, round, "renamed")
			check(t, team.Remove([]string{idOf(10 + round)}))
			keep(t, team, measured(packedRuns+round))
			pushed(t, mock.open(t), team)
			wantSame(t, "packs", []string{pack}, mock.packs())
			wantSame(t, "names on a machine that has pulled", namesOf(team), choiceOf(t, mock, laptop).names)
		}
		wantSame(t, "names", namesOf(team), choiceOf(t, mock, machine(t, 0, 0)).names)

		// The next pack knows how the versions rank.
		mock.edit(func(objects map[string][]byte) { objects[pack] = objects[pack][:100] })
		pushed(t, mock.open(t), team)
		got := choiceOf(t, mock, machine(t, 0, 0))
		wantSame(t, "names in the next pack", namesOf(team), got.names)
		wantSame(t, "reads of the log", 0, got.logReads)
		wantSame(t, "packs", 1, len(mock.packs()))
	})
}

func wantNoWarning(t *testing.T, report Report) {
	if len(report.Warnings) > 0 {
		t.Errorf("warnings: %q", report.Warnings)
	}
}

func TestChosenRunComesWholeThoughItsFilesWereNotListed(t *testing.T) {
	t.Parallel()
	dir, team, fresh := t.TempDir(), machine(t, 0, 1), machine(t, 0, 0)
	bucket := open(t, dir)
	pushed(t, bucket, team)
	check(t, os.RemoveAll(filepath.Join(dir, logFolder))) // as if the run had been copied there
	wantNoWarning(t, must(bucket.Pull(t.Context(), fresh, PullOptions{Choose: choosing(idOf(0))})))
	wantSame(t, "files", filesOf(t, team), filesOf(t, fresh))
}

func TestPullThatIsCutLeavesItsRemainderUnknown(t *testing.T) {
	t.Parallel()
	mock := newMockS3(t)
	bucket := mock.open(t)
	pushed(t, bucket, machine(t, 0, 2))
	for _, options := range []PullOptions{{}, {Choose: choosing(idOf(0))}} {
		for allowed, finished := int64(1), false; !finished; allowed += 3 { // the first request reads FORMAT
			fresh := machine(t, 0, 0)
			finished = cutAt(t, mock, allowed, func(ctx context.Context) (Report, error) { return bucket.Pull(ctx, fresh, options) })
			isUnknown := slices.ContainsFunc(must(fresh.Remainders()), func(r store.Remainder) bool { return r.Unknown })
			wantSame(t, "the remainder is unknown", !finished, isUnknown)
		}
	}
}
