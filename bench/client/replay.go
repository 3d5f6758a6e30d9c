//go:build linux

package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"perfdb/bench/internal/metronome"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// agentTrace is a load of stairs. Its replies are short, so that it weighs the prompts.
func agentTrace(steps, perStep int, lowest float64) load {
	return load{
		Timing: metronome.Timing{TTFT: 20 * time.Millisecond, Skim: true},
		input:  meanPrompt, output: metronome.SkimmedReply, requests: 1 + steps*perStep, steps: steps, rate: lowest,
	}
}

const asIDs, asText = "token ids", "text"

// replayTrials gives the Python peers a trace of their own size.
func replayTrials(compiled, python load) []trial {
	text := compiled
	text.text = true
	return []trial{
		{asIDs, perfdbReplayer, compiled}, {asIDs, writer, compiled},
		{asText, perfdbReplayer, text}, {asText, writer, text},
		{asText, aiperfReplayer, python}, {asText, inferencePerfReplayer, python},
	}
}

func replayCost(ctx context.Context, b *bench) {
	const pace = 1000
	opening := agentTrace(1, 0, pace)
	bare := b.measure(ctx, cpuMS, replayTrials(opening, opening)...)
	all := b.measure(ctx, cpuMS, replayTrials(agentTrace(1, 4000, pace), agentTrace(1, 200, pace))...)
	startUp := func(r result) float64 { return bare.labelled(r.label).of(r.client, cpuMS) }
	whole := func(r result) float64 { return cpuMS(r) / float64(r.completed) }
	marginal := func(r result) float64 { return (cpuMS(r) - startUp(r)) / float64(r.completed-1) }
	b.table("CPU to replay agents' prompts of 100K tokens, due at 1,000 a second", all, requestsColumn, bodyColumn,
		figure("CPU ms a request, start to exit", whole), figure("CPU ms for a trace of one", startUp), figure("CPU ms a further request", marginal),
		memoryColumn, serverColumn)

	b.atMost("perfdb's CPU a request over the writing client's, start to exit", all.worst(all.overWriter(whole)), 2)
	b.atMost("perfdb's CPU for a further request over the writing client's", all.worst(all.overWriter(marginal)), 2)
	// A peer's start-up is left out, since its short trace would make too much of it.
	b.atLeast("the cheaper peer's CPU for a further request over perfdb's, start to exit", all.over(peers, slices.Min, marginal)/all.worst(whole), 10)
}

func (all results) labelled(label string) results {
	return slices.DeleteFunc(slices.Clone(all), func(r result) bool { return r.label != label })
}

// overWriter divides a figure by that of the writing client with bodies of the same size.
func (all results) overWriter(value func(result) float64) func(result) float64 {
	return func(r result) float64 { return value(r) / all.labelled(r.label).of(writer, value) }
}

func cpuMS(r result) float64 { return r.cpu.Seconds() * 1000 }

var bodyColumn = figure("kB a request", func(r result) float64 {
	total := 0
	for _, arrival := range r.truth.Arrivals {
		total += arrival.Bytes
	}
	return float64(total) / 1000 / float64(len(r.truth.Arrivals))
})

const allowedLagMS = 5

func replayPace(ctx context.Context, b *bench) {
	all := b.measure(ctx, fastestPace, replayTrials(agentTrace(10, 2000, 1250), agentTrace(9, 60, 100))...)
	b.table("The fastest replay of such prompts whose last bytes reach the server with a p99 lag under 5 ms", all, requestsColumn,
		figure("Requests/s", fastestPace), column{"Lag p99 ms at each pace", describeLags}, memoryColumn)

	if slices.ContainsFunc(all, outrunsItsTrace) {
		b.out.Line(view.Plain, "A client held the fastest pace of its trace, so this run does not find its limit; raise -scale.")
		return
	}
	interval := func(r result) float64 { return 1 / fastestPace(r) }
	b.atMost("the writing client's pace over perfdb's", all.worst(all.overWriter(interval)), 2)
	ours := 1 / all.worst(interval)
	// A peer that holds no step is credited with the lowest.
	atBest := func(r result) float64 { return max(fastestPace(r), r.load.rate) }
	b.atLeast("perfdb's pace over the faster peer's", ours/all.over(peers, slices.Max, atBest), 10)
}

func outrunsItsTrace(r result) bool {
	return !r.client.is(perfdb) && fastestPace(r) == stairsOf(r.load).pace(r.load.steps-1)
}

// stepLags is the p99 lag of each step, or nil if requests were lost. It pairs
// arrivals with the trace's rows in order, and takes the most punctual to have been on time.
func stepLags(r result) []float64 {
	s := stairsOf(r.load)
	times := s.times()
	if r.failed > 0 || len(r.truth.Arrivals) < len(times) || s.requests < s.steps {
		return nil
	}
	arrivals := r.truth.Arrivals[len(r.truth.Arrivals)-len(times):]
	var lags []float64
	for i := 1; i < len(times); i++ {
		lags = append(lags, arrivals[i].At-times[i].Seconds()*1000)
	}
	onTime := slices.Min(lags)
	var p99s []float64
	for step := range s.steps {
		own := lags[:s.size(step)]
		lags = lags[len(own):]
		slices.Sort(own)
		p99s = append(p99s, schema.Percentile(own, 99)-onTime)
	}
	return p99s
}

// fastestPace is 0 if no step held. A slower step that did not is put down to the machine.
func fastestPace(r result) float64 {
	lags := stepLags(r)
	if lags == nil {
		return math.NaN()
	}
	for step, lag := range slices.Backward(lags) {
		if lag < allowedLagMS {
			return stairsOf(r.load).pace(step)
		}
	}
	return 0
}

func describeLags(r result) string {
	var steps []string
	for step, lag := range stepLags(r) {
		steps = append(steps, fmt.Sprintf("%.0f: %.1f", stairsOf(r.load).pace(step), lag))
	}
	return strings.Join(steps, ", ")
}
