package runner

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"perfdb/runner/internal/api"
	"perfdb/runner/internal/load"
	"perfdb/runner/internal/talk"
	"perfdb/schema"
)

// A conversationDriver measures a point that a count of requests or a duration cuts
// short as a slice of steady traffic: the conversations that would be under way
// play their early turns in the warm-up.
type conversationDriver struct {
	serveDriver
	leadIns   []*talk.LeadIn // of the conversations with which the measurement begins
	pace      time.Duration  // over which the first requests are spread
	measuring bool
	lostLeads atomic.Int64 // conversations whose lead-in failed

	replies, emptyReplies atomic.Int64

	mu       sync.Mutex
	prefixes map[prefixKey]bool // those that were sent, and whether a reply has come
}

type prefixKey struct{ prefix, replica int }

// Conversations that only warm the server, or are only looked at, are numbered from here.
const unmeasured = 1 << 30

func (d *conversationDriver) warmUp(ctx context.Context, l *load.Load) {
	p := d.m.point
	d.m.sendWarmups(ctx, l, d.firstTurnOnly)
	d.pace = time.Duration(p.thinkTime().Nominal()) * time.Millisecond
	whole := p.playsWhole()
	switch {
	case p.Rate == 0:
		d.lead(ctx, l, d.shape().Streams(), place{underWay: !whole})
	case !whole:
		d.lead(ctx, l, d.underWayAtRate(ctx, l), place{underWay: true, least: 1})
	}
	d.replies.Store(0)
	d.emptyReplies.Store(0)
}

func (d *conversationDriver) firstTurnOnly(n int) (load.Request, load.Session) {
	first, t := d.open(unmeasured + n)
	t.Turns = t.Turns[:1]
	return first, t
}

// underWayAtRate applies Little's law, with the time that the idle server takes for a turn.
func (d *conversationDriver) underWayAtRate(ctx context.Context, l *load.Load) int {
	const sample = 64
	laterTurns := 0
	for n := range sample {
		laterTurns += len(d.m.requests.script(n, place{}).Turns) - 1
	}
	if laterTurns == 0 {
		return 0
	}
	probe, _ := d.open(unmeasured - 1)
	if reply := l.Send(ctx, probe); reply.Err == nil {
		d.pace += reply.Ended.Sub(reply.Sent)
	}
	underWay := d.m.point.Rate * d.pace.Seconds() * float64(laterTurns) / sample
	return int(min(math.Round(underWay), float64(d.slots())))
}

// An open loop may have more conversations under way than the server could answer at once.
const mostLeadInStreams = 256

// lead readies the first count conversations. Those under way are brought to evenly spread places.
func (d *conversationDriver) lead(ctx context.Context, l *load.Load, count int, at place) {
	var behind []*talk.LeadIn
	for n := range count {
		if at.underWay {
			at.share = float64(n) / float64(count)
		}
		led := &talk.LeadIn{Talk: d.newTalk(n, at)}
		d.leadIns = append(d.leadIns, led)
		if led.Talk.Lead > 0 {
			behind = append(behind, led)
		}
	}
	slices.Reverse(behind) // the longest first
	streams := min(len(behind), max(d.m.point.Concurrency, mostLeadInStreams), d.m.target.maxOpen)
	l.Offer(ctx, load.Shape{Concurrency: streams, Sessions: len(behind)}, func(i int) (load.Request, load.Session) {
		return d.begin(behind[i].Talk), behind[i]
	})
	for _, led := range d.leadIns {
		if led.Talk.Lead == 0 {
			led.Held = new(d.begin(led.Talk))
		}
	}
}

func (d *conversationDriver) newTalk(n int, at place) *talk.Talk {
	g := d.m.requests
	return &talk.Talk{Script: g.script(n, at), Number: n, Encoder: g.encoder, ContextLimit: g.contextLimit, Listener: d}
}

// open returns conversation n at its first turn.
func (d *conversationDriver) open(n int) (load.Request, *talk.Talk) {
	t := d.newTalk(n, place{})
	return d.begin(t), t
}

// begin returns a talk's first turn, which can reuse a system prompt that its replica was sent before.
func (d *conversationDriver) begin(t *talk.Talk) load.Request {
	d.mu.Lock()
	answered, sent := d.prefixes[d.prefixOf(t)]
	d.prefixes[d.prefixOf(t)] = answered
	d.mu.Unlock()

	var reuse load.Reuse
	if sent {
		reuse.Tokens = t.Prefix.Tokens
	}
	if !answered {
		reuse.Unsure = reuse.Tokens
	}
	return t.First(reuse)
}

func (d *conversationDriver) prefixOf(t *talk.Talk) prefixKey {
	return prefixKey{t.Prefix.ID, t.Number % len(d.m.target.streams)}
}

func (d *conversationDriver) Answered(t *talk.Talk, turn int, empty bool) {
	d.replies.Add(1)
	if empty {
		d.emptyReplies.Add(1)
	}
	if turn == 1 {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.prefixes[d.prefixOf(t)] = true
	}
}

func (d *conversationDriver) FilledContext() {
	if d.measuring {
		d.m.tally.EndConversation(load.EndedByContext)
	}
}

func (d *conversationDriver) slots() int { return cmp.Or(d.m.point.Concurrency, d.m.target.maxOpen) }

func (d *conversationDriver) shape() load.Shape {
	p := d.m.point
	shape := load.Shape{Concurrency: d.slots(), Sessions: p.Conversations, Requests: p.Requests, Duration: p.Duration}
	if p.Rate > 0 {
		shape.Schedule = d.arrivals
	}
	return shape
}

// arrivals has the conversations that are under way, and then the new ones.
func (d *conversationDriver) arrivals(yield func(int, time.Duration) bool) {
	for n := range d.leadIns {
		if !yield(n, 0) {
			return
		}
	}
	singles := d.m.point // a point of single requests that arrive as these conversations do
	singles.Requests = cmp.Or(singles.Conversations, singles.Requests)
	singles = serve{}.withDefaults(singles)
	for n, due := range singles.arrivals(d.m.plan.Seed) {
		if !yield(len(d.leadIns)+n, due) {
			return
		}
	}
}

func (d *conversationDriver) offer(ctx context.Context, l *load.Load) {
	d.measuring = true
	l.Offer(ctx, d.shape(), d.source)
}

func (d *conversationDriver) source(n int) (load.Request, load.Session) {
	first, t := d.resume(n)
	if n < len(d.leadIns) {
		_, share := math.Modf(float64(n) * math.Phi) // even, and unrelated to its place
		first.Wait = time.Duration(share * float64(d.pace))
	}
	return first, t
}

// resume returns the first measured request of conversation n.
func (d *conversationDriver) resume(n int) (load.Request, *talk.Talk) {
	if n >= len(d.leadIns) {
		return d.open(n)
	}
	led := d.leadIns[n]
	d.leadIns[n] = nil // so that its replies go when it ends
	if led.Held == nil {
		d.lostLeads.Add(1)
		return d.open(n)
	}
	return *led.Held, led.Talk
}

// record takes a server's word that a history is too long as that conversation's end, and not as a failure.
func (d *conversationDriver) record(e *load.Exchange) {
	if e.Request.Turn > 1 && api.IsPastContext(e.Reply.Err) {
		d.FilledContext()
		return
	}
	if e.Request.Turn == 1 && d.m.point.SharePrefixes {
		e.Request.Index = e.Request.Conversation // which picks its row of the file
		e.Request.Reuse = d.m.dataset.reuse(e)
	}
	e.Request.Index = e.Order
	d.m.tally.Add(e)
	if e.Failed() {
		d.m.tally.EndConversation(load.EndedByFailure)
	}
}

func (d *conversationDriver) fraction(state Progress) float64 {
	p := d.m.point
	fraction := d.serveDriver.fraction(state)
	if p.Duration > 0 {
		fraction = max(fraction, state.Elapsed.Seconds()/p.Duration.Seconds())
	}
	if p.Conversations > 0 {
		turns := float64(p.turns().Nominal())
		if p.readsFile() {
			turns = d.m.dataset.meanTurns(p)
		}
		fraction = max(fraction, float64(state.Completed+state.Failed)/turns/float64(p.Conversations))
	}
	return fraction
}

// summarize counts the whole of a duration that ended the point, though all may have been thinking at its end.
func (d *conversationDriver) summarize(row *schema.Result) {
	p, tally := d.m.point, d.m.tally
	duration := tally.LastEnd.Sub(tally.FirstSend)
	if p.Conversations == 0 && (p.Requests == 0 || tally.Requests < p.Requests) {
		duration = max(duration, p.Duration)
	}
	fill(row, tally, duration)
}

// warn says nothing of drift, since turns differ by design.
func (d *conversationDriver) warn(row *schema.Result, l *load.Load) {
	p := d.m.point
	if miss := describeMiss(d.m.tally.Input); miss != "" && !p.readsFile() {
		warn(row, "first turns had %s", miss)
	}
	warnOfChunks(row)
	warnOfReplies(row, d.m.tally.Output)
	if lost := d.m.dataset.lostSharing(*row.Conversations); lost != "" {
		warn(row, "%s", lost)
	}
	if empty := d.emptyReplies.Load(); 10*empty > d.replies.Load() {
		warn(row, "%d of %d replies held only reasoning, a tool call or no text, so the history lacks them; "+
			"raise --output-tokens, or turn thinking off with --extra-body", empty, d.replies.Load())
	}
	if lost := d.lostLeads.Load(); lost > 0 {
		warn(row, "a failure or a full context ended %s in the warm-up, and new ones took their "+
			"places, so the point has too many first turns", english.Plural(int(lost), "conversation", ""))
	}
	if l.Held > 0 {
		warn(row, "%s waited for a free slot (there are %d), so the load fell behind --rate; "+
			"that wait is in schedule_lag_p99_ms and in no latency", english.Plural(l.Held, "conversation", ""), d.slots())
	}
	if p.Rate == 0 && *row.Conversations < p.Concurrency {
		warn(row, "only %d of %d conversations had a turn, so that concurrency was never reached; "+
			"raise --conversations, --requests or --duration", *row.Conversations, p.Concurrency)
	}
}
