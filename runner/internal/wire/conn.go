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
	socket  net.Conn
	source  arrivalReader
	raw     *bufio.Reader // the socket's bytes
	pooled  bool          // it was open before its present request
	spoiled bool          // more came than the reply
	asked   bool          // it has carried a request

	readAt     time.Time // when the latest bytes arrived; it never goes back
	stamped    bool      // see arrival
	headerRoom int       // bytes left for the header that is being read; else 0

	parts [][]byte // room for those of a request
}

const maxHeader = 1 << 20

var errLongHeader = errors.New("the header is over the limit of 1 MiB")

func newConn(socket net.Conn) *conn {
	c := &conn{socket: socket, source: newArrivalReader(socket), readAt: time.Now()}
	c.raw = bufio.NewReaderSize(c, 16<<10)
	return c
}

func (c *conn) Read(p []byte) (int, error) {
	n, came, err := c.source.read(p)
	c.note(came)
	if c.headerRoom != 0 {
		if c.headerRoom -= n; c.headerRoom <= 0 {
			c.headerRoom = -1
			return 0, errLongHeader
		}
	}
	return n, err
}

func (c *conn) note(came arrival) {
	c.stamped = came.stamped
	if came.at.After(c.readAt) {
		c.readAt = came.at
	}
}

// pour gives the sink the socket's bytes until it wants no more. Any other end is an error.
func (c *conn) pour(to sink) error {
	for {
		data, _ := c.raw.Peek(c.raw.Buffered()) // neither can fail on bytes that are there
		_, _ = c.raw.Discard(len(data))
		if len(data) > 0 && !to.take(data) {
			return nil
		}
		if source, ok := c.source.(follower); ok {
			return source.follow(c, to)
		}
		if _, err := c.raw.Peek(1); err != nil {
			return err
		}
	}
}

func (c *conn) close() {
	_ = c.socket.Close() // nothing is left to flush
	c.source.release()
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

// drain reads a body to its end, and reports whether it got there.
func (c *conn) drain(rest body) bool {
	if c.socket.SetReadDeadline(time.Now().Add(drainTimeout)) != nil {
		return false
	}
	err := rest.pour(&bin{room: endpoint.MaxReply})
	return errors.Is(err, io.EOF) && !c.spoiled && c.socket.SetReadDeadline(time.Time{}) == nil
}

// A bin is a sink that drops so many bytes.
type bin struct{ room int }

func (b *bin) take(data []byte) (more bool) {
	b.room -= len(data)
	return b.room > 0
}
