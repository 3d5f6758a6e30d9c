package store_test

import (
	"math/rand/v2"
	"testing"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// holdingLargestProbe stores three launches of 10,000 rows.
func holdingLargestProbe(t testing.TB) (warehouse *store.Warehouse, runID string) {
	run := testbed.Run(0)
	noise := rand.New(rand.NewPCG(1, 2))
	for launch := range 3 {
		run.Probes = append(run.Probes, testbed.Probes(schema.HashID(launch), 10_000, noise)...)
	}
	warehouse, err := store.Open(t.TempDir())
	if err == nil {
		_, err = warehouse.Put(run)
	}
	if err != nil {
		t.Fatal(err)
	}
	return warehouse, run.Results[0].RunID
}

// Three launches of 10,000 synthetic rows take 0.93 MB.
func TestTheLargestProbeTakesUnderAMegabyte(t *testing.T) {
	t.Parallel()
	warehouse, runID := holdingLargestProbe(t)
	size := warehouse.SizeOf(schema.Probes.Name, runID)
	t.Logf("%d bytes", size)
	if size == 0 || size >= 1_000_000 {
		t.Fail()
	}
}

func BenchmarkScanProbes(b *testing.B) {
	warehouse, runID := holdingLargestProbe(b)
	for b.Loop() {
		if err := warehouse.ScanProbes(runID, func(...schema.Probe) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
