package remote

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func TestRunsArriveByteForByteAndOnlyOnce(t *testing.T) {
	onEachKind(t, func(t *testing.T, fresh func() *Bucket) {
		bucket, a, b := fresh(), machine(t, 0, 3), machine(t, 0, 0)
		wantSame(t, "a pull on the first night", 0, len(pulled(t, bucket, b).Changes))
		wantSame(t, "runs pushed", 3, pushed(t, bucket, a).Count(store.Added))
		wantSame(t, "runs pulled", 3, pulled(t, bucket, b).Count(store.Added))
		wantSame(t, "the bucket", filesOf(t, a), objectsOf(t, bucket))
		wantSame(t, "the other machine", filesOf(t, a), filesOf(t, b))
		for _, again := range []Report{pushed(t, bucket, a), pushed(t, bucket, b), pulled(t, bucket, b)} {
			wantSame(t, "a repeat", Report{Changes: map[string]store.Change{}, Shared: 3}, again)
		}
		wantSound(t, b)
	})
}

func TestCorrectionRemovalAndUndoTravel(t *testing.T) {
	onEachKind(t, func(t *testing.T, fresh func() *Bucket) {
		bucket, a, b := fresh(), machine(t, 0, 2), machine(t, 0, 0)
		pushed(t, bucket, a)
		pulled(t, bucket, b)
		whole := filesOf(t, b)
		rename(t, a, 0, "tuned")
		check(t, a.Remove([]string{idOf(1)}))
		want := map[string]store.Change{idOf(0): store.Corrected, idOf(1): store.Removed}
		wantSame(t, "pushed", want, pushed(t, bucket, a).Changes)
		wantSame(t, "runs on which a stale push is behind", 2, pushed(t, bucket, b).Behind)
		wantSame(t, "the bucket", filesOf(t, a), objectsOf(t, bucket))
		wantSame(t, "pulled", want, pulled(t, bucket, b).Changes)
		wantSame(t, "the name", "tuned", must(b.Results(idOf(0)))[0].Name)
		wantSame(t, "the trash", filesOf(t, a.TrashView()), filesOf(t, b.TrashView()))

		// A machine that never had the request rows can still undo the removal.
		c := machine(t, 0, 0)
		pulled(t, bucket, c)
		check(t, c.Restore([]string{idOf(1)}))
		wantSound(t, c)
		wantSame(t, "undone", store.Restored, pushed(t, bucket, c).Changes[idOf(1)])
		wantSame(t, "requests back in the bucket", whole[runKey(requests, idOf(1))], objectsOf(t, bucket)[runKey(requests, idOf(1))])
		for _, warehouse := range []*store.Warehouse{a, b, c} {
			pulled(t, bucket, warehouse)
			wantSame(t, "after the undo", objectsOf(t, bucket), filesOf(t, warehouse))
			wantSound(t, warehouse)
		}
	})
}

func TestAbsenceIsNoRemoval(t *testing.T) {
	t.Parallel()
	bucket, a, b := open(t, t.TempDir()), machine(t, 0, 1), machine(t, 1, 2)
	pushed(t, bucket, a)
	pulled(t, bucket, b)
	pushed(t, bucket, machine(t, 0, 0))
	wantSame(t, "files here", 8, len(filesOf(t, b)))
	wantSame(t, "the bucket", filesOf(t, a), objectsOf(t, bucket))
}

func TestPullSaysWhenItReplacesAnUnpushedCorrection(t *testing.T) {
	t.Parallel()
	bucket, a, b := open(t, t.TempDir()), machine(t, 0, 1), machine(t, 0, 0)
	pushed(t, bucket, a)
	pulled(t, bucket, b)
	rename(t, b, 0, "earlier")
	wantSame(t, "runs to push", 1, pulled(t, bucket, b).Behind)
	rename(t, a, 0, "later")
	pushed(t, bucket, a)
	if warnings := pulled(t, bucket, b).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "never pushed") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestRequestRowsCanComeLater(t *testing.T) {
	t.Parallel()
	bucket, a, b := open(t, t.TempDir()), machine(t, 0, 2), machine(t, 0, 0)
	pushed(t, bucket, a)
	must(bucket.Pull(t.Context(), b, PullOptions{NoRequests: true}))
	wantSame(t, "files without requests", 6, len(filesOf(t, b)))
	wantSound(t, b)

	second, c := open(t, t.TempDir()), machine(t, 0, 0)
	pushed(t, second, b)
	pulled(t, second, c)
	wantSound(t, c)
	wantSame(t, "runs completed in the bucket", 2, pushed(t, second, a).Count(store.Completed))
	wantSame(t, "runs completed here", 2, pulled(t, second, c).Count(store.Completed))
	wantSame(t, "files", filesOf(t, a), filesOf(t, c))
	if _, err := os.Stat(c.LacksNote(requests, idOf(0))); err == nil {
		t.Error("the run is still noted as lacking request rows, so their loss would go unseen")
	}
}

func TestChoiceLimitsNewRunsButNotCorrections(t *testing.T) {
	t.Parallel()
	bucket, a, b := open(t, t.TempDir()), machine(t, 0, 3), machine(t, 0, 0)
	pushed(t, bucket, a)
	must(bucket.Pull(t.Context(), b, PullOptions{Choose: choosing(idOf(0))}))
	check(t, a.Remove([]string{idOf(0)}))
	pushed(t, bucket, a)
	report := must(bucket.Pull(t.Context(), b, PullOptions{Choose: func(_ context.Context, all store.Remainder) ([]string, error) {
		wantSame(t, "runs to choose from", 2, len(namesIn(t, all)))
		return []string{idOf(1)}, nil
	}}))
	wantSame(t, "changes", map[string]store.Change{idOf(0): store.Removed, idOf(1): store.Added}, report.Changes)
}

func TestTwoImportsOfOneFileMayDifferInTheirBytes(t *testing.T) {
	t.Parallel()
	bucket, a, b, c := open(t, t.TempDir()), machine(t, 0, 1), machine(t, 0, 0), machine(t, 0, 0)
	other := measured(0)
	other.Requests[0].FinishReason = "stop"
	must(b.Put(other))
	pushed(t, bucket, a)
	pushed(t, bucket, b)
	pulled(t, bucket, c)
	wantSame(t, "files", objectsOf(t, bucket), filesOf(t, c))
	wantSound(t, c)
}

// importing returns a machine that has imported run 0 under a name.
func importing(t *testing.T, name string) *store.Warehouse {
	warehouse, run := machine(t, 0, 0), measured(0)
	run.Results[0].Name = name
	must(warehouse.Put(run))
	return warehouse
}

func TestImportingAgainUndoesNothing(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*store.Warehouse){
		"nothing":    func(*store.Warehouse) {},
		"correction": func(team *store.Warehouse) { rename(t, team, 0, "tuned") },
		"removal":    func(team *store.Warehouse) { check(t, team.Remove([]string{idOf(0)})) },
	} {
		// In both orders, since one of the two has the higher checksum.
		for _, names := range [][2]string{{"one", "two"}, {"two", "one"}} {
			bucket, team := open(t, t.TempDir()), importing(t, names[0])
			change(team)
			want, late := versionOf(t, team, idOf(0)), importing(t, names[1])
			pushed(t, bucket, team)
			wantSame(t, name+": runs behind", 1, pushed(t, bucket, late).Behind)
			wantSame(t, name+": the bucket", filesOf(t, team), objectsOf(t, bucket))
			wantSame(t, name+": warnings", 1, len(pulled(t, bucket, late).Warnings))
			wantSame(t, name+": the version", want, versionOf(t, late, idOf(0)))
		}
	}
}

func TestFolderIsReadAsAWarehouseButNotChanged(t *testing.T) {
	t.Parallel()
	dir, a := t.TempDir(), machine(t, 0, 2)
	bucket := open(t, dir)
	pushed(t, bucket, a)
	check(t, a.Remove([]string{idOf(0)}))
	pushed(t, bucket, a)
	folder := must(store.Open(dir))
	wantSound(t, folder)
	if err := folder.Remove([]string{idOf(1)}); err == nil || !strings.Contains(err.Error(), "only push may change") {
		t.Errorf("a removal in the folder: %v", err)
	}
}

func TestFolderHoldsNoSidecarAndNeedsNoTemporaryFolder(t *testing.T) {
	dir, a := t.TempDir(), machine(t, 0, 2)
	t.Setenv("TMPDIR", filepath.Join(dir, "absent"))
	pushed(t, open(t, "file://"+dir), a)
	counts := map[string]int{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			counts[filepath.Dir(path)]++
		}
		return err
	}))
	wantSame(t, "files by folder", map[string]int{".": 1, "log": 8, "results": 2, "requests": 2, "samples": 2, "probes": 2}, counts)
}

func TestAWarehouseCanBePulledFromButNotPushedTo(t *testing.T) {
	t.Parallel()
	a, b := machine(t, 0, 2), machine(t, 0, 0)
	location := must(Parse(a.Dir()))
	if _, err := Open(t.Context(), location, true); err == nil || !strings.Contains(err.Error(), "is a warehouse") {
		t.Errorf("push to a warehouse: %v", err)
	}
	bucket := must(Open(t.Context(), location, false))
	defer bucket.Close()
	pulled(t, bucket, b)
	rename(t, a, 0, "tuned")
	wantSame(t, "changes", map[string]store.Change{idOf(0): store.Corrected}, pulled(t, bucket, b).Changes)
	wantSame(t, "files", filesOf(t, a), filesOf(t, b))
}

func TestPushKeepsALaterFileThatWasCopiedIntoTheBucket(t *testing.T) {
	t.Parallel()
	dir, a, later := t.TempDir(), machine(t, 0, 1), machine(t, 0, 1)
	rename(t, later, 0, "later")
	check(t, os.CopyFS(filepath.Join(dir, results), os.DirFS(filepath.Join(later.Dir(), results))))
	bucket := open(t, dir)
	wantSame(t, "runs behind", 1, pushed(t, bucket, a).Behind)
	pulled(t, bucket, a)
	wantSame(t, "the name", "later", must(a.Results(idOf(0)))[0].Name)
	wantSame(t, "the bucket", filesOf(t, a), objectsOf(t, bucket))
}

func TestNewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	dir, a := t.TempDir(), machine(t, 0, 1)
	check(t, os.WriteFile(filepath.Join(dir, formatKey), []byte("2\n"), 0o666))
	bucket := open(t, dir)
	_, pushErr := bucket.Push(t.Context(), a, PushOptions{})
	_, pullErr := bucket.Pull(t.Context(), a, PullOptions{})
	for _, err := range []error{pushErr, pullErr} {
		if err == nil || !strings.Contains(err.Error(), "upgrade perfdb") {
			t.Errorf("got %v", err)
		}
	}
}

func TestDamageHereIsNotPushed(t *testing.T) {
	t.Parallel()
	bucket, a := open(t, t.TempDir()), machine(t, 0, 3)
	check(t, os.Truncate(a.PathOf(results, idOf(0)), 100))
	check(t, os.Truncate(a.PathOf(schema.Samples.Name, idOf(1)), 100))
	report := must(bucket.Push(t.Context(), a, PushOptions{}))
	wantSame(t, "damaged files", 2, len(report.Damaged))
	wantSame(t, "changes", map[string]store.Change{idOf(2): store.Added}, report.Changes)
	wantSame(t, "objects", 4, len(objectsOf(t, bucket)))
}

func TestParse(t *testing.T) {
	t.Chdir("/")
	for text, want := range map[string]string{
		"s3://team":                            "s3://team",
		" S3://team//a/b/ ":                    "s3://team/a/b",
		"s3://team/a/../../b":                  "s3://team/b",
		"gs://team?prefix=a/":                  "gs://team/a",
		"s3://team/a b?region=eu-west-1":       "s3://team/a%20b?region=eu-west-1",
		"file:///mnt/my%20runs/":               "file:///mnt/my%20runs",
		"file://localhost/mnt/my runs":         "file:///mnt/my%20runs",
		"file://./runs":                        "file:///runs",
		"./100% sure?":                         "file:///100%25%20sure%3F",
		"s3://me:hunter2/x@team":               "credentials do not belong",
		"s3://me:1/hunter2@team":               "credentials do not belong",
		"s3://b?secret_access_key=hunter2":     "credentials do not belong",
		"s3://b?endpoint=http://h?sig=hunter2": "credentials do not belong",
		"s3:/me:x/hunter2@team":                "write s3://",
		"s3://b/me@home?kmskeyid=k":            "s3://b/me@home?kmskeyid=k",
		"file:///mnt/a:b@c":                    "file:///mnt/a:b@c",
		"s3://team/run#2":                      "%23",
		"file:///mnt/100% sure":                "%25",
		"file:///mnt/sure?":                    "takes no options",
		"team/runs":                            "write s3://",
		"https://team.example/runs":            "write s3://",
		"s3:///runs":                           "write s3://",
		"file://mnt/runs":                      "three slashes",
		"file:///mnt/runs?metadata=":           "takes no options",
		"s3://me:hunter2@team":                 "credentials do not belong",
		"s3://b?endpoint=http://u:hunter2@h":   "credentials do not belong",
	} {
		location, err := Parse(text)
		switch {
		case err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")):
			t.Errorf("%s: %v, want %s", text, err, want)
		case err == nil && (location.URL() != want || must(Parse(want)).String() != location.String()):
			t.Errorf("%s: %s, want %s", text, location.URL(), want)
		}
	}
}
