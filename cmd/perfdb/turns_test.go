package main

import (
	"testing"
	"time"

	"perfdb/internal/sim"
)

func TestConversationsAreStoredComparedAndGated(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	// A cached turn takes under 10 ms to its first token, and one that is not takes 250.
	timing := sim.Timing{Base: time.Millisecond, PerPrefillToken: 125 * time.Microsecond}
	const load = " --url $URL --api chat --turns 4 --isl 32 --osl 2 --context-tokens 2000 --concurrency 1 --conversations 1"
	b.serve(sim.Config{Timing: timing})
	b.exits(0, "run --dry-run"+load, "32→2 turns=4 c=1")
	b.exits(0, "run --name on"+load, "later TTFT p50", "cache hits", "ideal")
	b.serve(sim.Config{Timing: timing, NoPrefixCaching: true})
	b.exits(0, "run --name off"+load, "the server's prefix caching is off")

	b.holds("select name, conversations, round(ideal_hit_rate, 2) from results order by 1", "off,1,0.74 on,1,0.74")
	b.holds("select conversation, turn, count(*) from requests group by all order by 2", "0,1,2 0,2,2 0,3,2 0,4,2")
	b.exits(0, "show on --recipe", "--turns 4", "--context-tokens 2000")
	b.exits(exitGateFailed, "check off --against on", "later_turn_ttft_p50_ms")
	b.exits(0, "verify", "2 points recomputed")
}
