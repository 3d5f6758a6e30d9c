//go:build unix

package runner

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"perfdb/internal/sim"
)

// The whole process is stopped while the first wave's replies are due, so they are read at once.
func TestAPausedClientIsNotTakenForBuffering(t *testing.T) {
	simulated := sim.New(sim.Config{Fixed: &sim.Fixed{TTFT: 200 * time.Millisecond, PerToken: 10 * time.Millisecond}})
	defer simulated.Close()
	var untilPause atomic.Int32
	pause := exec.CommandContext(t.Context(), "sh", "-c", "kill -STOP $PPID; sleep 0.7; kill -CONT $PPID")
	started := make(chan error, 1)
	server := httptest.NewServer(intercept("/v1/completions", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if untilPause.Add(-1) == 0 {
			go func() { started <- pause.Run() }()
		}
		next.ServeHTTP(w, r)
	})(simulated))
	defer server.Close()
	point := closed(16, 40, 4, 8)
	point.Warmup = new(0)
	r, err := Prepare(t.Context(), Plan{URLs: []string{server.URL}, Points: []Point{point}})
	if err != nil {
		t.Fatal(err)
	}
	untilPause.Store(4)
	row := mustRun(t, r).Results[0]
	if err := <-started; err != nil {
		t.Fatal(err)
	}
	if row.TTFTP50 == nil || row.TPOTP50 == nil || mentions(row.Warnings, "replies came") || mentions(row.Warnings, "leave out") {
		t.Errorf("got %+v and the warnings %q", row.Latency, row.Warnings)
	}
}
