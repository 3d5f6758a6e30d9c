package load

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"perfdb/runner/internal/wire"
)

// A Window is a stretch of a load in which tokens are counted, whenever their
// requests began or ended. Its sums are to be read once the load has ended.
type Window struct {
	Tokens        int
	Generating    time.Duration // over all streams
	CountedChunks bool          // some tokens are an estimate from chunks

	mu             sync.Mutex // guards the sums
	opened, closed atomic.Pointer[time.Time]
}

// Hold keeps the window open on a load's meter for so long, or until ctx ends.
func (w *Window) Hold(ctx context.Context, meter *wire.Meter, length time.Duration) {
	meter.WindowOpen.Store(true)
	w.opened.Store(new(time.Now()))
	sleep(ctx, length)
	meter.WindowOpen.Store(false)
	w.closed.Store(new(time.Now()))
}

// Bounds returns when the window opened and closed, once Hold has returned.
func (w *Window) Bounds() (opened, closed time.Time) {
	return *w.opened.Load(), *w.closed.Load()
}

// Length is how long the window has been open.
func (w *Window) Length() time.Duration {
	return w.overlap(time.Time{}, time.Now())
}

func (w *Window) overlap(from, to time.Time) time.Duration {
	opened, closed := w.opened.Load(), w.closed.Load()
	if opened == nil {
		return 0
	}
	if from.Before(*opened) {
		from = *opened
	}
	if closed != nil && to.After(*closed) {
		to = *closed
	}
	return max(to.Sub(from), 0)
}

// Add counts an exchange. Where the server gave no running count, it first turns
// the reply's counts of chunks into tokens: by the reply's own total or, if that
// never came, by tokensPerChunk.
func (w *Window) Add(e *Exchange, tokensPerChunk float64) {
	reply := &e.Reply
	if !reply.RunningUsage && reply.Counted > 0 {
		if reply.Usage.Completion > 0 {
			tokensPerChunk = float64(reply.Usage.Completion) / float64(reply.Counted)
		}
		reply.Counted = int(math.Round(float64(reply.Counted) * tokensPerChunk))
		reply.InWindow = int(math.Round(float64(reply.InWindow) * tokensPerChunk))
	}
	if e.Failed() {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Tokens += reply.InWindow
	w.Generating += w.generating(reply)
	if reply.Chunks > 1 && !reply.RunningUsage {
		w.CountedChunks = true
	}
}

// generating is how much of the window a stream spent giving tokens. One that
// has fallen silent counts only to its last.
func (w *Window) generating(reply *wire.Reply) time.Duration {
	if reply.Chunks == 0 {
		return 0
	}
	if reply.Ended.Sub(reply.Last) > 2*reply.LongestGap {
		return w.overlap(reply.First, reply.Last)
	}
	return w.overlap(reply.First, reply.Ended)
}
