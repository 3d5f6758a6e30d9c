package runner

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"perfdb/runner/internal/watch"
	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

// A load is the requests of one point, or of its warm-up.
type load struct {
	*Runner
	tally  *tally        // nil in a warm-up
	self   *watch.Client // may be nil
	window *window       // set for a measured decode cell
	start  time.Time

	meter   wire.Meter
	active  atomic.Int64
	stalled bool // set by supervise
	held    int  // arrivals that waited for a free slot; set by openLoop
}

func (m *measurement) newLoad(t *tally) *load {
	l := &load{Runner: m.Runner, tally: t, start: time.Now()}
	if t != nil && m.point.Phase == schema.PhaseDecode {
		l.window = &window{chunkTokens: m.chunkTokens}
	}
	return l
}

// A turn is a request's place in a load.
type turn struct {
	index   int
	server  int // taken modulo their number
	due     time.Time
	started func() // optional; called at the first token
}

var spareGaps = sync.Pool{New: func() any { return new(schema.Gaps) }}

// send makes one request and counts what came of it.
func (l *load) send(ctx context.Context, t turn, q request) wire.Reply {
	gaps := spareGaps.Get().(*schema.Gaps)
	defer spareGaps.Put(gaps)
	gaps.Reset()

	l.active.Add(1)
	reply := l.streams[t.server%len(l.streams)].Do(ctx, wire.Call{
		Body: q.body, Asked: q.output, Meter: &l.meter, Gaps: gaps,
		OnFirstToken: func(ttft time.Duration) {
			l.self.Ping()
			l.tally.sawFirstToken(ttft)
			if t.started != nil {
				t.started()
			}
		},
	})
	l.meter.Events.Add(1) // even a refusal shows that the server is not stalled
	l.active.Add(-1)
	if l.window != nil {
		l.window.countTokens(&reply)
	}
	if l.tally != nil {
		l.tally.add(l.row(t, q, &reply), q, &reply, gaps, l.window)
	}
	return reply
}

// A stream that fails again and again waits this long between requests, or a
// dead server would fill --duration with millions of rows.
const failurePause = 100 * time.Millisecond

// closedLoop keeps point.Concurrency requests open until Requests have been sent
// or Duration is over.
func (l *load) closedLoop(ctx context.Context, point Point, next func(index int) request) {
	var sent atomic.Int64
	var streams sync.WaitGroup
	begun := time.Now()
	for range min(point.Concurrency, cmp.Or(point.Requests, point.Concurrency)) {
		streams.Go(func() {
			for due, failures := begun, 0; ctx.Err() == nil && (point.Duration == 0 || due.Sub(begun) < point.Duration); {
				index := int(sent.Add(1) - 1)
				if point.Requests > 0 && index >= point.Requests {
					return
				}
				reply := l.send(ctx, turn{index: index, server: index, due: due}, next(index))
				if due = reply.Ended; reply.Err == nil {
					failures = 0
				} else if failures++; failures > 2 && point.Requests == 0 {
					sleep(ctx, time.Until(reply.Sent.Add(failurePause)))
					due = time.Now()
				}
			}
		})
	}
	streams.Wait()
}

// openLoop sends each request when it is due, whatever became of the others.
// Only a cap on concurrency, the user's or the system's, holds one back.
func (l *load) openLoop(ctx context.Context, point Point, next func(index int) request) {
	slots := make(chan struct{}, cmp.Or(point.Concurrency, l.maxOpen))
	var streams sync.WaitGroup
	defer streams.Wait()
	var begun, freed time.Time
	for index, offset := range point.arrivals(l.plan.Seed) {
		q := next(index)
		if index == 0 {
			begun = time.Now()
		}
		due := begun.Add(offset)
		sleep(ctx, time.Until(due))
		select {
		case slots <- struct{}{}:
		default:
			slots <- struct{}{} // every holder ends with ctx
			freed = time.Now()
		}
		if !freed.Before(due) {
			l.held++
		}
		if ctx.Err() != nil || point.Duration > 0 && freed.Sub(begun) >= point.Duration {
			return
		}
		streams.Go(func() {
			l.send(ctx, turn{index: index, server: index, due: due}, q)
			<-slots
		})
	}
}

// sleep returns early if ctx ends.
func sleep(ctx context.Context, length time.Duration) {
	if length <= 0 {
		return
	}
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
