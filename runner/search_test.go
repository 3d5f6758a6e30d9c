package runner

import (
	"testing"
	"testing/synctest"
	"time"

	"perfdb/internal/sim"
)

func TestBracketFindsEveryAnswerInFewSteps(t *testing.T) {
	for _, start := range []float64{1, 3, searchStart, 63, 1000, MaxConcurrency} {
		for answer := 0.0; answer < 3000; answer++ {
			b, steps := bracket{whole: true, least: 1, most: MaxConcurrency}, 0
			for load, more := start, true; more; load, more = b.next() {
				steps++
				b.record(load, load <= answer)
			}
			if b.held > answer || b.held*1.04 < answer || answer < 64 && steps > 12 {
				t.Fatalf("from %g: found %g for %g in %d steps", start, b.held, answer, steps)
			}
		}
	}
}

func TestFindMaxConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := simulate(t, sim.Config{Timing: sim.Timing{Base: 5 * time.Millisecond, PerSeq: time.Millisecond}})
		plan := Plan{FindMax: true, SLO: mustRules(t, "tpot_p50_ms<=28.5"), Points: []Point{closed(16, 12, 0, 4)}}
		got := server.run(plan)
		answers := Answers(got.Results, plan.SLO)
		if len(answers) != 1 || *answers[0].Best.Concurrency != 23 || *answers[0].Broken.Concurrency != 24 {
			t.Fatalf("got %+v", answers)
		}

		rest := &rows{}
		if err := server.mustPrepare(plan).Run(t.Context(), rest, Options{Finished: got.Results[:2]}); err != nil {
			t.Fatal(err)
		}
		if len(rest.Results) != len(got.Results)-2 || rest.Results[0].Point != 2 || rest.Results[0].WorkloadID != got.Results[2].WorkloadID {
			t.Errorf("the resumed search took %d of %d points, from %+v", len(rest.Results), len(got.Results), rest.Results[0].Position)
		}

		plan.SLO = mustRules(t, "tpot_p50_ms<=1")
		if none := Answers(server.run(plan).Results, plan.SLO)[0]; none.Best != nil || *none.Broken.Concurrency != 1 {
			t.Errorf("an impossible SLO gave %+v", none)
		}
	})
}

func TestFindMaxRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		point := closed(16, 10, 0, 0)
		point.Rate, point.Arrival = 10, ArrivalConstant
		plan := Plan{FindMax: true, SLO: mustRules(t, "ttft_p99_ms<=60"), Points: []Point{point}}
		best := Answers(simulate(t, servesThirtyFive()).run(plan).Results, plan.SLO)[0].Best
		near(t, "rate", best.Rate, 35, 0.04)
	})
}
