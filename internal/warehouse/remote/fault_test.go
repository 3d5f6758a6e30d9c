package remote

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"perfdb/internal/warehouse/store"
)

func TestEachRequestMayFailOnce(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*mockS3, http.ResponseWriter, *http.Request, string){
		"500":     func(_ *mockS3, w http.ResponseWriter, _ *http.Request, _ string) { refuse(w, 500, "InternalError") },
		"503":     func(_ *mockS3, w http.ResponseWriter, _ *http.Request, _ string) { refuse(w, 503, "SlowDown") },
		"dropped": (*mockS3).dropHalfway,
	} {
		t.Run(name, func(t *testing.T) {
			mock, a, b := newMockS3(t), machine(t, 0, 3), machine(t, 0, 0)
			bucket := mock.open(t)
			var failing sync.Map
			mock.setFault(func(w http.ResponseWriter, r *http.Request, key string) bool {
				if _, again := failing.LoadAndDelete(r.Method + r.URL.String()); again {
					return false
				}
				failing.Store(r.Method+r.URL.String(), true)
				fail(mock, w, r, key)
				return true
			})
			pushed(t, bucket, a)
			pulled(t, bucket, b)
			wantSame(t, "files", filesOf(t, a), filesOf(t, b))
			wantSame(t, "the bucket", filesOf(t, a), objectsOf(t, bucket))
		})
	}
}

func TestLastingFaultSaysWhatToDo(t *testing.T) {
	t.Parallel()
	a := machine(t, 0, 1)
	for _, test := range []struct {
		status     int
		code, want string
	}{
		{500, "InternalError", "read s3://bucket/FORMAT: StatusCode: 500, InternalError: refused"},
		{403, "AccessDenied", "rights to list and read"},
		{403, "InvalidAccessKeyId", "AWS_ACCESS_KEY_ID"},
		{404, "NoSuchBucket", "check the bucket's name"},
		{301, "PermanentRedirect", "region"},
		{0, "", "no answer for 50ms"},
	} {
		mock := newMockS3(t)
		bucket := mock.open(t)
		mock.setFault(func(w http.ResponseWriter, r *http.Request, _ string) bool {
			if test.status == 0 {
				<-r.Context().Done()
			} else {
				refuse(w, test.status, test.code)
			}
			return true
		})
		if test.status == 0 {
			bucket.patience = 50 * time.Millisecond
		}
		_, pushErr := bucket.Push(t.Context(), a, PushOptions{})
		_, pullErr := bucket.Pull(t.Context(), a, PullOptions{})
		for _, err := range []error{pushErr, pullErr} {
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%d %s: %v, want %q", test.status, test.code, err, test.want)
			}
		}
	}
}

// cutAt lets that many requests through, and then ends the transfer.
func cutAt(t *testing.T, mock *mockS3, allowed int64, transfer func(context.Context) (Report, error)) (finished bool) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen atomic.Int64
	mock.setFault(func(http.ResponseWriter, *http.Request, string) bool {
		if seen.Add(1) > allowed {
			cancel()
			panic(http.ErrAbortHandler)
		}
		return false
	})
	defer mock.setFault(nil)
	_, err := transfer(ctx)
	if err != nil && !errors.Is(err, context.Canceled) {
		t.Fatalf("after %d requests: %v", allowed, err)
	}
	return err == nil
}

func wantWholeRuns(t *testing.T, files map[string]string) {
	t.Helper()
	for key := range files {
		name, isRun := strings.CutPrefix(key, "results/")
		for _, table := range store.DetailTables {
			if isRun && files[table+"/"+name] == "" {
				t.Fatalf("%s is there without its %s", key, table)
			}
		}
	}
}

// The transfer carries a new run, a correction, a removal and an undo, and is cut after each of its requests in turn.
func TestInterruptedPushAndPull(t *testing.T) {
	t.Parallel()
	mock, a, before := newMockS3(t), machine(t, 0, 3), machine(t, 0, 0)
	bucket := mock.open(t)
	pushed(t, bucket, a)
	check(t, a.Remove([]string{idOf(2)}))
	pushed(t, bucket, a)
	pulled(t, bucket, before)
	must(a.Put(measured(3)))
	rename(t, a, 0, "tuned")
	check(t, errors.Join(a.Remove([]string{idOf(1)}), a.Restore([]string{idOf(2)})))
	copyOfBefore := func() *store.Warehouse {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, os.DirFS(before.Dir())))
		return must(store.Open(dir))
	}

	cuts := int64(0)
	for finished := false; !finished; cuts++ {
		broken := mock.clone(t)
		target := broken.open(t)
		finished = cutAt(t, broken, cuts, func(ctx context.Context) (Report, error) { return target.Push(ctx, a, PushOptions{}) })
		target = broken.clone(t).open(t) // which a request that is still on its way cannot change
		wantWholeRuns(t, objectsOf(t, target))
		b := copyOfBefore()
		pulled(t, target, b)
		wantWholeRuns(t, filesOf(t, b))
		pushed(t, target, a)
		wantSame(t, "the bucket after another push", filesOf(t, a), objectsOf(t, target))
	}
	t.Logf("%d cuts of push", cuts)

	pushed(t, bucket, a)
	cuts = 0
	for finished := false; !finished; cuts++ {
		b := copyOfBefore()
		finished = cutAt(t, mock, cuts, func(ctx context.Context) (Report, error) { return bucket.Pull(ctx, b, PullOptions{}) })
		wantWholeRuns(t, filesOf(t, b))
		wantSound(t, b)
		pulled(t, bucket, b)
		wantSame(t, "files after another pull", filesOf(t, a), filesOf(t, b))
	}
	t.Logf("%d cuts of pull", cuts)
}

func TestDamagedObjectCostsOnlyItsRunAndCanBeRepaired(t *testing.T) {
	t.Parallel()
	mock, a, b := newMockS3(t), machine(t, 0, 4), machine(t, 0, 0)
	bucket := mock.open(t)
	pushed(t, bucket, a)
	damaged := []string{runKey(requests, idOf(0)), versionKey(idOf(1), versionOf(t, a, idOf(1))), runKey("samples", idOf(2))}
	mock.edit(func(objects map[string][]byte) {
		objects[damaged[0]][200] ^= 1
		objects[damaged[1]] = objects[damaged[1]][:500]
		objects[damaged[2]] = objects[runKey("samples", idOf(3))]
	})
	report := must(bucket.Pull(t.Context(), b, PullOptions{}))
	wantSame(t, "changes", map[string]store.Change{idOf(3): store.Added}, report.Changes)
	for _, key := range damaged {
		if all := strings.Join(report.Damaged, "\n"); !strings.Contains(all, key+" is damaged: it does not match its checksum; delete that object") {
			t.Errorf("%s is not named in:\n%s", key, all)
		}
		mock.edit(func(objects map[string][]byte) { delete(objects, key) })
	}
	wantSound(t, b)
	pushed(t, bucket, a)
	pulled(t, bucket, b)
	wantSame(t, "files after the repair", filesOf(t, a), filesOf(t, b))
}

func TestObjectNamesNeverBecomePaths(t *testing.T) {
	t.Parallel()
	mock, a, parent := newMockS3(t), machine(t, 0, 1), t.TempDir()
	bucket := mock.open(t)
	pushed(t, bucket, a)
	version := versionOf(t, a, idOf(0))
	strays := []string{
		"results/../../outside.parquet", "results/../FORMAT", "results/" + parent + "/absolute.parquet", `requests/..\..\outside.parquet`,
		"requests/../../" + idOf(0) + ".parquet", "results/__0x2e____0x2e__/outside.parquet", "results/" + idOf(1) + ".parquet\n",
		"samples/" + idOf(0) + ".parquet/../../../outside", versionKey("../../../outside", version), versionKey(strings.ToUpper(idOf(1)), version),
	}
	mock.edit(func(objects map[string][]byte) {
		content := objects[runKey(results, idOf(0))]
		for _, key := range strays {
			objects[key] = content
		}
		// A good name and checksum, on the rows of another run.
		objects[versionKey(idOf(2), version)] = content
	})
	b := must(store.Open(filepath.Join(parent, "one", "two", "db")))
	report := must(bucket.Pull(t.Context(), b, PullOptions{}))
	if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], "ignored 10 objects") {
		t.Errorf("warnings: %q", report.Warnings)
	}
	if len(report.Damaged) != 1 || !strings.Contains(report.Damaged[0], "holds rows of run") {
		t.Errorf("damaged: %q", report.Damaged)
	}
	wantSame(t, "files", filesOf(t, a), filesOf(t, b))
	files := 0
	check(t, fs.WalkDir(os.DirFS(parent), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files++
		}
		return err
	}))
	wantSame(t, "files anywhere: the run's four, FORMAT, LOCK, and the pull's note and lock", 8, files)
}

func TestRepeatReadsOnlyTheListings(t *testing.T) {
	t.Parallel()
	mock, a := newMockS3(t), machine(t, 0, 5)
	bucket := mock.open(t)
	rename(t, a, 0, "tuned")
	pushed(t, bucket, machine(t, 0, 1))
	rename(t, a, 0, "tuned again")
	pushed(t, bucket, a)
	mock.requests.Store(0)
	pushed(t, bucket, a)
	pulled(t, bucket, a)
	wantSame(t, "requests: FORMAT and eight listings, twice", 18, int(mock.requests.Load()))
}
