package wire

import (
	"bytes"

	"perfdb/internal/measure/endpoint"
)

var lineEnd = []byte("\n")

// A lineCutter finds the lines in text that comes in pieces.
type lineCutter struct {
	unended []byte // the start of a line whose end is yet to come
	afterCR bool
}

// plainEnds turns CR and CRLF, which an event stream may use, into LF, in place.
// It never waits to see what follows a CR, since that would delay an event.
func (l *lineCutter) plainEnds(piece []byte) []byte {
	if !l.afterCR && bytes.IndexByte(piece, '\r') < 0 {
		return piece
	}
	kept := piece[:0]
	for _, b := range piece {
		skip := l.afterCR && b == '\n'
		l.afterCR = b == '\r'
		if skip {
			continue
		}
		if l.afterCR {
			b = '\n'
		}
		kept = append(kept, b)
	}
	return kept
}

// vLLM echoes the prompt in a stream's first event. A line that long is let go,
// so that open streams do not each hold a copy.
const keptLine = 64 << 10

// cut returns the next line, which is valid until the next call, or else keeps the piece for it.
func (l *lineCutter) cut(piece []byte) (line, rest []byte, ok bool) {
	line, rest, ok = bytes.Cut(piece, lineEnd)
	if !ok {
		l.unended = append(l.unended, piece...)
		return nil, nil, false
	}
	if len(l.unended) > 0 {
		line = append(l.unended, line...)
		l.unended = line[:0]
		if len(line) > keptLine {
			l.unended = nil
		}
	}
	return line, rest, true
}

func (l *lineCutter) isTooLong() bool { return len(l.unended) > endpoint.MaxReply }
