package runner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/runner/internal/watch"
	"perfdb/schema"
)

func (m *measurement) warn(format string, values ...any) {
	m.row.Warnings = append(m.row.Warnings, fmt.Sprintf(format, values...))
}

func (m *measurement) warnOfRequests(l *load) {
	t := l.tally
	if t.failed > 0 {
		m.warnOfFailures(t)
	}
	if l.stalled {
		m.warn("the point was cut short: the server sent nothing for %s; if it is only slow, raise --stall-timeout", m.plan.StallTimeout)
	}
	if m.row.Status != schema.StatusOK {
		return
	}
	m.warnOfLengths(t)
	if l.held > 0 {
		m.warn("%d arrivals waited for one of %d slots, so the load fell behind --rate; that wait is in schedule_lag_p99_ms and in no latency",
			l.held, cmp.Or(m.point.Concurrency, m.maxOpen))
	}
	if m.point.Rate == 0 && m.point.Requests > 0 && m.point.Requests < m.point.Concurrency {
		m.warn("only %d requests were sent, so concurrency %d was never reached; raise --requests", m.point.Requests, m.point.Concurrency)
	}
	if l.window != nil {
		m.warnOfWindow(l.window)
	}
}

func (m *measurement) warnOfFailures(t *tally) {
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(t.causes)), func(a, b string) int { return t.causes[a] - t.causes[b] })
	cause := commonest
	if t.causes[commonest] < t.failed {
		cause = fmt.Sprintf("%s (%d of them)", commonest, t.causes[commonest])
	}
	m.warn("%d of %d requests failed: %s", t.failed, t.requests, cause)
	if strings.Contains(commonest, "too many open files") || strings.Contains(commonest, "cannot assign requested address") {
		m.warn("the client, not the server, ran out of sockets; raise `ulimit -n` or lower the load")
	}
}

const lengthTolerance = 0.02

func (m miss) isLarge() bool { return float64(m.off) > lengthTolerance*float64(m.wanted) }

func (m miss) String() string {
	mean := func(sum int) float64 { return float64(sum) / float64(m.requests) }
	return fmt.Sprintf("%.1f tokens on average, not the %.0f asked for", mean(m.got), mean(m.wanted))
}

func (m *measurement) warnOfLengths(t *tally) {
	if m.isTrimmed(m.point) {
		m.warn("%s", m.trimNote())
	}
	if overhead := m.requests.source.overhead; t.input.isLarge() && overhead >= m.point.Input.nominal() {
		m.warn("prompts had %s: the server adds %d tokens to any prompt", t.input, overhead)
	} else if t.input.isLarge() {
		m.warn("prompts had %s", t.input)
	}
	if t.countedChunks && m.point.Phase == schema.PhaseDecode && m.chunkTokens > 0 {
		m.warn("the server counts tokens only when a reply ends, so a cancelled stream's chunks count as %.2f tokens each, as in a trial reply", m.chunkTokens)
	} else if t.countedChunks {
		m.warn("the server did not count its tokens, so each chunk counts as one; if chunks hold more, throughput reads low and TPOT high")
	}
	if t.output.isLarge() {
		m.warn("replies had %s; the server may not honour ignore_eos, or may cap the output", t.output)
	}
}

// Below this share of its streams, a cell does not show the concurrency it names.
const filled = 0.95

func (m *measurement) warnOfWindow(w *window) {
	streams := m.point.Concurrency
	if w.started < streams {
		m.warn("only %d of %d streams had started when the window opened; the server's batch or KV cache may be full", w.started, streams)
	} else if active := m.row.AvgActive; active != nil && *active < filled*float64(streams) {
		m.warn("on average %.1f of %d streams were generating; the rest were queued, silent or starting again", *active, streams)
	}
	if m.cache.PrefixCachingOff {
		m.warn("prefix caching is off, so TTFT includes the whole prefill, and TPOT the prefills of the other streams")
	}
}

const (
	busyCPU = 0.9
	// Half of the 10% error that the warning has to precede.
	tolerableShare = 0.05
	// Any system's timers and wake-ups are this uncertain.
	delayFloorMS, lagFloorMS = 2.0, 5.0
)

// warnOfClient says where the client may have measured itself.
func (m *measurement) warnOfClient(l *load, client watch.ClientReport) {
	row := m.row
	row.ClientCPU = client.CPU
	var signs []string
	if client.CPU != nil && *client.CPU > busyCPU {
		signs = append(signs, fmt.Sprintf("used %.0f%% of its cores", *client.CPU*100))
	}
	delay := milliseconds(client.Delay) * float64(l.tally.uncertain) / float64(l.tally.requests-l.tally.failed)
	if delay > delayFloorMS && (exceeds(delay, tolerableShare, row.TTFTP50) || exceeds(delay, 0.5, row.ITLMean)) {
		signs = append(signs, fmt.Sprintf("read replies about %.1f ms late", delay))
	}
	yardstick := row.E2EP50                     // in a closed loop, lag is time that a stream stands idle
	if m.point.Rate > 0 && row.TTFTP50 != nil { // in an open one, it bunches arrivals
		yardstick = new(max(*row.TTFTP50, 1000/m.point.Rate))
	}
	if lag := row.ScheduleLagP99; lag != nil && l.held == 0 && l.window == nil && *lag > lagFloorMS && exceeds(*lag, 2*tolerableShare, yardstick) {
		signs = append(signs, fmt.Sprintf("sent requests up to %.0f ms late", *lag))
	}
	if len(signs) > 0 {
		m.warn("the client may have shaped this point: it %s; give perfdb more cores, or a machine of its own", strings.Join(signs, " and "))
	}
}

func exceeds(value, share float64, of *float64) bool {
	return of != nil && value > share**of
}
