package sim

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
)

const (
	completionsPath = "/v1/completions"
	withUsage       = `"stream":true,"stream_options":{"include_usage":true}`
	withRunning     = `"stream":true,"stream_options":{"include_usage":true,"continuous_usage_stats":true}`
	hello           = `"messages":[{"role":"user","content":"Hello world"}]`
)

// A client talks to a server under test.
type client struct {
	*Server
	t    testing.TB
	url  string
	http *http.Client
	key  string
}

// listen starts a server on a real port.
func listen(t testing.TB, config Config) *client {
	t.Helper()
	l, err := Listen(AnyPort, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return &client{Server: l.Server, t: t, url: l.URL, http: &http.Client{Transport: &http.Transport{}}}
}

// A reply is a response's lines that are not empty, without "data: ".
type reply struct {
	status int
	lines  []string
	times  []time.Duration // of each line, from sending
	err    error
}

func (c *client) do(ctx context.Context, method, path, body string) (r reply) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	if err != nil {
		return reply{err: err}
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+c.key)
	req.Header.Set("X-Request-Id", "1")
	sent := time.Now()
	resp, err := c.http.Do(req)
	if err != nil {
		return reply{err: err}
	}
	defer resp.Body.Close()
	r.status = resp.StatusCode
	for lines := bufio.NewReader(resp.Body); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		if line = strings.TrimPrefix(strings.TrimSpace(line), "data: "); line != "" {
			r.lines, r.times = append(r.lines, line), append(r.times, time.Since(sent))
		}
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a cut connection
		r.err = err
	}
	return r
}

func (c *client) get(path string) reply { return c.do(c.t.Context(), http.MethodGet, path, "") }

func (c *client) post(path, fields string) reply {
	return c.do(c.t.Context(), http.MethodPost, path, "{"+fields+"}")
}

// each joins with "|" what the lines have at a gjson path.
func (r reply) each(path string) string {
	var values []string
	for _, line := range r.lines {
		if value := gjson.Get(line, path); value.Type != gjson.Null {
			values = append(values, value.String())
		}
	}
	return strings.Join(values, "|")
}

// forced is a streamed request for output tokens after the ids from first on.
func forced(first, promptTokens, output int) string {
	ids := make([]int, promptTokens)
	for i := range ids {
		ids[i] = (first + i) % usualTokenizer.size()
	}
	return fmt.Sprintf(`"prompt":%s,"max_tokens":%d,"ignore_eos":true,%s`, marshal(ids), output, withUsage)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// inBubble runs a test on a fake clock and in-memory connections, so that times
// are exact however busy the machine is.
func inBubble(t *testing.T, config Config, test func(*testing.T, *client)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s, pipes := New(config), make(pipeListener)
		server, transport := &http.Server{Handler: s, ReadHeaderTimeout: time.Hour}, &http.Transport{DialContext: pipes.dial}
		go func() { _ = server.Serve(pipes) }()
		defer s.Close()
		defer server.Close()
		test(t, &client{Server: s, t: t, url: "http://sim", http: &http.Client{Transport: transport}})
	})
}

type pipeListener chan net.Conn

func (l pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	l <- far
	return near, nil
}

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// staggered sends completions gap apart and returns the wait for their replies.
func (c *client) staggered(gap time.Duration, bodies ...string) (wait func() []reply) {
	replies := make([]reply, len(bodies))
	var all sync.WaitGroup
	for i, body := range bodies {
		all.Go(func() { replies[i] = c.post(completionsPath, body) })
		time.Sleep(gap)
	}
	return func() []reply {
		all.Wait()
		return replies
	}
}

// metric returns the values of a family's series, joined with spaces.
func (c *client) metric(name string) string {
	var values []string
	for _, line := range c.get("/metrics").lines {
		if strings.HasPrefix(line, "vllm:"+name+"{") {
			values = append(values, strings.TrimSuffix(line[strings.LastIndex(line, " ")+1:], ".0"))
		}
	}
	return strings.Join(values, " ")
}
