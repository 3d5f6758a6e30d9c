// Package discard is the least that a load client can do: it reads the streams
// from raw sockets, notes when each starts and ends, and throws the bytes away.
// Its cost and its error are the limit for a client written in Go.
package discard

import (
	"bytes"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"
)

type client struct {
	Load
	requests [][]byte // by turn

	mu   sync.Mutex
	idle []*conn
}

type conn struct {
	net.Conn
	buffer []byte
}

// Run sends at least one request. Any failure is an error.
func Run(load Load) (Result, error) {
	c := &client{Load: load}
	for turn := range load.turns() {
		// The options are perfdb's, so that the streams are the same.
		body := fmt.Sprintf(`{"stream":true,"stream_options":{"include_usage":true,"continuous_usage_stats":true},"max_tokens":%d,"prompt":[%s1000]}`,
			load.Output, strings.Repeat("1000,", load.Prompt(turn)-1))
		c.requests = append(c.requests, fmt.Appendf(nil, "POST /v1/completions HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", load.Address, len(body), body))
	}
	result, err := load.Play(c.send)
	for _, socket := range c.idle {
		_ = socket.Close() // nothing is left to flush
	}
	return result, err
}

var firstEvent, bodyEnd = []byte("data:"), []byte("\r\n0\r\n\r\n")

func (c *client) send(turn int) (first, last time.Time, err error) {
	socket, err := c.connect()
	if err != nil {
		return first, last, err
	}
	if first, last, err = socket.exchange(c.requests[turn]); err != nil {
		_ = socket.Close() // it has failed already
		return first, last, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, socket)
	return first, last, nil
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
