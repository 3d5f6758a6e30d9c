package remote

import (
	"os"
	"strings"
	"testing"

	"perfdb/internal/warehouse/store"
	"perfdb/internal/warehouse/verify"
)

func TestProbesThatAnOlderClientDidNotPushAreNamedAndCompleted(t *testing.T) {
	t.Parallel()
	bucket, a, b := open(t, t.TempDir()), machine(t, 0, 1), machine(t, 0, 0)
	pushByTime(t, bucket, a)
	warnings := strings.Join(pulled(t, bucket, b).Warnings, "\n")
	if !strings.Contains(warnings, "lacks the rows of its fidelity probe") {
		t.Errorf("warnings: %s", warnings)
	}
	wantSound(t, b)
	wantSame(t, "runs completed in the bucket", 1, pushed(t, bucket, a).Count(store.Completed))
	wantSame(t, "runs completed here", 1, pulled(t, bucket, b).Count(store.Completed))
	wantSame(t, "files", filesOf(t, a), filesOf(t, b))
	if _, err := os.Stat(b.LacksNote(probes, idOf(0))); err == nil {
		t.Error("the run is still noted as lacking probes, so their loss would go unseen")
	}
}

func TestProbesThatAnOlderClientDidNotPullAreNamedAndCompleted(t *testing.T) {
	t.Parallel()
	bucket, a, b := open(t, t.TempDir()), machine(t, 0, 1), machine(t, 0, 0)
	pushed(t, bucket, a)
	must(bucket.Pull(t.Context(), b, PullOptions{NoRequests: true}))
	check(t, os.Remove(b.PathOf(probes, idOf(0))))
	findings := must(verify.Warehouse(t.Context(), b, func(int, int) {})).Findings
	if len(findings) != 1 || findings[0].Kind != verify.Missing || findings[0].Path != b.PathOf(probes, idOf(0)) {
		t.Errorf("verify finds %v", findings)
	}
	report := must(bucket.Pull(t.Context(), b, PullOptions{NoRequests: true}))
	wantSame(t, "runs completed", 1, report.Count(store.Completed))
	wantSound(t, b)
}

// Perfdb 0.1.0 logs a removal or an undo, and does not move the bucket's probes.
func TestAnyPushMovesTheProbesThatAnOlderClientLeft(t *testing.T) {
	onEachKind(t, func(t *testing.T, fresh func() *Bucket) {
		ctx := t.Context()
		bucket, a, other := fresh(), machine(t, 0, 1), machine(t, 0, 0)
		current, removed := runKey(probes, idOf(0)), runKey(trashPrefix+probes, idOf(0))
		pushed(t, bucket, a)
		check(t, a.Remove([]string{idOf(0)}))
		pushed(t, bucket, a)
		check(t, bucket.copy(ctx, removed, current, ""))
		check(t, bucket.delete(ctx, removed))
		pushed(t, bucket, other)
		wantSame(t, "after a removal", map[string]string{}, objectsOf(t, bucket))

		check(t, a.Restore([]string{idOf(0)}))
		pushed(t, bucket, a)
		check(t, bucket.delete(ctx, current))
		pulled(t, bucket, other)
		wantSame(t, "pulled after an undo", filesOf(t, a), filesOf(t, other))
		pushed(t, bucket, machine(t, 0, 0))
		wantSame(t, "after an undo", filesOf(t, a), objectsOf(t, bucket))
	})
}

func TestACopysProbesStayWhereTheWholeRunComesWithout(t *testing.T) {
	t.Parallel()
	bucket, partial := open(t, t.TempDir()), machine(t, 0, 1)
	pushByTime(t, bucket, holdingPoints(t, 3))
	pulled(t, bucket, partial)
	wantThreePoints(t, "the run", partial)
	wantSame(t, "it has probes", true, partial.Has(probes, idOf(0)))
}
