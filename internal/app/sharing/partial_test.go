package sharing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

const otherID = "fedcba9876543210"

// teamOfTwoRuns pushes runID and otherID, and returns a machine that has neither.
func teamOfTwoRuns(t *testing.T) *machine {
	team := newMachine(t, filepath.Join(t.TempDir(), "share"))
	for _, id := range []string{runID, otherID} {
		run := must(team.Begin(id))
		addPoint(t, run, 0)
		must(run.Publish(schema.RunComplete))
	}
	team.push()
	return newMachine(t, team.share)
}

func (m *machine) tryPull(options PullOptions) (Transfer, error) {
	return Remote{Warehouse: m.Warehouse, URL: m.share, Remember: true}.Pull(m.Context(), options)
}

// onlyOne has the id of a run for its REF.
var onlyOne = PullOptions{
	Ref: runID,
	Select: func(_ context.Context, _ string, _ map[string][]string, ref string) ([]string, error) {
		return []string{ref}, nil
	},
}

// left is what a gate would learn: the ids of the runs that were left out, or "unknown".
func (m *machine) left() string {
	var runIDs []string
	for _, remainder := range must(m.Remainders()) {
		if remainder.Unknown {
			return "unknown"
		}
		for _, part := range remainder.Parts {
			runIDs = append(runIDs, part.RunIDs...)
		}
	}
	return strings.Join(runIDs, ",")
}

func (m *machine) wantLeft(want string) {
	m.Helper()
	if got := m.left(); got != want {
		m.Errorf("left out %q, want %q", got, want)
	}
}

func (m *machine) damage(folders ...string) {
	for _, folder := range folders {
		check(m, os.Truncate(must(filepath.Glob(filepath.Join(m.share, folder, otherID+"*.parquet")))[0], 100))
	}
}

func TestDamagedRunStopsOnlyTheGatesThatMayNeedIt(t *testing.T) {
	t.Parallel()
	m := teamOfTwoRuns(t)
	m.damage("requests", "log")
	must(m.tryPull(onlyOne))
	m.wantLeft(otherID)

	m = newMachine(t, m.share)
	_, err := m.tryPull(PullOptions{})
	wantMention(t, fmt.Sprint(err), "left out 1 run")
	m.wantLeft(otherID)

	m.damage("results") // nothing says any more which series it is of
	for _, options := range []PullOptions{onlyOne, {}} {
		m = newMachine(t, m.share)
		_, err = m.tryPull(options)
		wantMention(t, fmt.Sprint(err), "left out 1 run", "delete "+filepath.Join(m.Dir(), "not-pulled"))
		m.wantLeft("unknown")
	}
}

func TestCorrectionThatIsHeldBackStopsEveryGate(t *testing.T) {
	t.Parallel()
	m := teamOfTwoRuns(t)
	m.pull()
	colleague := m.backup()
	colleague.tag(otherID, "checked")
	colleague.push()
	entries := must(filepath.Glob(filepath.Join(m.share, "log", otherID+"*.parquet")))
	check(t, os.Truncate(entries[len(entries)-1], 100))
	_, err := m.tryPull(PullOptions{})
	wantMention(t, fmt.Sprint(err), "left out 1 run")
	m.wantLeft("unknown")
}

func TestRemainderOutlivesItsRemoteAndItsNote(t *testing.T) {
	t.Parallel()
	m := teamOfTwoRuns(t)
	must(m.tryPull(onlyOne))
	dir := must(m.Remainders())[0].Dir
	misspelt := PullOptions{Ref: "gpuu=H200"}
	misspelt.Select = func(context.Context, string, map[string][]string, string) ([]string, error) {
		return nil, errors.New("no such key")
	}
	if _, err := m.tryPull(misspelt); fmt.Sprint(err) != "no such key" {
		t.Errorf("the error for a bad REF: %v", err)
	}

	check(t, os.RemoveAll(m.share))
	check(t, os.Mkdir(m.share, 0o777))
	_, err := m.tryPull(PullOptions{})
	wantMention(t, fmt.Sprint(err), "check that it is mounted", "delete "+dir)
	m.wantLeft(otherID)

	check(t, os.Truncate(filepath.Join(dir, "NOTE"), 10))
	m.wantLeft("unknown")
	check(t, os.Remove(filepath.Join(dir, "NOTE")))
	m.wantLeft("unknown")
	check(t, os.RemoveAll(dir))
	m.wantLeft("")
}

func TestGateWaitsForAPullThatIsUnderWay(t *testing.T) {
	t.Parallel()
	m := teamOfTwoRuns(t)
	seen := make(chan string)
	options := onlyOne
	options.Select = func(context.Context, string, map[string][]string, string) ([]string, error) {
		otherJob := &machine{t, must(store.Open(m.Dir())), m.share}
		go func() { seen <- otherJob.left() }()
		return []string{runID}, nil
	}
	must(m.tryPull(options))
	if got := <-seen; got != otherID {
		t.Errorf("left out %q", got)
	}
}

func TestImportAfterAPullCannotUndoARemoval(t *testing.T) {
	t.Parallel()
	m := teamOfTwoRuns(t)
	file, colleague := testbed.Run(1), newMachine(t, m.share)
	imported := file.Results[0].RunID
	must(colleague.Put(file))
	check(t, colleague.Remove([]string{imported}))
	colleague.push()
	wantReimported := func(want string) {
		t.Helper()
		if got := m.Reimported(must(m.Remainders())[0], must(m.Here())); got != want {
			t.Errorf("imported again: %q, want %q", got, want)
		}
	}
	must(m.tryPull(onlyOne))
	wantReimported("")
	must(m.Put(file))
	wantReimported(imported)
	must(m.tryPull(onlyOne))
	wantReimported("")
	if state := m.StateOf(imported); state == store.Stored {
		t.Error("the removal has not come")
	}
}

func TestLaterPullComesFirst(t *testing.T) {
	t.Parallel()
	m := teamOfTwoRuns(t)
	alias := m.share + "-alias"
	check(t, os.Symlink(m.share, alias))
	for _, share := range []string{m.share, alias, m.share} {
		m.share = share
		must(m.tryPull(onlyOne))
		if first := must(m.Remainders())[0].URL; !strings.HasSuffix(first, filepath.Base(share)) {
			t.Errorf("%s comes first after a pull from %s", first, share)
		}
	}
}

func TestCopyOfAPartIsWarnedOf(t *testing.T) {
	t.Parallel()
	laptop := teamOfTwoRuns(t)
	must(laptop.tryPull(onlyOne))
	if warnings := laptop.push().Warnings; len(warnings) > 0 {
		t.Errorf("a push to the same remote warns: %q", warnings)
	}
	laptop.share = filepath.Join(t.TempDir(), "new share")
	wantMention(t, strings.Join(laptop.push().Warnings, "\n"), "only some of the runs")
	wantMention(t, strings.Join(newMachine(t, laptop.Dir()).pull().Warnings, "\n"), "only some of the runs")
}
