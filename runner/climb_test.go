package runner

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"perfdb/schema"
)

type scenario struct {
	name   string
	server queue
	output Length
	tight  string // the metric of a tight SLO
}

func varied(tokens int) Length {
	return Length{Tokens: tokens, Shape: ShapeLognormal, StdDev: float64(tokens) / 2, Min: 2}
}

var scenarios = []scenario{
	{"one slot", queue{slots: 1, base: 2.5}, Length{Tokens: 10}, "ttft_p90_ms"},
	{"8 slots", queue{slots: 8, base: 20}, Length{Tokens: 10}, "ttft_p99_ms"},
	{"8 slots, varied replies", queue{slots: 8, base: 10}, varied(40), "ttft_p99_ms"},
	{"batching", queue{slots: 64, base: 5, perSeq: 0.1, prefill: 5}, varied(128), "ttft_p99_ms"},
	{"batching, long replies", queue{slots: 256, base: 10, perSeq: 0.05, prefill: 20}, Length{Tokens: 1024}, "tpot_p50_ms"},
	{"batching, 32 slots", queue{slots: 32, base: 5, perSeq: 0.2, prefill: 2}, varied(100), "e2e_p50_ms"},
	{"no limit on the batch", queue{slots: 1 << 20, base: 5, perSeq: 0.2, prefill: 2}, varied(100), "e2e_p50_ms"},
}

// target returns an SLO and the highest rate that holds it for good. A loose one
// leaves the server's capacity. A tight one is what a very long point shows at 80% of that.
func (s scenario) target(t *testing.T, arrival string, tight bool, requests int) ([]schema.Rule, float64) {
	capacity := s.server.capacity(s.output)
	if !tight {
		return mustRules(t, "e2e_p99_ms<=3600000"), capacity
	}
	rate := 0.8 * capacity
	row := s.server.serve(Point{Output: s.output, Rate: rate, Arrival: arrival, Requests: requests}.WithDefaults(), 0)
	rules := mustRules(t, s.tight+"<=1")
	rules[0].Bound, _ = rules[0].Metric.Of(&row)
	if s.server.perSeq == 0 && s.output.Shape == "" && arrival == ArrivalConstant { // nothing waits below the capacity
		rules[0].Bound *= 1.5
		return rules, capacity
	}
	return rules, rate
}

// search starts anywhere from an eighth of the truth to twice it.
func (s scenario) search(arrival string, rules []schema.Rule, truth float64, seed uint64) []schema.Result {
	rate := threeDigits(truth * math.Exp2(4*rand.New(rand.NewPCG(seed, 2)).Float64()-3))
	start := Point{Output: s.output, Rate: rate, Arrival: arrival}
	var rows []schema.Result
	c := climb{dial: kindOf(start).dial(start), rules: rules}
	c.measure = func(p Point, step string) (schema.Result, error) {
		row := s.server.serve(p, c.dial.seed(p, seed))
		row.SearchStep = step
		rows = append(rows, row)
		return row, nil
	}
	_ = c.from(rate, 0)
	return rows
}

// A score counts searches by where their answers fell.
type score struct{ searches, above, within, seconds float64 }

func (s *score) add(rows []schema.Result, rules []schema.Rule, truth float64) {
	s.searches++
	for _, row := range rows {
		s.seconds += *row.DurationS
	}
	best := Answers(rows, rules)[0].Best
	if best != nil && *best.Rate > truth {
		s.above++
	}
	if best != nil && math.Abs(*best.Rate/truth-1) <= 0.1 {
		s.within++
	}
}

func (s score) String() string {
	return fmt.Sprintf("%.0f searches, %.1f%% above the truth, %.1f%% within 10%%, %.0f s each",
		s.searches, 100*s.above/s.searches, 100*s.within/s.searches, s.seconds/s.searches)
}

// With PERFDB_DRILLS=1 this gives the figures of docs/capacity.md. The method was developed on seeds under 1000.
func TestRateOfSearchesThatMissAKnownCapacity(t *testing.T) {
	t.Parallel()
	servers, seeds, truthRequests := scenarios[1:2], 2, 40_000
	if os.Getenv("PERFDB_DRILLS") == "1" {
		servers, seeds, truthRequests = scenarios, 20, 200_000
	}
	if trials, err := strconv.Atoi(os.Getenv("PERFDB_TRIALS")); err == nil {
		seeds *= trials
	}
	var all score
	for _, s := range servers {
		for _, arrival := range []string{ArrivalPoisson, ArrivalConstant} {
			for _, tight := range []bool{false, true} {
				rules, truth := s.target(t, arrival, tight, truthRequests)
				var own score
				for range seeds {
					rows := s.search(arrival, rules, truth, 1000+uint64(all.searches))
					own.add(rows, rules, truth)
					all.add(rows, rules, truth)
				}
				t.Logf("%s, %s, tight %t: %v", s.name, arrival, tight, own)
			}
		}
	}
	t.Logf("in all: %v", all)
	if all.above > 0.02*all.searches || all.within < 0.9*all.searches {
		t.Errorf("got %v; want at most 2%% above and 90%% within", all)
	}
}

func TestAServerThatSlowsEveryStreamIsNeverOverrated(t *testing.T) {
	t.Parallel()
	s := scenario{server: queue{slots: 1 << 20, base: 5, perSeq: 0.2, prefill: 2}, output: Length{Tokens: 100}}
	rules, truth := s.target(t, ArrivalConstant, false, 0)
	for seed := range uint64(3) {
		best := Answers(s.search(ArrivalConstant, rules, truth, seed), rules)[0].Best
		if best == nil || *best.Rate > truth || *best.Rate < 0.7*truth {
			t.Errorf("seed %d found %+v for a capacity of %.1f", seed, best, truth)
		}
	}
}
