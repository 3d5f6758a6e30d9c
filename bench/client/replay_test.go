//go:build linux

package main

import (
	"math"
	"slices"
	"testing"

	"perfdb/bench/internal/metronome"
)

// arrivingEvery is a client that sends on time, but never two requests closer than so many milliseconds.
func arrivingEvery(gapMS float64, l load) result {
	r := result{trial: trial{client: writer, load: l}}
	at := math.Inf(-1)
	for _, due := range stairsOf(l).times() {
		at = max(at+gapMS, due.Seconds()*1000)
		r.truth.Arrivals = append(r.truth.Arrivals, metronome.Arrival{At: at})
	}
	return r
}

func TestTheFastestPaceIsTheLastStepThatAClientKeptUpWith(t *testing.T) {
	l := agentTrace(7, 100, 100) // up to 400 a second
	for gapMS, want := range map[float64]float64{20: 0, 9: 100, 4.5: 200, 1: 400} {
		r := arrivingEvery(gapMS, l)
		if got := fastestPace(r); got != want || outrunsItsTrace(r) != (want == 400) {
			t.Errorf("a request in %v ms holds %v a second, want %v; lags %s", gapMS, got, want, describeLags(r))
		}
	}
	lossy := arrivingEvery(1, l)
	lossy.truth.Arrivals = lossy.truth.Arrivals[1:]
	if got := fastestPace(lossy); !math.IsNaN(got) {
		t.Errorf("a client that lost a request holds %v a second", got)
	}
}

func TestAgentsPromptsGrowAndShareTheirBeginnings(t *testing.T) {
	rows := slices.Collect(agentRows(stairsOf(agentTrace(1, 2*agents*agentTurns-1, 1)).times()))
	seen := map[int]bool{}
	var tokens, blocks, shared int
	for _, r := range rows {
		tokens += r.tokens
		blocks += len(r.blocks)
		for _, id := range r.blocks {
			if seen[id] {
				shared++
			}
			seen[id] = true
		}
	}
	if mean, share := tokens/len(rows), float64(shared)/float64(blocks); mean != 100_000 || share < 0.9 || share > 0.97 {
		t.Errorf("a prompt has %d tokens on average, and %.2f of the blocks were sent before", mean, share)
	}
}
