package load

import (
	"time"

	"perfdb/runner/internal/wire"
)

// Holds counts the replies that were held back, and so have no TPOT.
type Holds struct {
	Streamed int // replies that could have had one

	// Bursts has when each such reply was released, since the client may have been the cause.
	Bursts    []time.Time
	Brief     int // bursts so short that any system's hiccup can make one
	LongFirst int
	NoText    int
	FewEarly  int
	TooFast   int
}

const (
	fewestInBurst = 8
	shortestHold  = 50 * time.Millisecond
)

func (h *Holds) add(reply *wire.Reply) {
	if reply.Hold != wire.NotHeld || reply.Tokens() > 1 {
		h.Streamed++
	}
	switch reply.Hold {
	case wire.Bursts:
		if reply.Chunks < fewestInBurst || reply.Last.Sub(reply.Sent) < shortestHold {
			h.Brief++
		} else {
			h.Bursts = append(h.Bursts, reply.Released)
		}
	case wire.LongFirst:
		h.LongFirst++
	case wire.NoText:
		h.NoText++
	case wire.FewEarly:
		h.FewEarly++
	case wire.TooFast:
		h.TooFast++
	case wire.NotHeld:
	}
}
