package runner

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"perfdb/internal/sim"
	"perfdb/schema"
)

// BenchmarkRequest is the cost of one request, from its prompt to its row, without
// the server and the system calls.
func BenchmarkRequest(b *testing.B) {
	for _, api := range []string{schema.APICompletions, schema.APIChat} {
		for _, tokens := range []int{1, 128} {
			b.Run(fmt.Sprintf("%s/tokens=%d", api, tokens), func(b *testing.B) {
				r := prepareCanned(b, Plan{API: api, Points: []Point{closed(1024, tokens, 8, b.N)}})
				b.ReportAllocs()
				b.ResetTimer()
				var sink lastPoint
				if err := r.Run(b.Context(), &sink, Options{}); err != nil || *sink.row.Completed != b.N {
					b.Fatal(err, sink.row.Warnings)
				}
			})
		}
	}
}

// prepareCanned prepares on a simulated server. Later requests all get one reply from memory.
func prepareCanned(b *testing.B, plan Plan) *Runner {
	simulated := sim.New(sim.Config{Dialect: sim.Dialect{NoMetrics: true}})
	defer simulated.Close()
	server := httptest.NewServer(simulated)
	defer server.Close()
	plan.URLs = []string{server.URL}
	var reply []byte
	r, err := prepare(b.Context(), plan, func(_ context.Context, network, address string) (net.Conn, error) {
		if reply == nil {
			return net.Dial(network, address)
		}
		return &cannedConn{reply: reply}, nil
	})
	if err != nil {
		b.Fatal(err)
	}

	var events strings.Builder
	for i := range plan.Points[0].Output.Tokens {
		fmt.Fprintf(&events, `data: {"choices":[{"text":" a"}],"usage":{"prompt_tokens":1024,"completion_tokens":%d}}`+"\n\n", i+1)
	}
	events.WriteString(`data: {"choices":[{"finish_reason":"length"}]}` + "\n\ndata: [DONE]\n\n")
	reply = fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", events.Len(), &events)
	return r
}

type cannedConn struct {
	net.Conn
	reply  []byte
	unread bytes.Reader
}

func (c *cannedConn) Write(p []byte) (int, error) {
	c.unread.Reset(c.reply)
	return len(p), nil
}

func (c *cannedConn) Read(p []byte) (int, error)    { return c.unread.Read(p) }
func (*cannedConn) SetReadDeadline(time.Time) error { return nil }
func (*cannedConn) Close() error                    { return nil }

// lastPoint is a Sink that keeps one row.
type lastPoint struct{ row schema.Result }

func (*lastPoint) Request(schema.Request) error { return nil }

func (s *lastPoint) Point(row schema.Result, _ []schema.Sample) error {
	s.row = row
	return nil
}
