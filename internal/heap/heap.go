// Package heap lets a small heap grow to 32 MB between garbage collections. Go would
// collect three times while perfdb's libraries start, and then after every few Parquet files.
// The package imports little, so that it is initialised before those libraries.
// Tests that make much garbage import it to collect as the program does.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	floor = 32 << 20
	// Go's own floor, which it scales by the percentage.
	goFloor = 4 << 20
)

var (
	mu      sync.Mutex
	chosen  = 100 // the percentage for a large heap
	applied = 100
)

// Whoever sets GOGC gets Go's own behaviour.
var hasFloor = os.Getenv("GOGC") == ""

func init() {
	if hasFloor {
		follow(struct{}{})
	}
}

// SetGCPercent is debug.SetGCPercent for a heap above the floor.
func SetGCPercent(percent int) (previous int) {
	if !hasFloor {
		return debug.SetGCPercent(percent)
	}
	mu.Lock()
	defer mu.Unlock()
	previous, chosen = chosen, percent
	applied = percentFor(liveBytes(), chosen)
	debug.SetGCPercent(applied)
	return previous
}

// follow fits the percentage to the heap, now and after each collection.
func follow(struct{}) {
	mu.Lock()
	defer mu.Unlock()
	if percent := percentFor(liveBytes(), chosen); percent != applied {
		applied = percent
		debug.SetGCPercent(applied)
	}
	garbage := new([64]byte) // a smaller object may share its memory with one that lives on
	runtime.AddCleanup(garbage, follow, struct{}{})
}

func percentFor(live, chosen int) int {
	toFloor := 100 * (floor - live) / max(live, 1)
	return max(chosen, min(toFloor, 100*floor/goFloor))
}

func liveBytes() int {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64())
}
