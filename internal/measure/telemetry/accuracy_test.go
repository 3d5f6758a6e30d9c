package telemetry

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sort"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"perfdb/runner"
	"perfdb/schema"
)

const (
	idleWatts  = 80
	tokensPerS = 1000
	tickS      = 0.01
	marginS    = 70 // of a draw, before and after its point
)

// A draw is a GPU's true power, in seconds from the start of a point.
type draw struct{ sums []float64 }

func newDraw(seconds float64, watts func(at float64) float64) draw {
	sums := []float64{1e6}
	for at := -float64(marginS); at < seconds+marginS; at += tickS {
		sums = append(sums, sums[len(sums)-1]+watts(at+tickS/2)*tickS)
	}
	return draw{sums}
}

func (d draw) joules(at float64) float64 {
	tick, part := math.Modf((at + marginS) / tickS)
	return d.sums[int(tick)]*(1-part) + d.sums[int(tick)+1]*part
}

func (d draw) watts(at float64) float64 { return (d.joules(at+tickS) - d.joules(at)) / tickS }

// A shape gives the load, from 0 to 1, over a point of so many seconds.
type shape func(random *rand.Rand, seconds float64) func(at float64) float64

var shapes = []shape{
	func(*rand.Rand, float64) func(float64) float64 { // steady
		return func(float64) float64 { return 0.8 }
	},
	func(random *rand.Rand, seconds float64) func(float64) float64 { // a ramp and a drain
		ramp, drain := seconds*random.Float64()/4, seconds*random.Float64()/3
		return func(at float64) float64 { return min(1, at/ramp, (seconds-at)/drain) }
	},
	func(random *rand.Rand, _ float64) func(float64) float64 { // a wave
		period, phase := 3+40*random.Float64(), random.Float64()
		return func(at float64) float64 { return 0.7 + 0.3*math.Sin(2*math.Pi*(at/period+phase)) }
	},
	func(random *rand.Rand, seconds float64) func(float64) float64 { // one step
		when, before, after := seconds*random.Float64(), random.Float64(), random.Float64()
		return func(at float64) float64 {
			if at < when {
				return before
			}
			return after
		}
	},
	func(random *rand.Rand, seconds float64) func(float64) float64 { // bursts
		var ends, levels []float64
		for at := 0.0; at <= seconds; {
			at += 2 * random.ExpFloat64()
			ends, levels = append(ends, at), append(levels, 0.4+0.6*random.Float64())
		}
		return func(at float64) float64 { return levels[sort.SearchFloat64s(ends, at)] }
	},
}

// randomDraw has a warm-up that ends just before the point in one case of two.
func randomDraw(random *rand.Rand, seconds float64) draw {
	load := shapes[random.IntN(len(shapes))](random, seconds)
	warmUp := float64(random.IntN(2)) * random.Float64()
	return newDraw(seconds, func(at float64) float64 {
		noise := 1 + 0.02*random.NormFloat64()
		switch {
		case at < 0:
			return (idleWatts + 600*warmUp) * noise
		case at > seconds:
			return idleWatts * noise
		}
		return (idleWatts + 600*load(at)) * noise
	})
}

// A fakeExporter shows a draw as it was at its last refresh.
type fakeExporter struct {
	draw            draw
	start           time.Time
	refreshS, phase float64
	lateS           float64 // how old a value is when it appears
	latency         time.Duration
	edit            func(at float64, v *values) error
}

func (f fakeExporter) source() source {
	return &exporter{address: "http://node", scrape: func(context.Context) ([]gpuReport, int, error) {
		time.Sleep(f.latency / 2)
		now := time.Since(f.start).Seconds()
		time.Sleep(f.latency / 2)
		at := (math.Floor(now/f.refreshS-f.phase)+f.phase)*f.refreshS - f.lateS
		gpu := gpuReport{device{key: "0", board: "0", index: "0", averagesPower: true, mayBeLate: f.lateS > 0}, noValues}
		gpu.joules = f.draw.joules(at)
		gpu.watts = f.draw.joules(at) - f.draw.joules(at-1)
		if f.edit != nil {
			if err := f.edit(now, &gpu.values); err != nil {
				return nil, 0, err
			}
		}
		return []gpuReport{gpu}, 0, nil
	}}
}

func withoutCounter(_ float64, v *values) error {
	v.joules = unknown
	return nil
}

// A fakeSMI reports a draw as it is at each tick.
type fakeSMI struct {
	draw  draw
	start time.Time
}

func (*fakeSMI) String() string { return "nvidia-smi" }

func (f *fakeSMI) watch(ctx context.Context, _ <-chan struct{}, tell func(report)) {
	for ctx.Err() == nil {
		gpu := gpuReport{device{key: "0", board: "0", index: "0"}, noValues}
		gpu.watts = f.draw.watts(time.Since(f.start).Seconds())
		tell(report{asked: time.Now(), answered: time.Now(), isFresh: true, gpus: []gpuReport{gpu}})
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
}

// A measured point is what a sampler made of a load that lasted so long.
type measured struct {
	schema.Result
	samples []schema.Sample
	delay   time.Duration
}

func samplerOf(target Target, sources ...source) *sampler {
	return &sampler{sources: sources, target: target, isMute: map[source]bool{}}
}

// measure plays a point that ends at a time, and whose window is its last so many seconds.
func measure(ctx context.Context, s runner.Sampler, end time.Time, seconds float64, window runner.Window) (m measured) {
	began := time.Now()
	s.Prepare(ctx)
	start := time.Now()
	s.Start(ctx, start)
	time.Sleep(time.Until(end))
	stop := time.Now()
	m.samples = s.Stop(ctx)
	m.delay = start.Sub(began) + time.Since(stop)
	m.OutputTokS = new(float64(tokensPerS))
	window.From, window.To = end.Add(-duration(seconds)), end
	s.(runner.WindowSampler).SetWindow(window)
	s.Explain(&m.Result)
	return m
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// With PERFDB_DRILLS=1, these shares of 200 simulated points a cell get a figure (of 40 in
// the late rows, which are dcgm-exporter 3). docs/energy.md quotes a few.
//
//	Source        Refresh  10 s  30 s  1 min  5 min  20 min  Worst error
//	Counter       0.1 s    99%   100%  100%   100%           2.3%
//	Counter       1 s      26%   96%   99%    100%           2.5%
//	Counter       30 s     0%    0%    1%     15%    97%     2.2%
//	Late counter  0.1 s    100%  100%  100%   100%           1.8%
//	Late counter  1 s      0%    67%   100%   100%           2.2%
//	Late counter  30 s                        0%     40%     2.1%
//	Power alone   0.1 s    10%   90%   99%    100%           2.0%
//	Power alone   1 s      0%    11%   41%    95%            1.2%
//	Power alone   30 s     0%    0%    0%     0%
//	nvidia-smi    0.2 s    82%   97%   100%   100%           2.5%
func TestEnergyIsTrueOrAbsentWithTheRemedy(t *testing.T) {
	cases := []struct {
		kind     string
		refreshS float64
		enough   float64 // the seconds that the remedy asks for, at which most points must get a figure
	}{
		{"counter", 0.1, 10}, {"counter", 1, 30}, {"counter", 30, 1200},
		{"power", 0.1, 60}, {"power", 1, math.Inf(1)}, {"power", 30, math.Inf(1)}, {"nvidia-smi", 0.2, 30},
		{"late counter", 0.1, 30}, {"late counter", 1, 60}, {"late counter", 30, 2400},
	}
	for seed, c := range cases {
		lengths, trials := drillOf(c.kind, c.refreshS)
		random := rand.New(rand.NewPCG(uint64(seed), 17))
		var shares []string
		worst, givenInAll := 0.0, 0
		for _, seconds := range lengths {
			given := 0
			for range trials {
				if off, exists := tryOne(t, random, c.kind, c.refreshS, seconds*(1+random.Float64()/10)); exists {
					given++
					worst = max(worst, off)
				}
			}
			if seconds >= c.enough && 5*given < 4*trials {
				t.Errorf("%s every %g s: only %d of %d points of %g s have a figure", c.kind, c.refreshS, given, trials, seconds)
			}
			shares = append(shares, fmt.Sprintf("%g s: %d%%", seconds, 100*given/trials))
			givenInAll += given
		}
		if worst > 0.03 || givenInAll == 0 && c.refreshS < 30 {
			t.Errorf("%s every %g s: %d figures, the worst %.1f%% off", c.kind, c.refreshS, givenInAll, 100*worst)
		}
		t.Logf("%s every %g s: at worst %.2f%% off; given at %s", c.kind, c.refreshS, 100*worst, strings.Join(shares, ", "))
	}
}

// drillOf returns the seconds that points last, and how many to try of each.
func drillOf(kind string, refreshS float64) (lengths []float64, trials int) {
	isLate := strings.HasPrefix(kind, "late")
	lengths = []float64{3, 10, 30, 60, 300}
	switch {
	case refreshS == 30 && isLate:
		lengths = []float64{300, 1200, 2400}
	case refreshS == 30 && kind == "counter":
		lengths = append(lengths, 1200)
	}
	switch {
	case os.Getenv("PERFDB_DRILLS") == "":
		return lengths, 5
	case isLate:
		return lengths, 40
	}
	return lengths, 200
}

// tryOne returns how far the figure of a random point is from the truth.
func tryOne(t *testing.T, random *rand.Rand, kind string, refreshS, seconds float64) (off float64, exists bool) {
	truth := randomDraw(random, seconds)
	window := seconds
	if random.IntN(4) == 0 { // the decode phase leaves out its beginning
		window *= 0.95
	}
	synctest.Test(t, func(t *testing.T) {
		fake := fakeExporter{draw: truth, refreshS: refreshS, phase: random.Float64(), latency: duration(0.02 * random.Float64())}
		fake.start = time.Now().Add(fake.latency)
		if strings.HasPrefix(kind, "late") {
			fake.lateS = refreshS * random.Float64()
		}
		if strings.HasSuffix(kind, "power") {
			fake.edit = withoutCounter
		}
		from := fake.source()
		if kind == "nvidia-smi" {
			from = &fakeSMI{truth, fake.start}
		}
		m := measure(t.Context(), samplerOf(Target{Count: 1}, from), fake.start.Add(duration(seconds)), window, runner.Window{})
		if m.delay > longestWait+3*fake.latency {
			t.Errorf("the point was delayed by %s", m.delay)
		}
		if m.JoulesPerOutputToken == nil {
			remedy := map[bool]string{true: "-c 1000", false: "make it longer"}[refreshS == 30]
			if !slices.ContainsFunc(m.Warnings, func(text string) bool { return strings.Contains(text, remedy) }) {
				t.Errorf("%s every %g s, %.0f s: no figure, and the warnings %q lack %q", kind, refreshS, seconds, m.Warnings, remedy)
			}
			return
		}
		want := (truth.joules(seconds) - truth.joules(seconds-window)) / (tokensPerS * window)
		off, exists = math.Abs(*m.JoulesPerOutputToken/want-1), true
	})
	return off, exists
}
