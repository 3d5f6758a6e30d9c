package wire

import "time"

// A head is a reply's first arrival. TPOT counts all but one of its tokens without their time.
type head struct {
	chunks int
	known  int // tokens that counts or a trial have shown
	likely int // tokens by its share of the text, where there are no counts

	replyTokens, replyChunks int
	timePerToken             time.Duration
}

const (
	fewEarly   = 4 // a parser swallows up to three markers, and a speculative step makes about as many
	earlyShare = 0.05
	manyEarly  = 16 // in a long reply these hardly move TPOT, but TTFT is as late
	longWord   = 8  // one token may have as much text as so many usual ones
)

// head is exact with running usage. Without, each chunk holds a token, the first
// holds what it did in the trial, and the rest are taken to be where the text is.
func (p *pace) head(r *Reply, habits Habits) head {
	h := head{chunks: p.headChunks, replyTokens: r.Tokens(), replyChunks: r.Chunks, timePerToken: r.timePerToken()}
	most := max(r.Tokens()-(r.Chunks-p.headChunks), p.headChunks)
	switch {
	case r.RunningUsage:
		h.known = p.headTokens
	case habits.SilentOpening:
		h.known = most
	default:
		h.known = min(max(habits.FirstTokens, p.headChunks), most)
		if r.TextBytes > 0 {
			h.likely = min(r.Tokens()*p.headBytes/r.TextBytes, most)
		}
	}
	h.likely = max(h.likely, h.known)
	return h
}

// isLong sees a head with many more tokens than a later chunk, or one that is
// much of the reply, however large the later chunks are.
func (h head) isLong() bool {
	excess := h.excess(h.likely)
	if excess >= manyEarly || excess >= fewEarly && h.movesTPOT(excess) {
		return true
	}
	return (h.known > fewEarly || h.likely >= longWord) && h.movesTPOT(float64(h.likely-1))
}

// skewsTPOT sees a small head in a short reply. One that is no larger than a later
// chunk may be a speculative step.
func (h head) skewsTPOT() bool {
	if h.chunks > 1 && time.Duration(h.known)*h.timePerToken < shortestWait {
		return false
	}
	return h.excess(h.known) > 0.5 && h.movesTPOT(float64(h.known-1))
}

// excess is how many more tokens than a later chunk the head has, if it has so many.
func (h head) excess(tokens int) float64 {
	return float64(tokens) - float64(h.replyTokens-tokens)/float64(h.replyChunks-h.chunks)
}

func (h head) movesTPOT(untimedTokens float64) bool {
	return untimedTokens > earlyShare*float64(h.replyTokens-1)
}
