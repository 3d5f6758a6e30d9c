package wire

import (
	"io"
	"time"
)

// An arrival is when some bytes came.
type arrival struct {
	at      time.Time
	stamped bool // by the kernel, and so however late they were read
}

type arrivalReader interface {
	read(p []byte) (int, arrival, error)
	// release follows the closing of the socket, and may be repeated.
	release()
}

// A sink takes bytes as they arrive. It may change them, and must not keep them.
type sink interface {
	take(data []byte) (more bool)
}

// A follower is an arrivalReader with a cheaper way to read a long stream.
type follower interface {
	// follow is conn.pour, without the connection's buffer.
	follow(c *conn, to sink) error
}

// A clockReader notes the time before any parsing, which so adds to no latency.
type clockReader struct{ io.Reader }

func (r clockReader) read(p []byte) (int, arrival, error) {
	n, err := r.Read(p)
	return n, arrival{at: time.Now()}, err
}

func (clockReader) release() {}
