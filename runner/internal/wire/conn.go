package wire

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"perfdb/internal/endpoint"
)

// A conn is a connection with its buffers, and the time of its latest read.
type conn struct {
	socket     net.Conn
	raw        *bufio.Reader // the socket's bytes
	lines      *bufio.Reader // the current body, without its chunked framing
	readAt     time.Time
	reused     bool
	headerRoom int // bytes left for the header that is being read; else 0
}

const maxHeader = 1 << 20

var errLongHeader = errors.New("the header is over the limit of 1 MiB")

func newConn(socket net.Conn) *conn {
	c := &conn{socket: socket, lines: bufio.NewReaderSize(nil, 4<<10), readAt: time.Now()}
	c.raw = bufio.NewReaderSize(c, 16<<10)
	return c
}

// Read notes the time before any parsing, which so never adds to a latency.
func (c *conn) Read(p []byte) (int, error) {
	n, err := c.socket.Read(p)
	c.readAt = time.Now()
	if c.headerRoom != 0 {
		if c.headerRoom -= n; c.headerRoom <= 0 {
			c.headerRoom = -1
			return 0, errLongHeader
		}
	}
	return n, err
}

func (c *conn) close() {
	_ = c.socket.Close() // nothing is left to flush
}

func (c *conn) readResponse() (*http.Response, error) {
	c.headerRoom = maxHeader
	defer func() { c.headerRoom = 0 }()
	for {
		response, err := http.ReadResponse(c.raw, nil)
		if err != nil || response.StatusCode >= http.StatusOK {
			return response, err
		}
	}
}

// The body's end follows [DONE] at once, unless the server holds the stream open.
const drainTimeout = 250 * time.Millisecond

// drain reads the body to its end, and reports whether it got there.
func (c *conn) drain() bool {
	if c.socket.SetReadDeadline(time.Now().Add(drainTimeout)) != nil {
		return false
	}
	_, err := c.lines.Discard(endpoint.MaxReply)
	return errors.Is(err, io.EOF) && c.socket.SetReadDeadline(time.Time{}) == nil
}

// A request sent just as the server closes an idle connection fails through no
// fault of the server. Servers wait 2 s or more (vLLM 5 s), so this keeps clear.
const maxIdle = time.Second

// A pool keeps connections between requests.
type pool struct {
	mu         sync.Mutex
	idle       []*conn // oldest first
	distrusted atomic.Bool
}

// distrust ends all reuse, for a server that drops connections unannounced.
func (p *pool) distrust() {
	p.distrusted.Store(true)
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.reused = true
	p.idle = append(p.idle, c)
	for len(p.idle) > 0 && time.Since(p.idle[0].readAt) > maxIdle {
		p.idle[0].close()
		p.idle[0], p.idle = nil, p.idle[1:]
	}
}

// lacks returns how many connections would bring the pool up to count.
func (p *pool) lacks(count int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.distrusted.Load() {
		return 0
	}
	for _, c := range p.idle {
		if time.Since(c.readAt) < maxIdle/2 {
			count--
		}
	}
	return count
}

// take returns a connection that is safe to send on, or nil.
func (p *pool) take() *conn {
	c := p.newest()
	switch {
	case c == nil:
		return nil
	case p.distrusted.Load() || time.Since(c.readAt) > maxIdle:
	case hungUp(c.socket):
		p.distrust()
	default:
		return c
	}
	c.close()
	return nil
}

func (p *pool) newest() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle[last], p.idle = nil, p.idle[:last]
	return c
}

// closeAll looks at each connection first, so that a probe's can show a server
// that hangs up unannounced before a measured request does.
func (p *pool) closeAll() {
	for c := p.newest(); c != nil; c = p.newest() {
		if time.Since(c.readAt) <= maxIdle && hungUp(c.socket) {
			p.distrust()
		}
		c.close()
	}
}
