package sim

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A sequence is one request as an engine sees it.
type sequence struct {
	ctx          context.Context // ends when nobody reads the answer any more
	arrived      time.Time
	promptTokens int
	outputTokens int
	finishReason string // empty if a fault cuts the answer short
	stride       stride
	hashes       []uint64
	scored       bool  // its prompt is computed in full, whatever the cache holds
	tail         *tail // nil without prefix caching

	lease    lease
	steps    int
	cached   int          // prompt tokens found in the cache; set before the first token
	produced atomic.Int64 // output tokens so far
	progress chan struct{}
}

func (q *sequence) blocks() int { return blocksFor(q.promptTokens + q.outputTokens) }

// An engine is one data-parallel rank: a queue, a batch and a KV cache. It
// reserves a request's blocks in full on admission, so it never preempts.
type engine struct {
	config *Config
	wake   chan struct{}
	meter  *meter

	mu      sync.Mutex
	waiting []*sequence
	running int
	cache   kvCache
	stats   stats
	drafts  draftStats
}

func newEngine(config *Config, started time.Time) *engine {
	return &engine{
		config: config,
		meter:  newMeter(&config.GPUs, started),
		drafts: newDraftStats(config.AcceptLength),
		wake:   make(chan struct{}, 1),
		cache:  kvCache{capacity: config.KVTokens / blockSize, blocks: map[uint64]*block{}},
	}
}

func (e *engine) load() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.running + len(e.waiting)
}

func (e *engine) submit(q *sequence) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.config.Fixed == nil {
		e.waiting = append(e.waiting, q)
		signal(e.wake)
		return
	}
	// Fixed timing never queues: a request that does not fit runs uncached.
	q.lease, _ = e.cache.acquire(q.hashes, q.blocks())
	e.start(q, q.arrived)
	go e.runFixed(q)
}

// hasCached reports whether q would find part of its prompt in the cache.
func (e *engine) hasCached(q *sequence) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return !q.scored && q.promptTokens > blockSize && len(q.hashes) > 0 && e.cache.blocks[q.hashes[0]] != nil
}

// runAtOnce takes q through the cache and the counters in no time.
func (e *engine) runAtOnce(q *sequence) {
	e.mu.Lock()
	defer e.mu.Unlock()
	q.lease, _ = e.cache.acquire(q.hashes, q.blocks())
	e.start(q, q.arrived)
	for left := false; !left; {
		left = e.advance(q, q.arrived)
	}
}

func (e *engine) runFixed(q *sequence) {
	for n := 1; ; n++ {
		due := q.arrived.Add(e.config.throttled(e.config.Fixed.Latency(n)))
		sleepUntil(q.ctx, due)
		e.mu.Lock()
		left := e.advance(q, due)
		e.mu.Unlock()
		if left {
			return
		}
	}
}

// run is the batching loop. Its clock moves by the model's step times and not
// by the time really slept, so a late wake-up delays one step and not the rest.
func (e *engine) run(ctx context.Context) {
	var clock time.Time
	var batch []*sequence
	for ctx.Err() == nil {
		e.mu.Lock()
		batch = slices.DeleteFunc(batch, func(q *sequence) bool { return e.advance(q, clock) })
		e.waiting = slices.DeleteFunc(e.waiting, func(q *sequence) bool { return q.ctx.Err() != nil })
		if len(batch) == 0 && len(e.waiting) > 0 && e.waiting[0].arrived.After(clock) {
			clock = e.waiting[0].arrived
		}
		var prefillTokens int
		batch, prefillTokens = e.admit(batch, clock)
		e.mu.Unlock()

		if len(batch) == 0 {
			select {
			case <-e.wake:
			case <-ctx.Done():
			}
			continue
		}
		clock = clock.Add(e.config.throttled(e.config.Timing.Step(len(batch), prefillTokens)))
		sleepUntil(ctx, clock)
	}
}

// admit adds to the batch, in order of arrival, the requests that have room.
func (e *engine) admit(batch []*sequence, now time.Time) (_ []*sequence, prefillTokens int) {
	admitted := 0
	for _, q := range e.waiting {
		if len(batch) == e.config.MaxNumSeqs || q.arrived.After(now) {
			break
		}
		if limit := e.config.MaxBatchedTokens; limit > 0 && prefillTokens >= limit {
			break
		}
		var fits bool
		if q.lease, fits = e.cache.acquire(q.hashes, q.blocks()); !fits {
			break
		}
		e.start(q, now)
		batch = append(batch, q)
		prefillTokens += q.promptTokens - q.cached
		admitted++
	}
	e.waiting = slices.Delete(e.waiting, 0, admitted)
	return batch, prefillTokens
}

func (e *engine) start(q *sequence, now time.Time) {
	if !q.scored {
		// As in vLLM, the last prompt token is always computed, and its block with it.
		q.cached = min(q.lease.hits, (q.promptTokens-1)/blockSize) * blockSize
	}
	e.running++
	e.meter.setLoad(e.running)
	e.stats.queueTime.observe(now.Sub(q.arrived))
	if !e.config.NoPrefixCaching {
		e.stats.cacheQueries += q.promptTokens
		e.stats.cacheHits += q.cached
	}
}

// advance gives q the tokens of one step and reports whether it has left the engine.
func (e *engine) advance(q *sequence, now time.Time) (left bool) {
	left = q.ctx.Err() != nil || q.outputTokens == 0
	if !left {
		left = e.produce(q, now) == q.outputTokens
	}
	if left {
		e.running--
		e.meter.setLoad(e.running)
		if q.tail != nil {
			e.cache.publish(&q.lease, q.tail.hashesWith(int(q.produced.Load())))
		}
		e.cache.release(q.lease)
	}
	return left
}

// produce takes one step for q and returns its tokens so far.
func (e *engine) produce(q *sequence, now time.Time) int {
	q.steps++
	before, after := int(q.produced.Load()), q.stride.tokensAfter(q.steps)
	if before > 0 {
		e.drafts.count(after - before)
	}
	after = min(after, q.outputTokens)
	for n := before + 1; n <= after; n++ {
		e.stats.countToken(q, n, now)
	}
	q.produced.Store(int64(after))
	signal(q.progress)
	return after
}

// signal wakes the reader of a channel with a buffer of one, without blocking.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func sleepUntil(ctx context.Context, t time.Time) {
	if wait := time.Until(t); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}
