package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

const chunkedHeader = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"

func framed(texts ...string) (body string) {
	for _, text := range texts {
		body += fmt.Sprintf("%x\r\n%s\r\n", len(text), text)
	}
	return body
}

func TestChunkedStreams(t *testing.T) {
	const whole, end = "2 chunks, 5+3 tokens, length", "0\r\n\r\n"
	start := framed(word, word)
	for name, test := range map[string]struct{ body, want string }{
		"plain":               {start + framed(finish, done) + end, whole},
		"no [DONE]":           {start + framed(strings.TrimSpace(finish)) + end, whole},
		"a trailer":           {start + framed(finish) + "0\r\nA: b\r\nC: d\r\n\r\n", whole},
		"an extension":        {start + fmt.Sprintf("00%X ;a=b\r\n%s\r\n", len(finish), finish) + end, whole},
		"a cut after [DONE]":  {start + framed(finish, done), whole},
		"events after [DONE]": {start + framed(finish, done+word, word) + end, whole},
		"a cut":               {start + framed(finish), "cut: unexpected EOF"},
		"a cut in a chunk":    {start + framed(finish)[:30], "cut: unexpected EOF"},
		"a cut in the end":    {start + framed(finish) + "0\r\n", "cut: unexpected EOF"},
		"no size":             {start + "\r\n" + framed(finish) + end, "malformed"},
		"no framing":          {word + finish + done, "malformed"},
		"a long chunk":        {start + "2\r\nabc\r\n" + framed(finish) + end, "malformed"},
		"a huge size":         {start + "10000000000000000\r\n\r\n", "malformed"},
	} {
		for _, step := range []int{1, 7, 1 << 20} {
			if got := describe(replay(t, chunkedHeader+test.body, step)); !strings.Contains(got, test.want) {
				t.Errorf("%s, %d bytes at a time: got %q, want %q", name, step, got, test.want)
			}
		}
	}
}

func TestChunksMayEndAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		response := chunkedHeader
		for rest := strings.ReplaceAll(word+word+finish+done, "\n", "\r\n"); rest != ""; {
			n := 1 + random.IntN(min(len(rest), 40))
			response += framed(rest[:n])
			rest = rest[n:]
		}
		if got := describe(replay(t, response+"0\r\n\r\n", 1+random.IntN(60))); got != "2 chunks, 5+3 tokens, length" {
			t.Fatalf("%q: %s", response, got)
		}
	}
}

type patient struct{ canned }

func (patient) SetReadDeadline(time.Time) error { return nil }

func TestOnlyABodyThatEndsCleanlyLeavesItsConnectionForTheNext(t *testing.T) {
	for end, want := range map[string]int{"0\r\n\r\n": 1, "0\r\nA: b\r\n\r\n": 1, "0\r\n\r\nmore": 0, "0\r\n": 0, "x": 0} {
		client := clientFor(t, "localhost", func(context.Context, string, string) (net.Conn, error) {
			return patient{canned{Reader: bytes.NewReader([]byte(chunkedHeader + framed(word, finish, done) + end))}}, nil
		})
		if reply := call(t, client); reply.Err != nil || len(client.pool.idle) != want {
			t.Errorf("%q: %v, and %d connections are kept", end, reply.Err, len(client.pool.idle))
		}
	}
}

func TestAStreamThatNeverPausesCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		comments := strings.Repeat(":\n", 32<<10)
		for n := range 1000 {
			if _, err := io.WriteString(w, comments); err != nil {
				return
			}
			if n == 4 {
				cancel()
			}
		}
		t.Error("the client read to the end")
	}))
	defer server.Close()
	if reply := clientFor(t, server.URL, nil).Do(ctx, Call{Meter: &Meter{}}); !errors.Is(reply.Err, context.Canceled) {
		t.Errorf("got %v", reply.Err)
	}
}

func TestStreamsOverTLS(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, event := range []string{word, word, finish} {
			_, _ = io.WriteString(w, event)
			w.(http.Flusher).Flush()
		}
		if r.Header.Get("Cut") != "" {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, done)
	}))
	defer server.Close()
	dials := 0
	client := clientFor(t, "localhost", func(ctx context.Context, network, _ string) (net.Conn, error) {
		dials++
		dialer := tls.Dialer{Config: server.Client().Transport.(*http.Transport).TLSClientConfig}
		return dialer.DialContext(ctx, network, server.Listener.Addr().String())
	})
	if got := describe(call(t, client)); got != "2 chunks, 5+3 tokens, length" {
		t.Errorf("got %q", got)
	}
	cut := client.Do(t.Context(), Call{Header: "Cut: yes", Asked: 3, Meter: &Meter{}})
	if got := describe(cut); !strings.Contains(got, "the connection was cut") || cut.Chunks != 2 || dials != 1 {
		t.Errorf("got %q after %d chunks, on %d connections", got, cut.Chunks, dials)
	}
}
