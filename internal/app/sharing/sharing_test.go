package sharing

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

const runID = "0123456789abcdef"

// measure returns a machine that has measured three points, and its backup from after the first.
func measure(t *testing.T) (whole, backup *machine) {
	whole = newMachine(t, filepath.Join(t.TempDir(), "share"))
	run := must(whole.Begin(runID))
	addPoint(t, run, 0)
	backup = whole.backup()
	addPoint(t, run, 1)
	addPoint(t, run, 2)
	must(run.Publish(schema.RunComplete))
	return whole, backup
}

func wantMention(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %q", want, text)
		}
	}
}

func TestChangesToAPartialCopyGiveWayAndLeaveATrace(t *testing.T) {
	t.Parallel()
	for _, backupIsFirst := range []bool{false, true} {
		whole, backup := measure(t)
		backup.tag(runID, "mine")
		check(t, backup.Remove([]string{runID}))
		first, second := whole, backup
		if backupIsFirst {
			first, second = backup, whole
		}
		first.push()
		wantMention(t, strings.Join(second.push().Warnings, "\n"), "partial copy with 1", "does not count")
		wantMention(t, strings.Join(backup.pull().Warnings, "\n"),
			"3 points replaces a partial copy with 1", "only that copy was removed",
			"perfdb tag "+runID+" 'tags.mine=yes'")
		if changes := whole.pull().Changes; len(changes) > 0 {
			t.Errorf("the whole run has changed: %v", changes)
		}
		backup.wantPoints(runID, 3)
		backup.wantSound()
		kept := &machine{t, must(store.Open(backup.Replaced()[0])), ""}
		kept.wantPoints(runID, 1)
	}
}

func TestAPartialCopysRequestRowsDoNotPassForTheWholeRuns(t *testing.T) {
	t.Parallel()
	whole, backup := measure(t)
	whole.push()
	must(Remote{Warehouse: backup.open(), URL: backup.share}.Pull(t.Context(), PullOptions{NoRequests: true}))
	if backup.Has("requests", runID) {
		t.Error("the request rows of one point stand for three")
	}
	backup.wantSound()
	backup.pull()
	backup.wantPoints(runID, 3)
}

func TestARemoteThatHasLostItsFormatIsAnError(t *testing.T) {
	t.Parallel()
	m, _ := measure(t)
	m.push()
	wantRefusals := func(want string, remotes ...Remote) {
		t.Helper()
		for _, remote := range remotes {
			_, pushErr := remote.Push(t.Context(), nil)
			_, pullErr := remote.Pull(t.Context(), PullOptions{})
			if pushErr == nil || pullErr == nil {
				t.Fatalf("%+v: push: %v; pull: %v", remote, pushErr, pullErr)
			}
			wantMention(t, pushErr.Error(), want)
		}
	}
	remembered := Remote{Warehouse: m.Warehouse}
	known := []Remote{remembered, {Warehouse: m.Warehouse, URL: m.share}, {Warehouse: m.Warehouse, Default: m.share}}

	check(t, os.Remove(filepath.Join(m.share, "FORMAT")))
	wantRefusals("lost its file FORMAT", remembered, Remote{Warehouse: newMachine(t, "").Warehouse, URL: m.share})
	check(t, os.RemoveAll(m.share))
	wantRefusals("check that it is mounted", known...)
	check(t, os.Mkdir(m.share, 0o777))
	wantRefusals("check that it is mounted", known...)
	check(t, os.RemoveAll(filepath.Join(m.Dir(), "remotes"))) // as perfdb 0.1.0 leaves a warehouse
	wantRefusals("check that it is mounted", remembered)
	if written := must(os.ReadDir(m.share)); len(written) > 0 {
		t.Errorf("the mount point holds %v", written)
	}

	anew := must(Remote{Warehouse: m.Warehouse, Remember: true}.Push(t.Context(), nil))
	if added := anew.Count(store.Added); added != 1 {
		t.Errorf("made anew with %d runs", added)
	}
}

func TestARemoteNeedNotExistBeforeItsFirstPush(t *testing.T) {
	t.Parallel()
	m, _ := measure(t)
	wantMention(t, strings.Join(m.pull().Warnings, "\n"), "nothing to pull")
	check(t, os.Mkdir(m.share, 0o777))
	must(Remote{Warehouse: m.Warehouse, URL: m.share}.Pull(t.Context(), PullOptions{}))
	if added := must(Remote{Warehouse: m.Warehouse}.Push(t.Context(), nil)).Count(store.Added); added != 1 {
		t.Errorf("%d runs went to the remembered remote", added)
	}
}
