package load

import (
	"context"
	"time"

	"perfdb/runner/internal/wire"
)

// Supervise runs offer and meanwhile does what must not delay a stream: it calls
// tick a few times a second, and ends a stall. An error from tick ends the load.
// No stream outlives the call.
func (l *Load) Supervise(
	parent context.Context, stallTimeout time.Duration, offer func(context.Context, *Load), tick func() error,
) error {
	ctx, cancel := context.WithCancelCause(parent)
	done := make(chan struct{})
	defer func() {
		cancel(nil)
		<-done
	}()
	go func() {
		defer close(done)
		offer(ctx, l)
	}()

	watchdog := wire.NewWatchdog(&l.Meter, stallTimeout)
	defer watchdog.Ticker.Stop()
	for {
		select {
		case <-done:
			return parent.Err()
		case <-watchdog.Ticker.C:
		}
		if err := watchdog.Check(l.Active() > 0); err != nil {
			l.Stalled = true
			cancel(err)
		}
		if parent.Err() != nil {
			continue
		}
		if err := tick(); err != nil {
			return err
		}
	}
}
