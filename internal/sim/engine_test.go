package sim

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const ms = time.Millisecond

var (
	round = Timing{Base: 10 * ms, PerSeq: 2 * ms, PerPrefillToken: ms}
	flat  = Timing{Base: 10 * ms}
)

func TestFixedTiming(t *testing.T) {
	for early, roleAt := range map[bool]string{true: "0s", false: "120ms"} {
		config := Config{Fixed: &Fixed{TTFT: 120 * ms, PerToken: 10 * ms}, TokensPerChunk: 3, Dialect: Dialect{EarlyRole: early}}
		inBubble(t, config, func(t *testing.T, c *client) {
			r := c.post(chatPath, hello+`,"max_tokens":9,`+withRunning)
			equal(t, "tokens", r.each("usage.completion_tokens"), "0|1|4|7|9|9")
			equal(t, "times", fmt.Sprint(r.times), "["+roleAt+" 120ms 150ms 180ms 200ms 200ms 200ms]")
		})
	}
}

func TestFixedTimingNeverQueues(t *testing.T) {
	inBubble(t, Config{Fixed: &Fixed{TTFT: 50 * ms}, MaxNumSeqs: 1, KVTokens: 32}, func(t *testing.T, c *client) {
		for _, r := range c.staggered(ms, forced(0, 30, 2), forced(100, 30, 2))() {
			equal(t, "TTFT", r.times[0], 50*ms)
		}
		equal(t, "KV use afterwards", c.metric("kv_cache_usage_perc"), "0")
	})
}

func TestBatchingModel(t *testing.T) {
	inBubble(t, Config{Timing: round}, func(t *testing.T, c *client) {
		// The second request joins at the first one's second step, and stalls it.
		replies := c.staggered(ms, forced(0, 30, 4), forced(100, 20, 2))()
		equal(t, "first", fmt.Sprint(replies[0].times[:4]), "[42ms 76ms 90ms 102ms]")
		equal(t, "second", fmt.Sprint(replies[1].times[:2]), "[75ms 89ms]")
		equal(t, "generated", c.metric("generation_tokens_total"), "6")
		equal(t, "prompts", c.metric("prompt_tokens_total"), "50")
		equal(t, "finished", c.metric("request_success_total"), "0 2 0")
		equal(t, "TTFTs observed", c.metric("time_to_first_token_seconds_count"), "2")
	})
}

func TestQueueing(t *testing.T) {
	for name, tc := range map[string]struct {
		config           Config
		secondPrompt     int
		running, waiting string
		secondTTFT       time.Duration
	}{
		"room for both":     {Config{KVTokens: 160}, 100, "2", "0", 19 * ms},
		"max-num-seqs":      {Config{MaxNumSeqs: 1}, 100, "1", "1", 59 * ms},
		"KV budget":         {Config{KVTokens: 144}, 100, "1", "1", 59 * ms},
		"shared blocks":     {Config{KVTokens: 96}, 0, "2", "0", 19 * ms},
		"no prefix caching": {Config{KVTokens: 96, NoPrefixCaching: true}, 0, "1", "1", 59 * ms},
		"two engines":       {Config{MaxNumSeqs: 1, Engines: 2}, 100, "1 1", "0 0", 10 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			tc.config.Timing = flat
			inBubble(t, tc.config, func(t *testing.T, c *client) {
				wait := c.staggered(ms, forced(0, 64, 5), forced(tc.secondPrompt, 64, 5))
				time.Sleep(23 * ms)
				equal(t, "running", c.metric("num_requests_running"), tc.running)
				equal(t, "waiting", c.metric("num_requests_waiting"), tc.waiting)
				equal(t, "second TTFT", wait()[1].times[0], tc.secondTTFT)
			})
		})
	}
}

func TestAStepTakesNoMorePromptsPastItsBudget(t *testing.T) {
	for budget, want := range map[int]time.Duration{0: 18 * ms, 65: 18 * ms, 64: 28 * ms} {
		inBubble(t, Config{Timing: flat, MaxBatchedTokens: budget}, func(t *testing.T, c *client) {
			// The second and third arrive during the first one's first step.
			replies := c.staggered(ms, forced(0, 64, 5), forced(100, 64, 5), forced(200, 64, 5))()
			equal(t, "second TTFT", replies[1].times[0], 19*ms)
			equal(t, "third TTFT", replies[2].times[0], want)
		})
	}
}

func TestPrefixCache(t *testing.T) {
	inBubble(t, Config{Timing: round, KVTokens: 256, PromptTokensDetails: true}, func(t *testing.T, c *client) {
		for _, step := range []struct {
			what, body string
			uncached   int
			cached     string
		}{
			{"cold", forced(0, 100, 1), 100, ""},
			{"repeated", forced(0, 100, 1), 4, "96"},
			{"whole blocks", forced(0, 32, 1), 16, "16"},
			{"salted", forced(0, 100, 1) + `,"cache_salt":"a"`, 100, ""},
			{"another, which evicts", forced(500, 100, 1), 100, ""},
			{"what is left", forced(0, 100, 1), 52, "48"},
		} {
			r := c.post(completionsPath, step.body)
			equal(t, step.what+": TTFT", r.times[0], round.Step(1, step.uncached))
			equal(t, step.what+": cached", r.each("usage.prompt_tokens_details.cached_tokens"), step.cached)
		}
		equal(t, "hits", c.metric("prefix_cache_hits_total"), "160")
		equal(t, "queries", c.metric("prefix_cache_queries_total"), "532")
	})
}

func TestAnAnswerIsCachedButForItsLastToken(t *testing.T) {
	for answer, cached := range map[int]string{32: "48", 33: "64"} {
		inBubble(t, Config{Timing: round, PromptTokensDetails: true}, func(t *testing.T, c *client) {
			const request = `"stream":true,"stream_options":{"include_usage":true},"ignore_eos":true,` +
				`"max_tokens":%d,"prompt":%q`
			question := strings.Repeat(" why", 31) // 32 tokens with the first
			c.post(completionsPath, fmt.Sprintf(request, answer, question))
			r := c.post(completionsPath, fmt.Sprintf(request, 1, question+c.filler.text(0, answer)+question))
			equal(t, "cached", r.each("usage.prompt_tokens_details.cached_tokens"), cached)
			equal(t, "in use", c.metric("kv_cache_usage_perc"), "0")
		})
	}
}

func TestLeavingFreesTheEngine(t *testing.T) {
	inBubble(t, Config{Timing: flat, MaxNumSeqs: 1}, func(t *testing.T, c *client) {
		ctx, cancel := context.WithTimeout(t.Context(), 35*ms)
		defer cancel()
		for range 2 {
			go c.do(ctx, http.MethodPost, completionsPath, "{"+forced(0, 64, 1000)+"}")
		}
		time.Sleep(45 * ms)
		for name, want := range map[string]string{
			"num_requests_running": "0", "num_requests_waiting": "0", "kv_cache_usage_perc": "0",
			"generation_tokens_total": "3", "request_success_total": "0 0 0",
		} {
			equal(t, name, c.metric(name), want)
		}
	})
}

func TestManyStreamsAndLongPrompts(t *testing.T) {
	inBubble(t, Config{Timing: round, MaxNumSeqs: 2000}, func(t *testing.T, c *client) {
		for _, r := range c.staggered(time.Microsecond, slices.Repeat([]string{forced(0, 8, 5)}, 2000)...)() {
			equal(t, "time per token", r.times[3]-r.times[2], round.Step(2000, 0))
		}
	})
	inBubble(t, Config{Timing: round, MaxModelLen: 262144}, func(t *testing.T, c *client) {
		const length = 251 * 1024
		r := c.post(completionsPath, forced(0, length, 1))
		equal(t, "TTFT", r.times[0], round.Step(1, length))
		equal(t, "ids in the first chunk", r.each("choices.0.prompt_token_ids.#"), fmt.Sprint(length))
	})
}

func TestMetricsPage(t *testing.T) {
	c := listen(t, Config{Engines: 2, KVTokens: 620_000, NoPrefixCaching: true})
	parser := expfmt.NewTextParser(model.UTF8Validation)
	page := strings.Join(c.get("/metrics").lines, "\n") + "\n"
	families, err := parser.TextToMetricFamilies(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "start times", len(families["process_start_time_seconds"].GetMetric()), 1)
	equal(t, "histograms", len(families["vllm:time_to_first_token_seconds"].GetMetric()), 2)
	equal(t, "second engine's cache", strings.Count(page, `enable_prefix_caching="False",engine="1",num_gpu_blocks="38750"`), 1)
	equal(t, "without metrics", listen(t, Config{Dialect: Dialect{NoMetrics: true}}).get("/metrics").status, 404)
}

func TestSpeculativeDecoding(t *testing.T) {
	inBubble(t, Config{Timing: flat, AcceptLength: 2.5}, func(t *testing.T, c *client) {
		r := c.post(completionsPath, `"prompt":"a","max_tokens":10,`+withRunning)
		equal(t, "tokens", r.each("usage.completion_tokens"), "1|4|6|9|10|10")
		equal(t, "times", fmt.Sprint(r.times[:5]), "[10ms 20ms 30ms 40ms 50ms]")
		for name, want := range map[string]string{
			"generation_tokens_total": "10", "spec_decode_num_drafts_total": "4", "spec_decode_num_draft_tokens_total": "12",
			"spec_decode_num_accepted_tokens_total": "6", "spec_decode_num_accepted_tokens_per_pos_total": "4 2 0",
		} {
			equal(t, name, c.metric(name), want)
		}
	})
	equal(t, "drafts without it", listen(t, Config{}).metric("spec_decode_num_drafts_total"), "")
}
