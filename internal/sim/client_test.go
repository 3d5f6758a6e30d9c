package sim

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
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
		ids[i] = (first + i) % vocabSize
	}
	return fmt.Sprintf(`"prompt":%s,"max_tokens":%d,"ignore_eos":true,%s`, marshal(ids), output, withUsage)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
