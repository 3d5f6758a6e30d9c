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
}

// A clockReader notes the time before any parsing, which so adds to no latency.
type clockReader struct{ io.Reader }

func (r clockReader) read(p []byte) (int, arrival, error) {
	n, err := r.Read(p)
	return n, arrival{at: time.Now()}, err
}
