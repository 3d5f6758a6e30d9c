package wire

import (
	"bytes"
	"errors"
	"io"
)

var errFraming = errors.New("malformed chunked encoding")

// A chunkedBody takes the framing off bytes where they lie. The standard library's
// decoder must be read from, which needs two buffers for each stream.
type chunkedBody struct {
	conn *conn
	sink sink // nil once it wants no more

	state framing
	size  int  // bytes left in the chunk
	sized bool // a digit of the size has come
}

// A framing is what a chunked body has next.
type framing byte

const (
	chunkSize   framing = iota
	sizeLineEnd         // and any extension
	chunkData
	dataCR
	dataLF
	trailer // or the empty line that ends the body
	trailerLineEnd

	ended
	malformed
)

func (b *chunkedBody) pour(to sink) error {
	b.sink = to
	if b.state < ended {
		if err := b.conn.pour(b); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
	}
	switch {
	case b.sink == nil:
		return nil
	case b.state == malformed:
		return errFraming
	}
	return io.EOF
}

// take follows the framing to the last byte, even past the last that the sink wants.
func (b *chunkedBody) take(data []byte) (more bool) {
	for len(data) > 0 && b.state < ended {
		switch b.state {
		case chunkSize:
			data = b.takeSize(data)
		case sizeLineEnd, trailerLineEnd:
			data = b.skipLine(data)
		case chunkData:
			data = b.takeData(data)
		default:
			b.state = b.state.after(data[0])
			data = data[1:]
		}
	}
	if len(data) > 0 {
		b.conn.spoiled = true
	}
	return b.sink != nil && b.state < ended
}

const largestChunk = 1<<31 - 1

func (b *chunkedBody) takeSize(data []byte) (rest []byte) {
	for i, c := range data {
		digit, ok := hexDigit(c)
		if ok && b.size <= largestChunk>>4 {
			b.size = b.size<<4 | digit
			b.sized = true
			continue
		}
		b.state = malformed
		if b.sized && (c == '\r' || c == ';' || c == ' ' || c == '\t') {
			b.state = sizeLineEnd
		}
		b.sized = false
		return data[i+1:]
	}
	return nil
}

func hexDigit(c byte) (digit int, ok bool) {
	switch {
	case '0' <= c && c <= '9':
		return int(c - '0'), true
	case 'a' <= c && c <= 'f':
		return int(c-'a') + 10, true
	case 'A' <= c && c <= 'F':
		return int(c-'A') + 10, true
	}
	return 0, false
}

func (b *chunkedBody) skipLine(data []byte) (rest []byte) {
	_, rest, found := bytes.Cut(data, lineEnd)
	if !found {
		return nil
	}
	b.state = trailer
	if b.size > 0 {
		b.state = chunkData
	}
	return rest
}

func (b *chunkedBody) takeData(data []byte) (rest []byte) {
	n := min(b.size, len(data))
	if b.sink != nil && !b.sink.take(data[:n]) {
		b.sink = nil
	}
	b.size -= n
	if b.size == 0 {
		b.state = dataCR
	}
	return data[n:]
}

// after is the state that follows one of a single byte.
func (f framing) after(c byte) framing {
	switch {
	case f == dataCR && c == '\r':
		return dataLF
	case f == dataLF && c == '\n':
		return chunkSize
	case f != trailer:
		return malformed
	case c == '\r':
		return trailer
	case c == '\n':
		return ended
	}
	return trailerLineEnd
}
