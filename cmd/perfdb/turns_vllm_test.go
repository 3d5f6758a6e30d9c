package main

import "testing"

func TestRealVLLMCachesConversations(t *testing.T) {
	b := newVLLMBench(t)
	b.logged(0, `run --url $URL --name turns --api chat --turns 4 --isl 48 --osl 4 --prefix-tokens 256
		--context-tokens 7400 --concurrency 1 --conversations 2 --session-header X-Session-ID
		--sweep cache=enable,no-enable
		--start "`+vllmServer+`--{cache}-prefix-caching --enable-prompt-tokens-details"`,
		"later TTFT p50", "the server's prefix caching is off")
	b.requireNoSurvivors()
	b.holds(`select name, completed, failed, abs(prefix_hit_rate - ideal_hit_rate) < 0.05, ideal_hit_rate > 0.6
		from results where name = 'turns/cache=enable'`, "turns/cache=enable,8,0,true,true")
	b.holds(`select count(*), abs(sum(cached_tokens) - sum(ideal_cached_tokens)) / sum(q.input_tokens) < 0.05
		from requests q join results using (run_id, point, repeat) where name = 'turns/cache=enable' and turn > 1`,
		"6,true")

	// Without the cache a later turn computes all of its long context, and takes about ten times as long.
	b.logged(0, "compare turns/cache=enable turns/cache=no-enable", "higher later-turn TTFT p50")
	b.logged(0, "baseline turns/cache=enable --out $DIR/gate.json")
	b.logged(exitGateFailed, "check turns/cache=no-enable --against $DIR/gate.json", "later_turn_ttft_p50_ms")
	b.logged(0, "verify")
}
