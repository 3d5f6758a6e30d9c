package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

const ms = time.Millisecond

// A replica gives a token every 10 ms, and its name as each one's text.
type replica struct {
	name string
	err  error // if set, it answers with that at once
}

func (r replica) Do(ctx context.Context, call wire.Call) wire.Reply {
	reply := wire.Reply{Sent: time.Now(), Usage: wire.Usage{Prompt: -1, Completion: -1, Cached: -1}, Err: r.err}
	for reply.Err == nil && reply.Chunks < call.Asked {
		sleep(ctx, 10*ms)
		if ctx.Err() != nil {
			reply.Err = context.Cause(ctx)
			break
		}
		reply.Last = time.Now()
		if reply.Chunks == 0 {
			reply.First = reply.Last
			if call.OnFirstToken != nil {
				call.OnFirstToken(reply.First.Sub(reply.Sent))
			}
		}
		if call.OnEvent != nil {
			call.OnEvent([]byte(r.name), nil)
		}
		if call.Meter.WindowOpen.Load() {
			reply.InWindow++
		}
		call.Meter.Events.Add(1)
		reply.Chunks++
		reply.Counted++
		reply.LongestGap = 10 * ms
	}
	reply.Ended = time.Now()
	return reply
}

// play returns a line for each request, sorted: "session.turn due sent body".
func play(ctx context.Context, l *Load, shape Shape, source Source) (lines []string) {
	var mu sync.Mutex
	l.Start = time.Now()
	l.OnReply = func(e *Exchange) {
		mu.Lock()
		defer mu.Unlock()
		line := fmt.Sprintf("%d.%d %v %v", e.Session, e.Turn, e.Due.Sub(l.Start), e.Reply.Sent.Sub(l.Start))
		for _, part := range e.Request.Body {
			line += " " + string(part)
		}
		lines = append(lines, line)
	}
	l.Offer(ctx, shape, source)
	slices.Sort(lines)
	return lines
}

func loadOn(replicas ...Replica) *Load { return &Load{Replicas: replicas} }

// lasting gives requests that take so many tokens each, in turn.
func lasting(tokens ...int) Source {
	return Singles(func(n int) Request { return Request{Output: tokens[n%len(tokens)]} })
}

// An echo is a session that sends back the text of its replies so far.
type echo struct {
	turnsLeft int
	think     time.Duration
	heard     []byte
}

func echoes(turns int, think time.Duration) Source {
	return func(n int) (Request, Session) {
		e := &echo{turnsLeft: turns - 1, think: think}
		return Request{Output: n + 1, OnEvent: e.hear}, e
	}
}

func (e *echo) hear(event, _ []byte) { e.heard = append(e.heard, event...) }

func (e *echo) Next(previous *wire.Reply) (Request, time.Duration, bool) {
	e.turnsLeft--
	next := Request{Body: [][]byte{slices.Clone(e.heard)}, Output: previous.Chunks, OnEvent: e.hear}
	return next, e.think, e.turnsLeft >= 0 && previous.Err == nil
}

func TestWhenAndWhereRequestsLeave(t *testing.T) {
	for name, test := range map[string]struct {
		shape  Shape
		source Source
		want   []string
		held   int
	}{
		"a closed loop begins a session when one ends": {
			shape: Shape{Concurrency: 1, Sessions: 3}, source: lasting(5, 2),
			want: []string{"0.0 0s 0s", "1.0 50ms 50ms", "2.0 70ms 70ms"},
		},
		"a closed loop keeps its streams busy": {
			shape: Shape{Concurrency: 2, Sessions: 4}, source: lasting(9, 2, 2, 2),
			want: []string{"0.0 0s 0s", "1.0 0s 0s", "2.0 20ms 20ms", "3.0 40ms 40ms"},
		},
		"a duration stops the sending": {
			shape: Shape{Concurrency: 1, Duration: 100 * ms}, source: lasting(5),
			want: []string{"0.0 0s 0s", "1.0 50ms 50ms"},
		},
		"slow replies do not move a schedule": {
			shape: Shape{Schedule: Constant(3, 100), Concurrency: 9}, source: lasting(500),
			want: []string{"0.0 0s 0s", "1.0 10ms 10ms", "2.0 20ms 20ms"},
		},
		"a cap holds arrivals back": {
			shape: Shape{Schedule: Constant(3, 100), Concurrency: 1}, source: lasting(5),
			want: []string{"0.0 0s 0s", "1.0 10ms 50ms", "2.0 20ms 100ms"}, held: 2,
		},
		"a session hears its replica and thinks": {
			shape: Shape{Concurrency: 2, Sessions: 2}, source: echoes(3, 100*ms),
			want: []string{"0.0 0s 0s", "0.1 110ms 110ms a", "0.2 220ms 220ms aa", "1.0 0s 0s", "1.1 120ms 120ms bb", "1.2 240ms 240ms bbbb"},
		},
		"a thinking session keeps its stream": {
			shape: Shape{Concurrency: 1, Sessions: 2}, source: echoes(2, 100*ms),
			want: []string{"0.0 0s 0s", "0.1 110ms 110ms a", "1.0 120ms 120ms", "1.1 240ms 240ms bb"},
		},
		"a schedule begins sessions, not requests": {
			shape: Shape{Schedule: Constant(2, 20), Concurrency: 9}, source: echoes(2, 100*ms),
			want: []string{"0.0 0s 0s", "0.1 110ms 110ms a", "1.0 50ms 50ms", "1.1 170ms 170ms bb"},
		},
		"a duration ends a session, and no other takes its place": {
			shape: Shape{Concurrency: 1, Duration: 200 * ms}, source: echoes(9, 100*ms),
			want: []string{"0.0 0s 0s", "0.1 110ms 110ms a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := loadOn(replica{name: "a"}, replica{name: "b"})
				if got := play(t.Context(), l, test.shape, test.source); !slices.Equal(got, test.want) || l.Held != test.held {
					t.Errorf("got %q with %d held, want %q with %d", got, l.Held, test.want, test.held)
				}
			})
		})
	}
}

func TestAnInterruptEndsThinkTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		l := loadOn(replica{})
		got := play(ctx, l, Shape{Concurrency: 1}, echoes(2, time.Hour))
		if len(got) != 1 || time.Since(l.Start) != time.Second {
			t.Errorf("got %q after %s", got, time.Since(l.Start))
		}
	})
}

func TestOnlyAnEndlessLoopWaitsAfterFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := loadOn(replica{err: errors.New("refused")})
		got := play(t.Context(), l, Shape{Concurrency: 1, Duration: 250 * ms}, lasting(1))
		if want := []string{"0.0 0s 0s", "1.0 0s 0s", "2.0 0s 0s", "3.0 100ms 100ms", "4.0 200ms 200ms"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		got = play(t.Context(), l, Shape{Concurrency: 1, Sessions: 9}, lasting(1))
		if len(got) != 9 || time.Since(l.Start) != 0 {
			t.Errorf("%d requests took %s", len(got), time.Since(l.Start))
		}
	})
}

// A mute replica never answers.
type mute struct{}

func (mute) Do(ctx context.Context, _ wire.Call) wire.Reply {
	<-ctx.Done()
	return wire.Reply{Err: context.Cause(ctx)}
}

func TestSilenceIsAStallOnlyWhileRequestsWait(t *testing.T) {
	for stalled, server := range map[bool]Replica{true: mute{}, false: replica{}} {
		synctest.Test(t, func(t *testing.T) {
			l := loadOn(server)
			var last error
			l.OnReply = func(e *Exchange) { last = e.Reply.Err }
			offer := func(ctx context.Context, l *Load) {
				l.Offer(ctx, Shape{Concurrency: 1, Sessions: 1}, echoes(2, time.Minute))
			}
			err := l.Supervise(t.Context(), time.Second, offer, func() error { return nil })
			if err != nil || l.Stalled != stalled || errors.Is(last, wire.ErrStalled) != stalled {
				t.Errorf("%T: got %v, stalled %t, and last the error %v", server, err, l.Stalled, last)
			}
		})
	}
}

func TestAWindowCountsItsOwnTokensAndCancelsWithoutFailing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := loadOn(replica{}, replica{err: errors.New("refused")})
		tally := &Tally{Start: time.Now()}
		var window Window
		l.OnReply = func(e *Exchange) {
			window.Add(e, 3)
			tally.Add(e)
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		go func() {
			time.Sleep(55 * ms)
			window.Hold(ctx, &l.Meter, 100*ms)
			cancel(ErrCancelled)
		}()
		l.Offer(ctx, Shape{Concurrency: 2, Sessions: 2}, lasting(1000))

		if window.Tokens != 3*10 || window.Generating != 100*ms || window.Length() != 100*ms || !window.CountedChunks {
			t.Errorf("%d tokens in %s of %s", window.Tokens, window.Generating, window.Length())
		}
		var got []string
		err := tally.Flush(func(row schema.Request) error {
			got = append(got, fmt.Sprintln(row.Index, row.Status, *row.OutputTokens, row.Error))
			return nil
		})
		want := []string{"1 failed 0 refused\n", "0 cancelled 45 \n"}
		if err != nil || !slices.Equal(got, want) || tally.Failed != 1 || tally.Completed != 0 {
			t.Errorf("got %q, %v, with %d failed and %d completed", got, err, tally.Failed, tally.Completed)
		}
	})
}
