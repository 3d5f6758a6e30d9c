package wire

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// A body is a response's content, without its framing or compression.
type body interface {
	// pour gives the sink the content until it wants no more, which is no error, or
	// until the end, which is io.EOF. What came in one read with the sink's last bytes may be lost.
	pour(to sink) error
}

func bodyOf(response *http.Response, c *conn) (body, error) {
	switch encoding := strings.ToLower(response.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		if slices.Contains(response.TransferEncoding, "chunked") {
			return &chunkedBody{conn: c}, nil
		}
		return newReaderBody(response.Body), nil
	case "gzip", "x-gzip": // though none was asked for
		plain, err := gzip.NewReader(response.Body)
		if err != nil {
			return nil, fmt.Errorf("the reply is not the gzip that it claims to be: %w", cause(err))
		}
		return newReaderBody(plain), nil
	default:
		return nil, fmt.Errorf("the reply is compressed with %.20q, which perfdb did not ask for; "+
			"turn compression off for event streams", encoding)
	}
}

// A readerBody leaves the rarer kinds of body to the standard library.
type readerBody struct {
	source io.Reader
	buffer []byte
}

func newReaderBody(source io.Reader) readerBody { return readerBody{source, make([]byte, 4<<10)} }

func (b readerBody) pour(to sink) error {
	for {
		n, err := b.source.Read(b.buffer)
		if n > 0 && !to.take(b.buffer[:n]) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
