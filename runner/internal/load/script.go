package load

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A Script is a session that may branch, as an agent's does when it starts others.
type Script struct {
	// Waits has, for each step, what it waits for. A step is due when the last of its waits is over.
	Waits   [][]Wait
	Request func(step int) Request
}

// A Wait is a pause from the end of an earlier step's reply, whatever came of it.
type Wait struct {
	Step  int // below 0 for the start of the script
	Pause time.Duration
}

// OfferScripts plays shape.Sessions scripts in a closed loop, and returns when the last has ended.
func (l *Load) OfferScripts(ctx context.Context, shape Shape, script func(n int) Script) {
	var opened atomic.Int64
	var streams sync.WaitGroup
	begun := time.Now()
	for range shape.Streams() {
		streams.Go(func() {
			for start := begun; ctx.Err() == nil && !shape.isOver(start.Sub(begun)); start = time.Now() {
				number := int(opened.Add(1) - 1)
				if number >= shape.Sessions {
					return
				}
				p := performance{load: l, script: script(number), session: number}
				p.isOver = func(due time.Time) bool { return shape.isOver(due.Sub(begun)) }
				p.play(ctx, start)
			}
		})
	}
	streams.Wait()
}

// A performance is one script being played.
type performance struct {
	load    *Load
	script  Script
	session int
	isOver  func(due time.Time) bool
	sending sync.WaitGroup

	mu        sync.Mutex
	followers map[int][]Wait // by the step that they wait for; each names the step that waits
	unmet     []int          // how many of each step's waits have yet to begin
	due       []time.Time    // by those that have
}

const scriptStart = -1

func (p *performance) play(ctx context.Context, start time.Time) {
	p.followers = map[int][]Wait{}
	p.due = make([]time.Time, len(p.script.Waits))
	for step, waits := range p.script.Waits {
		p.unmet = append(p.unmet, len(waits))
		for _, wait := range waits {
			awaited := max(wait.Step, scriptStart)
			p.followers[awaited] = append(p.followers[awaited], Wait{Step: step, Pause: wait.Pause})
		}
	}
	p.release(ctx, scriptStart, start)
	p.sending.Wait()
}

// release begins the steps that waited for nothing more than one that has ended.
func (p *performance) release(ctx context.Context, ended int, at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, follower := range p.followers[ended] {
		step := follower.Step
		if due := at.Add(follower.Pause); due.After(p.due[step]) {
			p.due[step] = due
		}
		p.unmet[step]--
		if due := p.due[step]; p.unmet[step] == 0 && !p.isOver(due) {
			p.sending.Go(func() { p.send(ctx, step, due) })
		}
	}
}

func (p *performance) send(ctx context.Context, step int, due time.Time) {
	e := &Exchange{Session: p.session, Turn: step, Due: due, Request: p.script.Request(step)}
	sleep(ctx, time.Until(due))
	if ctx.Err() != nil {
		return
	}
	p.load.send(ctx, e)
	p.release(ctx, step, e.Reply.Ended)
}
