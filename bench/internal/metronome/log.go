//go:build linux

package metronome

import (
	"cmp"
	"slices"
	"time"

	"perfdb/schema"
)

// An exchange is one finished request. Times are Unix nanoseconds.
type exchange struct {
	tokens          int
	bytes           int   // of its body
	open            int   // streams when it arrived, itself included
	begun, received int64 // the request's first and last bytes
	first, last     int64 // the writes of the first and last tokens
}

// A Log is what a server did.
type Log struct {
	exchanges []exchange
}

// A Load says which requests a client measured, and how it meant to send them.
type Load struct {
	Tokens      int     // probes and warm-ups ask for another number
	Requests    int     // the last so many; a trial request may precede them
	Concurrency int     // of a closed loop
	EvenRate    float64 // requests a second, if they were due at even times
	Listed      bool    // asks for Truth.Arrivals
}

// A Truth is a load as the server saw it. Latencies are milliseconds.
type Truth struct {
	Requests         int
	FirstRequest     time.Time // the first of that length, even a trial
	Seconds          float64   // from the first request to the last write
	PeakStreams      int
	TTFTP50, TTFTP99 float64
	TPOTP50          float64
	ChunksPerS       float64
	LagP99           float64   // behind the even schedule, if there was one
	Arrivals         []Arrival // in order
}

// Truth sums up a load. It is zero if no such request finished.
func (l Log) Truth(load Load) Truth {
	measured := slices.DeleteFunc(slices.Clone(l.exchanges), func(e exchange) bool { return e.tokens != load.Tokens })
	if len(measured) == 0 || load.Requests < 1 {
		return Truth{}
	}
	slices.SortFunc(measured, func(a, b exchange) int { return cmp.Compare(a.begun, b.begun) })
	t := Truth{FirstRequest: time.Unix(0, measured[0].begun)}
	measured = measured[max(len(measured)-load.Requests, 0):]
	t.Requests = len(measured)

	var ttft, tpot []float64
	for _, e := range measured {
		ttft = append(ttft, milliseconds(e.first-e.received))
		tpot = append(tpot, milliseconds(e.last-e.first)/float64(max(e.tokens-1, 1)))
		t.PeakStreams = max(t.PeakStreams, e.open)
		t.Seconds = max(t.Seconds, time.Duration(e.last-measured[0].begun).Seconds())
	}
	t.TTFTP50, t.TTFTP99, t.TPOTP50 = percentile(ttft, 50), percentile(ttft, 99), percentile(tpot, 50)
	t.ChunksPerS = float64(t.Requests*load.Tokens) / t.Seconds
	if read := t.Requests - load.Concurrency; load.Concurrency > 0 && read > 0 {
		// Written is not read. A closed loop's last request shows how many replies have been.
		t.ChunksPerS = float64(read*load.Tokens) / time.Duration(measured[t.Requests-1].begun-measured[0].begun).Seconds()
	}
	if load.Listed {
		t.Arrivals = arrivalsOf(measured)
	}
	if load.EvenRate > 0 {
		t.LagP99 = lagP99(measured, load.EvenRate)
	}
	return t
}

// lagP99 takes the most punctual request to have been on time.
func lagP99(arrived []exchange, rate float64) float64 {
	lags := make([]float64, len(arrived))
	for i, e := range arrived {
		lags[i] = milliseconds(e.begun-arrived[0].begun) - 1000*float64(i)/rate
	}
	return percentile(lags, 99) - slices.Min(lags)
}

func milliseconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e6 }

func percentile(values []float64, p float64) float64 {
	slices.Sort(values)
	return schema.Percentile(values, p)
}
