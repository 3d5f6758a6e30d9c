//go:build linux

package main

import (
	"iter"
	"math"
	"slices"
	"time"
)

// Stairs are the times of a trace: one opening request, and then steps of as many
// requests each, evenly spaced and faster from step to step. One run thus tries
// many paces, and a slow peer starts only once.
type stairs struct {
	steps, requests int     // but for the opening one
	lowest          float64 // requests a second
}

const (
	stepsToDouble = 3
	// The rest before each step lets a client finish the one before.
	stepRest = 250 * time.Millisecond
)

func stairsOf(l load) stairs {
	return stairs{steps: l.steps, requests: l.requests - 1, lowest: l.rate}
}

func (s stairs) pace(step int) float64 {
	return s.lowest * math.Exp2(float64(step)/stepsToDouble)
}

func (s stairs) size(step int) int {
	return s.requests*(step+1)/s.steps - s.requests*step/s.steps
}

func (s stairs) times() []time.Duration {
	times := []time.Duration{0}
	for step := range s.steps {
		begins := times[len(times)-1] + stepRest
		for i := range s.size(step) {
			offset := time.Duration(float64(i) / s.pace(step) * float64(time.Second))
			times = append(times, begins+offset.Round(time.Microsecond))
		}
	}
	return times
}

// The traffic of agents, with a mean prompt of about 100K tokens.
const (
	blockTokens  = 512
	agents       = 8
	agentTurns   = 20
	systemBlocks = 16 // which all conversations share
	firstPrompt  = 81_000
	turnTokens   = 2_000
	meanPrompt   = firstPrompt + (agentTurns-1)*turnTokens/2
)

// A row is a request of a trace.
type row struct {
	at     time.Duration
	tokens int
	blocks []int // an id for each; the last may be short
}

// agentRows takes turns among agents. Each prompt extends the one that its agent
// sent before, until the conversation ends and the agent begins another.
func agentRows(times []time.Duration) iter.Seq[row] {
	return func(yield func(row) bool) {
		lastID := 0
		extend := func(blocks []int, count int) []int {
			for len(blocks) < count {
				lastID++
				blocks = append(blocks, lastID)
			}
			return blocks
		}
		system := extend(nil, systemBlocks)
		var whole [agents][]int // each conversation's full blocks
		for i, at := range times {
			agent := i % agents
			turn := (i/agents + agent*agentTurns/agents) % agentTurns
			if turn == 0 || whole[agent] == nil {
				whole[agent] = slices.Clone(system)
			}
			tokens := firstPrompt + turn*turnTokens
			whole[agent] = extend(whole[agent], tokens/blockTokens)
			// A short block has another hash than the full one that it becomes.
			blocks := extend(slices.Clone(whole[agent]), (tokens+blockTokens-1)/blockTokens)
			if !yield(row{at, tokens, blocks}) {
				return
			}
		}
	}
}
