package load

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

// A Replica is one server's end of the wire.
type Replica interface {
	Do(ctx context.Context, call wire.Call) wire.Reply
}

// A Load is the requests of one point, or of its warm-up.
type Load struct {
	Replicas []Replica // session n goes to number n, modulo their number
	Habits   wire.Habits
	Start    time.Time

	// The hooks are optional, and are called from many streams at once.
	OnFirstToken func(ttft time.Duration)
	OnReply      func(*Exchange) // must not keep its argument

	Meter   wire.Meter
	Held    int  // arrivals that waited for a free slot; set by Offer
	Stalled bool // set by Supervise

	active, sent atomic.Int64
}

// An Exchange is a request, its place in the load, and what came of it.
type Exchange struct {
	Session int
	Turn    int // within the session, from 0
	Order   int // among all the load's requests, from 0
	Due     time.Time
	Request Request
	Reply   wire.Reply
	Gaps    schema.Gaps
}

// ErrCancelled is the cause with which a context ends streams without failing them.
var ErrCancelled = errors.New("the window is over")

// Failed is false for a request that completed or was cancelled.
func (e *Exchange) Failed() bool {
	return e.Reply.Err != nil && !errors.Is(e.Reply.Err, ErrCancelled)
}

var spareExchanges = sync.Pool{New: func() any { return new(Exchange) }}

// Active is the number of requests that are open now.
func (l *Load) Active() int { return int(l.active.Load()) }

// Offer plays the source's sessions, and returns when the last has ended.
func (l *Load) Offer(ctx context.Context, shape Shape, source Source) {
	if shape.Schedule == nil {
		l.closedLoop(ctx, shape, source)
	} else {
		l.openLoop(ctx, shape, source)
	}
}

// Send makes one request of the first replica, now.
func (l *Load) Send(ctx context.Context, request Request) wire.Reply {
	e := &Exchange{Due: time.Now(), Request: request}
	l.send(ctx, e)
	return e.Reply
}

// A stream that fails again and again waits this long between requests, or a
// dead server would fill --duration with millions of rows.
const (
	failurePause      = 100 * time.Millisecond
	failuresUntilWait = 3
)

func (l *Load) closedLoop(ctx context.Context, shape Shape, source Source) {
	var opened atomic.Int64
	begun := time.Now()
	stream := func() {
		due := begun
		failures := 0
		for ctx.Err() == nil && !shape.isOver(due.Sub(begun)) {
			s := session{number: int(opened.Add(1) - 1), due: due}
			if shape.Sessions > 0 && s.number >= shape.Sessions {
				return
			}
			s.first, s.rest = source(s.number)
			last := l.play(ctx, &s, shape, begun)
			due = s.due
			failures++
			if last.Err == nil {
				failures = 0
			}
			if failures >= failuresUntilWait && shape.Sessions == 0 {
				sleep(ctx, time.Until(last.Sent.Add(failurePause)))
				due = time.Now()
			}
		}
	}
	var streams sync.WaitGroup
	for range shape.Streams() {
		streams.Go(stream)
	}
	streams.Wait()
}

// openLoop begins each session when it is due, whatever became of the others.
// Only the cap on concurrency holds one back.
func (l *Load) openLoop(ctx context.Context, shape Shape, source Source) {
	slots := make(chan struct{}, shape.Concurrency)
	var streams sync.WaitGroup
	defer streams.Wait()
	var begun, freed time.Time
	for number, offset := range shape.Schedule {
		s := &session{number: number}
		s.first, s.rest = source(number) // ahead of its time, so that making it delays nothing
		if begun.IsZero() {
			begun = time.Now()
		}
		s.due = begun.Add(offset)
		sleep(ctx, time.Until(s.due))
		select {
		case slots <- struct{}{}:
		default:
			slots <- struct{}{} // every holder ends with ctx
			freed = time.Now()
		}
		if !freed.Before(s.due) {
			l.Held++
		}
		if ctx.Err() != nil || shape.isOver(freed.Sub(begun)) {
			return
		}
		streams.Go(func() {
			l.play(ctx, s, shape, begun)
			<-slots
		})
	}
}

// A session is what a Source gave, and when its next request is due.
type session struct {
	number int
	first  Request
	rest   Session
	due    time.Time
}

// play sends a session's requests and returns the last reply. It leaves in s.due
// the time from which the session's stream is free.
func (l *Load) play(ctx context.Context, s *session, shape Shape, begun time.Time) wire.Reply {
	e := spareExchanges.Get().(*Exchange)
	defer spareExchanges.Put(e)
	e.Session = s.number
	e.Request = s.first
	for e.Turn = 0; ; e.Turn++ {
		e.Due = s.due
		l.send(ctx, e)
		s.due = e.Reply.Ended
		if s.rest == nil || ctx.Err() != nil {
			return e.Reply
		}
		next, think, ok := s.rest.Next(&e.Reply)
		if !ok {
			return e.Reply
		}
		s.due = s.due.Add(think)
		if shape.isOver(s.due.Sub(begun)) {
			return e.Reply
		}
		sleep(ctx, time.Until(s.due))
		if ctx.Err() != nil {
			return e.Reply
		}
		e.Request = next
	}
}

func (l *Load) send(ctx context.Context, e *Exchange) {
	e.Gaps.Reset()
	call := wire.Call{
		Body:         e.Request.Body,
		Asked:        e.Request.Output,
		Habits:       l.Habits,
		Meter:        &l.Meter,
		Gaps:         &e.Gaps,
		OnFirstToken: l.firstTokenHook(e.Request.OnFirstToken),
		OnEvent:      e.Request.OnEvent,
	}
	e.Order = int(l.sent.Add(1) - 1)
	l.active.Add(1)
	e.Reply = l.Replicas[e.Session%len(l.Replicas)].Do(ctx, call)
	if isEmpty(&e.Reply) {
		e.Reply.Err = errEmpty
	}
	l.Meter.Events.Add(1) // even a refusal shows that the server is not stalled
	l.active.Add(-1)
	if l.OnReply != nil {
		l.OnReply(e)
	}
}

var errEmpty = errors.New("the reply held no token")

// isEmpty spares a reply that ran to its limit with neither text nor a count.
func isEmpty(reply *wire.Reply) bool {
	return reply.Err == nil && reply.Chunks == 0 && (reply.Finish != "length" || reply.Usage.Completion == 0)
}

// firstTokenHook joins the load's hook and a request's.
func (l *Load) firstTokenHook(own func()) func(time.Duration) {
	if own == nil {
		return l.OnFirstToken
	}
	return func(ttft time.Duration) {
		if l.OnFirstToken != nil {
			l.OnFirstToken(ttft)
		}
		own()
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
