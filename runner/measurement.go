package runner

import (
	"context"
	"encoding/json"
	"time"

	"perfdb/runner/internal/watch"
	"perfdb/schema"
)

// A measurement is one point being measured.
type measurement struct {
	*pass
	point    Point
	row      *schema.Result
	requests *generator
	prefill  time.Duration // how long a decode prompt took to warm
}

// take warms up, offers the load and fills in the row.
func (m *measurement) take(ctx context.Context) ([]schema.Sample, error) {
	if err := m.warmUp(ctx); err != nil {
		return nil, err
	}
	server := m.metrics.Begin(ctx, m.draining)
	m.preconnect(ctx)

	l := m.newLoad(&tally{position: m.row.Position, summary: schema.Summary{SLO: m.plan.SLO}, knowsInput: !m.requests.source.estimated})
	if m.watchesItself {
		l.self = watch.StartClient()
	}
	server.Start(ctx, l.start)
	err := m.supervise(ctx, l, m.offer)
	client := l.self.Stop()
	samples := server.Stop(ctx)
	if err != nil {
		return nil, err
	}

	m.draining = l.window != nil || l.tally.failed > 0
	if m.doubted = nil; l.tally.failed > 0 {
		m.doubted = m.requests
	}
	m.summarize(l)
	m.warnOfRequests(l)
	if m.row.Status == schema.StatusOK {
		server.Explain(m.row, l.tally.traffic(m.point, m.requests.source))
		m.warnOfClient(l, client)
	}
	for i := range samples {
		samples[i].Point, samples[i].Repeat = m.row.Point, m.row.Repeat
	}
	return samples, nil
}

func (m *measurement) offer(ctx context.Context, l *load) {
	switch {
	case m.point.Phase == schema.PhaseDecode:
		m.decode(ctx, l)
	case m.point.Rate > 0:
		l.openLoop(ctx, m.point, m.requests.unique)
	default:
		l.closedLoop(ctx, m.point, m.requests.unique)
	}
}

const shortWarmups = 3

func (m *measurement) warmUp(ctx context.Context) error {
	count, next := 0, m.requests.unique
	if m.point.Warmup != nil {
		count = *m.point.Warmup
	} else if !m.woken {
		count, next, m.woken = shortWarmups*len(m.streams), m.requests.short, true
	}
	streams := min(count, m.maxOpen)
	if m.point.Concurrency > 0 {
		streams = min(streams, m.point.Concurrency)
	}
	return m.supervise(ctx, m.newLoad(nil), func(ctx context.Context, l *load) {
		l.closedLoop(ctx, Point{Concurrency: streams, Requests: count}, next)
		if m.point.Phase == schema.PhaseDecode {
			m.warmPrompts(ctx, l)
			m.weighChunks(ctx, l)
		}
	})
}

// preconnect opens a closed loop's connections ahead of the clock. Opened in one
// burst, their handshakes would queue and pass for the server's TTFT.
func (m *measurement) preconnect(ctx context.Context) {
	if m.point.Rate > 0 {
		return
	}
	streams := m.point.Concurrency
	if m.point.Requests > 0 {
		streams = min(streams, m.point.Requests)
	}
	for _, client := range m.streams {
		client.Preconnect(ctx, streams/len(m.streams))
	}
}

func (m *measurement) summarize(l *load) {
	row, t := m.row, l.tally
	if l.window == nil {
		t.summary.Fill(row, t.lastEnd.Sub(t.firstSend).Seconds())
	} else {
		t.summary.Fill(row, l.window.length().Seconds())
	}
	if fallbacks := m.fallbacks(m.requests.source); len(fallbacks) > 0 {
		extra, _ := json.Marshal(map[string]any{"fallbacks": fallbacks}) // strings cannot fail
		row.Extra = string(extra)
	}
	if row.Status != schema.StatusOK {
		return
	}
	row.TokenSource = schema.TokensFromUsage
	if t.countedChunks {
		row.TokenSource = schema.TokensFromChunks
	}
	if row.TPOTP50 != nil && *row.TPOTP50 > 0 {
		row.UserTokS = new(1000 / *row.TPOTP50)
	}
	switch m.point.Phase {
	case schema.PhaseDecode:
		summarizeDecode(row, t)
	case schema.PhasePrefill:
		row.Throughput = schema.Throughput{RequestPerS: row.RequestPerS, GoodputPerS: row.GoodputPerS}
		if row.MeanInputTokens != nil && row.TTFTP50 != nil && *row.TTFTP50 > 0 {
			row.InputTokS = new(*row.MeanInputTokens / *row.TTFTP50 * 1000)
		}
	}
}
