package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"perfdb/internal/sim"
	"perfdb/schema"
)

// faulty runs a point whose nth measured request, from 1, fails if fail answers it.
func faulty(t *testing.T, point Point, fail func(n int, w http.ResponseWriter, r *http.Request) bool) *Runner {
	var prepared atomic.Bool
	var sent atomic.Int32
	point.Warmup = new(0)
	r := simulate(t, sim.Config{Fixed: fixed()}, intercept("/v1/completions", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !prepared.Load() || !fail(int(sent.Add(1)), w, r) {
			next.ServeHTTP(w, r)
		}
	})).mustPrepare(planOf(point))
	prepared.Store(true)
	return r
}

func TestEachCauseOfFailureIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := faulty(t, closed(32, 4, 1, 30), func(n int, w http.ResponseWriter, r *http.Request) bool {
			if n%5 != 0 && n%7 != 0 && n != 1 {
				return false
			}
			_, _ = io.Copy(io.Discard, r.Body)
			switch {
			case n%5 == 0:
				http.Error(w, fmt.Sprintf("request cmpl-a%d was shed", n), http.StatusServiceUnavailable)
			case n%7 == 0:
				http.Error(w, "too long", http.StatusBadRequest)
			default:
				w.Header().Set("Location", "/elsewhere?token=hunter2")
				w.WriteHeader(http.StatusTemporaryRedirect)
			}
			return true
		})
		wantMention(t, mustRun(t, r).Results[0].Warnings, "11 of 30 requests failed: "+
			"HTTP 503: request cmpl-a5 was shed (6 of them); HTTP 400: too long (4 of them); "+
			"HTTP 307: redirected to http://localhost:8000/elsewhere (1 of them)")
	})
}

func TestAnInterruptedPointKeepsItsFinishedRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hang atomic.Bool
		hang.Store(true)
		r := faulty(t, closed(32, 4, 4, 20), func(n int, _ http.ResponseWriter, r *http.Request) bool {
			if !hang.Load() || n != 5 && n != 10 {
				return false
			}
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return true
		})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(6*time.Second, cancel)
		first := &rows{}
		if err := r.Run(ctx, first, Options{KeepInterrupted: true}); !errors.Is(err, context.Canceled) || len(first.Results) != 1 {
			t.Fatalf("got %v and %d points", err, len(first.Results))
		}
		row := first.Results[0]
		if row.Status != schema.StatusInterrupted || *row.Completed != 18 || *row.Failed != 0 || len(first.Requests) != 18 ||
			row.Latency != (schema.Latency{}) || row.Throughput != (schema.Throughput{}) || Answers(first.Results, nil) != nil {
			t.Errorf("got %+v and %d requests", row, len(first.Requests))
		}
		wantMention(t, row.Warnings, "partial")

		hang.Store(false)
		second := &rows{}
		if err := r.Run(t.Context(), second, Options{Finished: first.Results}); err != nil || len(second.Requests) != 20 {
			t.Errorf("resuming gave %v and %d requests", err, len(second.Requests))
		}
	})
}

func TestAdviceFitsAServerThatCannotBeSpokenTo(t *testing.T) {
	for name, test := range map[string]struct{ response, want string }{
		"a redirect":       {"HTTP/1.1 308 Moved\r\nLocation: https://there/v1/models\r\n\r\n", "redirected to https://there/v1/models"},
		"Node's refusal":   {"HTTP/1.0 403 Forbidden\r\n\r\nMissing ALPN Protocol, expected `h2` to be available.", "only HTTP/2"},
		"a settings frame": {"\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x64", "only HTTP/2"},
		"a 505":            {"HTTP/1.1 505 No\r\n\r\n", "only HTTP/2"},
	} {
		for _, model := range []string{"", "m"} {
			onFakeClock(t, name, func(t *testing.T) {
				server := simulate(t, sim.Config{}, func(http.Handler) http.Handler {
					return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						_, _ = io.Copy(io.Discard, r.Body)
						conn, _, _ := http.NewResponseController(w).Hijack()
						defer conn.Close()
						_, _ = io.WriteString(conn, test.response)
					})
				})
				_, err := server.prepare(Plan{Model: model, Points: []Point{closed(32, 4, 1, 1)}})
				wantError(t, err, test.want)
				if text := fmt.Sprint(err); strings.Contains(text, "--model") || strings.Contains(text, "API key") {
					t.Errorf("the advice does not fit: %v", err)
				}
			})
		}
	}
}
