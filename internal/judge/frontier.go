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
	Ref             string  `json:"ref"` // the candidate
	schema.Workload         // without a concurrency
	UserTokS        float64 `json:"user_tok_s"` // the speed that both sides give a user
	Metric          string  `json:"metric"`     // the throughput that is compared
	Reference       float64 `json:"reference"`  // the reference's value, read between its measured points
	Candidate       float64 `json:"candidate"`  // the candidate's
	ChangePct       float64 `json:"change_pct"` // the change in percent, which has no verdict
}

// A frontierPair is the frontiers of the reference and of one candidate at one workload.
type frontierPair struct {
	ref, metric          string
	shape                schema.Workload
	reference, candidate curve
}

// frontierPairs leaves out the frontiers that have no speed in common.
func (c *comparer) frontierPairs() (pairs []frontierPair) {
	m := outputThroughput
	own, other := gpus(&c.reference.Setup), gpus(&c.candidate.Setup)
	hasOtherCount := func(side Side) bool { return gpus(&side.Setup) > 0 && gpus(&side.Setup) != own }
	if c.options.PerGPU || own > 0 && other > 0 && slices.ContainsFunc(c.Sides, hasOtherCount) {
		m = m.overGPUs()
	}
	as, curvesA := sweeps(c.reference.points, m)
	bs, curvesB := sweeps(c.candidate.points, m)
	for i, j := range c.pairing.match(as, bs) {
		if j < 0 {
			continue
		}
		a := curvesA[as[i].WorkloadID].frontier().withoutFlatEnd()
		b := curvesB[bs[j].WorkloadID].frontier().withoutFlatEnd()
		if len(sharedSpeeds(a, b)) > 0 {
			pairs = append(pairs, frontierPair{c.candidate.Ref, m.Name, as[i].Workload, a, b})
		}
	}
	return pairs
}

// equalSpeeds reads every candidate at the same speeds, as far as it reaches them.
func equalSpeeds(pairs []frontierPair) []EqualSpeed {
	readings := []EqualSpeed{}
	for _, p := range pairs {
		a, b := p.reference, p.candidate
		for _, speed := range speedsAt(p.shape, pairs) {
			if !a.isReadableAt(speed) || !b.isReadableAt(speed) {
				continue
			}
			readings = append(readings, EqualSpeed{
				Ref: p.ref, Workload: p.shape, UserTokS: speed, Metric: p.metric,
				Reference: a.at(speed), Candidate: b.at(speed), ChangePct: 100 * (b.at(speed)/a.at(speed) - 1),
			})
		}
	}
	return readings
}

// speedsAt returns speeds that all sides reach at a workload. Where there are none,
// it has one that suits each candidate.
func speedsAt(shape schema.Workload, pairs []frontierPair) []float64 {
	var curves []curve
	var middles []float64
	for _, p := range pairs {
		if p.shape.WorkloadID == shape.WorkloadID {
			curves = append(curves, p.reference, p.candidate)
			own := sharedSpeeds(p.reference, p.candidate)
			middles = append(middles, own[len(own)/2])
		}
	}
	if shared := sharedSpeeds(curves...); len(shared) > 0 {
		return shared
	}
	slices.Sort(middles)
	return slices.Compact(middles)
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

func (c curve) isReadableAt(speed float64) bool {
	return speed <= c[0].speed && speed >= c[len(c)-1].speed && !c.flat(c.segmentOf(speed))
}

// sharedSpeeds returns the ends and the middle of the range that all frontiers cover.
func sharedSpeeds(curves ...curve) []float64 {
	low, high := 0.0, math.Inf(1)
	for _, c := range curves {
		if len(c) < 2 {
			return nil
		}
		low, high = max(low, c[len(c)-1].speed), min(high, c[0].speed)
	}
	low, high = stats.RoundOutward(low, true), stats.RoundOutward(high, false)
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
