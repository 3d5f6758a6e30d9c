// Package watch gathers the evidence beside a point's numbers: what the server's
// metrics say, and whether the client kept up.
package watch

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// A Client measures how long ready data waits for this process. That wait has
// two parts: behind other streams, which a byte through a pipe shows since it
// takes the same path as theirs, and for a core, which a timer shows.
// The methods of a nil Client do nothing.
type Client struct {
	begun      time.Time
	cpuSeconds float64
	in, out    *os.File
	stop       chan struct{}
	loops      sync.WaitGroup

	mu                    sync.Mutex
	pings                 []time.Time // those that the byte in the pipe stands for
	readDelay, timerDelay mean
	pauses                []lapse // in order
}

// A lapse is a time in which this process may not have run.
type lapse struct{ from, to time.Time }

type mean struct {
	sum time.Duration
	n   int
}

func (m *mean) add(d time.Duration) {
	m.sum += d
	m.n++
}

func (m *mean) value() time.Duration { return m.sum / time.Duration(max(m.n, 1)) }

// A ClientReport is how the client fared.
type ClientReport struct {
	CPU   *float64      // the share of its cores; nil for too short a time
	Delay time.Duration // how late a first token is likely to have been read

	pauses []lapse
}

// WasPaused reports whether the client was kept from reading at about that time.
func (r ClientReport) WasPaused(at time.Time) bool {
	i, _ := slices.BinarySearchFunc(r.pauses, at, func(p lapse, at time.Time) int { return p.to.Compare(at) })
	return i < len(r.pauses) && !at.Before(r.pauses[i].from)
}

// StartClient returns nil if the system has no pipe to spare.
func StartClient() *Client {
	out, in, err := os.Pipe()
	if err != nil {
		return nil
	}
	c := &Client{begun: time.Now(), cpuSeconds: cpuSeconds(), in: in, out: out, stop: make(chan struct{})}
	c.loops.Go(c.answerPings)
	c.loops.Go(c.timeWakeups)
	return c
}

// Ping takes a sample. Called at each first token, it sees the bursts that
// requests see, which samples at even times would miss.
func (c *Client) Ping() {
	if c == nil {
		return
	}
	c.mu.Lock()
	c.pings = append(c.pings, time.Now())
	first := len(c.pings) == 1
	c.mu.Unlock()
	if first {
		_, _ = c.in.Write([]byte{0}) // at worst a sample is lost
	}
}

func (c *Client) answerPings() {
	for buffer := make([]byte, 1); ; {
		if _, err := c.out.Read(buffer); err != nil {
			return
		}
		c.mu.Lock()
		now := time.Now()
		for _, sent := range c.pings {
			c.readDelay.add(now.Sub(sent))
		}
		c.pings = c.pings[:0]
		c.mu.Unlock()
	}
}

const (
	wakeupInterval = 23 * time.Millisecond // in step with no usual token rate
	// Go's timers fire up to this late on an idle machine, and its reads do not.
	timerSlack    = time.Millisecond
	shortestPause = 10 * time.Millisecond
	mostPauses    = 1 << 16
)

func (c *Client) timeWakeups() {
	timer := time.NewTimer(wakeupInterval)
	defer timer.Stop()
	for due := time.Now().Add(wakeupInterval); ; timer.Reset(time.Until(due)) {
		select {
		case <-timer.C:
		case <-c.stop:
			return
		}
		if late := time.Since(due); late >= shortestPause && len(c.pauses) < mostPauses {
			c.pauses = append(c.pauses, lapse{due.Add(-wakeupInterval), due.Add(late + shortestPause)})
		}
		// A long pause counts once for each wake-up that it swallowed.
		for now := time.Now(); !due.After(now); due = due.Add(wakeupInterval) {
			c.timerDelay.add(max(now.Sub(due)-timerSlack, 0))
		}
	}
}

// The system counts CPU time in steps of 10 ms.
const shortestCPUSpan = 100 * time.Millisecond

// Stop ends the watch. No Ping may follow.
func (c *Client) Stop() (report ClientReport) {
	if c == nil {
		return report
	}
	close(c.stop)
	_ = c.in.Close() // which ends answerPings
	c.loops.Wait()
	_ = c.out.Close()

	report.pauses = c.pauses
	// A request queues twice: to be written once connected, and to be read.
	report.Delay = 2*c.readDelay.value() + c.timerDelay.value()
	span := time.Since(c.begun)
	used := cpuSeconds() - c.cpuSeconds
	if span >= shortestCPUSpan && c.cpuSeconds >= 0 && used >= 0 {
		report.CPU = new(min(used/span.Seconds()/float64(min(runtime.GOMAXPROCS(0), runtime.NumCPU())), 1))
	}
	return report
}

// cpuSeconds is -1 where the system does not say.
func cpuSeconds() float64 {
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	if err != nil {
		return -1
	}
	return times.User + times.System
}
