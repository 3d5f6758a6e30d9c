package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"perfdb/internal/text/input"
)

// A source gives a reader a trace's text from its start, each time that it is
// called. JSON is read as a stream, since block ids make it far larger than its requests.
type source func(read func(io.Reader) error) error

func fileSource(path string) source {
	return func(read func(io.Reader) error) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		var plain io.Reader = file
		tooLarge := input.TooLargeError(maxFileBytes)
		if strings.EqualFold(filepath.Ext(path), ".gz") {
			if plain, err = gzip.NewReader(file); err != nil {
				return err
			}
		} else if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
			return tooLarge
		}
		return read(&input.LimitedReader{R: input.Decode(plain, unicode.UTF8), Left: maxFileBytes, Err: tooLarge})
	}
}

func textSource(text []byte) source {
	return func(read func(io.Reader) error) error { return read(bytes.NewReader(text)) }
}

// jsonLines drops the comments and fences around a pasted file, and keeps its lines' numbers.
type jsonLines struct {
	text     *bufio.Reader
	ends     int   // of lines, in what has been read
	err      error // that ended the text
	rest     []byte
	midLine  bool
	inRemark bool
}

func newJSONLines(text io.Reader) *jsonLines {
	return &jsonLines{text: bufio.NewReaderSize(text, 64<<10)}
}

var lineEnd = []byte("\n")

func (l *jsonLines) Read(p []byte) (n int, err error) {
	p = p[:min(len(p), l.text.Size())] // so that lineOf has little to count
	for n < len(p) && (len(l.rest) > 0 || l.err == nil) {
		if len(l.rest) == 0 {
			l.advance()
		}
		copied := copy(p[n:], l.rest)
		l.rest = l.rest[copied:]
		n += copied
	}
	if n == 0 {
		return 0, l.err
	}
	l.ends += bytes.Count(p[:n], lineEnd)
	return n, nil
}

// advance takes the next line, or as much of it as the buffer holds.
func (l *jsonLines) advance() {
	piece, err := l.text.ReadSlice('\n')
	if !l.midLine {
		isComment := bytes.HasPrefix(piece, []byte("#")) || bytes.HasPrefix(piece, []byte("//"))
		l.inRemark = isComment || bytes.HasPrefix(piece, []byte("```"))
	}
	l.midLine = errors.Is(err, bufio.ErrBufferFull)
	if !l.midLine {
		l.err = err
	}
	l.rest = piece
	if l.inRemark {
		l.rest = piece[len(bytes.TrimSuffix(piece, lineEnd)):]
	}
}

// lineOf returns the line on which the last so many bytes that were read begin.
func (l *jsonLines) lineOf(last []byte) int {
	return 1 + l.ends - bytes.Count(last, lineEnd)
}
