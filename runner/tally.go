package runner

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"perfdb/runner/internal/watch"
	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

// A tally gathers a point's requests. Streams add to it, and supervise takes
// their rows away, so it holds only what the summary needs.
type tally struct {
	position   schema.Position
	knowsInput bool // a prompt's length is certain even without usage

	mu      sync.Mutex
	summary schema.Summary
	waiting []schema.Request // for the sink
	ttfts   [64]float64      // the latest, as a ring
	firsts  int

	firstSend, lastEnd time.Time
	requests           int
	completed, failed  int
	uncertain          int // requests whose TTFT may hold a delay of the client's
	causes             map[string]int
	input, output      miss
	countedChunks      bool

	prompts, promptTokens int
	cachedTokens          *int
	finishedTokens        int // output of completed requests
	streamedTokens        int // output of all
	windowTokens          int
	generating            time.Duration
}

// A miss sums how far the server's counts are from the targets.
type miss struct{ requests, wanted, got, off int }

func (m *miss) add(wanted int, got *int) {
	if wanted > 0 && got != nil {
		m.requests, m.wanted, m.got, m.off = m.requests+1, m.wanted+wanted, m.got+*got, m.off+max(*got-wanted, wanted-*got)
	}
}

// A server may put a request's id in each error, so causes need a bound.
const mostCauses = 64

func (t *tally) add(row schema.Request, q request, reply *wire.Reply, gaps *schema.Gaps, w *window) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests++
	t.summary.Add(&row, gaps)
	t.waiting = append(t.waiting, row)
	if t.firstSend.IsZero() || reply.Sent.Before(t.firstSend) {
		t.firstSend = reply.Sent
	}
	if reply.Ended.After(t.lastEnd) {
		t.lastEnd = reply.Ended
	}
	t.streamedTokens += *row.OutputTokens

	switch row.Status {
	case schema.StatusFailed:
		if t.failed++; t.causes == nil {
			t.causes = map[string]int{}
		}
		if t.causes[row.Error] > 0 || len(t.causes) < mostCauses {
			t.causes[row.Error]++
		}
		return
	case schema.StatusOK:
		t.completed++
		t.finishedTokens += *row.OutputTokens
		t.output.add(q.output, row.OutputTokens)
	}
	t.addPrompt(&row, q)
	if !reply.Certain {
		t.uncertain++
	}
	t.countedChunks = t.countedChunks || !hasUsage(reply)
	if w != nil {
		t.countedChunks = t.countedChunks || reply.Chunks > 1 && !reply.RunningUsage
		t.windowTokens += reply.InWindow
		t.generating += w.generating(reply)
	}
}

func (t *tally) addPrompt(row *schema.Request, q request) {
	t.input.add(q.input, row.InputTokens)
	if row.InputTokens != nil {
		t.prompts++
		t.promptTokens += *row.InputTokens
	}
	if row.CachedTokens != nil {
		t.cachedTokens = cmp.Or(t.cachedTokens, new(0))
		*t.cachedTokens += *row.CachedTokens
	}
}

func (t *tally) sawFirstToken(ttft time.Duration) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ttfts[t.firsts%len(t.ttfts)] = milliseconds(ttft)
	t.firsts++
}

func (t *tally) progress() (completed, failed int, medianTTFT float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if recent := slices.Sorted(slices.Values(t.ttfts[:min(t.firsts, len(t.ttfts))])); len(recent) > 0 {
		medianTTFT = recent[len(recent)/2]
	}
	return t.completed, t.failed, medianTTFT
}

// flush hands over the waiting rows, without holding up the streams.
func (t *tally) flush(sink Sink) error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	rows := t.waiting
	t.waiting = nil
	t.mu.Unlock()
	for _, row := range rows {
		if err := sink.Request(row); err != nil {
			return err
		}
	}
	return nil
}

// traffic is what the server's counters should show of this point.
func (t *tally) traffic(point Point, s *source) watch.Traffic {
	traffic := watch.Traffic{AtLeast: t.finishedTokens, Cold: point.PrefixTokens == 0 && point.Phase != schema.PhaseDecode}
	if t.failed == 0 && !t.countedChunks {
		// A cancelled stream runs on for a moment.
		traffic.AtMost = t.streamedTokens + 16*(t.prompts-t.completed)
	}
	if t.promptTokens > 0 {
		traffic.TemplateShare = float64(cmp.Or(s.overhead, shortInput)*t.prompts) / float64(t.promptTokens)
		// Cached tokens come in the last event, which a cancelled stream lacks.
		if t.cachedTokens != nil && t.prompts == t.completed {
			traffic.HitRate = new(float64(*t.cachedTokens) / float64(t.promptTokens))
		}
	}
	return traffic
}
