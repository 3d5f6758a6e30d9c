package runner

import (
	"testing"
	"testing/synctest"
	"time"

	"perfdb/internal/sim"
	"perfdb/schema"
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

func servesForty() sim.Config {
	return sim.Config{MaxNumSeqs: 4, Timing: sim.Timing{Base: 50 * time.Millisecond}}
}

func atRate(rate float64, arrival string, duration time.Duration) Point {
	point := closed(16, 2, 0, 0)
	point.Rate, point.Arrival, point.Duration = rate, arrival, duration
	return point
}

func TestAGrowingQueueBreaksALooseSLO(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		server, rules := simulate(t, servesForty()), mustRules(t, "ttft_p99_ms<=2000")
		over := server.run(planOf(atRate(46.6, ArrivalPoisson, 0))).Results[0]
		if *over.TTFTP99 > 2000 || holds(&over, rules) {
			t.Errorf("46.6 a second has a TTFT p99 of %g, a growth of %g, and must break", *over.TTFTP99, *over.QueueGrowth)
		}
		plan := Plan{FindMax: true, SLO: rules, Points: []Point{atRate(30, ArrivalPoisson, 2*time.Second)}}
		got := server.run(plan).Results
		best := Answers(got, rules)[0].Best
		if *best.Rate > 40 || *best.Rate < 36 || best.SearchStep != schema.StepConfirm || *best.DurationS < 5**got[0].DurationS {
			t.Errorf("the answer is %g a second, from a %s of %g s", *best.Rate, best.SearchStep, *best.DurationS)
		}
	})
}

func TestAConfirmingPointThatBreaksLowersTheAnswer(t *testing.T) {
	var rows []schema.Result
	start := closed(16, 2, 16, 0)
	c := climb{dial: kindOf(start).dial(start), rules: mustRules(t, "ttft_p99_ms<=100")}
	c.measure = func(p Point, step string) (schema.Result, error) {
		row := schema.Result{Workload: p.Workload(Plan{})}
		row.Status, row.SearchStep, row.TTFTP99 = schema.StatusOK, step, new(2*float64(p.Concurrency))
		if p.Requests > 2*fewestWaves*p.Concurrency { // a cache that fills only in time
			*row.TTFTP99 *= 1.2
		}
		rows = append(rows, row)
		return row, nil
	}
	if err := c.from(16, 0); err != nil {
		t.Fatal(err)
	}
	best := Answers(rows, c.rules)[0].Best
	if *best.Concurrency > 41 || *best.Concurrency < 36 || best != &rows[len(rows)-1] {
		t.Errorf("short points hold up to 50 and long ones up to 41, and the answer is %d", *best.Concurrency)
	}
}

func TestASearchResumesAtAnyPointAndMayStartFromAnAnswer(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		server := simulate(t, sim.Config{MaxNumSeqs: 12, Timing: sim.Timing{Base: 10 * time.Millisecond}})
		plan := Plan{FindMax: true, SLO: mustRules(t, "ttft_p99_ms<=40"), Points: []Point{closed(16, 10, 4, 4)}}
		search := func(options Options) []schema.Result {
			got := &rows{}
			if err := server.mustPrepare(plan).Run(t.Context(), got, options); err != nil {
				t.Fatal(err)
			}
			return got.Results
		}
		whole := search(Options{})
		last := whole[len(whole)-1]
		rest := search(Options{Finished: whole[:len(whole)-1]})
		if len(rest) != 1 || rest[0].Position != last.Position || rest[0].SearchStep != schema.StepConfirm {
			t.Errorf("with only its confirming point left, the search measured %d points", len(rest))
		}
		if again := search(Options{Finished: whole}); len(again) > 0 {
			t.Errorf("a finished search measured %d more points", len(again))
		}
		near := search(Options{StartFrom: []schema.Workload{last.Workload}})
		if len(near) != 3 || near[0].WorkloadID != last.WorkloadID || *near[1].Concurrency != *last.Concurrency+1 {
			t.Errorf("from c=%d, the search took %d points, from %s to %s", *last.Concurrency, len(near), near[0].Label(), near[1].Label())
		}
	})
}

func TestOneUnluckyProbeDoesNotEndAConcurrencySearch(t *testing.T) {
	for _, from := range []int{1, 2, 16, 64} {
		for unlucky := range 8 {
			var rows []schema.Result
			start := closed(16, 2, from, 0)
			c := climb{dial: kindOf(start).dial(start), rules: mustRules(t, "ttft_p99_ms<=16")}
			c.measure = func(p Point, step string) (schema.Result, error) {
				row := schema.Result{Workload: p.Workload(Plan{})}
				row.Status, row.SearchStep, row.TTFTP99 = schema.StatusOK, step, new(float64(p.Concurrency))
				if len(rows) == unlucky && step == schema.StepProbe {
					*row.TTFTP99 = 1000
				}
				rows = append(rows, row)
				return row, nil
			}
			if err := c.from(float64(from), 0); err != nil {
				t.Fatal(err)
			}
			if best := Answers(rows, c.rules)[0].Best; best == nil || *best.Concurrency != 16 {
				t.Errorf("from c=%d, with probe %d unlucky, the answer is %+v", from, unlucky, best)
			}
		}
	}
}
