package load

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"perfdb/runner/internal/wire"
)

// An offering is one call of Offer.
type offering struct {
	load   *Load
	shape  Shape
	source Source
	begun  time.Time

	// open ends when no more may be sent. That ends every wait, and no stream.
	open  context.Context
	close context.CancelFunc
	taken atomic.Int64 // of the shape's Requests
}

// A stream that fails again and again waits this long between requests, or a
// dead server would fill --duration with millions of rows.
const (
	failurePause      = 100 * time.Millisecond
	failuresUntilWait = 3
)

func (o *offering) closedLoop(ctx context.Context) {
	var opened atomic.Int64
	o.begun = time.Now()
	stream := func() {
		due := o.begun
		failures := 0
		for o.open.Err() == nil && !o.isOver(due) {
			s := session{number: int(opened.Add(1) - 1), due: due}
			if o.shape.Sessions > 0 && s.number >= o.shape.Sessions {
				return
			}
			s.first, s.rest = o.source(s.number)
			last := o.play(ctx, &s)
			due = s.due
			failures++
			if last.Err == nil {
				failures = 0
			}
			if failures >= failuresUntilWait && o.shape.Sessions == 0 {
				sleep(o.open, time.Until(last.Sent.Add(failurePause)))
				due = time.Now()
			}
		}
	}
	var streams sync.WaitGroup
	for range o.shape.Streams() {
		streams.Go(stream)
	}
	streams.Wait()
}

// openLoop begins each session when it is due, whatever became of the others.
// Only the cap on concurrency holds one back.
func (o *offering) openLoop(ctx context.Context) {
	slots := make(chan struct{}, o.shape.Concurrency)
	var streams sync.WaitGroup
	defer streams.Wait()
	var freed time.Time
	for number, offset := range o.shape.Schedule {
		s := &session{number: number}
		s.first, s.rest = o.source(number) // ahead of its time, so that making it delays nothing
		if o.begun.IsZero() {
			o.begun = time.Now()
		}
		s.due = o.begun.Add(offset)
		sleep(o.open, time.Until(s.due))
		select {
		case slots <- struct{}{}:
		default:
			slots <- struct{}{} // every holder ends with ctx
			freed = time.Now()
		}
		if !freed.Before(s.due) {
			o.load.Held++
		}
		if o.open.Err() != nil || o.isOver(freed) {
			return
		}
		streams.Go(func() {
			o.play(ctx, s)
			<-slots
		})
	}
}

func (o *offering) isOver(at time.Time) bool { return o.shape.isOver(at.Sub(o.begun)) }

// A session is what a Source gave, and when its next request is due.
type session struct {
	number int
	first  Request
	rest   Session
	due    time.Time
}

// play sends a session's requests and returns the last reply. It leaves in s.due
// the time from which the session's stream is free.
func (o *offering) play(ctx context.Context, s *session) (last wire.Reply) {
	if s.first.Wait > 0 && !o.wait(s, s.first.Wait) {
		return last
	}
	e := spareExchanges.Get().(*Exchange)
	defer spareExchanges.Put(e)
	e.Session = s.number
	e.Request = s.first
	for e.Turn = 0; o.take(); e.Turn++ {
		e.Due = s.due
		o.load.send(ctx, e)
		last = e.Reply
		s.due = last.Ended
		if s.rest == nil || ctx.Err() != nil {
			break
		}
		next, think, ok := s.rest.Next(&e.Reply)
		if !ok || !o.wait(s, think) {
			break
		}
		e.Request = next
	}
	return last
}

// wait puts off a session's next request, and reports whether it may then be sent.
func (o *offering) wait(s *session, length time.Duration) bool {
	s.due = s.due.Add(length)
	if o.isOver(s.due) {
		return false
	}
	sleep(o.open, time.Until(s.due))
	return o.open.Err() == nil
}

// take reports whether the shape leaves room for one more request.
func (o *offering) take() bool {
	if o.shape.Requests == 0 {
		return true
	}
	taken := int(o.taken.Add(1))
	if taken >= o.shape.Requests {
		o.close()
	}
	return taken <= o.shape.Requests
}
