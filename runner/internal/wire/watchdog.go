package wire

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrStalled is the cause with which requests end when a whole server is silent.
var ErrStalled = errors.New("the server sent nothing on any stream")

const (
	longestTick  = 200 * time.Millisecond
	shortestTick = 5 * time.Millisecond
)

// A Watchdog times how long a meter has counted no event.
type Watchdog struct {
	Ticker *time.Ticker // says when to Check; the caller stops it

	meter   *Meter
	limit   time.Duration
	events  int64
	heardAt time.Time
}

// NewWatchdog starts the ticker.
func NewWatchdog(meter *Meter, limit time.Duration) *Watchdog {
	tick := max(min(longestTick, limit/4), shortestTick)
	return &Watchdog{Ticker: time.NewTicker(tick), meter: meter, limit: limit, heardAt: time.Now()}
}

// Check returns ErrStalled once requests have waited in silence for the limit.
func (w *Watchdog) Check(waiting bool) error {
	events := w.meter.Events.Load()
	if events != w.events || !waiting {
		w.events = events
		w.heardAt = time.Now()
	} else if time.Since(w.heardAt) >= w.limit {
		return fmt.Errorf("%w for %s (--stall-timeout)", ErrStalled, w.limit)
	}
	return nil
}

// Probe sends one request outside any load. It waits as a load does: for as long
// as the server keeps sending.
func (c *Client) Probe(ctx context.Context, body [][]byte, asked int, stallTimeout time.Duration) Reply {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	meter := &Meter{}
	done := make(chan Reply)
	go func() { done <- c.Do(ctx, Call{Body: body, Asked: asked, Meter: meter}) }()
	watchdog := NewWatchdog(meter, stallTimeout)
	defer watchdog.Ticker.Stop()
	for {
		select {
		case reply := <-done:
			return reply
		case <-watchdog.Ticker.C:
			if err := watchdog.Check(true); err != nil {
				cancel(err)
			}
		}
	}
}
