package wire

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"perfdb/internal/measure/endpoint"
)

// A conn is a connection with its buffers.
type conn struct {
	socket net.Conn
	source arrivalReader
	raw    *bufio.Reader // the socket's bytes
	lines  *bufio.Reader // the current body, without its chunked framing
	pooled bool          // it was open before its present request
	asked  bool          // it has carried a request

	readAt     time.Time // when the latest bytes arrived; it never goes back
	stamped    bool      // see arrival
	headerRoom int       // bytes left for the header that is being read; else 0
}

const maxHeader = 1 << 20

var errLongHeader = errors.New("the header is over the limit of 1 MiB")

func newConn(socket net.Conn) *conn {
	c := &conn{socket: socket, source: newArrivalReader(socket), lines: bufio.NewReaderSize(nil, 4<<10), readAt: time.Now()}
	c.raw = bufio.NewReaderSize(c, 16<<10)
	return c
}

func (c *conn) Read(p []byte) (int, error) {
	n, came, err := c.source.read(p)
	if c.stamped = came.stamped; came.at.After(c.readAt) {
		c.readAt = came.at
	}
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
