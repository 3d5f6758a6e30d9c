// Package wire sends one streaming request and times its reply.
//
// It speaks HTTP/1.1 on its own connections instead of using http.Client, which
// passes each request between goroutines, may send one twice, and hides when the
// bytes arrived.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

// A Call is one request and who hears of its progress.
type Call struct {
	Body         [][]byte // JSON in parts, which are only read
	Header       string   // one more line, as "Name: value"; optional
	Asked        int      // the request's limit on output tokens
	Habits       Habits
	Meter        *Meter
	Gaps         *schema.Gaps             // optional
	OnFirstToken func(ttft time.Duration) // optional
	// OnEvent, if set, sees each event's JSON once it is timed, and must not keep it.
	// A Reply holds no text, so that only a caller who wants it pays for it.
	// Where said is not empty, it is the event's text for the user.
	OnEvent func(event, said []byte)
}

// A Meter is the live state that a point's streams share.
type Meter struct {
	Events     atomic.Int64
	Tokens     atomic.Int64
	WindowOpen atomic.Bool // tokens now count towards Reply.InWindow
}

// A Reply is what came of a Call.
type Reply struct {
	Sent        time.Time // just before connecting or writing
	First, Last time.Time // when the first and last chunks with tokens arrived
	Ended       time.Time
	LongestGap  time.Duration
	// Certain means that no delay in the client can be part of First − Sent: the
	// connection was open, and the kernel timed the first chunk apart from the next.
	Certain bool

	Chunks       int // events that carried tokens
	Counted      int // tokens in them: by running usage, else one each
	FirstTokens  int // the part of Counted that came in the first chunk
	InWindow     int // the part of Counted that came while the window was open
	Usage        Usage
	RunningUsage bool // counts came along with the tokens
	TextBytes    int  // about
	Fillers      int  // events before the finish with a choice but no role, text or token

	Hold     Hold
	Released time.Time // when the tokens that were held came

	Finish string
	Err    error // without secrets; the context's cause if that ended the stream
}

// Tokens is the server's count of the output, or else what the chunks showed.
func (r *Reply) Tokens() int {
	if r.Usage.Completion > 0 {
		return r.Usage.Completion
	}
	return r.Counted
}

// A Client streams from one route of one server. It is safe for concurrent use.
type Client struct {
	server *endpoint.Client
	head   []byte // the request up to the value of Content-Length
	pool   pool
}

// New returns a client for a route such as "/v1/completions".
func New(server *endpoint.Client, route string) *Client {
	address := server.URL(route)
	header := server.Header()
	header.Set("Host", cmp.Or(header.Get("Host"), address.Host))
	header.Set("User-Agent", cmp.Or(header.Get("User-Agent"), "perfdb"))
	header.Set("Content-Type", "application/json")
	header.Set("Accept-Encoding", "identity") // compression would hold chunks back
	header.Del("Content-Length")
	var head bytes.Buffer
	fmt.Fprintf(&head, "POST %s HTTP/1.1\r\n", address.RequestURI())
	_ = header.Write(&head) // a buffer cannot fail
	head.WriteString("Content-Length: ")
	return &Client{server: server, head: head.Bytes()}
}

// CloseIdle closes the connections that are kept for the next request.
func (c *Client) CloseIdle() {
	c.pool.closeAll()
}

// Preconnect opens connections until so many are idle. It gives up quietly, since
// the request that then has to connect will report why it cannot.
func (c *Client) Preconnect(ctx context.Context, count int) {
	ctx, cancel := context.WithTimeout(ctx, maxIdle/2)
	defer cancel()
	var dials errgroup.Group
	dials.SetLimit(64)
	for missing := c.pool.lacks(count); missing > 0 && ctx.Err() == nil; missing-- {
		dials.Go(func() error {
			socket, err := c.server.Connect(ctx)
			if err == nil {
				c.pool.put(newConn(socket))
			}
			return err
		})
	}
	_ = dials.Wait()
}

// Do sends the call once, whatever comes of it.
func (c *Client) Do(ctx context.Context, call Call) Reply {
	s := stream{Call: call, server: c.server, conn: c.pool.take()}
	s.Usage = noUsage
	s.Sent = time.Now()
	err := c.exchange(ctx, &s)
	if s.Ended.IsZero() {
		s.Ended = time.Now()
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	s.Err = c.scrubbed(err)
	s.Finish = c.server.Scrub(s.Finish)
	s.settle()
	return s.Reply
}

func (c *Client) exchange(ctx context.Context, s *stream) error {
	if s.conn == nil {
		socket, err := c.server.Connect(ctx)
		if err != nil {
			return err
		}
		s.conn = newConn(socket)
	}
	socket := s.conn
	socket.readAt = s.Sent
	socket.asked = true
	stop := context.AfterFunc(ctx, socket.close)
	reusable, err := c.converse(s)
	if stop() && reusable {
		c.pool.put(socket)
	} else {
		socket.close()
	}
	return err
}

func (c *Client) converse(s *stream) (reusable bool, err error) {
	// A server may refuse a request before it has read it all, so its answer is
	// worth more than the error of the write.
	_ = c.write(s.conn, s.Header, s.Body)
	response, err := s.conn.readResponse() //nolint:bodyclose // closing would drain it; the socket is closed
	if err != nil {
		if s.conn.pooled {
			c.pool.distrust()
		}
		return false, fmt.Errorf("the connection was cut before a reply: %w", cause(err))
	}
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, endpoint.MaxReply)) // the status says enough
		return false, c.server.RefusalOf(response, body)
	}
	content, err := bodyOf(response, s.conn)
	if err != nil {
		return false, err
	}
	err = s.read(content)
	kind := response.Header.Get("Content-Type")
	if errors.Is(err, errNoFinish) && s.Chunks == 0 && !strings.Contains(kind, "event-stream") {
		return false, fmt.Errorf("%w: the reply is not an event stream but %q", err, kind)
	}
	if err != nil {
		return false, err
	}
	s.Ended = s.conn.readAt
	if response.Close || c.pool.distrusted.Load() {
		return false, nil
	}
	if !s.conn.drain(content) {
		c.pool.distrust()
		return false, nil
	}
	return true, nil
}

// scrubbed keeps an error's type unless its text holds a secret.
func (c *Client) scrubbed(err error) error {
	if err != nil {
		if clean := c.server.Scrub(err.Error()); clean != err.Error() {
			return errors.New(clean)
		}
	}
	return err
}

// cause drops the port numbers from a socket's error, so that failures of one
// kind read the same.
func cause(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}
