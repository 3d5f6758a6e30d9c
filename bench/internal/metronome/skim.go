//go:build linux

package metronome

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A server that copied and parsed a huge prompt would be slower than the client
// that sent it. So with Timing.Skim, the kernel drops such a body unread.
const longestReadBody = 64 << 10

// The tokens that a request with an unread body is taken to have and to ask for.
const (
	skimmedPrompt = 100_000
	SkimmedReply  = 8
)

// skims reports whether the rest of a connection's request is to be dropped.
func (s *Server) skims(c *conn) bool {
	return s.timing.Skim && c.request != nil && c.request.ContentLength > longestReadBody
}

// skim drops what has come of a body, and starts the reply at its end.
func (s *Server) skim(c *conn) {
	// On a TCP socket, MSG_TRUNC leaves the buffer as it is.
	n, controlSize, _, _, err := unix.Recvmsg(c.fd, s.scratch.data, s.scratch.control, unix.MSG_TRUNC)
	if errors.Is(err, unix.EAGAIN) {
		return
	} else if err != nil || n == 0 {
		s.drop(c)
		return
	}
	c.skimmed += n
	if int64(len(c.in)+c.skimmed) < c.request.ContentLength {
		return
	}
	wanted := shape{prompt: skimmedPrompt, tokens: SkimmedReply, chat: strings.Contains(c.request.URL.Path, "/chat/")}
	s.start(c, wanted, arrival(s.scratch.control[:controlSize]))
	c.in, c.request, c.skimmed = c.in[:0], nil, 0
}

// scratchFor keeps a first read short of any body that is to be skimmed.
func (s *Server) scratchFor(c *conn) []byte {
	if s.timing.Skim && c.request == nil {
		return s.scratch.data[:4<<10]
	}
	return s.scratch.data
}

// An Arrival is a request as it reached the server.
type Arrival struct {
	At    float64 // of its last byte, in milliseconds after the first request's
	Bytes int     // of its body
}

func arrivalsOf(exchanges []exchange) []Arrival {
	byEnd := slices.SortedFunc(slices.Values(exchanges), func(a, b exchange) int { return cmp.Compare(a.received, b.received) })
	var arrivals []Arrival
	for _, e := range byEnd {
		arrivals = append(arrivals, Arrival{At: milliseconds(e.received - byEnd[0].received), Bytes: e.bytes})
	}
	return arrivals
}
