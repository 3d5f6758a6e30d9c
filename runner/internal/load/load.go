package load

import (
	"context"
	"errors"
	"fmt"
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
	Replicas []Replica // conversation n, or else session n, goes to number n, modulo their number
	Habits   wire.Habits
	Start    time.Time
	Label    Label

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
	o := &offering{load: l, shape: shape, source: source}
	o.open, o.close = context.WithCancel(ctx)
	defer o.close()
	if shape.Schedule == nil {
		o.closedLoop(ctx)
	} else {
		o.openLoop(ctx)
	}
}

// Send makes one request of the first replica, now.
func (l *Load) Send(ctx context.Context, request Request) wire.Reply {
	e := &Exchange{Due: time.Now(), Request: request}
	l.send(ctx, e)
	return e.Reply
}

func (l *Load) send(ctx context.Context, e *Exchange) {
	e.Gaps.Reset()
	call := wire.Call{
		Body:         e.Request.Body,
		Header:       l.Label.header(&e.Request),
		Asked:        e.Request.Output,
		Habits:       l.Habits,
		Meter:        &l.Meter,
		Gaps:         &e.Gaps,
		OnFirstToken: l.firstTokenHook(e.Request.OnFirstToken),
		OnEvent:      e.Request.OnEvent,
	}
	e.Order = int(l.sent.Add(1) - 1)
	l.active.Add(1)
	e.Reply = l.replicaOf(e).Do(ctx, call)
	if isEmpty(&e.Reply) {
		e.Reply.Err = errEmpty
	}
	if e.Reply.Err != nil && e.Request.Private != nil {
		e.Reply.Err = withoutQuotes(e.Reply.Err, e.Request.Private)
	}
	l.Meter.Events.Add(1) // even a refusal shows that the server is not stalled
	l.active.Add(-1)
	if l.OnReply != nil {
		l.OnReply(e)
	}
}

func (l *Load) replicaOf(e *Exchange) Replica {
	if e.Request.Turn > 0 {
		return l.Replicas[e.Request.Conversation%len(l.Replicas)]
	}
	return l.Replicas[e.Session%len(l.Replicas)]
}

// A Label puts each conversation's id into a header. The zero Label sends none.
type Label struct {
	Header string
	Salt   uint64 // keeps a point's ids apart from those of any other
}

func (l Label) header(request *Request) string {
	if l.Header == "" || request.Turn == 0 {
		return ""
	}
	return fmt.Sprintf("%s: perfdb-%016x-%d", l.Header, l.Salt, request.Conversation)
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
