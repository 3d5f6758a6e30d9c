//go:build linux

package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"perfdb/bench/internal/metronome"
	"perfdb/internal/output/view"
)

// A scenario measures and prints one table, with the targets that it decides.
type scenario struct {
	name string
	run  func(context.Context, *bench)
}

func (s scenario) key() string { return s.name }

var scenarios = []scenario{
	{"flat", flatOut},
	{"cpu", medianOfFive(cpuAtPace)},
	{"conversations", medianOfFive(cpuInConversations)},
	{"cores", secondCore},
	{"capacity", capacity},
	{"streams-1000", func(ctx context.Context, b *bench) {
		all := accuracy(ctx, b, 1000, 50, 3)
		b.atMost("perfdb's peak memory in MB", all.of(perfdb, peakMB), 300)
	}},
	{"streams-2000", func(ctx context.Context, b *bench) { accuracy(ctx, b, 2000, 25, 10) }},
	{"slow", slowStreams},
	{"warning", warningLadder},
	{"rate", openLoop},
	{"memory", memoryGrowth},
	{"start", firstRequest},
	{"prompts", longPrompts},
	{"replay", replayCost},
	{"replay-pace", replayPace},
}

const (
	trueTTFT    = 50 * time.Millisecond
	shortPrompt = 32
	longPrompt  = 251 << 10
)

// paced is Poisson arrivals that hold about so many streams open, for so many lives of a stream.
func paced(streams, tokensPerS, tokens, waves int) load {
	return load{
		Timing: metronome.Timing{TTFT: trueTTFT, Gap: time.Second / time.Duration(tokensPerS)},
		input:  shortPrompt, output: tokens, requests: waves * streams, streams: streams,
		rate: float64(streams*tokensPerS) / float64(tokens),
	}
}

func each(clients []client, label string, l load) (trials []trial) {
	for _, c := range clients {
		trials = append(trials, trial{label, c, l})
	}
	return trials
}

func describe(streams, tokensPerS int) string {
	return fmt.Sprintf("%s of %d tokens a second", view.Count(streams, "stream"), tokensPerS)
}

// flat is a closed loop whose replies are written at once, for some seconds of that client's.
func flat(c client, tokens int) load {
	const streams, seconds = 64, 4
	return load{input: shortPrompt, output: tokens, streams: streams, requests: max(c.roughPace*seconds/tokens, 4*streams)}
}

func flatOut(ctx context.Context, b *bench) {
	var trials []trial
	for _, c := range clients {
		trials = append(trials, trial{client: c, load: flat(c, 256)})
	}
	all := b.measure(ctx, chunksPerS, trials...)
	b.table("Flat out: 64 streams, each reply of 256 chunks written at once", all,
		requestsColumn, paceColumn, all.ratio(vllmBench, chunksPerS), all.ratio(discarder, chunksPerS), startColumn, serverColumn)
	ours := all.of(perfdb, chunksPerS)
	b.atLeast("perfdb's pace over that of vllm bench serve", ours/all.of(vllmBench, chunksPerS), 15)
	b.atLeast("perfdb's pace over the fastest peer's", ours/all.over(peers, slices.Max, chunksPerS), 1)
}

var accuracyColumns = []column{
	requestsColumn, streamsColumn, ttftColumn, truthColumn, figure("TTFT p50 error ms", ttftError), figure("TPOT p50 error %", tpotErrorPercent),
	cpuColumn, memoryColumn, warnedColumn,
}

func size(value func(result) float64) func(result) float64 {
	return func(r result) float64 { return math.Abs(value(r)) }
}

func accuracy(ctx context.Context, b *bench, streams, tokensPerS int, allowedMS float64) results {
	// Two waves keep the Python peers within the time limit. That favours them,
	// since more of their requests fall in the ramp.
	trials := append(each(compiled, "", paced(streams, tokensPerS, 100, 3)), each(python, "", paced(streams, tokensPerS, 100, 2))...)
	all := b.measure(ctx, ttftError, trials...)
	b.table(describe(streams, tokensPerS)+", true TTFT 50 ms", all, accuracyColumns...)
	ours := all.of(perfdb, size(ttftError))
	b.atMost("perfdb's TTFT error in ms", ours, allowedMS)
	b.atMost("perfdb's TPOT error in percent", all.of(perfdb, size(tpotErrorPercent)), 1)
	b.atMost("perfdb's TTFT error over the closest peer's", ours/all.over(peers, slices.Min, size(ttftError)), 1)
	return all
}

func slowStreams(ctx context.Context, b *bench) {
	all := b.measure(ctx, ttftError, each(compiled, "", paced(10_000, 2, 12, 2))...)
	b.table(describe(10_000, 2)+", true TTFT 50 ms", all, accuracyColumns...)
}

// warningLadder raises the load until perfdb misreads. One core cannot serve
// much more than one core can read, so a shorter TTFT is the other way there.
func warningLadder(ctx context.Context, b *bench) {
	var trials []trial
	for _, ttft := range []time.Duration{trueTTFT, 10 * time.Millisecond} {
		for _, streams := range []int{500, 1000, 1500, 2000, 3000} {
			l := paced(streams, 50, 50, 3)
			l.TTFT, l.streams = ttft, 0
			trials = append(trials, trial{fmt.Sprintf("%s, TTFT %s", view.Count(streams, "stream"), ttft), perfdb, l})
		}
	}
	all := b.measure(ctx, ttftErrorPercent, trials...)
	b.table("Where perfdb warns of itself, at 50 tokens a second", all, streamsColumn, ttftColumn, truthColumn,
		figure("TTFT p50 error %", ttftErrorPercent), figure("TPOT p50 error %", tpotErrorPercent), serverColumn, warnedColumn)
	if all.worst(errorPercent) <= allowedPercent {
		b.out.Line(view.Plain, "No load made perfdb misread by 10%, so this run does not test the warning.")
		return
	}
	b.atMost("the largest error in percent with no warning", all.worst(unwarnedError), allowedPercent)
}

const allowedPercent = 10

func errorPercent(r result) float64 {
	return max(math.Abs(ttftErrorPercent(r)), math.Abs(tpotErrorPercent(r)))
}

func unwarnedError(r result) float64 {
	if r.warned {
		return 0
	}
	return errorPercent(r)
}

// lag is the worse of what the client admits and what the server saw.
func lag(r result) float64 { return max(r.lagP99, r.truth.LagP99) }

var lagColumns = []column{requestsColumn, figure("Lag p99 ms, as reported", ownLag), {"As the server saw it", func(r result) string {
	if !r.load.even {
		return unknown
	}
	return number(r.truth.LagP99)
}}}

func openLoop(ctx context.Context, b *bench) {
	poisson := load{Timing: metronome.Timing{TTFT: trueTTFT, Gap: 20 * time.Millisecond}, input: 128, output: 10, requests: 10_000, rate: 2000}
	even := poisson
	even.even = true
	both := []client{perfdb, discarder}
	all := b.measure(ctx, lag, append(each(both, "Poisson", poisson), each(both, "even", even)...)...)
	b.table("An open loop of 2,000 requests a second, 10 tokens each", all, lagColumns...)
	b.atMost("perfdb's p99 schedule lag in ms", all.worst(lag), 5)
}

func memoryGrowth(ctx context.Context, b *bench) {
	var trials []trial
	for _, s := range []struct{ requests, tokens int }{{1000, 1024}, {1000, 16_384}, {100_000, 2}, {1_000_000, 2}} {
		l := load{input: shortPrompt, output: s.tokens, requests: s.requests, streams: 64, long: true}
		trials = append(trials, trial{view.Count(s.tokens, "token") + " a request", perfdb, l})
	}
	all := b.measure(ctx, peakMB, trials...)
	b.table("Memory against tokens and requests, flat out", all, requestsColumn, memoryColumn)
	if math.IsNaN(all.worst(peakMB)) {
		return
	}
	bytesEach := func(small, large result, units func(result) int) float64 {
		return (large.peakMB - small.peakMB) * 1e6 / float64(units(large)-units(small))
	}
	// Keeping anything for each token would take a byte at least.
	b.atMost("the growth in bytes a token", bytesEach(all[0], all[1], func(r result) int { return r.completed * r.load.output }), 0.5)
	b.atMost("the growth in bytes a request", bytesEach(all[2], all[3], func(r result) int { return r.completed }), 200)
}

// promptTrials gives the clients a short and a long prompt, and perfdb the long one as prose too.
func promptTrials(clients []client, l load) []trial {
	l.input = 1024
	trials := each(clients, "1K token ids", l)
	l.input = longPrompt
	trials = append(trials, each(clients, "251K token ids", l)...)
	l.text = true
	return append(trials, trial{"251K tokens of text", perfdb, l})
}

func firstRequest(ctx context.Context, b *bench) {
	all := b.measure(ctx, firstRequestMS, promptTrials(compiled, load{output: 10, requests: 32, streams: 1})...)
	b.table("From the command's start to its first measured request, on a server that answers at once", all, requestsColumn, startColumn)
	b.atMost("perfdb's time to its first request in ms", all.worst(firstRequestMS), 300)
}

func longPrompts(ctx context.Context, b *bench) {
	l := load{Timing: metronome.Timing{TTFT: trueTTFT, Gap: 20 * time.Millisecond}, output: 10, requests: 100, rate: 40, even: true}
	all := b.measure(ctx, lag, promptTrials([]client{perfdb, discarder}, l)...)
	b.table("Whether preparing a prompt delays its send, at 40 requests a second", all, lagColumns...)
	b.atMost("perfdb's p99 schedule lag in ms", all.worst(lag), 5)
}
