package wire

import "time"

// A Hold is a sign that a reply's tokens came later than they were made. The time
// from its first chunk to its last then says nothing of the server's pace.
type Hold byte

// The signs. Chunks that each hold several tokens, as from speculative decoding
// or a stream interval, are none.
const (
	NotHeld   Hold = iota
	Bursts         // events came together, as from a proxy's buffer or to a late reader
	LongFirst      // the first chunk held far more tokens than the later ones
	NoText         // only the count of tokens came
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
	case p.arrivals == 1 || cameAtOnce(r):
		return Bursts, r.First
	}

	head := p.tokensInHead(r, habits)
	usual := float64(tokens-head) / float64(r.Chunks-p.headChunks)
	early := float64(head) - usual // tokens that TPOT would count without their time
	if early >= manyEarly || early >= fewEarly && early > earlyShare*float64(tokens) {
		if p.headChunks == 1 {
			return LongFirst, r.First
		}
		return Bursts, r.First
	}
	if p.inBursts(r) {
		return Bursts, p.resumed
	}
	return NotHeld, time.Time{}
}

const (
	fewEarly   = 4 // a parser swallows up to three markers before any text
	earlyShare = 0.05
	manyEarly  = 16 // in a long reply these hardly move TPOT, but TTFT is as late
)

// cameAtOnce sees a reply that was kept whole and then written event by event.
func cameAtOnce(r *Reply) bool {
	span := r.Last.Sub(r.First)
	return span < 5*together*time.Duration(r.Tokens()-1) && 50*span < r.First.Sub(r.Sent)
}

// inBursts sees a buffer that fills again and again. Some servers write an event
// for each token of a speculative step, but those are few, and the first is alone.
func (p *pace) inBursts(r *Reply) bool {
	const shortestWait = 5 * time.Millisecond // any system may be this late for a read
	if r.Last.Sub(r.First) < shortestWait*time.Duration(p.arrivals-1) {
		return false
	}
	return r.Chunks >= 8*p.arrivals || r.Chunks >= 3*p.arrivals && p.headChunks > fewEarly
}

// tokensInHead is exact with running usage. Without, each chunk holds a token, and
// the rest are taken to be where the text is.
func (p *pace) tokensInHead(r *Reply, habits Habits) int {
	if r.RunningUsage {
		return p.headTokens
	}
	most := max(r.Tokens()-(r.Chunks-p.headChunks), p.headChunks)
	switch {
	case habits.SilentOpening:
		return most
	case r.TextBytes == 0:
		return p.headChunks
	}
	return min(max(r.Tokens()*p.headBytes/r.TextBytes, p.headChunks), most)
}
