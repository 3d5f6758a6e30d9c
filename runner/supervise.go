package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"perfdb/runner/internal/wire"
)

var errStalled = errors.New("the server sent nothing on any stream")

const (
	tick         = 200 * time.Millisecond
	recentTicks  = 10 // what Progress.OutputTokS covers
	shortestTick = 5 * time.Millisecond
)

// A silence is the time since a meter last counted an event.
type silence struct {
	meter   *wire.Meter
	limit   time.Duration
	ticker  *time.Ticker // when to check
	heard   int64
	heardAt time.Time
}

func watchSilence(meter *wire.Meter, limit time.Duration) *silence {
	return &silence{meter: meter, limit: limit, ticker: time.NewTicker(max(min(tick, limit/4), shortestTick)), heardAt: time.Now()}
}

// check returns errStalled once requests have waited in silence for the limit.
func (s *silence) check(waiting bool) error {
	if events := s.meter.Events.Load(); events != s.heard || !waiting {
		s.heardAt, s.heard = time.Now(), events
	} else if time.Since(s.heardAt) >= s.limit {
		return fmt.Errorf("%w for %s (--stall-timeout)", errStalled, s.limit)
	}
	return nil
}

// supervise runs offer and meanwhile does all that must not delay a stream: it
// feeds the sink, reports progress and ends a stall. No stream outlives it.
func (m *measurement) supervise(parent context.Context, l *load, offer func(context.Context, *load)) error {
	ctx, cancel := context.WithCancelCause(parent)
	done := make(chan struct{})
	defer func() {
		cancel(nil)
		<-done
	}()
	progress := progressMeter{measurement: m, load: l}
	progress.report()
	go func() {
		defer close(done)
		offer(ctx, l)
	}()

	silence := watchSilence(&l.meter, m.plan.StallTimeout)
	defer silence.ticker.Stop()
	for {
		select {
		case <-done:
			if err := parent.Err(); err != nil {
				return err
			}
			return l.tally.flush(m.sink)
		case <-silence.ticker.C:
		}
		if err := silence.check(l.active.Load() > 0); err != nil {
			l.stalled = true
			cancel(err)
		}
		if parent.Err() != nil {
			continue
		}
		if err := l.tally.flush(m.sink); err != nil {
			return err
		}
		progress.report()
	}
}

type progressMeter struct {
	*measurement
	load   *load
	recent []tokenMark
}

type tokenMark struct {
	at     time.Time
	tokens int64
}

func (p *progressMeter) report() {
	if p.options.Progress == nil {
		return
	}
	l := p.load
	now := tokenMark{time.Now(), l.meter.Tokens.Load()}
	p.recent = append(p.recent[max(len(p.recent)-recentTicks, 0):], now)
	state := Progress{
		Workload: p.row.Workload, Step: p.step, Steps: p.steps,
		WarmUp: l.tally == nil, Elapsed: now.at.Sub(l.start), Active: int(l.active.Load()),
	}
	if span := now.at.Sub(p.recent[0].at); span > 0 {
		state.OutputTokS = float64(now.tokens-p.recent[0].tokens) / span.Seconds()
	}
	if l.tally != nil {
		state.Completed, state.Failed, state.TTFT = l.tally.progress()
		state.Fraction = min(p.fraction(state), 1)
	}
	p.options.Progress(state)
}

func (p *progressMeter) fraction(state Progress) (fraction float64) {
	if window := p.load.window; window != nil {
		return window.length().Seconds() / p.point.Duration.Seconds()
	}
	if p.point.Requests > 0 {
		fraction = float64(state.Completed+state.Failed) / float64(p.point.Requests)
	}
	if p.point.Duration > 0 && p.point.Rate == 0 {
		fraction = max(fraction, state.Elapsed.Seconds()/p.point.Duration.Seconds())
	}
	return fraction
}
