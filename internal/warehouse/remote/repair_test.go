package remote

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/warehouse/store"
	"perfdb/internal/warehouse/verify"
	"perfdb/schema"
)

// holdingPoints returns a machine that has so many points of run 0, in a version of this moment.
func holdingPoints(t *testing.T, points int) *store.Warehouse {
	var run schema.Bundle
	for point := range points {
		part := measured(0)
		part.Results[0].Point = point
		for i := range part.Requests {
			part.Requests[i].Point = point
		}
		run.Results = append(run.Results, part.Results...)
		run.Probes = append(run.Probes, part.Probes...)
		run.Requests = append(run.Requests, part.Requests...)
	}
	warehouse := machine(t, 0, 0)
	keep(t, warehouse, run)
	return warehouse
}

// pushByTime does what perfdb 0.1.0 does: it sends only the files that are absent, and lets the latest version win.
func pushByTime(t *testing.T, bucket *Bucket, from *store.Warehouse) {
	ctx := t.Context()
	p := &push{Bucket: bucket, tally: newTally(nil), from: from, touched: map[string]bool{}}
	check(t, p.claim(ctx))
	r := must(survey(ctx, p.list, runFolders())).run(idOf(0))
	if !r.has(requests) {
		file := must(from.Snapshot(requests, r.id))
		defer file.Close()
		check(t, p.sendDetail(ctx, r, requests, file))
	}
	file := must(from.Snapshot(results, r.id))
	defer file.Close()
	check(t, p.logVersion(ctx, r, file, must(file.Check())))
	check(t, p.settle(ctx, r))
}

func wantThreePoints(t *testing.T, what string, warehouse *store.Warehouse) {
	t.Helper()
	wantSame(t, "points of "+what, 3, len(must(warehouse.Results(idOf(0)))))
	wantSound(t, warehouse)
}

func TestAWholeRunOutlivesAnOlderClientsPartialCopy(t *testing.T) {
	t.Parallel()
	for _, removes := range []bool{false, true} {
		dir, whole, partial := t.TempDir(), holdingPoints(t, 3), holdingPoints(t, 1)
		bucket := open(t, dir)
		pushed(t, bucket, whole)
		if removes {
			check(t, partial.Remove([]string{idOf(0)}))
		}
		pushByTime(t, bucket, partial)

		newcomer := machine(t, 0, 0)
		pulled(t, bucket, newcomer)
		wantThreePoints(t, "a newcomer", newcomer)
		wantSame(t, "repairs", 1, pushed(t, bucket, newcomer).Count(store.Corrected))
		wantThreePoints(t, "the table folders", must(store.Open(dir)))
		for _, again := range []Report{pushed(t, bucket, whole), pulled(t, bucket, whole)} {
			wantSame(t, "after the repair", Report{Changes: map[string]store.Change{}, Shared: 1}, again)
		}
	}
}

func TestARepairDoesNotOutrankAChangeToTheWholeRun(t *testing.T) {
	t.Parallel()
	bucket, tagger, repairer := open(t, t.TempDir()), holdingPoints(t, 3), machine(t, 0, 0)
	pushed(t, bucket, tagger)
	rename(t, tagger, 0, "tuned")
	pushByTime(t, bucket, holdingPoints(t, 1))
	pulled(t, bucket, repairer)
	pushed(t, bucket, repairer)
	pushed(t, bucket, tagger)
	pulled(t, bucket, repairer)
	wantSame(t, "the name", "tuned", must(repairer.Results(idOf(0)))[0].Name)
	_, latest, err := bucket.readVersion(t.Context(), idOf(0), must(survey(t.Context(), bucket.list, runFolders())).run(idOf(0)).latest())
	check(t, err)
	wantSame(t, "the latest entry against the tagged version", 0, latest.Compare(versionOf(t, tagger, idOf(0))))
}

func TestRequestRowsThatAnOlderClientLeftPartialAreCompleted(t *testing.T) {
	t.Parallel()
	bucket, partial, whole := open(t, t.TempDir()), holdingPoints(t, 1), holdingPoints(t, 3)
	pushByTime(t, bucket, partial)
	pushByTime(t, bucket, whole)
	if warnings := strings.Join(pulled(t, bucket, partial).Warnings, "\n"); !strings.Contains(warnings, "20 of its 60") {
		t.Errorf("warnings: %s", warnings)
	}
	wantSame(t, "completed there", 1, pushed(t, bucket, whole).Count(store.Completed))
	wantSame(t, "changes by the partial rows", 0, len(pushed(t, bucket, partial).Changes))
	wantSame(t, "completed here", 1, pulled(t, bucket, partial).Count(store.Completed))
	wantThreePoints(t, "the copy", partial)
}

func TestACorrectedExportOfSomePointsDoesNotReplaceTheRun(t *testing.T) {
	t.Parallel()
	bucket, whole, export := open(t, t.TempDir()), holdingPoints(t, 3), holdingPoints(t, 2)
	pushed(t, bucket, whole)
	wantSame(t, "runs behind", 1, pushed(t, bucket, export).Behind)
	pulled(t, bucket, whole)
	wantThreePoints(t, "the run", whole)
}

func TestPushMendsATruncatedObject(t *testing.T) {
	t.Parallel()
	dir, a := t.TempDir(), machine(t, 0, 1)
	bucket := open(t, dir)
	pushed(t, bucket, a)
	keys := []string{versionKey(idOf(0), versionOf(t, a, idOf(0)))}
	for _, table := range store.Tables {
		keys = append(keys, runKey(table, idOf(0)))
	}
	for i, key := range keys {
		path := filepath.Join(dir, key)
		sound := must(os.ReadFile(path))
		check(t, os.Truncate(path, 100))
		findings := must(verify.Warehouse(t.Context(), must(store.Open(dir)), func(int, int) {})).Findings
		if i > 0 && (len(findings) != 1 || !strings.HasPrefix(findings[0].Repair, "perfdb push")) {
			t.Errorf("%s: verify finds %v", key, findings)
		}
		wantSame(t, key+": runs mended", 1, pushed(t, bucket, a).Count(store.Completed))
		wantSame(t, key+" is as it was", true, slices.Equal(sound, must(os.ReadFile(path))))
	}
}

func TestAnotherS3ServerIsSentNoChecksumHeader(t *testing.T) {
	t.Parallel()
	mock, a := newMockS3(t), machine(t, 0, 1)
	mock.setFault(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		refuses := r.Header.Get("X-Amz-Checksum-Crc32") != ""
		if refuses {
			refuse(w, http.StatusBadRequest, "UnsupportedHeader:x-amz-checksum-crc32")
		}
		return refuses
	})
	_, err := open(t, mock.url+"&request_checksum_calculation=when_supported").Push(t.Context(), a, PushOptions{})
	if err == nil || !strings.Contains(err.Error(), "request_checksum_calculation=when_required") {
		t.Errorf("with checksums: %v", err)
	}
	wantSame(t, "runs pushed", 1, pushed(t, mock.open(t), a).Count(store.Added))
}

// A file that is named and absent ends the search before it asks any metadata service.
func TestMissingGoogleCredentialsAreAnErrorWithAdvice(t *testing.T) {
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "absent.json"))
	t.Setenv("STORAGE_EMULATOR_HOST", "")
	_, err := Open(t.Context(), must(Parse("gs://team/perfdb")), false)
	if err == nil || !strings.Contains(err.Error(), "gcloud auth application-default login") {
		t.Errorf("got %v", err)
	}
}
