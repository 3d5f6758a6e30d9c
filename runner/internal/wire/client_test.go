package wire

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/schema"
)

func clientFor(t testing.TB, address string, dial endpoint.DialFunc) *Client {
	server, err := endpoint.New(address, endpoint.Options{Dial: dial})
	if err != nil {
		t.Fatal(err)
	}
	client := New(server, "/v1/completions")
	t.Cleanup(client.CloseIdle)
	return client
}

func call(t testing.TB, client *Client) Reply {
	return client.Do(t.Context(), Call{Body: [][]byte{[]byte("{}")}, Asked: 1 << 20, Meter: &Meter{}, Gaps: &schema.Gaps{}})
}

// replay answers one call with a response, so many bytes at a time.
func replay(t testing.TB, response string, step int) Reply {
	return call(t, clientFor(t, "localhost", func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			_, err := http.ReadRequest(bufio.NewReader(far))
			for rest := response; rest != "" && err == nil; rest = rest[min(step, len(rest)):] {
				_, err = io.WriteString(far, rest[:min(step, len(rest))])
			}
		}()
		return near, nil
	}))
}

func describe(r Reply) string {
	if r.Err != nil {
		return r.Err.Error()
	}
	return fmt.Sprintf("%d chunks, %d+%d tokens, %s", r.Chunks, r.Usage.Prompt, r.Usage.Completion, r.Finish)
}

const (
	streamHeader = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
	word         = `data: {"choices":[{"text":"é"}]}` + "\n\n"
	finish       = `data: {"choices":[{"text":"","finish_reason":"length"}],"usage":{"prompt_tokens":5,"completion_tokens":3}}` + "\n\n"
	done         = "data: [DONE]\n\n"
)

func TestStreams(t *testing.T) {
	const whole = "2 chunks, 5+3 tokens, length"
	counted := func(n int) string {
		return fmt.Sprintf(`data: {"choices":[{"delta":{"content":""}}],"usage":{"completion_tokens":%d}}`+"\n\n", n)
	}
	for name, test := range map[string]struct{ body, want string }{
		"plain":                 {word + word + finish + done, whole},
		"no [DONE]":             {word + word + strings.TrimSpace(finish), whole},
		"CRLF and no space":     {strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(word + word + finish + done), whole},
		"CR alone":              {strings.ReplaceAll(word+word+finish+done, "\n", "\r"), whole},
		"CRLF in a split event": {strings.ReplaceAll(word+"data: {\"choices\":\ndata: [{\"text\":\"a\"}]}\n\n"+finish, "\n", "\r\n"), whole},
		"comments and names":    {": ping\n\nevent: chunk\nid: 1\n" + word + "data:\n\n" + word + finish + done, whole},
		"a split event":         {word + "data: {\"choices\":\ndata: [{\"text\":\"a\"}]}\n\n" + finish + done, whole},
		"an echoed prompt":      {`data: {"ids":[` + strings.Repeat("1,", 40_000) + `1],"choices":[{"text":"a"}]}` + "\n\n" + word + finish, whole},
		"tokens with no text":   {counted(0) + counted(1) + counted(2) + finish + done, "3 chunks, 5+3 tokens, length"},
		"a late error":          {word + finish + `data: {"error":{"message":"engine died"}}` + "\n\n" + done, "error in the stream: engine died"},
		"a flat error":          {`data: {"object":"error","message":"full"}` + "\n\n", "error in the stream: full"},
		"aborted":               {word + strings.Replace(finish, "length", "abort", 1) + done, `finish reason "abort"`},
		"only [DONE]":           {word + done, "no finish reason"},
		"not JSON":              {word + "data: oops\n\n" + finish + done, "not JSON: oops"},
	} {
		for _, step := range []int{7, 1 << 20} {
			if got := describe(replay(t, streamHeader+test.body, step)); !strings.Contains(got, test.want) {
				t.Errorf("%s, %d bytes at a time: got %q, want %q", name, step, got, test.want)
			}
		}
	}
}

func TestCompressedStreams(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, word+word+finish+done)
	_ = packer.Close()
	for _, test := range []struct{ encoding, body, want string }{
		{"gzip", packed.String(), "2 chunks, 5+3 tokens, length"},
		{"gzip", word + finish, "not the gzip"},
		{"br", "\x1b\x03", `compressed with "br"`},
	} {
		response := "HTTP/1.1 200 OK\r\nContent-Encoding: " + test.encoding + "\r\n\r\n" + test.body
		if got := describe(replay(t, response, 7)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.encoding, got, test.want)
		}
	}
}

func TestCapturedStreams(t *testing.T) {
	folder := os.Getenv("PERFDB_CAPTURES")
	if folder == "" {
		t.Skip("set PERFDB_CAPTURES to a folder of real servers' responses")
	}
	for name, want := range map[string]string{
		"vllm-0.10.2/completions-usage":                "4 chunks, 5+4 tokens, length",
		"vllm-0.10.2/completions-ignore-eos":           "2 chunks, 3+3 tokens, length",
		"vllm-0.10.2/completions-partial-utf8":         "3 chunks, 3+3 tokens, length",
		"vllm-0.10.2/completions-no-usage":             "2 chunks, -1+-1 tokens, length",
		"vllm-0.10.2/chat-continuous-usage":            "4 chunks, ",
		"vllm-0.10.2/completions-not-streamed":         "not an event stream",
		"vllm-0.10.2/error-token-id-out-of-vocab":      "error in the stream: Token id 999999",
		"vllm-0.10.2/error-missing-api-key":            "HTTP 401: Unauthorized",
		"llama.cpp-9222/completions-token-ids":         "2 chunks, 6+2 tokens, length",
		"llama.cpp-9222/chat-continuous-usage":         "4 chunks, ",
		"llama.cpp-9222/error-mid-stream-invalid-utf8": "HTTP 500: Failed to parse input",
	} {
		capture, err := os.ReadFile(filepath.Join(folder, name+".http"))
		if err != nil {
			t.Fatal(err)
		}
		// A capture holds the body without its chunked framing.
		response := strings.NewReplacer("transfer-encoding", "was", "Transfer-Encoding", "Was").Replace(string(capture))
		if got := describe(replay(t, response, 100)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestConnectionsAreReusedOnlyWhileSound(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, word+finish+done)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	client := clientFor(t, server.URL, nil)
	for i, want := range []int32{1, 1, 2} {
		if i == 2 {
			server.CloseClientConnections()
			time.Sleep(20 * time.Millisecond)
		}
		if reply := call(t, client); reply.Err != nil || connections.Load() != want {
			t.Fatalf("call %d: %v on %d connections, want %d", i, reply.Err, connections.Load(), want)
		}
	}
}

func TestACallMaySeeEachEvent(t *testing.T) {
	const response = "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n: keep-alive\n\n" +
		"data: {\"choices\":\ndata: [{\"text\":\"a\"}]}\n\n" + finish + done
	client := clientFor(t, "localhost", func(context.Context, string, string) (net.Conn, error) {
		return canned{Reader: bytes.NewReader([]byte(response))}, nil
	})
	var events []string
	see := func(event, _ []byte) { events = append(events, string(event)) }
	reply := client.Do(t.Context(), Call{Asked: 1, Meter: &Meter{}, OnEvent: see})
	if reply.Err != nil || len(events) != 2 || events[0] != `{"choices":[{"text":"a"}]}` {
		t.Errorf("got %v and the events %q", reply.Err, events)
	}
}

// BenchmarkStream is the cost of a chunk without the system call that reads it.
func BenchmarkStream(b *testing.B) {
	const chunks = 4096
	var response bytes.Buffer
	response.WriteString("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n")
	for i := range chunks {
		event := "data: " + strings.Replace(completionChunk, ":7}", fmt.Sprintf(":%d}", i+1), 1) + "\n\n"
		if i == chunks-1 {
			event = finish
		}
		fmt.Fprintf(&response, "%x\r\n%s\r\n", len(event), event)
	}
	response.WriteString("0\r\n\r\n")
	client := clientFor(b, "localhost", func(context.Context, string, string) (net.Conn, error) {
		return canned{Reader: bytes.NewReader(response.Bytes())}, nil
	})
	for b.Loop() {
		if reply := call(b, client); reply.Err != nil {
			b.Fatal(reply.Err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*chunks), "ns/chunk")
}

type canned struct {
	net.Conn
	*bytes.Reader
}

func (c canned) Read(p []byte) (int, error) { return c.Reader.Read(p) }
func (canned) Write(p []byte) (int, error)  { return len(p), nil }
func (canned) Close() error                 { return nil }
