package schema

import (
	"math"
	"slices"
	"sync"
)

// A Summary turns a point's requests into its metrics, with the definitions of
// `vllm bench serve`. It keeps 48 bytes a request. The zero value is
// ready, and it is not safe for concurrent use.
type Summary struct {
	// SLO, if set, gives goodput. Each rule on TTFT, TPOT, end-to-end latency or
	// user_tok_s is applied to every request, whichever statistic the rule names.
	SLO []Rule

	completed, failed, good int
	input, output           tokenTotal
	ttft, tpot, e2e         []float64
	gaps, lag               Gaps
	streams                 []stream
	openMS                  float64
	lastStart               float64
	turns                   turnSummary
}

type tokenTotal struct{ tokens, requests int }

func (t *tokenTotal) add(count *int) {
	if count != nil {
		t.tokens += *count
		t.requests++
	}
}

// A stream is when a completed request's tokens came, from the point's start.
type stream struct {
	first, last float64
	tokens      int
}

// Add counts a request and the gaps between its chunks, which may be nil.
// A failed request adds no latency and no tokens. A cancelled one adds the
// latencies that it lived to show.
func (s *Summary) Add(r *Request, gaps *Gaps) {
	s.turns.add(r)
	if r.ScheduleLag != nil {
		s.lag.Add(*r.ScheduleLag)
	}
	if r.E2E != nil {
		s.openMS += *r.E2E
	}
	if r.StartMS != nil {
		s.lastStart = max(s.lastStart, *r.StartMS)
	}
	if r.Status == StatusFailed {
		s.failed++
		return
	}
	s.ttft = appendKnown(s.ttft, r.TTFT)
	s.tpot = appendKnown(s.tpot, r.TPOT)
	if gaps != nil {
		s.gaps.absorb(gaps)
	}
	if r.Status == StatusCancelled {
		return
	}
	s.completed++
	s.e2e = appendKnown(s.e2e, r.E2E)
	s.input.add(r.InputTokens)
	s.output.add(r.OutputTokens)
	if s.meetsSLO(r) {
		s.good++
	}
	if r.StartMS != nil && r.TTFT != nil && r.E2E != nil && r.OutputTokens != nil {
		s.streams = append(s.streams, stream{*r.StartMS + *r.TTFT, *r.StartMS + *r.E2E, *r.OutputTokens})
	}
}

func appendKnown(values []float64, value *float64) []float64 {
	if value == nil {
		return values
	}
	return append(values, *value)
}

// perRequest gives one request's value for a family of metrics.
var perRequest = map[string]func(*Request) *float64{
	FamilyTTFT: func(r *Request) *float64 { return r.TTFT },
	FamilyTPOT: func(r *Request) *float64 { return r.TPOT },
	FamilyE2E:  func(r *Request) *float64 { return r.E2E },
	FamilyUserSpeed: func(r *Request) *float64 {
		if r.TPOT == nil {
			return nil
		}
		return new(1000 / *r.TPOT)
	},
	FamilyFirstTurnTTFT: firstTurnTTFT,
	FamilyLaterTurnTTFT: laterTurnTTFT,
}

// families goes by name, since a caller's Rule may fill in nothing else of its Metric.
var families = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	for _, metric := range catalogue() {
		byName[metric.Name] = metric.Family
	}
	return byName
})

func judgesRequests(rule Rule) bool {
	return perRequest[families()[rule.Metric.Name]] != nil
}

func (s *Summary) meetsSLO(r *Request) bool {
	for _, rule := range s.SLO {
		if of := perRequest[families()[rule.Metric.Name]]; of != nil {
			if value := of(r); value != nil && !rule.Holds(*value) {
				return false
			}
		}
	}
	return true
}

// Fill sets row's status, counts, latencies and throughputs for a point that
// lasted durationS seconds. Where every request failed, the metrics stay NULL.
func (s *Summary) Fill(row *Result, durationS float64) {
	row.DurationS, row.Completed, row.Failed = &durationS, new(s.completed), new(s.failed)
	if s.lag.count() > 0 {
		row.ScheduleLagP99 = new(percentile(&s.lag, 99))
	}
	s.turns.fill(row, s.input)
	if s.completed == 0 && len(s.ttft) == 0 {
		row.Status = StatusFailed
		return
	}
	row.Status = StatusOK
	row.TTFTMean, row.TTFTP50, row.TTFTP90, row.TTFTP95, row.TTFTP99 = describe(sorted(s.ttft))
	row.TPOTMean, row.TPOTP50, row.TPOTP90, row.TPOTP95, row.TPOTP99 = describe(sorted(s.tpot))
	row.ITLMean, row.ITLP50, row.ITLP90, row.ITLP95, row.ITLP99 = describe(&s.gaps)
	row.E2EMean, row.E2EP50, row.E2EP90, row.E2EP95, row.E2EP99 = describe(sorted(s.e2e))
	if s.completed > 0 && durationS > 0 {
		s.fillThroughput(row, durationS)
	}
}

func (s *Summary) fillThroughput(row *Result, durationS float64) {
	row.RequestPerS = new(float64(s.completed) / durationS)
	if slices.ContainsFunc(s.SLO, judgesRequests) {
		row.GoodputPerS = new(float64(s.good) / durationS)
	}
	if s.openMS > 0 {
		row.AvgActive = new(s.openMS / 1000 / durationS)
	}
	// A total over only some of the requests would read as a slow server.
	if s.input.requests == s.completed {
		row.InputTokS = new(float64(s.input.tokens) / durationS)
		row.MeanInputTokens = new(float64(s.input.tokens) / float64(s.completed))
	}
	if s.output.requests == s.completed {
		row.OutputTokS = new(float64(s.output.tokens) / durationS)
		row.MeanOutputTokens = new(float64(s.output.tokens) / float64(s.completed))
	}
	if row.InputTokS != nil && row.OutputTokS != nil {
		row.TotalTokS = new(*row.InputTokS + *row.OutputTokS)
	}
	if len(s.streams) == s.completed {
		row.SteadyOutputTokS = s.steadyRate(*row.E2EP50)
	}
}

// steadyRate is the output rate between the first request's end and the last
// one's start. Unlike a window that opens at the first tokens, this one holds
// whole cycles of prefill and decode when the streams move in step. It is nil
// where the window is shorter than a typical request.
func (s *Summary) steadyRate(typicalMS float64) *float64 {
	from, to := math.Inf(1), s.lastStart
	for _, stream := range s.streams {
		from = min(from, stream.last)
	}
	if to <= from || to-from < 0.9*typicalMS {
		return nil
	}
	tokens := 0.0
	for _, stream := range s.streams {
		if stream.first > from && stream.first <= to {
			tokens += float64(min(stream.tokens, 1))
		}
		later := float64(max(stream.tokens-1, 0))
		if overlap := min(stream.last, to) - max(stream.first, from); overlap > 0 {
			tokens += later * overlap / (stream.last - stream.first)
		} else if stream.first == stream.last && stream.first > from && stream.first <= to {
			tokens += later
		}
	}
	return new(tokens / (to - from) * 1000)
}
