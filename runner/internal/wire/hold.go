package wire

import "time"

// A Hold is a sign that a reply's tokens came later than they were made. The time
// from its first chunk to its last then says nothing of the server's pace.
type Hold byte

// The signs. Later chunks that each hold several tokens, as from speculative
// decoding or a stream interval, are none.
const (
	NotHeld   Hold = iota
	Bursts         // events came together, as from a proxy's buffer or to a late reader
	LongFirst      // the first chunk held many tokens
	NoText         // only the count of tokens came
	FewEarly       // the first arrival held a few tokens, which is much of a short reply
	TooFast        // a very fast server, or a reply that was kept whole and then written out
)

// Events closer than this came together. No engine makes tokens so fast.
const together = 100 * time.Microsecond

// A pace is how a reply's chunks were spread over time. An arrival is the chunks
// that came together, and the head is the first arrival.
type pace struct {
	arrivals   int
	headChunks int
	headTokens int // by running usage
	headBytes  int
	resumed    time.Time // the end of the longest gap
}

// add follows the counting of a chunk, which came so long after the one before.
func (p *pace) add(r *Reply, gap time.Duration) {
	if r.Chunks == 1 || gap >= together {
		p.arrivals++
	}
	if p.arrivals == 1 {
		p.headChunks = r.Chunks
		p.headTokens = r.Counted
		p.headBytes = r.TextBytes
	}
}

// hold judges a reply that has ended. It also returns when the held tokens came.
func (p *pace) hold(r *Reply, habits Habits) (Hold, time.Time) {
	tokens := r.Tokens()
	switch {
	case r.Chunks == 0 && r.Err == nil:
		return NoText, r.Ended
	case tokens < 2:
		return NotHeld, time.Time{}
	case r.Chunks == 1 && r.TextBytes == 0:
		return NoText, r.First
	case r.Chunks == 1:
		return LongFirst, r.First
	case p.arrivals == 1 || cameAtOnce(r) && r.timePerToken() < together:
		return Bursts, r.First
	case cameAtOnce(r):
		return TooFast, r.First
	}

	head := p.head(r, habits)
	switch {
	case head.isLong() && p.headChunks == 1:
		return LongFirst, r.First
	case head.isLong():
		return Bursts, r.First
	case p.inBursts(r):
		return Bursts, p.resumed
	case head.skewsTPOT():
		return FewEarly, r.First
	}
	return NotHeld, time.Time{}
}

// Any system may be this late for a read.
const shortestWait = 5 * time.Millisecond

func (r *Reply) timePerToken() time.Duration {
	return r.Last.Sub(r.First) / time.Duration(r.Tokens()-1)
}

// cameAtOnce sees a reply that was kept whole and then written event by event.
func cameAtOnce(r *Reply) bool {
	return r.timePerToken() < 5*together && 50*r.Last.Sub(r.First) < r.First.Sub(r.Sent)
}

// inBursts sees a buffer that fills again and again. Some servers write an event
// for each token of a speculative step, but those are few, and the first is alone.
func (p *pace) inBursts(r *Reply) bool {
	if r.Last.Sub(r.First) < shortestWait*time.Duration(p.arrivals-1) {
		return false
	}
	return r.Chunks >= 8*p.arrivals || r.Chunks >= 3*p.arrivals && p.headChunks > fewEarly
}
