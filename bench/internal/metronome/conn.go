//go:build linux

package metronome

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"
)

// A conn carries one request at a time.
type conn struct {
	fd     int
	closed bool
	unsent []byte // what the socket had no room for

	in      []byte
	begun   int64         // when the first of in arrived
	request *http.Request // once the header is whole; in is then the body
	skimmed int           // bytes of the body that were dropped
}

// scratch is memory that every read uses again.
type scratch struct {
	data, control []byte
	header        *bufio.Reader
}

func newScratch() scratch {
	return scratch{make([]byte, 256<<10), make([]byte, 64), bufio.NewReader(nil)}
}

func (s *Server) read(c *conn) {
	if s.skims(c) {
		s.skim(c)
		return
	}
	n, controlSize, _, _, err := unix.Recvmsg(c.fd, s.scratchFor(c), s.scratch.control, 0)
	if errors.Is(err, unix.EAGAIN) {
		return
	} else if err != nil || n == 0 {
		s.drop(c)
		return
	}
	received := arrival(s.scratch.control[:controlSize])
	if len(c.in) == 0 && c.request == nil {
		c.begun = received
	}
	c.in = append(c.in, s.scratch.data[:n]...)
	if c.request == nil && bytes.Contains(c.in, headerEnd) {
		header, body, _ := bytes.Cut(c.in, headerEnd)
		s.scratch.header.Reset(bytes.NewReader(c.in[:len(header)+len(headerEnd)]))
		if c.request, err = http.ReadRequest(s.scratch.header); err != nil || c.request.ContentLength < 0 {
			s.drop(c)
			return
		}
		c.in = append(c.in[:0], body...)
	}
	if c.request != nil && int64(len(c.in)) >= c.request.ContentLength {
		s.answer(c, received)
		c.in, c.request = c.in[:0], nil
	}
}

var headerEnd = []byte("\r\n\r\n")

// arrival returns the kernel's timestamp, so that a request's wait for this
// server counts as the server's. The kernel starts stamping a moment after Listen.
func arrival(control []byte) int64 {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 {
		return now()
	}
	return (*unix.Timespec)(unsafe.Pointer(&messages[0].Data[0])).Nano()
}

func (s *Server) answer(c *conn, received int64) {
	if c.request.URL.Path == "/v1/completions" {
		s.start(c, shapeOf(c.in), received)
		return
	}
	recorder := httptest.NewRecorder()
	c.request.Body = io.NopCloser(bytes.NewReader(c.in))
	s.others.ServeHTTP(recorder, c.request)
	response := recorder.Result()
	response.ContentLength = int64(recorder.Body.Len())
	var wire bytes.Buffer
	_ = response.Write(&wire) // a buffer cannot fail
	s.write(c, wire.Bytes())
}

const defaultTokens, mostTokens = 16, 1 << 16

// shapeOf counts each word of a text prompt as a token.
func shapeOf(body []byte) shape {
	wanted := shape{tokens: defaultTokens}
	gjson.ParseBytes(body).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "max_tokens":
			wanted.tokens = min(max(int(value.Int()), 1), mostTokens)
		case "stream_options":
			wanted.runningUsage = value.Get("continuous_usage_stats").Bool()
		case "prompt":
			separator := " "
			if value.IsArray() {
				separator = ","
			}
			wanted.prompt = strings.Count(value.Raw, separator) + 1
		}
		return true
	})
	return wanted
}

// write never waits: what a slow client has no room for is kept for it.
func (s *Server) write(c *conn, data []byte) {
	if len(c.unsent) > 0 {
		c.unsent = append(c.unsent, data...)
		return
	}
	// The clipped capacity keeps append from writing into a shared reply.
	if rest := s.send(c, data); len(rest) > 0 {
		c.unsent = slices.Clip(rest)
		s.await(c, unix.EPOLLOUT)
	}
}

func (s *Server) flush(c *conn) {
	if c.unsent = s.send(c, c.unsent); len(c.unsent) == 0 && !c.closed {
		s.await(c, unix.EPOLLIN)
	}
}

func (s *Server) send(c *conn, data []byte) (rest []byte) {
	if c.closed {
		return nil
	}
	n, err := unix.Write(c.fd, data)
	if err != nil && !errors.Is(err, unix.EAGAIN) {
		s.drop(c)
		return nil
	}
	return data[max(n, 0):]
}

func (s *Server) await(c *conn, events uint32) {
	if s.watch(unix.EPOLL_CTL_MOD, c.fd, events) != nil {
		s.drop(c)
	}
}

func (s *Server) drop(c *conn) {
	c.closed = true
	delete(s.conns, int32(c.fd))
	_ = unix.Close(c.fd) // the client is gone
}
