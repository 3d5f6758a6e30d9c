package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	// EnoughLaunches is how many launches a limit needs for its noise to be measured.
	EnoughLaunches = 5

	outlierAlpha = 0.01
	driftAlpha   = 0.002
)

// A Level is the part of a series that a baseline should rest on.
// All its fields but Loss are positions in the series.
type Level struct {
	Kept      []int
	Outliers  []int
	Improved  int     // where the latest lasting improvement began, or 0
	Regressed int     // where a regression began that still lasts, or 0
	Loss      float64 // the latest level − the kept one, if Regressed
}

// BestLevel follows a series, in which higher is better, through its lasting
// improvements but not through its regressions, sudden or slow. The assumed
// noise keeps a value that is merely unusual from being called an outlier.
func BestLevel(values []float64, assumed float64) Level {
	if at := earlyFall(values, assumed); at > 0 {
		level := BestLevel(values[:at], assumed)
		if at > 1 && at == len(values)-1 {
			level.Outliers = append(level.Outliers, at)
		} else {
			level.Regressed, level.Loss = at, Mean(values[at:])-Mean(Pick(values, level.Kept))
		}
		return level
	}
	var level Level
	for _, part := range levels(values) {
		kept, outliers := splitOutliers(values, part, assumed)
		if level.Kept == nil {
			level.Kept, level.Outliers = kept, outliers
			continue
		}
		change := Compare(Singles(Pick(values, level.Kept)), Singles(Pick(values, kept)), Noise{Assumed: assumed})
		switch differs := change.Matters() && (change.Provisional || change.P() < 0.05); {
		case differs && change.Diff > 0:
			level = Level{Kept: kept, Outliers: outliers, Improved: part[0]}
		case differs:
			level.Loss = change.Diff
			if level.Regressed == 0 {
				level.Regressed = part[0]
			}
		default:
			level.Kept, level.Outliers = append(level.Kept, kept...), append(level.Outliers, outliers...)
			level.Regressed, level.Loss = 0, 0
		}
	}
	level.dropLateFall(values, assumed)
	level.dropDrift(values)
	return level
}

// dropLateFall leaves out the last few values if they all fail the limit of
// those before. They are too few to be a step and may be too mild for outliers,
// yet they would widen the limit enough for the next such value to pass.
func (l *Level) dropLateFall(values []float64, assumed float64) {
	kept := Pick(values, l.Kept)
	for at := max(EnoughLaunches, len(kept)-EnoughLaunches); at < len(kept) && l.Regressed == 0; at++ {
		if !fallsAt(kept, at, assumed, driftAlpha) {
			continue
		}
		if at == len(kept)-1 {
			l.Outliers = append(l.Outliers, l.Kept[at])
		} else {
			l.Regressed, l.Loss = l.Kept[at], Mean(kept[at:])-Mean(kept[:at])
		}
		l.Kept = l.Kept[:at]
	}
}

// fallsAt reports whether every value from a position on fails the limit of those before it.
func fallsAt(values []float64, at int, assumed, alpha float64) bool {
	return slices.Max(values[at:]) < Mean(values[:at])-Predict(values[:at], assumed, alpha).Distance
}

// earlyFall returns the position from which every value fails the provisional
// limit of the first few, or 0. So few cannot show a step by their own scatter.
// A single first value is a level only until enough others make it an outlier.
func earlyFall(values []float64, assumed float64) int {
	for at := 1; at < min(len(values), EnoughLaunches); at++ {
		if fallsAt(values, at, assumed, outlierAlpha) && (at > 1 || len(values) <= EnoughLaunches) {
			return at
		}
	}
	return 0
}

// dropDrift keeps the start of a level that slopes downward.
func (l *Level) dropDrift(values []float64) {
	all := l.Kept
	for len(l.Kept) > EnoughLaunches && declines(Pick(values, l.Kept)) {
		l.Kept = l.Kept[:max(EnoughLaunches, len(l.Kept)/2)]
	}
	if rest := all[len(l.Kept):]; len(rest) > 0 && l.Regressed == 0 {
		latest := rest[max(0, len(rest)-shortestLevel):]
		l.Regressed, l.Loss = rest[0], Mean(Pick(values, latest))-Mean(Pick(values, l.Kept))
	}
}

// declines tests the slope of a straight line through values.
func declines(values []float64) bool {
	n := len(values)
	times := make([]float64, n)
	for i := range times {
		times[i] = float64(i)
	}
	_, slope := stat.LinearRegression(times, values, nil, false)
	leverage := SpreadOf(times).Squares
	residual := Spread{Squares: SpreadOf(values).Squares - slope*slope*leverage, DF: n - 2}
	return -slope*float64(n) > 2*leastChange && twoSidedP(slope*math.Sqrt(leverage)/residual.SD(), n-2) < 2*driftAlpha
}

// Singles returns a sample of launches with one value each.
func Singles(values []float64) Sample {
	return slices.Collect(slices.Chunk(values, 1))
}

// levels returns the positions between one step and the next.
func levels(values []float64) [][]int {
	steps, _ := Steps(values)
	var parts [][]int
	from := 0
	for _, step := range steps {
		parts, from = append(parts, span(from, step.At)), step.At
	}
	return append(parts, span(from, len(values)))
}

// Scatter returns the noise of a series: its spread without steps and outliers.
func Scatter(values []float64, assumed float64) Spread {
	var spread Spread
	for _, part := range levels(values) {
		kept, _ := splitOutliers(values, part, assumed)
		spread = spread.Plus(SpreadOf(Pick(values, kept)))
	}
	return spread
}

// splitOutliers is Rosner's generalized ESD test on the values at positions,
// for up to a fifth of them. It has little power on a few values, so there a
// value is also an outlier if it is far outside both the assumed noise and the
// others' spread.
func splitOutliers(values []float64, positions []int, assumed float64) (kept, outliers []int) {
	if len(positions) < 3 {
		return positions, nil
	}
	rest, count := slices.Clone(positions), 0
	for range max(1, len(positions)/5) {
		sample := Pick(values, rest)
		i := furthest(sample)
		others := slices.Delete(slices.Clone(sample), i, i+1)
		gap, sd, n := math.Abs(sample[i]-Mean(others)), SpreadOf(others).SD(), float64(len(sample))
		if gap <= assumed {
			break
		}
		outliers, rest = append(outliers, rest[i]), slices.Delete(rest, i, i+1)
		significant := twoSidedP(gap/sd/math.Sqrt(n/(n-1)), len(others)-1) < outlierAlpha/n
		if significant || len(sample) <= EnoughLaunches && gap > 5*max(assumed, sd) {
			count = len(outliers)
		}
	}
	kept = slices.Concat(rest, outliers[count:])
	slices.Sort(kept)
	return kept, slices.Sorted(slices.Values(outliers[:count]))
}

func furthest(values []float64) int {
	mean, best := Mean(values), 0
	for i, value := range values {
		if math.Abs(value-mean) > math.Abs(values[best]-mean) {
			best = i
		}
	}
	return best
}
