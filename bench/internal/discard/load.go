package discard

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"perfdb/schema"
)

// A Load is a closed loop of Streams, or with a Rate an open one that Streams caps.
type Load struct {
	Address       string
	Input, Output int // tokens
	Requests      int
	Turns         int // requests that each arrival sends one after another; 0 is 1
	Streams       int // 0 is no cap
	Rate          float64
	Even          bool            // arrivals are otherwise Poisson
	Times         []time.Duration // of each request from the start, in place of a Rate
}

// A Result is in milliseconds.
type Result struct {
	Completed                 int
	TTFTP50, TTFTP99, TPOTP50 float64
	LagP99                    float64 // of an open loop
}

func (l Load) turns() int { return max(l.Turns, 1) }

// Prompt is the tokens in the prompt of a turn, counted from 0, which holds the turns before it.
func (l Load) Prompt(turn int) int { return l.Input + turn*(l.Input+l.Output) }

// Play calls send for each request when it is due. Send returns the times of the first and last tokens.
func (l Load) Play(send func(turn int) (first, last time.Time, err error)) (Result, error) {
	ttft, tpot, lag := make([]float64, l.Requests), make([]float64, l.Requests), make([]float64, l.Requests)
	converse := func(opening int, due time.Time) error {
		for i := opening; i < min(opening+l.turns(), l.Requests); i++ {
			sent := time.Now()
			first, last, err := send(i - opening)
			if err != nil {
				return fmt.Errorf("request %d: %w", i, err)
			}
			lag[i] = milliseconds(sent.Sub(due))
			ttft[i] = milliseconds(first.Sub(sent))
			tpot[i] = milliseconds(last.Sub(first)) / float64(max(l.Output-1, 1))
			due = last
		}
		return nil
	}
	var streams errgroup.Group
	streams.SetLimit(cmp.Or(l.Streams, -1))
	random, next := rand.New(rand.NewPCG(1, 1)), time.Now()
	for i := 0; i < l.Requests; i += l.turns() {
		due := next
		if l.Times != nil {
			due = next.Add(l.Times[i])
		}
		time.Sleep(time.Until(due))
		streams.Go(func() error { return converse(i, due) })
		next = next.Add(l.gap(random))
	}
	if err := streams.Wait(); err != nil {
		return Result{}, err
	}
	return Result{l.Requests, percentile(ttft, 50), percentile(ttft, 99), percentile(tpot, 50), percentile(lag, 99)}, nil
}

func (l Load) gap(random *rand.Rand) time.Duration {
	switch {
	case l.Rate == 0:
		return 0
	case l.Even:
		return time.Duration(float64(time.Second) / l.Rate)
	}
	return time.Duration(random.ExpFloat64() * float64(time.Second) / l.Rate)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func percentile(values []float64, p float64) float64 {
	slices.Sort(values)
	return schema.Percentile(values, p)
}
