package judge

import (
	"cmp"
	"math"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// EqualSpeed is the throughput of two sides where each gives its users the same
// speed. It is read off their concurrency sweeps, between the measured points,
// and has no verdict.
type EqualSpeed struct {
	Ref             string  `json:"ref"`
	schema.Workload         // without a concurrency
	UserTokS        float64 `json:"user_tok_s"`
	Metric          string  `json:"metric"`
	Reference       float64 `json:"reference"`
	Candidate       float64 `json:"candidate"`
	ChangePct       float64 `json:"change_pct"`
}

func (c *comparer) addEqualSpeed() {
	m := outputThroughput
	if c.gpuCountsDiffer() || c.options.PerGPU {
		m = m.overGPUs()
	}
	as, curvesA := sweeps(c.reference.points, m)
	bs, curvesB := sweeps(c.candidate.points, m)
	for i, j := range c.pairing.match(as, bs) {
		if j < 0 {
			continue
		}
		a, b := curvesA[as[i].WorkloadID].frontier(), curvesB[bs[j].WorkloadID].frontier()
		a, b = a.withoutFlatEnd(), b.withoutFlatEnd()
		for _, speed := range sharedSpeeds(a, b) {
			if a.flat(a.segmentOf(speed)) || b.flat(b.segmentOf(speed)) {
				continue
			}
			c.EqualSpeed = append(c.EqualSpeed, EqualSpeed{
				Ref: c.candidate.Ref, Workload: as[i].Workload, UserTokS: speed, Metric: m.Name,
				Reference: a.at(speed), Candidate: b.at(speed), ChangePct: 100 * (b.at(speed)/a.at(speed) - 1),
			})
		}
	}
}

type tradeoff struct{ speed, throughput float64 }

type curve []tradeoff

// sweeps groups closed-loop points that differ only in concurrency. The shapes have no rows.
func sweeps(points []point, m measure) (shapes []point, curves map[string]curve) {
	curves = map[string]curve{}
	for _, p := range points {
		t := tradeoff{orZero(center(p.launches(userSpeed))), orZero(center(p.launches(m)))}
		if p.Concurrency == nil || p.Rate != nil || t.speed <= 0 || t.throughput <= 0 {
			continue
		}
		shape := p.Shape()
		if curves[shape.WorkloadID] == nil {
			shapes = append(shapes, point{Workload: shape})
		}
		curves[shape.WorkloadID] = append(curves[shape.WorkloadID], t)
	}
	return shapes, curves
}

// frontier keeps the points that no other beats on both counts, fastest for a user first.
func (c curve) frontier() curve {
	var best curve
	for _, t := range slices.SortedFunc(slices.Values(c), func(a, b tradeoff) int {
		return cmp.Or(cmp.Compare(b.speed, a.speed), cmp.Compare(b.throughput, a.throughput))
	}) {
		if len(best) == 0 || t.throughput > best[len(best)-1].throughput {
			best = append(best, t)
		}
	}
	return best
}

// flat reports whether speed per user hardly falls from point i-1 to point i.
// Reading throughput off there would magnify the noise in speed over fourfold.
func (c curve) flat(i int) bool {
	const mostMagnified = 4
	return math.Log(c[i].throughput/c[i-1].throughput) > mostMagnified*math.Log(c[i-1].speed/c[i].speed)
}

// withoutFlatEnd drops the light loads at which users do not yet slow each other down.
func (c curve) withoutFlatEnd() curve {
	for len(c) > 1 && c.flat(1) {
		c = c[1:]
	}
	return c
}

// sharedSpeeds returns the ends and the middle of the range that both frontiers cover.
func sharedSpeeds(a, b curve) []float64 {
	if len(a) < 2 || len(b) < 2 {
		return nil
	}
	low := stats.RoundOutward(max(a[len(a)-1].speed, b[len(b)-1].speed), true)
	high := stats.RoundOutward(min(a[0].speed, b[0].speed), false)
	if low > high {
		return nil
	}
	return slices.Compact([]float64{low, stats.RoundOutward(math.Sqrt(low*high), false), high})
}

// at interpolates along a frontier. A straight line is exact where each
// further stream adds the same time to a step.
func (c curve) at(speed float64) float64 {
	i := c.segmentOf(speed)
	share := (c[i-1].speed - speed) / (c[i-1].speed - c[i].speed)
	return c[i-1].throughput + share*(c[i].throughput-c[i-1].throughput)
}

// segmentOf returns the point that ends the stretch in which a speed lies.
func (c curve) segmentOf(speed float64) int {
	i := 1
	for i < len(c)-1 && c[i].speed > speed {
		i++
	}
	return i
}
