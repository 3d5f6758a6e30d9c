package schema

// Turns describes a load whose requests build on earlier ones, as in a
// conversation or a trace. It is NULL for requests that stand alone.
type Turns struct {
	IdealHitRate        *float64 `json:"ideal_hit_rate" unit:"share" doc:"share of prompt tokens that an unlimited prefix cache would have held, 0 to 1"`
	FirstTurnTTFTP50    *float64 `json:"first_turn_ttft_p50_ms" unit:"ms" better:"lower" family:"first_turn_ttft" stat:"p50" noise:"0.12" label:"first-turn TTFT p50" doc:"of the requests that open a conversation"`
	LaterTurnTTFTP50    *float64 `json:"later_turn_ttft_p50_ms" unit:"ms" better:"lower" family:"later_turn_ttft" stat:"p50" noise:"0.12" label:"later-turn TTFT p50" doc:"of the requests that continue one"`
	Conversations       *int     `json:"conversations" doc:"conversations with a measured request"`
	ConversationsFailed *int     `json:"conversations_failed" doc:"those that a failed turn ended"`
	ConversationsFull   *int     `json:"conversations_full" doc:"those that ended early because the context was full"`
}

// A turnSummary is the part of a Summary that fills Turns.
type turnSummary struct {
	conversations        map[int]struct{}
	firstTTFT, laterTTFT []float64
	ideal                tokenTotal
}

func (s *turnSummary) add(r *Request) {
	if r.Conversation != nil {
		if s.conversations == nil {
			s.conversations = map[int]struct{}{}
		}
		s.conversations[*r.Conversation] = struct{}{}
	}
	if r.Status == StatusFailed {
		return
	}
	s.firstTTFT = appendKnown(s.firstTTFT, firstTurnTTFT(r))
	s.laterTTFT = appendKnown(s.laterTTFT, laterTurnTTFT(r))
	if r.Status != StatusCancelled {
		s.ideal.add(r.IdealCachedTokens)
	}
}

func firstTurnTTFT(r *Request) *float64 {
	if r.Turn == nil || *r.Turn > 1 {
		return nil
	}
	return r.TTFT
}

func laterTurnTTFT(r *Request) *float64 {
	if r.Turn == nil || *r.Turn <= 1 {
		return nil
	}
	return r.TTFT
}

// fill takes the prompt tokens of the completed requests.
func (s *turnSummary) fill(row *Result, input tokenTotal) {
	if len(s.conversations) > 0 {
		row.Conversations = new(len(s.conversations))
	}
	_, row.FirstTurnTTFTP50, _, _, _ = describe(sorted(s.firstTTFT))
	_, row.LaterTurnTTFTP50, _, _, _ = describe(sorted(s.laterTTFT))
	if input.tokens > 0 && s.ideal.requests == input.requests {
		row.IdealHitRate = new(float64(s.ideal.tokens) / float64(input.tokens))
	}
}
