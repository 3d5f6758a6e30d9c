package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"perfdb/runner/internal/load"
	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

// decode holds streams open on a cached prompt, and counts the tokens in a window.
// A point of it is a cell of the matrix of contexts and concurrencies.
type decode struct {
	markers        map[sharedPrompt]uint64 // so that a matrix pays for each context's prefill once
	tokensPerChunk float64                 // see weighChunks; 0 if unknown
}

// A sharedPrompt names the cells that use one prompt.
type sharedPrompt struct {
	dataset        string
	tokens, repeat int
}

func (*decode) claims(p Point) bool { return p.Phase == schema.PhaseDecode }
func (*decode) dial(p Point) *dial  { return concurrencyDial(p, requestsOf) }
func (*decode) needsText() bool     { return false }

const defaultWindow = 30 * time.Second

func (*decode) withDefaults(p Point) Point {
	p.Requests = 0
	p.Duration = cmp.Or(p.Duration, defaultWindow)
	return p
}

func (*decode) validate(p Point) error {
	switch {
	case p.Rate > 0:
		return errors.New("the decode phase holds a number of streams open; use --concurrency, not --rate")
	case p.Concurrency == 0:
		return errNoConcurrency
	}
	return p.validateFixedPrompts()
}

func (*decode) identify(p Point, options map[string]string) {
	if p.DistinctPrompts {
		options["distinct_prompts"] = "true"
	}
}

func (*decode) fit(p Point, t *target, n *notes) error {
	switch {
	case t.ignoreCapacity:
	case t.cache.Tokens == 0:
		n.add("the server's KV capacity is unknown, so every decode cell is run; give it with --kv-tokens")
	case t.cache.MayBeHigh:
		n.add("the KV capacity of %d tokens is a sum over data-parallel engines; "+
			"if each reports the total, as vLLM 0.10 does, give the true one with --kv-tokens", t.cache.Tokens)
	}
	return t.fitLengths(p, n)
}

func (*decode) overCapacity(p Point, t *target) string {
	needed := p.Concurrency * (p.input().Nominal() + p.output().Nominal())
	if t.ignoreCapacity || t.cache.Tokens == 0 || needed <= t.cache.Tokens {
		return ""
	}
	return fmt.Sprintf("not run: it needs %d tokens of KV cache and the server has %d; "+
		"--ignore-capacity runs it anyway", needed, t.cache.Tokens)
}

func (k *decode) newDriver(m *measurement) driver {
	m.requests.encoder = m.target.counting // a cancelled stream never reaches its total
	if !m.point.DistinctPrompts {
		if k.markers == nil {
			k.markers = map[sharedPrompt]uint64{}
		}
		key := sharedPrompt{m.point.Dataset, m.point.input().Nominal(), m.tally.Position.Repeat}
		if _, known := k.markers[key]; !known {
			k.markers[key] = m.requests.shared
		}
		m.requests.shared = k.markers[key]
	}
	return &decodeDriver{kind: k, m: m}
}

type decodeDriver struct {
	kind *decode
	m    *measurement

	prefillTime time.Duration // how long a prompt took to warm
	window      load.Window
	started     int // streams that had had a token when the window opened
}

func (d *decodeDriver) request(stream, output int) load.Request {
	if !d.m.point.DistinctPrompts {
		stream = 0
	}
	return d.m.requests.repeated(stream, output)
}

func (d *decodeDriver) warmUp(ctx context.Context, l *load.Load) {
	d.m.sendWarmups(ctx, l, load.Singles(d.m.requests.unique))
	if !d.m.target.cache.PrefixCachingOff {
		d.cachePrompts(ctx, l)
	}
	if d.m.target.countsAtEnd && d.kind.tokensPerChunk == 0 {
		d.weighChunks(ctx, l)
	}
}

// cachePrompts puts each stream's prompt into its replica's prefix cache.
func (d *decodeDriver) cachePrompts(ctx context.Context, l *load.Load) {
	count := d.m.point.Concurrency
	if !d.m.point.DistinctPrompts {
		count = min(count, len(l.Replicas))
	}
	oneToken := func(stream int) load.Request { return d.request(stream, 1) }
	begun := time.Now()
	l.Offer(ctx, load.Shape{Concurrency: count, Sessions: count}, load.Singles(oneToken))
	d.prefillTime = time.Since(begun) / time.Duration(count)
}

// With so many tokens, a short first or last chunk hardly moves the mean.
const weighedTokens = 240

// weighChunks learns, once a run, how many tokens a chunk holds on a server that
// counts them only at a reply's end, which a cancelled stream never reaches.
func (d *decodeDriver) weighChunks(ctx context.Context, l *load.Load) {
	reply := l.Send(ctx, d.request(0, min(d.m.point.output().Nominal(), weighedTokens)))
	if reply.Err == nil && reply.Chunks > 0 && reply.Usage.Completion > 0 {
		d.kind.tokensPerChunk = float64(reply.Usage.Completion) / float64(reply.Chunks)
	}
}

// Each stream is one session. The window, not the shape, ends them.
func (d *decodeDriver) shape() load.Shape {
	return load.Shape{Concurrency: d.m.point.Concurrency, Sessions: d.m.point.Concurrency}
}

func (d *decodeDriver) offer(ctx context.Context, l *load.Load) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	starts := make(chan bool, d.m.point.Concurrency)
	var sent atomic.Int64
	source := func(stream int) (load.Request, load.Session) {
		s := &decodeStream{request: d.request(stream, d.m.point.output().Nominal()), sent: &sent, starts: starts}
		s.request.OnFirstToken = func() { s.reportStart(true) }
		return s.numbered(), s
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		l.Offer(ctx, d.shape(), source)
		close(starts)
		cancel(nil) // no stream is left to watch
	}()

	d.started = d.awaitStreams(starts)
	d.window.Hold(ctx, &l.Meter, d.m.point.Duration)
	cancel(load.ErrCancelled)
	<-ended
}

// A decodeStream sends one request again and again, until that fails.
type decodeStream struct {
	request  load.Request
	sent     *atomic.Int64 // by all streams
	starts   chan<- bool   // hears once whether the stream had a token
	reported bool
}

func (s *decodeStream) Next(previous *wire.Reply) (load.Request, time.Duration, bool) {
	if previous.Err != nil || previous.Chunks == 0 {
		s.reportStart(false)
		return load.Request{}, 0, false
	}
	return s.numbered(), 0, true
}

func (s *decodeStream) numbered() load.Request {
	s.request.Index = int(s.sent.Add(1) - 1)
	return s.request
}

func (s *decodeStream) reportStart(hadToken bool) {
	if !s.reported {
		s.reported = true
		s.starts <- hadToken
	}
}

// awaitStreams returns how many streams have started, once all have or none has
// joined for longer than a prefill can explain.
func (d *decodeDriver) awaitStreams(starts <-chan bool) (started int) {
	begun := time.Now()
	patience := max(2*d.prefillTime, min(d.m.point.Duration, 10*time.Second), 2*time.Second)
	var givenUp <-chan time.Time // the first stream has until the stall timeout
	for range d.m.point.Concurrency {
		select {
		case hadToken := <-starts:
			if !hadToken {
				continue
			}
			started++
			if started == 1 {
				patience = max(patience, 3*time.Since(begun))
			}
			givenUp = time.After(patience)
		case <-givenUp:
			return started
		}
	}
	return started
}

func (d *decodeDriver) record(e *load.Exchange) {
	d.window.Add(e, cmp.Or(d.kind.tokensPerChunk, 1))
	d.m.tally.Add(e)
}

func (d *decodeDriver) fraction(Progress) float64 {
	return d.window.Length().Seconds() / d.m.point.Duration.Seconds()
}

// summarize puts the rates in the window in place of those over whole requests.
func (d *decodeDriver) summarize(row *schema.Result) {
	tally := d.m.tally
	tally.CountedChunks = tally.CountedChunks || d.window.CountedChunks
	fill(row, tally, d.window.Length())
	if row.Status != schema.StatusOK {
		return
	}
	row.Throughput = schema.Throughput{UserTokS: row.UserTokS}
	row.AvgActive = nil
	if tally.Prompts > 0 {
		row.MeanInputTokens = new(float64(tally.PromptTokens) / float64(tally.Prompts))
	}
	if seconds := *row.DurationS; seconds > 0 {
		row.OutputTokS = new(float64(d.window.Tokens) / seconds)
		row.SteadyOutputTokS = new(*row.OutputTokS)
		row.AvgActive = new(d.window.Generating.Seconds() / seconds)
	}
}

// Below this share of its streams, a cell does not show the concurrency it names.
const leastActiveShare = 0.95

func (d *decodeDriver) warn(row *schema.Result, _ *load.Load) {
	warnOfPrompts(row, d.m.tally.Input, d.m.dataset.overhead)
	if row.TokenSource == schema.TokensFromChunks && d.kind.tokensPerChunk > 0 {
		warn(row, "the server counts tokens only when a reply ends, "+
			"so a cancelled stream's chunks count as %.2f tokens each, as in a trial reply", d.kind.tokensPerChunk)
	} else {
		warnOfChunks(row)
	}
	warnOfReplies(row, d.m.tally.Output)

	streams := d.m.point.Concurrency
	if d.started < streams {
		warn(row, "only %d of %d streams had started when the window opened; "+
			"the server's batch or KV cache may be full", d.started, streams)
	} else if row.AvgActive != nil && *row.AvgActive < leastActiveShare*float64(streams) {
		warn(row, "on average %.1f of %d streams were generating; the rest were queued, silent or starting again",
			*row.AvgActive, streams)
	}
	if d.m.target.cache.PrefixCachingOff {
		warn(row, "prefix caching is off, so TTFT includes the whole prefill, "+
			"and TPOT the prefills of the other streams")
	}
}

func (*decodeDriver) isCold() bool { return false }

// The streams start before the window, and one that starts again late shows in avg_active.
func (*decodeDriver) lagYardstick(*schema.Result) *float64 { return nil }
