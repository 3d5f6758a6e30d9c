package wire

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// eventsOf returns a response's body as plain text whose lines end in LF.
func eventsOf(response *http.Response) (io.Reader, error) {
	switch encoding := strings.ToLower(response.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return &lineEnds{source: response.Body}, nil
	case "gzip", "x-gzip": // though none was asked for
		plain, err := gzip.NewReader(response.Body)
		if err != nil {
			return nil, fmt.Errorf("the reply is not the gzip that it claims to be: %w", cause(err))
		}
		return &lineEnds{source: plain}, nil
	default:
		return nil, fmt.Errorf("the reply is compressed with %.20q, which perfdb did not ask for; "+
			"turn compression off for event streams", encoding)
	}
}

// lineEnds turns CR and CRLF, which an event stream may use, into LF. It never
// waits to see what follows a CR, since that would delay an event.
type lineEnds struct {
	source  io.Reader
	afterCR bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.source.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := 0
	for _, b := range p[:n] {
		skip := l.afterCR && b == '\n'
		l.afterCR = b == '\r'
		if skip {
			continue
		}
		if l.afterCR {
			b = '\n'
		}
		p[kept] = b
		kept++
	}
	return kept, err
}
