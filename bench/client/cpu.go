//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"

	"perfdb/internal/output/view"
)

// medianOfFive is for a figure that moves too much from run to run to be taken once.
func medianOfFive(run func(context.Context, *bench)) func(context.Context, *bench) {
	return func(ctx context.Context, b *bench) {
		if !b.roundsGiven {
			defer func(usual int) { b.rounds = usual }(b.rounds)
			b.rounds = 5
		}
		run(ctx, b)
	}
}

func (b *bench) cpuTable(what string, all results) {
	heading := fmt.Sprintf("CPU %s, from start to exit: %s, the median of %s", what, describe(500, 50), view.Count(b.rounds, "round"))
	b.table(heading, all, requestsColumn, streamsColumn, cpuColumn, all.ratio(discarder, cpuPerChunk), serverColumn)
}

func cpuAtPace(ctx context.Context, b *bench) {
	all := b.measure(ctx, cpuPerChunk, each(compiled, "", paced(500, 50, 100, 4))...)
	b.cpuTable("at a real pace", all)
	ours := all.of(perfdb, cpuPerChunk)
	b.atMost("perfdb's CPU over the discarding client's", ours/all.of(discarder, cpuPerChunk), 1.1)
	b.atMost("perfdb's CPU over the Rust client's", ours/all.over(rust, slices.Min, cpuPerChunk), 1)
}

// cpuInConversations has perfdb keep each reply's text and send it back. The
// discarding client sends prompts of those lengths, which it made beforehand.
func cpuInConversations(ctx context.Context, b *bench) {
	const turns, tokens = 4, 50
	l := paced(500, 50, turns*tokens, 2)
	l.turns, l.output, l.requests = turns, tokens, turns*l.requests
	all := b.measure(ctx, cpuPerChunk, each([]client{perfdb, discarder}, "", l)...)
	b.cpuTable(fmt.Sprintf("in conversations of %d turns", turns), all)
	b.atMost("perfdb's CPU in conversations over the discarding client's", all.of(perfdb, cpuPerChunk)/all.of(discarder, cpuPerChunk), 1.25)
}
