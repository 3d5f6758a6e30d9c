package runner

import (
	"testing"
	"testing/synctest"
	"time"

	"perfdb/internal/sim"
	"perfdb/schema"
)

func cell(context, output, concurrency int, window time.Duration) Point {
	point := closed(context, output, concurrency, 0)
	point.Phase, point.Duration = schema.PhaseDecode, window
	return point
}

func TestContextMatrix(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timing := sim.Timing{Base: 13 * time.Millisecond, PerSeq: 400 * time.Microsecond, PerPrefillToken: 130 * time.Microsecond}
		var plan Plan
		for _, kibi := range []int{8, 16, 32, 64, 128, 251} {
			for concurrency := 1; concurrency <= 128; concurrency *= 2 {
				plan.Points = append(plan.Points, cell(kibi<<10, 4096, concurrency, time.Second))
			}
		}
		got := simulate(t, sim.Config{MaxModelLen: 262_144, KVTokens: 620_000, Timing: timing}).run(plan)
		statuses := map[string]int{}
		for _, row := range got.Results {
			if statuses[row.Status]++; row.Status != schema.StatusOK {
				continue
			}
			streams, step := float64(*row.Concurrency), timing.Step(*row.Concurrency, 0).Seconds()
			near(t, row.Label()+" total", row.OutputTokS, streams/step, 0.05)
			near(t, row.Label()+" per request", row.UserTokS, 1/step, 0.05)
			near(t, row.Label()+" active", row.AvgActive, streams, 0.001)
			near(t, row.Label()+" context", row.MeanInputTokens, float64(*row.InputTokens), 0)
			near(t, row.Label()+" hits", row.PrefixHitRate, 1, 0.01)
			near(t, row.Label()+" window", row.DurationS, 1, 0)
			if *row.Completed != 0 || *row.Failed != 0 || *row.TTFTP50 > 200 || row.Warnings != nil {
				t.Errorf("%s: %+v with a TTFT of %g", row.Label(), row.Outcome, *row.TTFTP50)
			}
		}
		if statuses[schema.StatusOK] != 25 || statuses[schema.StatusOverCapacity] != 23 {
			t.Errorf("got %v, want 25 measured and 23 over capacity", statuses)
		}
		for _, request := range got.Requests {
			if request.Status != schema.StatusCancelled {
				t.Fatalf("a stream is %s: %s", request.Status, request.Error)
			}
		}
	})
}

func TestPrefillIsColdAndTrimmedAtTheLimit(t *testing.T) {
	for _, api := range []string{schema.APICompletions, schema.APIChat} {
		onFakeClock(t, api, func(t *testing.T) {
			timing := sim.Timing{PerPrefillToken: 125 * time.Microsecond}
			plan := Plan{API: api, Points: []Point{
				{Phase: schema.PhasePrefill, Input: Length{Tokens: 8 << 10}, Concurrency: 8},
				{Phase: schema.PhasePrefill, Input: Length{Tokens: 256 << 10}, Requests: 1},
			}}
			got := simulate(t, sim.Config{MaxModelLen: 262_144, Timing: timing}).run(plan)
			for _, row := range got.Results {
				near(t, "prompt rate", row.InputTokS, 8000, 0.001)
				near(t, "active", row.AvgActive, 1, 0.001)
			}
			trimmed := got.Results[1]
			near(t, "trimmed length", trimmed.MeanInputTokens, 262_143, 0)
			wantMention(t, trimmed.Warnings, "trimmed")
			wantMention(t, got.notes, "trimmed")
			if *trimmed.InputTokens != 256<<10 || got.Results[0].Warnings != nil {
				t.Errorf("the nominal length is %d; warnings %q", *trimmed.InputTokens, got.Results[0].Warnings)
			}
		})
	}
}

func TestCapacity(t *testing.T) {
	for name, test := range map[string]struct {
		config sim.Config
		plan   Plan
		want   string
	}{
		"exceeded":         {sim.Config{KVTokens: 4096}, Plan{}, schema.StatusOverCapacity},
		"summed":           {sim.Config{KVTokens: 4096, Engines: 2}, Plan{}, schema.StatusOK},
		"given":            {sim.Config{}, Plan{KVTokens: 8191}, schema.StatusOverCapacity},
		"exactly met":      {sim.Config{}, Plan{KVTokens: 8192}, schema.StatusOK},
		"ignored":          {sim.Config{KVTokens: 4096}, Plan{IgnoreCapacity: true}, schema.StatusOK},
		"unknown, so runs": {sim.Config{KVTokens: 4096, Dialect: sim.Dialect{NoMetrics: true}}, Plan{}, schema.StatusOK},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			test.plan.Points = []Point{cell(1536, 512, 4, 200*time.Millisecond)}
			if row := simulate(t, test.config).run(test.plan).Results[0]; row.Status != test.want {
				t.Errorf("got %s %q, want %s", row.Status, row.Warnings, test.want)
			}
		})
	}
}

func TestDecodeCellsThatDifferFromTheirName(t *testing.T) {
	timing := sim.Timing{Base: 20 * time.Millisecond}
	for warning, test := range map[string]struct {
		config sim.Config
		rate   float64
	}{
		"only 3 of 8 streams":   {sim.Config{MaxNumSeqs: 3}, 150},
		"prefix caching is off": {sim.Config{NoPrefixCaching: true}, 400},
		"each chunk counts":     {sim.Config{Dialect: sim.Dialect{NoUsage: true}}, 400},
	} {
		onFakeClock(t, warning, func(t *testing.T) {
			test.config.Timing = timing
			row := simulate(t, test.config).run(planOf(cell(256, 4096, 8, 2*time.Second))).Results[0]
			near(t, "rate", row.OutputTokS, test.rate, 0.02)
			near(t, "active", row.AvgActive, test.rate/50, 0.02)
			wantMention(t, row.Warnings, warning)
		})
	}
}

func TestDecodeStreamsStartAgainAndMayHaveTheirOwnPrompts(t *testing.T) {
	for prompts, distinct := range map[int]bool{1: false, 4: true} {
		synctest.Test(t, func(t *testing.T) {
			server := simulate(t, sim.Config{Fixed: &sim.Fixed{TTFT: 10 * time.Millisecond, PerToken: 10 * time.Millisecond}, TokensPerChunk: 3, Record: true})
			point := cell(256, 100, 4, 3500*time.Millisecond)
			point.DistinctPrompts = distinct
			row := server.run(planOf(point)).Results[0]
			near(t, "rate", row.OutputTokS, 400, 0.02)
			if sent := len(promptsOf(server, 256)); *row.Completed != 12 || sent != prompts {
				t.Errorf("%d completed on %d prompts, want 12 on %d", *row.Completed, sent, prompts)
			}
		})
	}
}

func TestDecodeWithUsageOnlyAtTheEnd(t *testing.T) {
	for name, output := range map[string]int{"cancelled": 4096, "finished": 150} {
		onFakeClock(t, name, func(t *testing.T) {
			config := sim.Config{Fixed: &sim.Fixed{TTFT: 10 * time.Millisecond, PerToken: 10 * time.Millisecond}, TokensPerChunk: 3}
			server := simulate(t, config, refusing("/v1/completions", "continuous_usage_stats"))
			row := server.run(planOf(cell(256, output, 4, 4*time.Second))).Results[0]
			near(t, "rate", row.OutputTokS, 400, 0.03)
			near(t, "per request", row.UserTokS, 100, 0.03)
			wantMention(t, row.Warnings, "only when a reply ends")
		})
	}
}

func TestCapacityFromAPageWithNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := simulate(t, sim.Config{}, answering("/metrics", 200, `vllm:cache_config_info{block_size="16",num_gpu_blocks="64"} 1.0`))
		plan := Plan{MetricsURL: "localhost:8000", Points: []Point{cell(1024, 8, 1, time.Second)}}
		wantMention(t, server.run(plan).Results[0].Warnings, "the server has 1024")
	})
}
