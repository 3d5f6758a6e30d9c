package judge

import (
	"math"
	"math/rand/v2"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// A batcher is a server that steps through all its streams together, on a made-up clock.
type batcher struct {
	concurrency, requests int
	rate                  float64 // a second; 0 is a closed loop
	input, output         float64
	lengthCV              float64
	// A busy machine's slowness drifts, and scatters by this much.
	busy float64
}

type batched struct {
	schema.Request
	left int
}

// serve returns the requests of one launch, and its output throughput.
func (b batcher) serve(random *rand.Rand, runID string) (done []schema.Request, throughput float64) {
	const driftMS = 20_000
	length := func(mean float64) *int { return new(max(1, int(mean*math.Exp(b.lengthCV*random.NormFloat64())))) }
	var open []*batched
	var now, due, tokens float64
	slowness := b.busy * random.NormFloat64()
	for sent := 0; len(done) < b.requests; {
		if len(open) == 0 {
			now = max(now, due)
		}
		for ; sent < b.requests && len(open) < b.concurrency && due <= now; sent++ {
			r := schema.Request{RunID: runID, Status: schema.StatusOK, StartMS: new(now)}
			r.InputTokens, r.OutputTokens = length(b.input), length(b.output)
			open = append(open, &batched{r, *r.OutputTokens})
			if b.rate > 0 {
				due += 1000 * random.ExpFloat64() / b.rate
			}
		}

		// A step reads one waiting prompt, and gives each started stream a token.
		step := 8.0
		var served []*batched
		for _, r := range open {
			served = append(served, r)
			step += 0.3 + 1e-4*float64(*r.InputTokens)
			if r.TTFT == nil {
				step += 0.05 * float64(*r.InputTokens)
				break
			}
		}
		kept := math.Exp(-step / driftMS)
		slowness = kept*slowness + b.busy*math.Sqrt(1-kept*kept)*random.NormFloat64()
		now += step * math.Exp(slowness)

		var still []*batched
		for _, r := range served {
			if r.TTFT == nil {
				r.TTFT = new(now - *r.StartMS)
			}
			tokens++
			r.left--
			if r.left > 0 {
				still = append(still, r)
				continue
			}
			r.E2E = new(now - *r.StartMS)
			done = append(done, r.Request)
		}
		open = append(still, open[len(served):]...)
	}
	return done, 1000 * tokens / now
}

// twoLaunches compares two launches of one batcher, with their requests and without.
func (b batcher) twoLaunches(l *lab) (with, without Row) {
	var diary rowtest.Diary
	var options CompareOptions
	sides := []schema.Selection{diary.Select("name=a"), diary.Select("name=b")}
	for _, side := range sides {
		requests, throughput := b.serve(l.random, side.Rows[0].RunID)
		side.Rows[0].OutputTokS = &throughput
		options.Paces.Add(requests...)
		options.Paces.EndRun()
	}
	return l.compare(sides[0], sides[1], options).Rows[0], l.compare(sides[0], sides[1], CompareOptions{}).Rows[0]
}

// The noise stayed at 4% in all of 200 comparisons under each load.
func TestRateOfASteadyMachineKeepingItsNoise(t *testing.T) {
	for name, b := range map[string]batcher{
		"one stream":            {concurrency: 1, requests: 16, input: 128, output: 64},
		"a closed loop":         {concurrency: 16, requests: 160, input: 128, output: 64},
		"mostly ramp and drain": {concurrency: 64, requests: 150, input: 4096, output: 64},
		"lengths that vary":     {concurrency: 16, requests: 100, input: 1024, output: 64, lengthCV: 0.8},
		"bursts of arrivals":    {concurrency: 256, requests: 100, input: 1024, output: 64, rate: 8},
		"a queue that grows":    {concurrency: 256, requests: 150, input: 1024, output: 64, rate: 20},
		"prefill":               {concurrency: 1, requests: 20, input: 4096, output: 1},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			var kept rate
			for range trials(20) {
				with, _ := b.twoLaunches(l)
				kept.add(*with.NoisePct < 4.1 && with.UnsteadyPct == nil)
			}
			l.want("the noise stays at 4%", kept, 95, 100)
		})
	}
}

// Of 1,000 comparisons of a setup with itself, 60% got a verdict without the requests, and 30% with them.
//
// On vLLM 0.10.2 on two busy CPU cores, the false verdicts on throughput fell from 106 to 34 of 120
// pairs (64→32, c=8), on which the factor of stats.OfUnsteadiness was chosen. In a later set
// (64→64, c=16) they fell from 53 to 12 of 66. On any of the four metrics, they fell from 108 to 43
// and from 56 to 13.
func TestRateOfFalseVerdictsOnABusyMachine(t *testing.T) {
	l := newLab(t)
	b := batcher{concurrency: 16, requests: 160, input: 128, output: 64, busy: 0.15}
	var with, without, told rate
	for range trials(100) {
		informed, blind := b.twoLaunches(l)
		with.add(informed.Verdict != Inconclusive)
		without.add(blind.Verdict != Inconclusive)
		told.add(informed.UnsteadyPct != nil)
	}
	l.want("without the requests", without, 50, 100)
	l.want("with them", with, 0, 35)
	l.want("called unsteady", told, 80, 100)
}
