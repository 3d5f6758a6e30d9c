package runner

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

var errWindowOver = errors.New("the window is over")

// A window is the measured part of a decode cell.
type window struct {
	opened, closed atomic.Pointer[time.Time]
	started        int     // streams that had had a token when it opened
	chunkTokens    float64 // see weighChunks; 0 if unknown
}

// length is how long the window has been open.
func (w *window) length() time.Duration {
	return w.overlap(time.Time{}, time.Now())
}

func (w *window) overlap(from, to time.Time) time.Duration {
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

// generating is how much of the window a stream spent giving tokens. One that
// has fallen silent counts only to its last.
func (w *window) generating(reply *wire.Reply) time.Duration {
	if reply.Chunks == 0 {
		return 0
	}
	if reply.Ended.Sub(reply.Last) > 2*reply.LongestGap {
		return w.overlap(reply.First, reply.Last)
	}
	return w.overlap(reply.First, reply.Ended)
}

// countTokens turns a reply's counts of chunks into tokens, where the server gave
// no running count: by the reply's own total or, if it was cancelled, a trial's.
func (w *window) countTokens(reply *wire.Reply) {
	if reply.RunningUsage || reply.Counted == 0 {
		return
	}
	weight := cmp.Or(w.chunkTokens, 1)
	if reply.Usage.Completion > 0 {
		weight = float64(reply.Usage.Completion) / float64(reply.Counted)
	}
	reply.Counted = int(math.Round(float64(reply.Counted) * weight))
	reply.InWindow = int(math.Round(float64(reply.InWindow) * weight))
}

// A sharing names the decode cells that use one prompt, so that a matrix pays for
// each context's prefill once.
type sharing struct {
	dataset        string
	tokens, repeat int
}

func (m *measurement) promptNumber(stream int) int {
	if m.point.DistinctPrompts {
		return stream
	}
	return 0
}

// warmPrompts puts each stream's prompt into its server's prefix cache.
func (m *measurement) warmPrompts(ctx context.Context, l *load) {
	count := m.point.Concurrency
	if !m.point.DistinctPrompts {
		key := sharing{m.point.Dataset, m.point.Input.nominal(), m.row.Repeat}
		if _, known := m.contexts[key]; !known {
			m.contexts[key] = m.requests.shared
		}
		m.requests.shared, count = m.contexts[key], min(count, len(m.streams))
	}
	if m.cache.PrefixCachingOff {
		return
	}
	begun := time.Now()
	l.closedLoop(ctx, Point{Concurrency: count, Requests: count}, func(stream int) request {
		return m.requests.repeated(m.promptNumber(stream), 1)
	})
	m.prefill = time.Since(begun) / time.Duration(count)
}

// With so many tokens, a short first or last chunk hardly moves the mean.
const weighedTokens = 240

// weighChunks learns, once a run, how many tokens a chunk holds on a server that
// counts them only at a reply's end, which a cancelled stream never reaches.
func (m *measurement) weighChunks(ctx context.Context, l *load) {
	if !m.countsAtEnd || m.chunkTokens > 0 {
		return
	}
	reply := l.send(ctx, turn{}, m.requests.repeated(0, min(m.point.Output.nominal(), weighedTokens)))
	if reply.Err == nil && reply.Chunks > 0 && reply.Usage.Completion > 0 {
		m.chunkTokens = float64(reply.Usage.Completion) / float64(reply.Chunks)
	}
}

// decode holds the streams open, counts tokens for the window, and cancels them.
// A stream that ends starts again; one that fails does not.
func (m *measurement) decode(ctx context.Context, l *load) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	settled := make(chan bool, m.point.Concurrency) // once a stream: whether it had a token
	var streams sync.WaitGroup
	var sent, left atomic.Int64
	left.Store(int64(m.point.Concurrency))
	for stream := range m.point.Concurrency {
		streams.Go(func() {
			var once sync.Once
			q := m.requests.repeated(m.promptNumber(stream), m.point.Output.nominal())
			t := turn{server: stream, due: l.start, started: func() { once.Do(func() { settled <- true }) }}
			for reply := (wire.Reply{}); reply.Err == nil && ctx.Err() == nil; t.due = reply.Ended {
				t.index = int(sent.Add(1) - 1)
				if reply = l.send(ctx, t, q); reply.Chunks == 0 {
					break
				}
			}
			once.Do(func() { settled <- false })
			if left.Add(-1) == 0 {
				cancel(nil)
			}
		})
	}

	l.window.started = m.awaitStreams(settled)
	l.meter.WindowOpen.Store(true)
	l.window.opened.Store(new(time.Now()))
	sleep(ctx, m.point.Duration)
	l.meter.WindowOpen.Store(false)
	l.window.closed.Store(new(time.Now()))
	cancel(errWindowOver)
	streams.Wait()
}

// awaitStreams returns how many streams have started, once all have or none has
// joined for longer than a prefill can explain.
func (m *measurement) awaitStreams(settled <-chan bool) (started int) {
	begun := time.Now()
	var patience time.Duration
	var givenUp <-chan time.Time // the first stream has until the stall timeout
	for range m.point.Concurrency {
		select {
		case hadToken := <-settled:
			if !hadToken {
				continue
			}
			if started++; started == 1 {
				patience = max(3*time.Since(begun), 2*m.prefill, min(m.point.Duration, 10*time.Second), 2*time.Second)
			}
			givenUp = time.After(patience)
		case <-givenUp:
			return started
		}
	}
	return started
}

// summarizeDecode replaces the rates over whole requests with those in the window.
func summarizeDecode(row *schema.Result, t *tally) {
	row.Throughput, row.AvgActive = schema.Throughput{UserTokS: row.UserTokS}, nil
	if t.prompts > 0 {
		row.MeanInputTokens = new(float64(t.promptTokens) / float64(t.prompts))
	}
	if seconds := *row.DurationS; seconds > 0 {
		row.OutputTokS = new(float64(t.windowTokens) / seconds)
		row.SteadyOutputTokS = new(*row.OutputTokS)
		row.AvgActive = new(t.generating.Seconds() / seconds)
	}
}
