package runner

import (
	"math"
	"time"

	"perfdb/runner/internal/load"
)

// A dial is how a search varies the load of one point. Its values may be in any
// unit, as long as the workload's rate or concurrency is proportional to them.
type dial struct {
	start, least, most float64
	whole              bool // it takes no fractions
	// at returns the point at a value, with its defaults.
	at func(value float64) Point
	// count, if set, finds the field that says how much a point sends, by which it
	// is made longer. Without it, a point is confirmed by offering it again.
	count      func(*Point) *int
	perArrival float64 // how much of that count one arrival of a rate is
	// byChance means that arrivals or lengths are drawn, so that a point may be lucky.
	byChance bool
	// defaultLength means that the user has not said how long a point is.
	defaultLength bool

	seeds map[int]uint64 // those chosen so far, by count
}

func requestsOf(p *Point) *int { return &p.Requests }

// A rate this far below the start that still breaks the SLO will not be cured
// by less, and each halving takes longer.
const lowestRateShare = 1.0 / 32

// rateDial raises the count with the rate, since too few requests would pass any SLO.
func rateDial(start Point, count func(*Point) *int) *dial {
	at := func(rate float64) Point {
		p := start
		*count(&p) = max(*count(&p), int(float64(*count(&p))*rate/p.Rate))
		p.Rate = rate
		return p.WithDefaults()
	}
	lengthsVary := start.input().Varies() || start.output().Varies() || start.readsFile()
	return &dial{
		start: start.Rate, least: max(start.Rate*lowestRateShare, minRate), most: maxRate, at: at, count: count,
		byChance:      start.Arrival != ArrivalConstant || lengthsVary,
		defaultLength: *count(&start) == 0 && start.Duration == 0,
		perArrival:    1,
		seeds:         map[int]uint64{},
	}
}

// concurrencyDial keeps the count at two waves or more.
func concurrencyDial(start Point, count func(*Point) *int) *dial {
	at := func(streams float64) Point {
		p := start
		p.Concurrency = int(streams)
		if *count(&p) > 0 {
			*count(&p) = max(*count(&p), 2*p.Concurrency)
		}
		return p.WithDefaults()
	}
	return &dial{start: float64(start.Concurrency), least: 1, most: MaxConcurrency, whole: true, at: at, count: count}
}

// longer makes a point from at so many times as long.
func (d *dial) longer(p Point, times float64) Point {
	if d.count == nil || times <= 1 {
		return p
	}
	*d.count(&p) = int(min(math.Round(float64(*d.count(&p))*times), math.MaxInt32))
	p.Duration = time.Duration(float64(p.Duration) * times)
	return p.WithDefaults()
}

// So many arrivals are typical whatever their seed.
const typicalAnyway = 20_000

// seed returns the seed for a point from at: where chance plays a part, one that makes the point typical.
func (d *dial) seed(p Point, planned uint64) uint64 {
	if !d.byChance || *d.count(&p) >= typicalAnyway {
		return planned
	}
	p.Requests = int(math.Ceil(float64(*d.count(&p)) / d.perArrival))
	p.Rate = 1
	if _, known := d.seeds[p.Requests]; !known {
		d.seeds[p.Requests] = load.TypicalSeed(func(seed uint64) (load.Schedule, func(int) float64) {
			return p.arrivals(seed), (&generator{point: p, seed: seed}).size
		}, planned)
	}
	return d.seeds[p.Requests]
}

// seconds is how long the arrivals of a point with a rate last.
func (d *dial) seconds(p Point) float64 { return float64(*d.count(&p)) / d.perArrival / p.Rate }

// round gives a value that reads well.
func (d *dial) round(value float64) float64 {
	if d.whole {
		return math.Round(value)
	}
	return threeDigits(value)
}

func threeDigits(value float64) float64 {
	scale := math.Pow(10, 2-math.Floor(math.Log10(value)))
	return math.Round(value*scale) / scale
}
