package sim

import (
	"fmt"
	"math"
)

// A stride is how fast a sequence advances: one token in its first step, and
// a mean of length in each later one.
type stride struct {
	length float64
	phase  float64 // from 0 to 1; it differs between sequences, so that short ones keep the mean too
}

// strideOf returns the stride of a server's nth request.
func strideOf(n int64, length float64) stride {
	_, phase := math.Modf(float64(n) * math.Phi)
	return stride{length: length, phase: phase}
}

// tokensAfter returns the tokens of so many steps, were there no limit on them.
func (s stride) tokensAfter(steps int) int {
	if steps == 0 {
		return 0
	}
	return 1 + int(s.phase+float64(steps-1)*s.length)
}

// draftStats are one engine's counters of speculative decoding.
type draftStats struct {
	drafts   int
	accepted []int // by position in the draft
}

func newDraftStats(acceptLength float64) draftStats {
	return draftStats{accepted: make([]int, int(math.Ceil(acceptLength)))}
}

// count records a step that gave tokens, the last of which is the model's own.
// As in vLLM, drafted tokens count as accepted even beyond max_tokens.
func (s *draftStats) count(tokens int) {
	s.drafts++
	for position := range tokens - 1 {
		s.accepted[position]++
	}
}

func (s *draftStats) report(p *metricsPage, labels string) {
	total := 0
	for position, accepted := range s.accepted {
		p.counter("vllm:spec_decode_num_accepted_tokens_per_pos_total", fmt.Sprintf(`%s,position="%d"`, labels, position), accepted)
		total += accepted
	}
	p.counter("vllm:spec_decode_num_drafts_total", labels, s.drafts)
	p.counter("vllm:spec_decode_num_draft_tokens_total", labels, s.drafts*len(s.accepted))
	p.counter("vllm:spec_decode_num_accepted_tokens_total", labels, total)
}
