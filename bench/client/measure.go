//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"perfdb/bench/internal/metronome"
	"perfdb/internal/output/view"
)

// A load is the server's timing and what a client is to send.
type load struct {
	metronome.Timing
	input, output int // tokens
	requests      int
	turns         int     // of each conversation, which rate and streams then count; 0 is single requests
	streams       int     // a closed loop's size, or with rate a cap; 0 is none
	rate          float64 // requests a second
	even          bool    // arrivals are otherwise Poisson
	text          bool    // perfdb's prose in place of token ids
	bothCPUs      bool    // the client may use the server's CPU too
	long          bool    // takes minutes by design
	steps         int     // of a trace, each faster than the one before
}

func (l load) scaled(by float64) load {
	scale := func(n int) int { return int(math.Ceil(float64(n) * by)) }
	l.requests, l.streams, l.rate = scale(l.requests), scale(l.streams), l.rate*by
	if l.turns > 0 {
		l.requests = max(l.requests/l.turns, 1) * l.turns
	}
	return l
}

// seen describes the load to the server.
func (l load) seen(requests int) metronome.Load {
	seen := metronome.Load{Tokens: l.output, Requests: requests, Listed: l.steps > 0}
	if l.rate == 0 {
		seen.Concurrency = l.streams
	} else if l.even {
		seen.EvenRate = l.rate
	}
	return seen
}

// A trial is one client under one load: a row of a table.
type trial struct {
	label  string // of the load, where a table has several
	client client
	load   load
}

// A result is a trial from three sides: the client's, the server's and the system's.
type result struct {
	trial
	report
	cost
	truth     metronome.Truth
	serverCPU time.Duration
	err       error
}

// measure runs the trials of the chosen clients, and returns for each its median round by figure.
func (b *bench) measure(ctx context.Context, figure func(result) float64, trials ...trial) results {
	trials = slices.DeleteFunc(trials, func(t trial) bool { return !slices.ContainsFunc(b.clients, t.client.is) })
	rounds := make([]results, len(trials))
	for range b.rounds {
		for i, t := range trials {
			t.load = t.load.scaled(b.scale)
			begun := time.Now()
			r := result{trial: t}
			if r.err = b.attempt(ctx, &r); ctx.Err() != nil {
				return nil
			}
			if r.err != nil && (!errors.Is(r.err, errTooSlow) || t.client.is(perfdb)) {
				b.failures++
			}
			log.Printf("%s, %s: %v", t.client.title, view.Count(t.load.requests, "request"), cmp.Or[any](r.err, view.Span(time.Since(begun))))
			rounds[i] = append(rounds[i], r)
		}
	}
	var medians results
	for _, all := range rounds {
		medians = append(medians, all.median(figure))
	}
	return medians
}

func (b *bench) attempt(ctx context.Context, r *result) error {
	if err := os.MkdirAll(b.dir, 0o777); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(b.dir, time.Now().Format("150405-")+r.client.name+"-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return err
	}
	server, err := b.startServer(ctx, r.load.Timing)
	if err != nil {
		return err
	}
	clientErr := b.drive(ctx, r, job{b.programs, r.load, server.address, dir})
	r.truth, r.serverCPU, err = server.stop(r.load.seen(r.completed + r.failed))
	if err = cmp.Or(clientErr, err); err != nil {
		return err
	}
	return r.check()
}

func (b *bench) drive(ctx context.Context, r *result, j job) error {
	args, err := r.client.command(j)
	if err != nil {
		return err
	}
	limit := b.limit
	if r.load.long {
		limit *= 4
	}
	cpus := []int{b.clientCPU}
	if r.load.bothCPUs {
		cpus = append(cpus, b.serverCPU)
	}
	if r.cost, err = b.execute(ctx, j.dir, cpus, limit, args); err != nil {
		return err
	}
	wanted := r.client.fields
	if r.load.TTFT == 0 && r.load.Gap == 0 { // perfdb takes a reply that came at once for a buffered one, and gives it no timings
		wanted = wanted.countsOnly()
	}
	r.report, err = wanted.read(j.dir)
	return err
}

// check refuses figures from a client that did not do the work that it was given.
func (r result) check() error {
	switch reported := r.completed + r.failed; {
	case r.completed == 0 || r.failed > 0 && r.client.is(perfdb):
		return fmt.Errorf("%d of %d requests failed", r.failed, reported)
	case r.truth.Requests < r.completed:
		return fmt.Errorf("it reports %d requests, but the server finished %d of %d tokens", r.completed, r.truth.Requests, r.load.output)
	case float64(reported) < 0.9*float64(r.load.requests): // some peers take a time, not a count
		return fmt.Errorf("it reports %d requests of %d", reported, r.load.requests)
	}
	return nil
}

type results []result

// median ranks a run with no figures last.
func (all results) median(figure func(result) float64) result {
	rank := func(r result) float64 {
		if r.err != nil {
			return math.Inf(1)
		}
		return figure(r)
	}
	slices.SortStableFunc(all, func(a, b result) int { return cmp.Compare(rank(a), rank(b)) })
	return all[len(all)/2]
}

// of returns a client's figure, or NaN if it has none.
func (all results) of(c client, figure func(result) float64) float64 {
	for _, r := range all {
		if r.client.is(c) && r.err == nil {
			return figure(r)
		}
	}
	return math.NaN()
}

// The figures.

func chunksPerS(r result) float64 { return r.truth.ChunksPerS }
func peakMB(r result) float64     { return r.peakMB }
func ownLag(r result) float64     { return r.lagP99 }
func ttftError(r result) float64  { return r.ttftP50 - r.truth.TTFTP50 }

func ttftErrorPercent(r result) float64 { return 100 * ttftError(r) / r.truth.TTFTP50 }
func tpotErrorPercent(r result) float64 { return 100 * (r.tpotP50/r.truth.TPOTP50 - 1) }

// cpuPerChunk is in microseconds.
func cpuPerChunk(r result) float64 {
	return r.cpu.Seconds() * 1e6 / float64(r.truth.Requests*r.load.output)
}

func firstRequestMS(r result) float64 { return r.truth.FirstRequest.Sub(r.started).Seconds() * 1000 }

func serverBusyPercent(r result) float64 {
	return min(100*r.serverCPU.Seconds()/r.truth.Seconds, 100)
}
