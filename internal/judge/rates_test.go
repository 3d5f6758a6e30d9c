package judge

import (
	"fmt"
	"hash/crc64"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/perf/benchmath"

	"perfdb/schema"
)

// The tests in this file measure the error rates that docs/statistics.md gives.
// They are seeded by their names. PERFDB_TRIALS=10 runs ten times the trials.

// A lab makes up launches with log-normal noise between them.
type lab struct {
	*testing.T
	random   *rand.Rand
	launches int
}

func newLab(t *testing.T) *lab {
	t.Parallel()
	return &lab{T: t, random: rand.New(rand.NewPCG(crc64.Checksum([]byte(t.Name()), crc64.MakeTable(crc64.ISO)), 0))}
}

func trials(usual int) int {
	times, _ := strconv.Atoi(os.Getenv("PERFDB_TRIALS"))
	return usual * max(times, 1)
}

// A setup is what a lab launches.
type setup struct {
	name     string
	cv       float64
	change   float64 // of the true speed: -0.05 is a 5% drop
	points   int     // 0 is 1
	together bool    // one launch moves all of its points alike
}

func (l *lab) launch(s setup, n int) schema.Selection {
	rows := make([]schema.Result, 0, n*max(s.points, 1))
	for range n {
		l.launches++
		id, shared := strconv.Itoa(l.launches), l.random.NormFloat64()
		draw := func(level float64) *float64 {
			if !s.together {
				shared = l.random.NormFloat64()
			}
			return new(level * math.Exp(s.cv*shared))
		}
		for point := range max(s.points, 1) {
			var row schema.Result
			row.RunID, row.LaunchID, row.Name, row.StartedAt = id, id, s.name, time.Unix(int64(l.launches), 0)
			row.Model, row.WorkloadID, row.Concurrency, row.Status = "m", strconv.Itoa(point), new(point+1), schema.StatusOK
			row.OutputTokS = draw(1000 * (1 + s.change))
			row.TTFTP50, row.TTFTP99, row.TPOTP50 = draw(100), draw(300), draw(10)
			rows = append(rows, row)
		}
	}
	return schema.Selection{Ref: s.name, Rows: rows}
}

var onlyThroughput = []schema.Metric{outputThroughput.Metric}

func (l *lab) compare(a, b schema.Selection, options CompareOptions) *Comparison {
	c, err := Compare([]schema.Selection{a, b}, options)
	if err != nil {
		l.Fatal(err)
	}
	return c
}

// benchstatFindsWorse applies benchstat's test to each point and metric, as benchstat does.
func benchstatFindsWorse(a, b schema.Selection, measures ...measure) bool {
	as, bs := pointsOf(a.Rows), pointsOf(b.Rows)
	for i := range as {
		for _, m := range measures {
			before := benchmath.NewSample(averages(as[i].launches(m)), &benchmath.DefaultThresholds)
			after := benchmath.NewSample(averages(bs[i].launches(m)), &benchmath.DefaultThresholds)
			if test := benchmath.AssumeNothing.Compare(before, after); test.P <= test.Alpha &&
				m.direction(benchmath.AssumeNothing.Summary(after, 0.95).Center-benchmath.AssumeNothing.Summary(before, 0.95).Center) == Worse {
				return true
			}
		}
	}
	return false
}

// A rate counts how often something happens.
type rate struct{ hits, total int }

func (r *rate) add(hit bool) {
	if r.total++; hit {
		r.hits++
	}
}

func (r rate) pct() float64 { return 100 * float64(r.hits) / float64(r.total) }

func (r rate) String() string { return fmt.Sprintf("%.1f%% of %d", r.pct(), r.total) }

func (l *lab) want(what string, r rate, low, high float64) {
	l.Helper()
	if l.Logf("%s: %v", what, r); !(r.pct() >= low && r.pct() <= high) {
		l.Errorf("%s: %v, want %g%% to %g%%", what, r, low, high)
	}
}

// Measured noise has no scale, so beyond 3 launches one CV stands for all.
func TestRateOfFalseVerdictsInOneTest(t *testing.T) {
	for n := 1; n <= 10; n++ {
		for _, cv := range []float64{0.01, 0.02, 0.04} {
			if n > 3 && cv < 0.04 && trials(1) == 1 {
				continue
			}
			t.Run(fmt.Sprintf("n=%d,cv=%g", n, cv), func(t *testing.T) {
				newLab(t).oneTest(n, cv)
			})
		}
	}
}

func (l *lab) oneTest(n int, cv float64) {
	var worse, covered, peer rate
	for range trials(int(75_000 * cv)) {
		a, b := l.launch(setup{name: "a", cv: cv}, n), l.launch(setup{name: "b", cv: cv}, n)
		row := l.compare(a, b, CompareOptions{Metrics: onlyThroughput}).Rows[0]
		// With the sides swapped, better is worse, so each trial counts as two.
		worse.add(row.Verdict == Worse)
		worse.add(row.Verdict == Better)
		if !row.Provisional {
			covered.add(*row.LowPct <= 0 && *row.HighPct >= 0)
		}
		if trials(1) > 1 {
			peer.add(benchstatFindsWorse(a, b, outputThroughput))
		}
	}
	if l.want("worse", worse, 0, 3); n >= 3 {
		l.want("interval covers", covered, 93, 97)
	}
	if peer.total > 0 {
		l.Log("benchstat:", peer)
	}
}

func TestRateOfFalseVerdictsWithHistory(t *testing.T) {
	for _, n := range []int{1, 3} {
		t.Run(fmt.Sprint("n=", n), func(t *testing.T) {
			l := newLab(t)
			var worse, covered rate
			for range trials(5000) {
				history := l.launch(setup{name: "past", cv: 0.03}, 20).Rows
				a, b := l.launch(setup{name: "a", cv: 0.03}, n), l.launch(setup{name: "b", cv: 0.03}, n)
				row := l.compare(a, b, CompareOptions{Metrics: onlyThroughput, History: history}).Rows[0]
				worse.add(row.Verdict == Worse)
				worse.add(row.Verdict == Better)
				covered.add(!row.Provisional && *row.LowPct <= 0 && *row.HighPct >= 0)
			}
			l.want("worse", worse, 0, 3)
			l.want("interval covers", covered, 93, 97)
		})
	}
}

func TestRateOfFalseGatesIn100Tests(t *testing.T) {
	for _, n := range []int{1, 3, 5} {
		t.Run(fmt.Sprint("n=", n), func(t *testing.T) {
			l := newLab(t)
			var failed, covered, peer rate
			for range trials(200) {
				a, b := l.launch(setup{name: "a", cv: 0.04, points: 25}, n), l.launch(setup{name: "b", cv: 0.04, points: 25}, n)
				c := l.compare(a, b, CompareOptions{Gate: true})
				failed.add(!c.Gate.Passed)
				failed.add(slices.ContainsFunc(c.Rows, func(r Row) bool { return r.Verdict == Better }) ||
					slices.ContainsFunc(c.Overall, func(o Overall) bool { return o.Verdict == Better }))
				for _, overall := range c.Overall {
					covered.add(*overall.LowPct <= 0 && *overall.HighPct >= 0)
				}
				peer.add(benchstatFindsWorse(a, b, defaultMeasures(schema.Workload{})...))
			}
			if l.want("exit 3", failed, 0, 3.5); n >= 3 {
				l.want("the geometric mean's interval covers", covered, 93, 97)
			}
			t.Log("benchstat:", peer)
		})
	}
}

func TestRateOfFindingADrop(t *testing.T) {
	for name, c := range map[string]struct {
		n, history int
		atLeast    float64
	}{"3 against 3 with history": {3, 20, 80}, "5 against 5": {5, 0, 90}} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			var found, covered, peer rate
			for range trials(1500) {
				history := l.launch(setup{name: "past", cv: 0.02}, c.history).Rows
				a, b := l.launch(setup{name: "a", cv: 0.02}, c.n), l.launch(setup{name: "b", cv: 0.02, change: -0.05}, c.n)
				row := l.compare(a, b, CompareOptions{Metrics: onlyThroughput, History: history}).Rows[0]
				found.add(row.Verdict == Worse)
				covered.add(*row.LowPct <= -5 && *row.HighPct >= -5)
				peer.add(benchstatFindsWorse(a, b, outputThroughput))
			}
			l.want("found", found, c.atLeast, 100)
			l.want("interval covers", covered, 93, 97)
			t.Log("benchstat:", peer)
		})
	}
}

func TestRateOfFindingADropAtAllPoints(t *testing.T) {
	for _, together := range []bool{false, true} {
		t.Run(fmt.Sprint("points move together=", together), func(t *testing.T) {
			l := newLab(t)
			var failed, peer rate
			for range trials(500) {
				a := l.launch(setup{name: "a", cv: 0.02, points: 25, together: together}, 1)
				b := l.launch(setup{name: "b", cv: 0.02, points: 25, together: together, change: -0.15}, 1)
				failed.add(!l.compare(a, b, CompareOptions{Metrics: onlyThroughput, Gate: true}).Gate.Passed)
				peer.add(benchstatFindsWorse(a, b, outputThroughput))
			}
			l.want("exit 3", failed, 85, 100)
			t.Log("benchstat:", peer)
		})
	}
}

// failures derives a baseline and adds whether each new run fails it.
func (l *lab) failures(to *rate, past, next schema.Selection, metrics []schema.Metric) {
	baseline, err := NewBaseline(past, BaselineOptions{Metrics: metrics})
	if err != nil {
		l.Fatal(err)
	}
	for _, rows := range next.Runs() {
		to.add(!Gate{Baseline: baseline}.Check(schema.Selection{Rows: rows}).Passed)
	}
}

func TestRateOfFalseAlarmsOfABaseline(t *testing.T) {
	for _, n := range []int{5, 10, 30} {
		for _, cv := range []float64{0.01, 0.03} {
			for name, metrics := range map[string][]schema.Metric{"1 limit": onlyThroughput, "4 limits": nil} {
				t.Run(fmt.Sprintf("n=%d,cv=%g,%s", n, cv, name), func(t *testing.T) {
					l := newLab(t)
					var alarms rate
					for range trials(1000) {
						l.failures(&alarms, l.launch(setup{cv: cv}, n), l.launch(setup{cv: cv}, 5), metrics)
					}
					l.want("false alarms", alarms, 0, 1.5)
				})
			}
		}
	}
}

func TestRateOfFindingASlowDrift(t *testing.T) {
	l := newLab(t)
	var failed rate
	for range trials(300) {
		var nights schema.Selection
		for night := range 40 {
			nights.Rows = append(nights.Rows, l.launch(setup{cv: 0.01, change: math.Pow(0.995, float64(night)) - 1}, 1).Rows...)
		}
		l.failures(&failed, schema.Selection{Rows: nights.Rows[:39]}, schema.Selection{Rows: nights.Rows[39:]}, onlyThroughput)
	}
	l.want("the last night fails", failed, 90, 100)
}

// With one stalled launch among ten, a drop of 10% at a noise of 2% was found 95.3% of the time.
func TestRateOfFindingADropDespiteAStall(t *testing.T) {
	l := newLab(t)
	var failed rate
	for range trials(1000) {
		past := l.launch(setup{cv: 0.02}, 10)
		*past.Rows[l.random.IntN(10)].OutputTokS *= 0.5
		l.failures(&failed, past, l.launch(setup{cv: 0.02, change: -0.1}, 1), onlyThroughput)
	}
	l.want("found", failed, 90, 100)
}

func (l *lab) changes(parts ...schema.Selection) (positions []int) {
	var all schema.Selection
	for _, part := range parts {
		all.Rows = append(all.Rows, part.Rows...)
	}
	history, err := NewHistory(all, nil)
	if err != nil {
		l.Fatal(err)
	}
	for _, change := range history.Changes {
		positions = append(positions, slices.IndexFunc(all.Rows, func(r schema.Result) bool { return r.RunID == change.RunID }))
	}
	return positions
}

func TestRateOfChangesInAFlatSeries(t *testing.T) {
	l := newLab(t)
	var reported rate
	for range trials(2000) {
		reported.add(len(l.changes(l.launch(setup{cv: 0.02}, 60))) > 0)
	}
	l.want("any change", reported, 0, 2)
}

func TestRateOfFindingAStep(t *testing.T) {
	l := newLab(t)
	var found rate
	for range trials(500) {
		positions := l.changes(l.launch(setup{cv: 0.02}, 30), l.launch(setup{cv: 0.02, change: -0.03}, 30))
		found.add(slices.ContainsFunc(positions, func(at int) bool { return at >= 25 && at <= 35 }))
	}
	l.want("found within 5 runs", found, 90, 100)
}
