package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

// wantPercent collects until Go's percentage is the one wanted.
func wantPercent(t *testing.T, want uint64) {
	t.Helper()
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for range 2000 {
		runtime.GC()
		time.Sleep(time.Millisecond) // lets cleanups run
		metrics.Read(samples)
		if samples[0].Value.Uint64() == want {
			return
		}
	}
	t.Fatalf("the percentage is %d, want %d", samples[0].Value.Uint64(), want)
}

func TestOnlyASmallHeapIsCollectedLess(t *testing.T) {
	if !hasFloor {
		hasFloor = true
		follow(struct{}{})
	}
	wantPercent(t, 800)
	large := make([]byte, floor)
	wantPercent(t, 100)
	defer SetGCPercent(SetGCPercent(40))
	wantPercent(t, 40)
	runtime.KeepAlive(large)
	wantPercent(t, 800)
}

func TestAHeapGrowsToTheFloor(t *testing.T) {
	if got := percentFor(floor/4, 100); got != 300 {
		t.Errorf("a quarter of the floor may grow by %d%%", got)
	}
}
