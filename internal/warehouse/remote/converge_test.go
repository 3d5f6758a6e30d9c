package remote

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"perfdb/internal/warehouse/store"
)

func versionOf(t testing.TB, warehouse *store.Warehouse, runID string) store.Version {
	t.Helper()
	file := must(warehouse.Snapshot(results, runID))
	defer file.Close()
	return must(file.Check())
}

// Each history is 30 random steps on three machines. CI, which has a real S3, tries more of them.
func TestAnyOrderOfPushesAndPullsConverges(t *testing.T) {
	onEachKind(t, func(t *testing.T, fresh func() *Bucket) {
		histories := 2
		if os.Getenv("PERFDB_S3") != "" {
			histories = 20
		}
		for seed := range histories {
			t.Run(strconv.Itoa(seed), func(t *testing.T) {
				converge(t, fresh(), rand.New(rand.NewPCG(uint64(seed), uint64(len(t.Name())))))
			})
		}
	})
}

func converge(t *testing.T, bucket *Bucket, random *rand.Rand) {
	const runs = 3
	machines := []*store.Warehouse{machine(t, 0, 0), machine(t, 0, 0), machine(t, 0, 0)}
	highest := map[string]store.Version{}
	for step := range 30 {
		m, n := machines[random.IntN(len(machines))], random.IntN(runs)
		runID := idOf(n)
		switch action, state := random.IntN(10), m.StateOf(runID); {
		case action < 3:
			pushed(t, bucket, m)
			continue
		case action < 5:
			must(bucket.Pull(t.Context(), m, PullOptions{NoRequests: random.IntN(2) == 0}))
			continue
		case state == store.Absent:
			run := measured(n)
			if n > 0 { // from a clock far ahead, so that the machines' versions tie
				run.Results[0].UpdatedAt = time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)
			}
			keep(t, m, run)
		case state == store.Trashed:
			check(t, m.Restore([]string{runID}))
		case action < 8:
			rename(t, m, n, fmt.Sprint("step-", step))
		default:
			check(t, m.Remove([]string{runID}))
		}
		if version := versionOf(t, m, runID); version.Compare(highest[runID]) > 0 {
			highest[runID] = version
		}
	}
	for _, i := range random.Perm(len(machines)) {
		pushed(t, bucket, machines[i])
	}
	for _, m := range machines {
		pulled(t, bucket, m)
		for runID, want := range highest {
			wantSame(t, "the version of "+runID, want, versionOf(t, m, runID))
		}
		pushed(t, bucket, m) // it may have the only request rows of a run that has been restored
	}
	for _, m := range machines {
		pulled(t, bucket, m)
		wantSame(t, "the bucket against a machine", filesOf(t, m), objectsOf(t, bucket))
		wantSound(t, m)
	}
}

func TestMachinesPushAtOnce(t *testing.T) {
	onEachKind(t, func(t *testing.T, fresh func() *Bucket) {
		bucket, reader := fresh(), machine(t, 0, 0)
		machines := []*store.Warehouse{machine(t, 0, 6), machine(t, 3, 9)}
		for round := range 3 {
			var group sync.WaitGroup
			for i, m := range machines {
				rename(t, m, 3, fmt.Sprint("by-", i, "-", round))
				if runIDs := []string{idOf(4 + i)}; round%2 == 0 {
					check(t, m.Remove(runIDs))
				} else {
					check(t, m.Restore(runIDs))
				}
			}
			for _, m := range machines {
				group.Go(func() {
					if report, err := bucket.Push(t.Context(), m, PushOptions{}); err != nil || len(report.Damaged) > 0 {
						t.Errorf("push: %v %v", err, report.Damaged)
					}
				})
			}
			pulled(t, bucket, reader)
			group.Wait()
			pulled(t, bucket, reader)
			wantSame(t, "the name", fmt.Sprint("by-1-", round), must(reader.Results(idOf(3)))[0].Name)
			wantSame(t, "the bucket against its log", filesOf(t, reader), objectsOf(t, bucket))
			wantSame(t, "files", 4*(7+2*(round%2)), len(filesOf(t, reader)))
			wantSound(t, reader)
		}
	})
}

// The slower push writes its older file last. It must notice, or else the next push must.
func TestOvertakenPushLeavesNoStaleFile(t *testing.T) {
	t.Parallel()
	for _, dies := range []bool{false, true} {
		mock, slow, fast := newMockS3(t), machine(t, 0, 1), machine(t, 0, 1)
		bucket := mock.open(t)
		var overtaken, dead atomic.Bool
		mock.setFault(func(w http.ResponseWriter, r *http.Request, key string) bool {
			if dead.Load() {
				refuse(w, http.StatusForbidden, "AccessDenied")
				return true
			}
			if r.Method == http.MethodPut && strings.HasPrefix(key, results) && !overtaken.Swap(true) {
				if _, err := bucket.Push(t.Context(), fast, PushOptions{}); err != nil {
					t.Error(err)
				}
				dead.Store(dies)
			}
			return false
		})
		_, err := bucket.Push(t.Context(), slow, PushOptions{})
		wantSame(t, "the slow push failed", dies, err != nil)
		if dead.Store(false); dies {
			if maps.Equal(filesOf(t, fast), objectsOf(t, bucket)) {
				t.Fatal("the drill left no stale file")
			}
			pushed(t, bucket, machine(t, 0, 0))
		}
		wantSame(t, "the bucket", filesOf(t, fast), objectsOf(t, bucket))
	}
}

// The removal is logged after another push has written the run's files and has last looked.
func TestARemovalTakesOutFilesThatCameSinceItsListing(t *testing.T) {
	t.Parallel()
	mock, remover, other := newMockS3(t), machine(t, 0, 1), machine(t, 0, 1)
	bucket := mock.open(t)
	check(t, remover.Remove([]string{idOf(0)}))
	var overtaken atomic.Bool
	mock.setFault(func(_ http.ResponseWriter, r *http.Request, key string) bool {
		if r.Method == http.MethodPut && strings.Contains(key, "-removed-") && !overtaken.Swap(true) {
			if _, err := bucket.Push(t.Context(), other, PushOptions{}); err != nil {
				t.Error(err)
			}
		}
		return false
	})
	pushed(t, bucket, remover)
	wantSame(t, "the other push came between", true, overtaken.Load())
	wantSame(t, "objects in the table folders", 0, len(objectsOf(t, bucket)))
}
