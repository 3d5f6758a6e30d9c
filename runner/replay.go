package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"perfdb/runner/internal/load"
	"perfdb/runner/internal/prompt"
	"perfdb/schema"
)

// replay sends the requests of a trace, with its times, lengths and shared prefixes.
type replay struct {
	serve
	excerpts excerpts // nil until the files are read
}

func (replay) claims(p Point) bool              { return p.Trace != "" }
func (replay) fit(Point, *target, *notes) error { return nil }

func (replay) withDefaults(p Point) Point {
	p.Speed = cmp.Or(p.Speed, 1)
	return p
}

const minSpeed, maxSpeed = 0.001, 1e6

func (replay) validate(p Point) error {
	const ownLengths = "--trace has its own lengths and shared prefixes, so leave out "
	switch {
	case p.Phase != schema.PhaseServe:
		return fmt.Errorf("--trace is replayed in the serve phase, so leave out --phase %s", p.Phase)
	case p.Input != (Length{}) || p.Output != (Length{}):
		return errors.New(ownLengths + "--input-tokens and --output-tokens")
	case p.PrefixTokens != 0 || p.PrefixGroups != 1:
		return errors.New(ownLengths + "--prefix-tokens and --prefix-groups")
	case p.readsFile():
		return errors.New("the prompts of a --trace are made up, so --dataset can only be random or text")
	case p.Rate != 0 || p.Arrival != ArrivalPoisson || p.Burstiness != 1:
		return errors.New("--trace has its own arrivals, so leave out --rate and --arrival; --speed changes its pace")
	case p.HasTurns() || p.ThinkTime != Length{} || p.ContextTokens != Length{}:
		return errors.New("--trace has its own conversations, so leave out --turns, --think-time and --context-tokens")
	case !(p.Speed >= minSpeed && p.Speed <= maxSpeed):
		return fmt.Errorf("--speed %g is outside the limits of 0.001 to 1,000,000", p.Speed)
	case p.MaxGap < 0 || p.TimeUnit < 0 || p.BlockTokens < 0 || p.Conversations < 0:
		return errors.New("--max-gap, --time-unit, --block-tokens and --conversations must be above 0")
	}
	return nil
}

// validateTraceFlags refuses them on a point that has no trace.
func (p Point) validateTraceFlags() error {
	if p.Trace == "" && (p.Speed != 0 || p.MaxGap != 0 || p.excerptKey().file != traceFile{}) {
		return errors.New("--speed, --max-gap, --time-unit, --block-tokens, --decimal and --date-order " +
			"are for a trace; give one with --trace FILE")
	}
	return nil
}

const speedOption = "speed"

// identify is completed by excerpt.describe, once the file is read.
func (replay) identify(p Point, options map[string]string) {
	if p.Speed != 1 {
		options[speedOption] = strconv.FormatFloat(p.Speed, 'g', -1, 64)
	}
	if p.MaxGap > 0 {
		options["max_gap"] = p.MaxGap.String()
	}
}

// At this speed an agent's pauses are next to nothing, and more cannot raise the load.
const agentsTopSpeed = 1024

func (k replay) dial(start Point) *dial {
	start = start.WithDefaults()
	e := k.excerpts.of(start)
	if e.inTurn(start) {
		at := func(conversations float64) Point {
			p := start
			p.Concurrency = int(conversations)
			return p
		}
		most := float64(e.Conversations)
		return &dial{start: min(float64(start.Concurrency), most), least: 1, most: most, whole: true, at: at}
	}
	if e.Rate() == 0 {
		return nil
	}
	most := min(maxSpeed, threeDigits(maxRate/e.Rate()))
	if e.source.HasAgents() {
		most = agentsTopSpeed
	}
	at := func(speed float64) Point {
		p := start
		p.Speed = speed
		return p
	}
	least := max(start.Speed*lowestRateShare, minSpeed)
	return &dial{start: start.Speed, least: least, most: max(most, start.Speed), at: at}
}

func (k replay) newDriver(m *measurement) driver {
	e := k.excerpts.of(m.point)
	m.dataset.corpus.Grow(m.dataset.units(e.Input.Max) + shortInput)
	return replayDriver{serveDriver{m}, e}
}

type replayDriver struct {
	serveDriver
	excerpt *excerpt
}

// A chat template adds at most this many tokens after the text. Where it adds
// fewer, prefixes share the rest too, which is less than a block of a cache.
const longestClosing = 10

// coldRequests makes the excerpt's requests from text that the servers have never
// had. A body is a few slices of the corpus, so it costs the same at any length.
func (d replayDriver) coldRequests() func(index int) load.Request {
	g, replay := d.m.requests, d.excerpt.replay
	stems := uint64(replay.Stems())
	firstMarker := g.markers.Add(stems) - stems + 1
	// A template's opening stands in for the first tokens of each prompt, and its closing for the last.
	opening := max(g.dataset.overhead-longestClosing, 0)
	return func(index int) load.Request {
		row := &replay.Requests[index]
		length := max(g.dataset.units(row.Input-g.dataset.overhead), 1)
		inText := func(position int) int { return min(max(g.dataset.units(position-opening), 0), length) }
		pieces := replay.Prompt(index)
		spans := make([]prompt.Span, 0, len(pieces))
		for _, piece := range pieces {
			const spread = 7919
			span := prompt.Span{Marker: firstMarker + uint64(piece.Stem), Place: (g.seed + uint64(piece.Stem)) * spread}
			span.Tokens = inText(piece.To) - inText(piece.From)
			spans = append(spans, span)
		}
		if inText(row.Input) == 0 {
			spans[0].Tokens = 1
		}
		request := load.Request{Body: g.body(row.Output, spans...), Input: row.Input, Output: row.Output}
		if row.Turn > 0 {
			request.Conversation = row.Conversation - 1
			request.Turn = row.Turn
		}
		if d.excerpt.tellsSharing() {
			request.Reuse = &load.Reuse{Tokens: row.Cached}
		}
		return request
	}
}

// warmUp has text of its own, so that it leaves the point cold.
func (d replayDriver) warmUp(ctx context.Context, l *load.Load) {
	request := d.coldRequests()
	d.m.sendWarmups(ctx, l, load.Singles(func(n int) load.Request { return request(n % d.excerpt.Requests) }))
}

func (d replayDriver) shape() load.Shape {
	p, e := d.m.point, d.excerpt
	switch {
	case e.inTurn(p):
		return load.Shape{Concurrency: p.Concurrency, Sessions: e.Conversations, Duration: p.Duration}
	case e.source.HasAgents():
		return load.Shape{Concurrency: min(e.Conversations, d.m.target.maxOpen), Sessions: e.Conversations}
	}
	schedule := func(yield func(int, time.Duration) bool) {
		for index, row := range e.replay.Requests {
			if !yield(index, p.atSpeed(row.At)) {
				return
			}
		}
	}
	return load.Shape{Schedule: schedule, Concurrency: cmp.Or(p.Concurrency, d.m.target.maxOpen)}
}

func (d replayDriver) offer(ctx context.Context, l *load.Load) {
	request := d.coldRequests()
	if !d.excerpt.source.HasAgents() {
		l.Offer(ctx, d.shape(), load.Singles(request))
		return
	}
	members := make([][]int, d.excerpt.Conversations)
	for index, row := range d.excerpt.replay.Requests {
		members[row.Conversation-1] = append(members[row.Conversation-1], index)
	}
	l.OfferScripts(ctx, d.shape(), func(n int) load.Script { return d.script(members[n], request) })
}

// script takes the indexes of a conversation's requests, in order.
func (d replayDriver) script(members []int, request func(index int) load.Request) load.Script {
	script := load.Script{Request: func(step int) load.Request { return request(members[step]) }}
	for _, index := range members {
		var waits []load.Wait
		for _, wait := range d.excerpt.replay.Requests[index].After {
			step, isMember := slices.BinarySearch(members, wait.Request)
			if !isMember { // it waits for the start
				step = -1
			}
			waits = append(waits, load.Wait{Step: step, Pause: d.m.point.atSpeed(wait.Pause)})
		}
		script.Waits = append(script.Waits, waits)
	}
	return script
}

func (d replayDriver) record(e *load.Exchange) {
	if d.excerpt.source.HasAgents() {
		e.Request.Index = e.Order
	}
	d.m.tally.Add(e)
}

func (d replayDriver) fraction(state Progress) float64 {
	fraction := float64(state.Completed+state.Failed) / float64(d.excerpt.Requests)
	if p := d.m.point; d.excerpt.inTurn(p) && p.Duration > 0 {
		return max(fraction, state.Elapsed.Seconds()/p.Duration.Seconds())
	}
	return fraction
}

// warn says nothing of drift, since a trace's requests differ too much to show it.
func (d replayDriver) warn(row *schema.Result, l *load.Load) {
	p, e := d.m.point, d.excerpt
	if skipped := e.replay.TooLong; skipped > 0 {
		warn(row, "%d of the trace's %d requests are past the context limit of %d tokens and were skipped; "+
			"to send them, raise the server's --max-model-len", skipped, skipped+e.Requests, d.m.target.contextLimit)
	}
	if lost := e.lostHits(); lost != "" {
		warn(row, "%s", lost)
	}
	warnOfPrompts(row, d.m.tally.Input, d.m.dataset.overhead)
	warnOfChunks(row)
	warnOfReplies(row, d.m.tally.Output)
	if l.Held > 0 {
		warn(row, "%d arrivals waited for one of %d slots, so the load fell behind the trace; "+
			"that wait is in schedule_lag_p99_ms and in no latency", l.Held, d.shape().Concurrency)
	}
	if e.inTurn(p) && e.Conversations < p.Concurrency {
		warn(row, "concurrency %d was never reached, since the trace has too few conversations: %d",
			p.Concurrency, e.Conversations)
	}
}

func (d replayDriver) isCold() bool { return d.excerpt.Cached == 0 }

func (d replayDriver) lagYardstick(row *schema.Result) *float64 {
	if d.excerpt.source.HasAgents() || row.Rate == nil || row.TTFTP50 == nil {
		return row.E2EP50
	}
	return new(max(*row.TTFTP50, 1000 / *row.Rate))
}
