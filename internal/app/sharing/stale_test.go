package sharing

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

const successorID = "fedcba9876543210"

// shareARun returns two machines that hold one interrupted run.
func shareARun(t *testing.T) (a, b *machine) {
	t.Parallel()
	a = newMachine(t, filepath.Join(t.TempDir(), "share"))
	b = newMachine(t, a.share)
	run := must(a.Begin(runID))
	addPoint(t, run, 0)
	must(run.Publish(schema.RunInterrupted))
	a.push()
	b.pull()
	return a, b
}

func (m *machine) setTags(tags map[string]string) {
	m.Helper()
	check(m, m.Edit([]string{runID}, func(row *schema.Result) error {
		row.Tags = tags
		return nil
	}))
}

func (m *machine) wantTags(want map[string]string) {
	m.Helper()
	if got := must(m.Results(runID))[0].Tags; !maps.Equal(got, want) {
		m.Errorf("the tags are %v, want %v", got, want)
	}
}

func (m *machine) resume() {
	run := must(m.Resume(successorID, store.Takeover{RunID: runID, Rows: 1, Points: 1}))
	addPoint(m, run, 0)
	must(run.Publish(schema.RunComplete))
}

func (m *machine) pushWithoutForce() (Transfer, error) {
	return Remote{Warehouse: m.Warehouse, URL: m.share}.Push(m.Context(), nil)
}

func warningsOf(transfer Transfer) string { return strings.Join(transfer.Warnings, "\n") }

func wantSilence(t *testing.T, transfer Transfer) {
	t.Helper()
	if len(transfer.Warnings) > 0 {
		t.Errorf("warnings: %q", transfer.Warnings)
	}
}

const keepWithdrawal = "perfdb tag " + runID + " 'tags.baseline='"

// withdrawAccept leaves b with a note on a copy that is still accepted.
func withdrawAccept(t *testing.T) (a, b *machine) {
	a, b = shareARun(t)
	a.setTags(map[string]string{"baseline": "accept"})
	wantSilence(t, must(a.pushWithoutForce()))
	wantSilence(t, b.pull())
	a.setTags(nil)
	wantSilence(t, must(a.pushWithoutForce()))
	b.setTags(map[string]string{"baseline": "accept", "note": "looking"})
	return a, b
}

func TestAStaleCopyIsHeldBackUntilItHasTheOtherChange(t *testing.T) {
	a, b := withdrawAccept(t)
	_, err := b.pushWithoutForce()
	wantMention(t, fmt.Sprint(err), "held back 1 run", keepWithdrawal+"\n")
	wantMention(t, warningsOf(b.pull()), keepWithdrawal)
	a.pull()
	a.wantTags(nil)

	b.setTags(map[string]string{"note": "looking"})
	wantSilence(t, must(b.pushWithoutForce()))
	wantSilence(t, a.pull())
	a.wantTags(map[string]string{"note": "looking"})
}

func TestBothSidesHearOfALabelThatIsOverwritten(t *testing.T) {
	a, b := withdrawAccept(t)
	wantMention(t, warningsOf(b.push()), keepWithdrawal)
	wantMention(t, warningsOf(a.pull()), keepWithdrawal)
}

func TestATagOnARunThatIsThenResumedElsewhereIsNamed(t *testing.T) {
	a, b := shareARun(t)
	b.setTags(map[string]string{"baseline": "exclude"})
	b.push()
	a.resume()
	const carryOver = "perfdb tag " + successorID + " 'tags.baseline=exclude'"
	wantMention(t, warningsOf(must(a.pushWithoutForce())), carryOver)
	wantMention(t, warningsOf(b.pull()), carryOver)
}

func TestATagOnAStaleCopyDoesNotBringBackARunThatWasResumed(t *testing.T) {
	a, b := shareARun(t)
	a.resume()
	a.push()
	b.setTags(map[string]string{"note": "x"})
	_, err := b.pushWithoutForce()
	wantMention(t, fmt.Sprint(err), "perfdb rm "+runID, "perfdb tag "+successorID+" 'tags.note=x'")
	a.pull()
	if a.StateOf(runID) != store.Trashed {
		t.Error("the run is back beside its successor")
	}
	check(t, b.Remove([]string{runID}))
	wantSilence(t, must(b.pushWithoutForce()))
}
