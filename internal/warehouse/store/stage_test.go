package store

import (
	"os"
	"testing"

	"perfdb/schema"
)

// begun returns a run with two finished points of 5,000 requests, and a third under way.
func begun(t *testing.T) (*Warehouse, *Staged) {
	w := must(Open(t.TempDir()))
	staged := must(w.Begin(someID))
	for point := range 3 {
		for i := range 5000 {
			check(t, staged.AddRequest(schema.Request{Point: point, Index: i, Status: schema.StatusOK}))
		}
		if run := someRun(""); point < 2 {
			run.Results[0].Point = point
			check(t, staged.AddPoint(run.Results[0], run.Samples))
		}
	}
	return w, staged
}

func wantRun(t *testing.T, w *Warehouse, status string) {
	t.Helper()
	rows, requests := must(w.Results(someID)), len(requestsOf(t, w))
	if len(rows) != 2 || rows[1].RunStatus != status || requests != 10000 {
		t.Errorf("%d points, %s, with %d requests", len(rows), rows[0].RunStatus, requests)
	}
	if left := must(os.ReadDir(w.path(stagingDir))); len(left) > 0 {
		t.Errorf("staging still holds %v", left)
	}
}

func TestRunIsInvisibleUntilPublished(t *testing.T) {
	w, staged := begun(t)
	if recovered := must(w.Recover()); len(recovered) > 0 || w.StateOf(someID) != Absent {
		t.Fatal("a run under way was published")
	}
	must(staged.Publish(schema.RunComplete))
	wantRun(t, w, schema.RunComplete)
}

func TestRecoveryAtEachStep(t *testing.T) {
	seal := func(space *workspace) { must(space.assemble(schema.RunComplete)) }
	for _, test := range []struct {
		name   string
		reach  func(*workspace)
		status string
	}{
		{"measuring", func(*workspace) {}, schema.RunInterrupted},
		{"assembling", func(space *workspace) {
			check(t, writeRows(schema.Requests, runFile(space.path(draftDir), "requests", someID), someRun(someID).Requests))
		}, schema.RunInterrupted},
		{"sealed", seal, schema.RunComplete},
		{"publishing", func(space *workspace) {
			seal(space)
			check(t, moveFiles(space.path(readyDir), space.warehouse.dir, "requests", []string{someID}))
		}, schema.RunComplete},
	} {
		t.Run(test.name, func(t *testing.T) {
			w, staged := begun(t)
			test.reach(staged.space)
			staged.space.release() // as the process's death does
			must(w.Recover())
			wantRun(t, w, test.status)
		})
	}
}

func TestRunWithoutAPointLeavesNothing(t *testing.T) {
	w := must(Open(t.TempDir()))
	if rows := must(must(w.Begin(someID)).Publish(schema.RunInterrupted)); len(rows) > 0 || w.StateOf(someID) != Absent || len(must(os.ReadDir(w.path(stagingDir)))) > 0 {
		t.Error("something is left")
	}
}

func TestACrashedRunIsStrandedUntilItIsRecovered(t *testing.T) {
	w, staged := begun(t)
	if stranded := w.Stranded(); len(stranded) != 0 {
		t.Errorf("while its process lives: %v", stranded)
	}
	staged.space.release()
	if stranded := w.Stranded(); len(stranded) != 1 {
		t.Errorf("after its process died: %v", stranded)
	}
	check(t, os.Remove(staged.space.path(lockFile)))
	if stranded := w.Stranded(); len(stranded) != 0 {
		t.Errorf("while it is being deleted: %v", stranded)
	}
	check(t, os.WriteFile(staged.space.path(lockFile), nil, 0o666))
	must(w.Recover())
	if stranded := w.Stranded(); len(stranded) != 0 {
		t.Errorf("after recovery: %v", stranded)
	}
}

func TestRecoveryFinishesARemoval(t *testing.T) {
	w := holding(t, someRun(someID))
	space := must(w.newWorkspace())
	check(t, space.announceMove(w.dir, []string{someID}, revision{Removes: true}))
	check(t, moveFiles(w.dir, w.path(trashDir), results, []string{someID}))
	space.release()
	must(w.Recover())
	if len(requestsOf(t, w)) != 0 || len(requestsOf(t, w.TrashView())) != 2 {
		t.Error("the requests did not follow their run")
	}
}
