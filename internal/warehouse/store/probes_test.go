package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perfdb/schema"
)

func wantProbes(t *testing.T, w *Warehouse, want int) {
	t.Helper()
	if rows, err := probesOf(w); len(rows) != want || err != nil {
		t.Errorf("%d rows of probes, want %d: %v", len(rows), want, err)
	}
}

func TestProbesAreStoredWithTheNextPoint(t *testing.T) {
	t.Parallel()
	w := must(Open(t.TempDir()))
	w.Secrets.LearnEnvironment([]string{"HF_TOKEN=hunter2-hunter2"})
	staged := must(w.Begin(someID))
	given := []schema.Probe{{Error: "bad key hunter2-hunter2"}}
	staged.AddProbes(given)
	staged.DropRequests()
	for range 2 {
		check(t, staged.AddPoint(someRun("").Results[0], nil))
	}
	staged.AddProbes(given) // of a launch that finishes no point
	staged.space.release()
	must(w.Recover())
	rows := must(probesOf(w))
	if len(rows) != 1 || rows[0].RunID != someID || strings.Contains(rows[0].Error, "hunter2") || given[0].RunID != "" {
		t.Errorf("given %+v, stored %+v", given, rows)
	}
}

func TestAbsentProbesAreNoErrorAndDamagedOnesAre(t *testing.T) {
	t.Parallel()
	w := holding(t, someRun(someID))
	check(t, os.Truncate(w.PathOf(probes, someID), 100))
	if _, err := probesOf(w); err == nil || !strings.Contains(err.Error(), w.PathOf(probes, someID)) {
		t.Errorf("a damaged file gives %v", err)
	}
	check(t, os.Remove(w.PathOf(probes, someID)))
	wantProbes(t, w, 0)
}

// moveAsReleased moves the files that perfdb 0.1.0 knows.
func moveAsReleased(t *testing.T, from, to *Warehouse) {
	for _, table := range []string{"results", "requests", "samples"} {
		check(t, moveFiles(from.dir, to.dir, table, []string{someID}))
	}
}

func TestProbesFollowARunThatTheFirstReleaseMoved(t *testing.T) {
	t.Parallel()
	w := holding(t, someRun(someID))
	trash := w.TrashView()
	moveAsReleased(t, w, trash)
	must(w.Recover())
	wantProbes(t, w, 0)
	wantProbes(t, trash, 3)

	moveAsReleased(t, trash, w)
	wantProbes(t, w, 3) // as for a user who cannot write here
	must(w.Recover())
	if !exists(w.PathOf(probes, someID)) || exists(trash.PathOf(probes, someID)) {
		t.Error("the probes have not left the trash")
	}
}

func TestProbesThatWereLeftBehindOverwriteNone(t *testing.T) {
	t.Parallel()
	w := holding(t, someRun(someID))
	left := w.TrashView().PathOf(probes, someID)
	check(t, writeRows(schema.Probes, left, []schema.Probe{{RunID: someID}}))
	must(w.Recover())
	wantProbes(t, w, 3)
	if !exists(left) {
		t.Error("the other file is gone")
	}
}

// Perfdb 0.1.0 reads every staged file that ends in .results, and leaves the run alone if one fails.
func TestOnlyAProbedRunIsKeptFromTheFirstReleasesRecovery(t *testing.T) {
	t.Parallel()
	staged := must(must(Open(t.TempDir())).Begin(someID))
	defer staged.space.release()
	isReadable := func() bool {
		for _, path := range must(filepath.Glob(staged.space.path(pointsDir, "*.results"))) {
			if _, err := readRows(schema.Results, path); err != nil {
				return false
			}
		}
		return true
	}
	check(t, staged.AddPoint(someRun("").Results[0], nil))
	if !isReadable() {
		t.Error("it could not recover a run without probes")
	}
	addPoints(t, staged, 1)
	if isReadable() {
		t.Error("it would recover the run, and delete its probes")
	}
}
