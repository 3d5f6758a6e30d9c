// Package discard is the least that a load client can do: it reads the streams
// from raw sockets, notes when each starts and ends, and throws the bytes away.
// Its cost and its error are the limit for a client written in Go.
package discard

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"perfdb/schema"
)

// A Load is a closed loop of Streams, or with a Rate an open one that Streams caps.
type Load struct {
	Address       string
	Input, Output int // tokens
	Requests      int
	Streams       int // 0 is no cap
	Rate          float64
	Even          bool            // arrivals are otherwise Poisson
	Times         []time.Duration // of each request from the start, in place of a Rate
}

// A Result is in milliseconds.
type Result struct {
	Completed                 int
	TTFTP50, TTFTP99, TPOTP50 float64
	LagP99                    float64 // of an open loop
}

type client struct {
	Load
	request         []byte
	ttft, tpot, lag []float64 // by request

	mu   sync.Mutex
	idle []*conn
}

type conn struct {
	net.Conn
	buffer []byte
}

// Run sends at least one request. Any failure is an error.
func Run(load Load) (Result, error) {
	// The options are perfdb's, so that the streams are the same.
	body := fmt.Sprintf(`{"stream":true,"stream_options":{"include_usage":true,"continuous_usage_stats":true},"max_tokens":%d,"prompt":[%s1000]}`,
		load.Output, strings.Repeat("1000,", load.Input-1))
	c := &client{
		Load:    load,
		request: fmt.Appendf(nil, "POST /v1/completions HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", load.Address, len(body), body),
		ttft:    make([]float64, load.Requests), tpot: make([]float64, load.Requests), lag: make([]float64, load.Requests),
	}
	var streams errgroup.Group
	streams.SetLimit(cmp.Or(load.Streams, -1))
	random, next := rand.New(rand.NewPCG(1, 1)), time.Now()
	for i := range load.Requests {
		due := next
		if load.Times != nil {
			due = next.Add(load.Times[i])
		}
		time.Sleep(time.Until(due))
		streams.Go(func() error { return c.send(i, due) })
		next = next.Add(load.gap(random))
	}
	err := streams.Wait()
	for _, socket := range c.idle {
		_ = socket.Close() // nothing is left to flush
	}
	if err != nil {
		return Result{}, err
	}
	return Result{load.Requests, percentile(c.ttft, 50), percentile(c.ttft, 99), percentile(c.tpot, 50), percentile(c.lag, 99)}, nil
}

func (l Load) gap(random *rand.Rand) time.Duration {
	switch {
	case l.Rate == 0:
		return 0
	case l.Even:
		return time.Duration(float64(time.Second) / l.Rate)
	}
	return time.Duration(random.ExpFloat64() * float64(time.Second) / l.Rate)
}

var firstEvent, bodyEnd = []byte("data:"), []byte("\r\n0\r\n\r\n")

func (c *client) send(index int, due time.Time) error {
	sent := time.Now()
	socket, err := c.connect()
	if err != nil {
		return err
	}
	first, last, err := socket.exchange(c.request)
	if err != nil {
		_ = socket.Close() // it has failed already
		return fmt.Errorf("request %d: %w", index, err)
	}
	c.lag[index], c.ttft[index] = milliseconds(sent.Sub(due)), milliseconds(first.Sub(sent))
	c.tpot[index] = milliseconds(last.Sub(first)) / float64(max(c.Output-1, 1))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, socket)
	return nil
}

func (c *conn) exchange(request []byte) (first, last time.Time, err error) {
	if _, err := c.Write(request); err != nil {
		return first, last, err
	}
	// The last few bytes stay in the buffer, since a read may end inside a marker.
	for kept := 0; ; {
		n, err := c.Read(c.buffer[kept:])
		if err != nil {
			return first, last, err
		}
		last = time.Now()
		data := c.buffer[:kept+n]
		if first.IsZero() && bytes.Contains(data, firstEvent) {
			first = last
		}
		if bytes.HasSuffix(data, bodyEnd) {
			return first, last, nil
		}
		kept = copy(c.buffer, data[max(len(data)-len(bodyEnd), 0):])
	}
}

func (c *client) connect() (*conn, error) {
	c.mu.Lock()
	if last := len(c.idle) - 1; last >= 0 {
		defer c.mu.Unlock()
		socket := c.idle[last]
		c.idle = c.idle[:last]
		return socket, nil
	}
	c.mu.Unlock()
	socket, err := net.Dial("tcp", c.Address)
	return &conn{socket, make([]byte, 16<<10)}, err
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func percentile(values []float64, p float64) float64 {
	slices.Sort(values)
	return schema.Percentile(values, p)
}
