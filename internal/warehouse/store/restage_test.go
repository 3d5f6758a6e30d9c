package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perfdb/schema"
)

// addPoints gives each point two requests, a sample and three rows of a probe.
func addPoints(t *testing.T, staged *Staged, count int) {
	t.Helper()
	for range count {
		run := someRun("")
		run.Results[0].Source, run.Results[0].Point = schema.SourcePerfdb, len(staged.points)
		for _, request := range run.Requests {
			check(t, staged.AddRequest(request))
		}
		staged.AddProbes(run.Probes)
		check(t, staged.AddPoint(run.Results[0], run.Samples))
	}
}

func wantPoints(t *testing.T, w *Warehouse, runID string, want int64) {
	t.Helper()
	for table, perPoint := range map[string]int64{"results": 1, "requests": 2, "samples": 1, "probes": 3} {
		if got := countRows(w.PathOf(table, runID)); got != want*perPoint {
			t.Errorf("run %s has %d rows of %s, want those of %d points", runID, got, table, want)
		}
	}
}

func TestLostPointsAreStagedAgain(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*workspace) error{
		"staging":       func(s *workspace) error { return os.RemoveAll(filepath.Dir(s.dir)) },
		"the warehouse": func(s *workspace) error { return os.RemoveAll(s.warehouse.dir) },
		"one file":      func(s *workspace) error { return os.Remove(s.pointFile(0, "requests")) },
		"a probe":       func(s *workspace) error { return os.Remove(s.pointFile(0, "probes")) },
		"a file's end":  func(s *workspace) error { return os.Truncate(s.pointFile(1, "results"), 100) },
		"the lock, to another host": func(s *workspace) error {
			s.release()
			_, err := s.warehouse.Recover()
			return err
		},
	} {
		for _, later := range []int{0, 1} {
			w := must(Open(t.TempDir()))
			staged := must(w.Begin(someID))
			addPoints(t, staged, 2)
			check(t, lose(staged.space))
			addPoints(t, staged, later)
			rows := must(staged.Publish(schema.RunComplete))
			if status := must(w.Results(someID))[0].RunStatus; len(rows) != 2+later || status != schema.RunComplete {
				t.Errorf("%s: %d points, %s", name, len(rows), status)
			}
			wantPoints(t, w, someID, int64(2+later))
			if left := w.workspaces(); len(left) > 0 {
				t.Errorf("%s: %s is left", name, left[0].dir)
			}
		}
	}
}

func TestAPointOutlivesTheDeletionOfItsOpenFile(t *testing.T) {
	t.Parallel()
	w := must(Open(t.TempDir()))
	staged := must(w.Begin(someID))
	for range batchRows + 1 {
		check(t, staged.AddRequest(schema.Request{}))
	}
	check(t, os.RemoveAll(w.path(stagingDir)))
	check(t, staged.AddPoint(someRun("").Results[0], nil))
	staged.space.release()
	must(w.Recover())
	if got := len(requestsOf(t, w)); got != batchRows+1 {
		t.Errorf("%d requests", got)
	}
}

func TestRequestRowsThatAreLostForGoodAreAnError(t *testing.T) {
	t.Parallel()
	w := must(Open(t.TempDir()))
	staged := must(w.Begin(someID))
	staged.room = 0
	addPoints(t, staged, 2)
	check(t, os.Remove(staged.space.pointFile(0, "requests")))
	rows, err := staged.Publish(schema.RunComplete)
	if len(rows) != 2 || err == nil || !strings.Contains(err.Error(), "without the request rows of 1 point") {
		t.Errorf("%d points, %v", len(rows), err)
	}
	if got := len(requestsOf(t, w)); got != 2 {
		t.Errorf("the other point has %d requests", got)
	}
}

const resumedID = "2222222222222222"

var twoPoints = Takeover{RunID: someID, Rows: 2, Points: 2}

func interrupted(t *testing.T) *Warehouse {
	w := must(Open(t.TempDir()))
	staged := must(w.Begin(someID))
	addPoints(t, staged, 2)
	must(staged.Publish(schema.RunInterrupted))
	return w
}

func TestAKilledResumeStoresEachPointOnce(t *testing.T) {
	t.Parallel()
	for staged, want := range map[int][2]int64{1: {2, 0}, 2: {0, 2}, 3: {0, 3}} {
		w := interrupted(t)
		resumed := must(w.Resume(resumedID, twoPoints))
		addPoints(t, resumed, staged)
		resumed.space.release()
		must(w.Recover())
		wantPoints(t, w, someID, want[0])
		wantPoints(t, w, resumedID, want[1])
	}
}

func TestARunIsResumedByOneProcess(t *testing.T) {
	t.Parallel()
	w := interrupted(t)
	wantRefusal := func(want string) {
		t.Helper()
		if _, err := w.Resume("3333333333333333", twoPoints); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	first := must(w.Resume(resumedID, twoPoints))
	wantRefusal("another process is resuming")
	addPoints(t, first, 3)
	must(first.Publish(schema.RunComplete))
	wantRefusal("has just resumed")
	wantPoints(t, w, resumedID, 3)
	wantPoints(t, w.TrashView(), someID, 2)
}

func TestResumingLeavesARunThatHasGainedPoints(t *testing.T) {
	t.Parallel()
	w := interrupted(t)
	resumed := must(w.Resume(resumedID, twoPoints))
	addPoints(t, resumed, 3)
	whole := must(w.Begin(someID))
	addPoints(t, whole, 4)
	must(whole.Publish(schema.RunComplete))
	must(resumed.Publish(schema.RunComplete))
	wantPoints(t, w, someID, 4)
}

func TestLogsFollowTheirRun(t *testing.T) {
	t.Parallel()
	w := holding(t, someRun(someID), someRun(resumedID))
	removed := must(w.SaveLog(someID, 0, "out of memory"))
	other := must(w.SaveLog(resumedID, 0, "no GPU"))
	check(t, w.Remove([]string{someID}))
	if exists(removed) || !exists(other) || !exists(w.path(trashDir, logsDir, filepath.Base(removed))) {
		t.Error("the removed run's log, and only that, should be in the trash")
	}
	check(t, w.Restore([]string{someID}))
	if !exists(removed) {
		t.Error("the log has not come back")
	}
}
