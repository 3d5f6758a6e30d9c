package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"perfdb/runner/internal/load"
	"perfdb/runner/internal/watch"
	"perfdb/schema"
)

// A measurement is the steps that a point of any kind goes through.
type measurement struct {
	// For the driver.
	plan     *Plan
	target   *target
	point    Point
	dataset  *dataset
	requests *generator
	tally    *load.Tally

	metrics  *watch.Sampler
	sink     Sink
	progress progressMeter
	isFirst  bool // the default warm-up is this point's to send
}

func newMeasurement(plan *Plan, t *target, point Point, position schema.Position, d *dataset) *measurement {
	tally := &load.Tally{Position: position, KnowsInput: !d.estimated, CacheBlock: t.cache.Block}
	tally.Summary.SLO = plan.SLO
	requests := newGenerator(point, plan.Seed, d, t)
	return &measurement{plan: plan, target: t, point: point, dataset: d, requests: requests, tally: tally}
}

// take warms up, offers the load and fills in the row.
func (m *measurement) take(
	ctx context.Context, d driver, samplers []Sampler, row *schema.Result,
) ([]schema.Sample, error) {
	m.tryLongerReply(ctx)
	if err := m.warmUp(ctx, d); err != nil {
		return nil, err
	}
	for _, sampler := range samplers {
		sampler.Prepare(ctx)
	}
	m.target.preconnect(ctx, d.shape())

	l := m.newLoad()
	var client *watch.Client
	if m.target.realNetwork {
		client = watch.StartClient()
	}
	for _, sampler := range samplers {
		sampler.Start(ctx, l.Start)
	}
	err := m.offer(ctx, d, l, client)
	clientReport := client.Stop()
	var samples []schema.Sample
	for _, sampler := range slices.Backward(samplers) {
		samples = append(samples, sampler.Stop(ctx)...)
	}
	if err != nil {
		return nil, err
	}
	for i := range samples {
		samples[i].Point, samples[i].Repeat = row.Point, row.Repeat
	}

	d.summarize(row)
	m.recordFallbacks(row)
	warnOfFailures(row, m.tally)
	warnOfEndings(row)
	if l.Stalled {
		warn(row, "the point was cut short: the server sent nothing for %s; "+
			"if it is only slow, raise --stall-timeout", m.plan.StallTimeout)
	}
	if row.Status != schema.StatusOK {
		return samples, nil
	}
	if row.Rate != nil {
		row.QueueGrowth = m.tally.Backlog.Growth()
	}
	d.warn(row, l)
	for _, sampler := range samplers {
		if windowed, ok := sampler.(WindowSampler); ok {
			windowed.SetWindow(m.window(d))
		}
		sampler.Explain(row)
	}
	warnOfMisses(row, m.tally, m.target.cache)
	row.ClientCPU = clientReport.CPU
	lagYardstick := d.lagYardstick(row)
	if l.Held > 0 { // then the lag is the cap's, not the client's
		lagYardstick = nil
	}
	warnOfClient(row, clientReport, m.tally, lagYardstick)
	dropHeldTimings(row, m.tally.Holds, clientReport, m.plan.SLO)
	return samples, nil
}

func (m *measurement) window(d driver) Window {
	w := Window{From: m.tally.FirstSend, To: m.tally.LastEnd, OthersShare: m.metrics.OthersShare()}
	if held, ok := d.(*decodeDriver); ok {
		w.From, w.To = held.window.Bounds()
	}
	if m.tally.OpenTime > 0 {
		w.FailedShare = m.tally.FailedTime.Seconds() / m.tally.OpenTime.Seconds()
	}
	return w
}

// newLoad starts the clock of the warm-up or of the measured load, whose conversations have the same ids.
func (m *measurement) newLoad() *load.Load {
	l := m.target.newLoad()
	l.Label = load.Label{Header: m.point.SessionHeader, Salt: m.requests.shared}
	return l
}

const longProbeOutput = 32

// tryLongerReply turns running usage on where a parser lets the trial's few tokens
// pass and holds back a longer reply. It is sent once, when a point first needs it.
func (m *measurement) tryLongerReply(ctx context.Context) {
	t := m.target
	longest := cmp.Or(m.point.output().Longest(), longProbeOutput) // a file's rows may set their own
	if !t.mayHoldLonger || longest <= probeOutput || m.point.Phase == schema.PhaseDecode {
		return
	}
	counted := *m.requests
	counted.encoder = t.counting
	request := counted.brief(min(longest, longProbeOutput))
	reply := t.streams[0].Probe(ctx, request.Body, request.Output, m.plan.StallTimeout)
	t.mayHoldLonger = reply.Err != nil
	if reply.FirstTokens > t.habits.FirstTokens+1 { // a busy server may merge two
		t.encoder = t.counting
		m.requests.encoder = t.counting
	}
}

func (m *measurement) warmUp(ctx context.Context, d driver) error {
	l := m.newLoad()
	report := m.progress.follow(l, func(state *Progress) { state.WarmUp = true })
	report()
	return l.Supervise(ctx, m.plan.StallTimeout, d.warmUp, func() error {
		report()
		return nil
	})
}

const shortWarmups = 3

// sendWarmups plays as many of the point's own sessions as its Warmup asks for.
// By default, each replica gets a few short requests before a run's first point.
func (m *measurement) sendWarmups(ctx context.Context, l *load.Load, source load.Source) {
	count := 0
	if m.point.Warmup != nil {
		count = *m.point.Warmup
	} else if m.isFirst {
		count = shortWarmups * len(l.Replicas)
		source = load.Singles(m.requests.short)
	}
	streams := min(count, cmp.Or(m.point.Concurrency, m.target.maxOpen))
	l.Offer(ctx, load.Shape{Concurrency: streams, Sessions: count}, source)
}

// offer sends the measured load, and meanwhile feeds the sink and reports progress.
func (m *measurement) offer(ctx context.Context, d driver, l *load.Load, client *watch.Client) error {
	m.tally.Start = l.Start
	l.OnReply = func(e *load.Exchange) {
		if ctx.Err() == nil || e.Reply.Err == nil { // an interrupt fails no request
			d.record(e)
		}
	}
	l.OnFirstToken = func(ttft time.Duration) {
		client.Ping()
		m.tally.AddFirstToken(ttft)
	}
	report := m.progress.follow(l, func(state *Progress) {
		state.Completed, state.Failed, state.TTFT = m.tally.Progress()
		state.Fraction = min(d.fraction(*state), 1)
	})
	report()
	err := l.Supervise(ctx, m.plan.StallTimeout, d.offer, func() error {
		if err := m.tally.Flush(m.sink.Request); err != nil {
			return err
		}
		report()
		return nil
	})
	if err != nil {
		return err
	}
	return m.tally.Flush(m.sink.Request)
}

// keepInterrupted ends a point that was cut short. It gets no metrics, since the
// requests that had finished are the quicker ones.
func (m *measurement) keepInterrupted(row schema.Result) error {
	if m.tally.Completed+m.tally.Failed == 0 {
		return nil
	}
	if err := m.tally.Flush(m.sink.Request); err != nil {
		return err
	}
	row.Status = schema.StatusInterrupted
	row.DurationS = new(m.tally.LastEnd.Sub(m.tally.FirstSend).Seconds())
	row.Completed = new(m.tally.Completed)
	row.Failed = new(m.tally.Failed)
	warn(&row, "the point was interrupted, so it is partial and has no metrics; "+
		"the requests table has the %s that had finished", english.Plural(m.tally.Requests, "request", ""))
	warnOfFailures(&row, m.tally)
	return m.sink.Point(row, nil)
}

// fill gives a row the status and the numbers of a load that lasted so long.
func fill(row *schema.Result, tally *load.Tally, duration time.Duration) {
	tally.Summary.Fill(row, duration.Seconds())
	if row.Conversations != nil {
		row.ConversationsFailed = new(tally.ConversationsFailed)
		row.ConversationsFull = new(tally.ConversationsFull)
	}
	if row.Status != schema.StatusOK {
		return
	}
	row.DeriveUserRate()
	row.TokenSource = schema.TokensFromUsage
	if tally.CountedChunks {
		row.TokenSource = schema.TokensFromChunks
	}
}

// recordFallbacks names what was used where the server lacks something that vLLM has.
func (m *measurement) recordFallbacks(row *schema.Result) {
	used := m.target.dialect.Fallbacks()
	if m.dataset.tokenIDs && m.target.protocol.TakesTokenIDs() && !m.target.dialect.TokenIDs {
		used["prompt"] = "text"
	}
	if m.dataset.estimated {
		used["prompt_length"] = "estimated"
	}
	if len(used) > 0 {
		extra, _ := json.Marshal(map[string]any{"fallbacks": used}) // strings cannot fail
		row.Extra = string(extra)
	}
}

// traffic is what the server's counters should show of this point.
func (m *measurement) traffic(cold bool) watch.Traffic {
	t := m.tally
	traffic := watch.Traffic{AtLeast: t.FinishedTokens, Cold: cold, RandomPrompts: m.dataset.fileHash == ""}
	if t.Failed == 0 && !t.CountedChunks {
		// A cancelled stream runs on for a moment.
		traffic.AtMost = t.StreamedTokens + 16*(t.Prompts-t.Completed)
	}
	if t.PromptTokens > 0 {
		traffic.TemplateShare = float64(cmp.Or(m.dataset.overhead, shortInput)*t.Prompts) / float64(t.PromptTokens)
		// Cached tokens come in the last event, which a cancelled stream lacks.
		if t.CachedTokens != nil && t.Prompts == t.Completed {
			traffic.HitRate = new(float64(*t.CachedTokens) / float64(t.PromptTokens))
		}
	}
	return traffic
}
