package runner

import (
	"context"
	"math"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"perfdb/internal/sim"
	"perfdb/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// onFakeClock runs a subtest whose timings are exact on any machine.
func onFakeClock(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// A site is a server on an in-memory network.
type site struct {
	*sim.Server
	t        *testing.T
	http     *http.Server
	accepted chan net.Conn
	closed   chan struct{}
	once     sync.Once
}

func simulate(t *testing.T, config sim.Config, wrappers ...func(http.Handler) http.Handler) *site {
	s := &site{Server: sim.New(config), t: t, accepted: make(chan net.Conn), closed: make(chan struct{})}
	var handler http.Handler = s.Server
	for _, wrap := range wrappers {
		handler = wrap(handler)
	}
	s.http = &http.Server{Handler: handler}
	go func() { _ = s.http.Serve(listener{s}) }()
	t.Cleanup(s.kill)
	return s
}

func (s *site) kill() {
	_ = listener{s}.Close()
	_ = s.http.Close()
	s.Close()
}

type listener struct{ *site }

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (listener) Addr() net.Addr { return &net.TCPAddr{} }

func (s *site) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case s.accepted <- far:
		return near, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *site) prepare(plan Plan) (*Runner, error) {
	if plan.URLs == nil {
		plan.URLs = []string{"http://localhost:8000"}
	}
	return prepare(s.t.Context(), plan, s.dial)
}

func (s *site) mustPrepare(plan Plan) *Runner {
	s.t.Helper()
	r, err := s.prepare(plan)
	if err != nil {
		s.t.Fatal(err)
	}
	return r
}

func (s *site) run(plan Plan) *rows {
	s.t.Helper()
	return mustRun(s.t, s.mustPrepare(plan))
}

func mustRun(t testing.TB, r *Runner) *rows {
	t.Helper()
	got := &rows{notes: r.Notes()}
	if err := r.Run(t.Context(), got, Options{}); err != nil {
		t.Fatal(err)
	}
	return got
}

// rows is a Sink that keeps everything.
type rows struct {
	schema.Bundle
	notes []string
}

func (r *rows) Request(row schema.Request) error {
	r.Requests = append(r.Requests, row)
	return nil
}

func (r *rows) Point(row schema.Result, samples []schema.Sample) error {
	r.Results, r.Samples = append(r.Results, row), append(r.Samples, samples...)
	return nil
}

func closed(input, output, concurrency, requests int) Point {
	return Point{Input: Length{Tokens: input}, Output: Length{Tokens: output}, Concurrency: concurrency, Requests: requests}
}

func planOf(points ...Point) Plan { return Plan{Points: points} }

func fixed() *sim.Fixed {
	return &sim.Fixed{TTFT: 120 * time.Millisecond, PerToken: 10 * time.Millisecond}
}

// intercept lets handle answer the requests for a path; it calls next for those
// that it leaves alone.
func intercept(path string, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == path {
				handle(w, r, next)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func near(t testing.TB, name string, got *float64, want, tolerance float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is NULL, want %g", name, want)
	} else if math.Abs(*got-want) > tolerance*want {
		t.Errorf("%s = %g, want %g within %g%%", name, *got, want, tolerance*100)
	}
}

func mentions(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

func wantMention(t testing.TB, lines []string, text string) {
	t.Helper()
	if !mentions(lines, text) {
		t.Errorf("%q does not mention %q", lines, text)
	}
}

func wantError(t testing.TB, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one with %q", err, text)
		}
	}
}

func mustRules(t testing.TB, text string) []schema.Rule {
	t.Helper()
	rules, err := schema.ParseRules(text)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}
