package sim

import (
	"slices"
	"sync"
	"time"
)

const (
	// An engine draws its busy power from this many running requests on, and
	// half the way from idle to there for the first.
	saturatingBatch = 64

	// A meter remembers at least this many changes of load.
	meterMemory = 1 << 18
)

// GPUs describes the node's simulated GPUs, and their exporter at GPUMetricsPath.
type GPUs struct {
	PerEngine int     // as --tensor-parallel-size, without any effect on timing
	Unused    int     // further GPUs on the node, which stay idle and empty
	IdleWatts float64 // of one GPU
	BusyWatts float64
	Throttle  float64       // the share of busy time at half clock, from heat; it slows the engines
	Refresh   time.Duration // how long the exporter holds its values; 0 refreshes at each scrape
	Exporter  Exporter
}

// speed is the mean clock of a busy GPU, as a share of the full one.
func (g *GPUs) speed() float64 { return 1 - g.Throttle/2 }

func (g *GPUs) watts(running int) float64 {
	if running == 0 {
		return g.IdleWatts
	}
	load := 0.5 + 0.5*float64(min(running, saturatingBatch)-1)/(saturatingBatch-1)
	return g.IdleWatts + (g.BusyWatts-g.IdleWatts)*load*g.speed()
}

// A reading is the state of one GPU at an instant.
type reading struct {
	at      time.Time
	running int // requests on its engine
	watts   float64
	joules  float64       // since the server started
	busy    time.Duration // likewise
}

// extendedTo returns the reading at t, had the load stayed as it is.
func (r reading) extendedTo(t time.Time) reading {
	elapsed := t.Sub(r.at)
	r.at = t
	r.joules += r.watts * elapsed.Seconds()
	if r.running > 0 {
		r.busy += elapsed
	}
	return r
}

// A meter integrates the power of one of an engine's GPUs. Power is constant
// between changes of load, so the integral is exact.
type meter struct {
	gpus *GPUs

	mu      sync.Mutex
	changes []reading // in order of time
}

func newMeter(gpus *GPUs, started time.Time) *meter {
	return &meter{gpus: gpus, changes: []reading{{at: started, watts: gpus.IdleWatts}}}
}

func (m *meter) setLoad(running int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.changes[len(m.changes)-1].extendedTo(time.Now())
	now.running, now.watts = running, m.gpus.watts(running)
	m.changes = append(m.changes, now)
	for len(m.changes) > meterMemory && now.at.Sub(m.changes[1].at) > m.gpus.Refresh {
		m.changes = m.changes[1:]
	}
}

func (m *meter) read(t time.Time) reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	later, _ := slices.BinarySearchFunc(m.changes, t, func(r reading, t time.Time) int {
		if r.at.After(t) {
			return 1
		}
		return -1
	})
	return m.changes[max(later-1, 0)].extendedTo(t)
}

// Joules returns the true energy that the GPUs in use drew between two instants
// of the past, idle draw included. It reaches back 100,000 requests an engine.
func (s *Server) Joules(from, to time.Time) float64 {
	var joules float64
	for _, e := range s.engines {
		joules += e.meter.read(to).joules - e.meter.read(from).joules
	}
	return joules * float64(s.config.GPUs.PerEngine)
}
