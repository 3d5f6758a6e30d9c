//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"

	"perfdb/internal/output/view"
)

// timing are the compiled clients that time every chunk.
var timing = slices.Concat([]client{perfdb, netHTTP}, rust)

// secondCore lets a client share the server's CPU, since two may be all that there are.
// The server's work grows with the pace, so the client cannot have twice as much.
func secondCore(ctx context.Context, b *bench) {
	const tokens = 4096 // the server's work is mostly for each request
	var trials []trial
	for _, c := range timing {
		one, two := flat(c, tokens), flat(c, tokens)
		two.bothCPUs = true
		two.requests *= 2
		trials = append(trials, trial{"its own core", c, one}, trial{"and the server's", c, two})
	}
	all := b.measure(ctx, chunksPerS, trials...)
	alone := slices.DeleteFunc(slices.Clone(all), func(r result) bool { return r.load.bothCPUs })
	gain := func(r result) float64 { return chunksPerS(r) / alone.of(r.client, chunksPerS) }
	b.table("From one core to two: 64 streams, each reply of 4,096 chunks written at once", all, requestsColumn, paceColumn, figure("× one core", gain), cpuColumn, serverColumn)
	for _, r := range all {
		if !r.client.is(perfdb) || !r.load.bothCPUs || r.err != nil {
			continue
		}
		left := 2 - serverBusyPercent(r)/100
		b.out.Line(view.Plain, fmt.Sprintf("The server left perfdb %s of the two cores, on which it ran at %s times its pace on one.", number(left), number(gain(r))))
	}
}
