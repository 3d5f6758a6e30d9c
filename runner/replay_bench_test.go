package runner

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"perfdb/internal/sim"
	"perfdb/runner/internal/load"
	"perfdb/schema"
)

// A doorman is a simulated server until it is told to note arrivals. It then answers at once.
type doorman struct {
	simulated http.Handler
	noting    atomic.Bool
	mu        sync.Mutex
	arrivals  []time.Time
}

func (d *doorman) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	if !d.noting.Load() {
		d.simulated.ServeHTTP(w, r)
		return
	}
	d.mu.Lock()
	d.arrivals = append(d.arrivals, arrived)
	d.mu.Unlock()
	_, _ = io.Copy(io.Discard, r.Body)
	_, _ = io.WriteString(w, `data: {"choices":[{"text":" a","finish_reason":"length"}]}`+"\n\ndata: [DONE]\n\n")
}

func prepareAtDoor(b *testing.B, point Point) (*Runner, *doorman) {
	simulated := sim.New(sim.Config{MaxModelLen: 1 << 17, Dialect: sim.Dialect{NoMetrics: true}})
	b.Cleanup(simulated.Close)
	door := &doorman{simulated: simulated}
	server := httptest.NewServer(door)
	b.Cleanup(server.Close)
	r, err := Prepare(b.Context(), Plan{URLs: []string{server.URL}, Points: []Point{point}})
	if err != nil {
		b.Fatal(err)
	}
	door.noting.Store(true)
	return r, door
}

// BenchmarkReplayLag is how late the Mooncake sample's requests leave, and how late
// they reach a server in the same process, counted from the one that was least late.
// On two cores, at 20 times the pace, the two p99 are 2.0 and 2.8 ms.
func BenchmarkReplayLag(b *testing.B) {
	point := Point{Trace: publicTrace(b, "mooncake_conversation.jsonl"), Speed: 20, Warmup: new(0)}
	r, door := prepareAtDoor(b, point)
	var sink lastPoint
	for b.Loop() {
		door.arrivals = nil
		if err := r.Run(b.Context(), &sink, Options{}); err != nil || *sink.row.Failed > 0 {
			b.Fatal(err, sink.row.Warnings)
		}
	}
	slices.SortFunc(door.arrivals, time.Time.Compare)
	var lags []time.Duration
	for i, request := range r.excerpts.of(point).replay.Requests {
		lags = append(lags, door.arrivals[i].Sub(door.arrivals[0])-point.atSpeed(request.At))
	}
	slices.Sort(lags)
	b.ReportMetric(*sink.row.ScheduleLagP99, "sent-p99-ms")
	b.ReportMetric(load.Milliseconds(lags[len(lags)*99/100]-lags[0]), "arrived-p99-ms")
}

// BenchmarkReplayBody is the cost of making one request of a public trace.
// One of 70K tokens takes 3 µs.
func BenchmarkReplayBody(b *testing.B) {
	for _, name := range []string{"azure_2023_conv.csv", "mooncake_conversation.jsonl", "weka_trace_0291.json"} {
		b.Run(name, func(b *testing.B) {
			point := Point{Trace: publicTrace(b, name)}.WithDefaults()
			r, _ := prepareAtDoor(b, point)
			m := newMeasurement(&r.plan, r.target, point, schema.Position{}, r.datasets[point.datasetKey()])
			d, _ := replay{excerpts: r.excerpts}.newDriver(m).(replayDriver)
			request := d.coldRequests()
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				request(i % d.excerpt.Requests)
			}
			b.ReportMetric(float64(d.excerpt.Input.Mean), "tokens/op")
		})
	}
}
