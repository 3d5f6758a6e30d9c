package runner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"perfdb/runner/internal/load"
	"perfdb/schema"
)

// serve sends requests that stand alone, in a closed loop or at a rate.
type serve struct{}

func (serve) claims(Point) bool { return true }
func (serve) needsText() bool   { return false }

func (serve) dial(p Point) *dial {
	if p.Rate > 0 {
		return rateDial(p, requestsOf)
	}
	return concurrencyDial(p, requestsOf)
}

const (
	fewestRequests = 32
	fewestWaves    = 4
	arrivalSeconds = 10 // long enough for a queue to show
)

func (serve) withDefaults(p Point) Point {
	arrivals := func(seconds float64) int { return int(min(math.Ceil(p.Rate*seconds-1e-9), math.MaxInt32)) }
	switch {
	case p.Rate > 0 && p.Duration > 0:
		p.Requests = min(max(arrivals(p.Duration.Seconds()), 1), cmp.Or(p.Requests, math.MaxInt))
	case p.Requests > 0 || p.Duration > 0:
	case p.Concurrency <= 0:
		p.Requests = max(fewestRequests, arrivals(arrivalSeconds))
	default:
		waves := max(fewestWaves, (fewestRequests+p.Concurrency-1)/p.Concurrency)
		p.Requests = max(waves*p.Concurrency, arrivals(arrivalSeconds))
	}
	return p
}

func (serve) validate(p Point) error {
	switch {
	case p.Phase != schema.PhaseServe:
		return fmt.Errorf("unknown --phase %q; use serve, prefill or decode", p.Phase)
	case p.Concurrency == 0 && p.Rate == 0:
		return errNoConcurrency
	}
	return p.validatePrompts()
}

func (serve) identify(p Point, options map[string]string) {
	switch {
	case p.Rate > 0 && p.Arrival == ArrivalConstant:
		options["arrival"] = ArrivalConstant
	case p.Rate > 0 && p.Burstiness != 1:
		options["arrival"] = ArrivalGamma
		options["burstiness"] = strconv.FormatFloat(p.Burstiness, 'g', -1, 64)
	}
	if p.PrefixTokens > 0 {
		options["prefix_tokens"] = strconv.Itoa(p.PrefixTokens)
		options["prefix_groups"] = strconv.Itoa(p.PrefixGroups)
	}
}

func (serve) fit(p Point, t *target, n *notes) error { return t.fitLengths(p, n) }
func (serve) overCapacity(Point, *target) string     { return "" }
func (serve) newDriver(m *measurement) driver        { return serveDriver{m} }

type serveDriver struct{ m *measurement }

func (d serveDriver) warmUp(ctx context.Context, l *load.Load) {
	requests := d.m.requests
	if d.m.point.SharePrefixes { // under another heading, which leaves the point cold
		requests = newGenerator(d.m.point, d.m.plan.Seed, d.m.dataset, d.m.target)
	}
	d.m.sendWarmups(ctx, l, load.Singles(requests.unique))
}

func (d serveDriver) shape() load.Shape {
	p := d.m.point
	if p.Rate == 0 {
		return load.Shape{Concurrency: p.Concurrency, Sessions: p.Requests, Duration: p.Duration}
	}
	slots := cmp.Or(p.Concurrency, d.m.target.maxOpen)
	return load.Shape{Schedule: p.arrivals(d.m.plan.Seed), Concurrency: slots, Duration: p.Duration}
}

func (p Point) arrivals(seed uint64) load.Schedule {
	if p.Arrival == ArrivalConstant {
		return load.Constant(p.Requests, p.Rate)
	}
	return load.Gamma(p.Requests, p.Rate, p.Burstiness, seed)
}

func (d serveDriver) offer(ctx context.Context, l *load.Load) {
	l.Offer(ctx, d.shape(), load.Singles(d.m.requests.unique))
}

func (d serveDriver) record(e *load.Exchange) {
	e.Request.Reuse = d.m.dataset.reuse(e)
	d.m.tally.Add(e)
}

func (d serveDriver) fraction(state Progress) (fraction float64) {
	p := d.m.point
	if p.Requests > 0 {
		fraction = float64(state.Completed+state.Failed) / float64(p.Requests)
	}
	if p.Duration > 0 && p.Rate == 0 {
		fraction = max(fraction, state.Elapsed.Seconds()/p.Duration.Seconds())
	}
	return fraction
}

func (d serveDriver) summarize(row *schema.Result) {
	fill(row, d.m.tally, d.m.tally.LastEnd.Sub(d.m.tally.FirstSend))
}

func (d serveDriver) warn(row *schema.Result, l *load.Load) {
	p := d.m.point
	warnOfPrompts(row, d.m.tally.Input, d.m.dataset.overhead)
	warnOfChunks(row)
	warnOfReplies(row, d.m.tally.Output)
	warnOfDrift(row, p, &d.m.tally.Durations)
	if lost := d.m.dataset.lostSharing(d.m.tally.Requests); lost != "" {
		warn(row, "%s", lost)
	}
	if l.Held > 0 {
		warn(row, "%d arrivals waited for one of %d slots, so the load fell behind --rate; "+
			"that wait is in schedule_lag_p99_ms and in no latency", l.Held, d.shape().Concurrency)
	}
	if p.Rate == 0 && p.Requests > 0 && p.Requests < p.Concurrency {
		warn(row, "the point sent only %s, so concurrency %d was never reached; raise --requests",
			english.Plural(p.Requests, "request", ""), p.Concurrency)
	}
}

func (d serveDriver) isCold() bool { return d.m.point.PrefixTokens == 0 && !d.m.point.SharePrefixes }

// In a closed loop, lag is time that a stream stands idle. In an open one, it bunches arrivals.
func (d serveDriver) lagYardstick(row *schema.Result) *float64 {
	if d.m.point.Rate > 0 && row.TTFTP50 != nil {
		return new(max(*row.TTFTP50, 1000/d.m.point.Rate))
	}
	return row.E2EP50
}
