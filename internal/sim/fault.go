package sim

import "sync"

// A Fault makes some valid generation requests fail. The zero value fails none.
type Fault struct {
	Kind  FaultKind
	After int // how many requests pass first, such as a client's probes
	Every int // of those that follow, the Nth, 2Nth and so on fail; 0 means all
}

// A FaultKind is a way to fail. All but HTTPError strike halfway through the
// answer's tokens.
type FaultKind string

// The kinds of fault.
const (
	HTTPError   FaultKind = "http-error"   // status 500 at once
	StreamError FaultKind = "stream-error" // an error event inside a 200 stream, then [DONE]
	Cut         FaultKind = "cut"          // the connection closes
	NoFinish    FaultKind = "no-finish"    // usage and [DONE], but no finish reason
	Silence     FaultKind = "silence"      // nothing more until the client gives up
)

// SetFault replaces the fault and counts After and Every from now.
func (s *Server) SetFault(f Fault) {
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	s.faults.fault, s.faults.seen = f, 0
}

type faultCounter struct {
	mu    sync.Mutex
	fault Fault
	seen  int
}

// next counts a request and returns its fault, or "" if it has none.
func (c *faultCounter) next() FaultKind {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen++
	if n := c.seen - c.fault.After; n > 0 && n%max(c.fault.Every, 1) == 0 {
		return c.fault.Kind
	}
	return ""
}
