package bisect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"perfdb/internal/judge/stats"
)

// A belief is, for each commit, the probability that it is the first bad one.
type belief struct {
	chances []float64
	skipped []bool
}

// A suspect is the commits after parent up to last. Those between the two do not
// start, so no launch can tell them from last.
type suspect struct {
	parent, last int
	probability  float64
}

// belief takes the readings for one drop between two levels, with neither the levels nor the noise known.
func (s Search) belief() belief {
	b := belief{chances: make([]float64, s.Commits), skipped: make([]bool, s.Commits)}
	reach := s.reach()
	within := s.without(func(l Launch) bool { return l.Commit > reach })
	tried := s.tried()
	b.chances[0] = math.Inf(-1)
	for i, commit := range tried[1:] {
		b.skipped[commit] = s.isSkipped(commit)
		weight := math.Inf(-1)
		if commit <= reach {
			weight = within.logWeight(commit)
		}
		for first := tried[i] + 1; first <= commit; first++ { // the readings cannot tell these apart
			b.chances[first] = weight
		}
	}
	total := floats.LogSumExp(b.chances)
	for i, weight := range b.chances {
		b.chances[i] = math.Exp(weight - total)
	}
	return b
}

// reach returns the last commit that the first drop can be at. One that is clearly
// between the two ends shows several drops, and takes the bad end's place.
func (s Search) reach() int {
	const clearly = 4 // standard errors
	noise := max(s.noise().SD(), s.LeastNoise)
	isBelow := func(low, high int) bool {
		a, b := s.gains(high, ""), s.gains(low, "")
		margin := clearly * noise * math.Sqrt(1/float64(len(a))+1/float64(len(b)))
		return stats.Mean(a)-stats.Mean(b) > max(margin, math.Abs(s.drop().Diff)/20)
	}
	reach := s.last()
	for _, commit := range slices.Backward(s.tried()) {
		if len(s.gains(commit, "")) > 0 && !s.isSkipped(commit) && isBelow(commit, 0) && isBelow(reach, commit) {
			reach = commit
		}
	}
	return reach
}

// logWeight is the likelihood of a first bad commit, integrated over both
// levels and the noise, where the level after it is the lower.
func (s Search) logWeight(first int) float64 {
	var before, after []float64
	for _, launch := range s.Launches {
		switch {
		case launch.Failed:
		case launch.Commit < first:
			before = append(before, launch.Gain)
		default:
			after = append(after, launch.Gain)
		}
	}
	a, b := float64(len(before)), float64(len(after))
	spread := stats.SpreadOf(before).Plus(stats.SpreadOf(after))
	df := float64(spread.DF)
	noise := max(spread.SD(), s.LeastNoise)
	t := (stats.Mean(before) - stats.Mean(after)) / (noise * math.Sqrt(1/a+1/b))
	isDrop := distuv.StudentsT{Sigma: 1, Nu: df}.CDF(t)
	return -df*math.Log(noise) - math.Log(a*b)/2 + math.Log(isDrop)
}

func (b belief) likeliest() suspect {
	var best, current suspect
	for commit := 1; commit < len(b.chances); commit++ {
		current.last = commit
		current.probability += b.chances[commit]
		if b.skipped[commit] {
			continue
		}
		if current.probability > best.probability {
			best = current
		}
		current = suspect{parent: commit}
	}
	best.probability = min(best.probability, 1)
	return best
}

// likelyRange returns the commits that hold the culprit with a probability of 95% or more.
func (b belief) likelyRange() suspect {
	const tail = (1 - certain) / 2
	sums := floats.CumSum(make([]float64, len(b.chances)), b.chances)
	parent := slices.IndexFunc(sums, func(sum float64) bool { return sum > tail }) - 1
	last := slices.IndexFunc(sums, func(sum float64) bool { return sum >= 1-tail })
	for b.skipped[parent] {
		parent--
	}
	for b.skipped[last] {
		last++
	}
	return suspect{parent, last, min(1, sums[last]-sums[parent])}
}

// halving returns the commit that best halves the belief, among those that are likely to start.
func (s Search) halving(b belief) int {
	starts := s.startChances(b)
	best, bestScore := 0, 0.0
	atOrBefore := 0.0
	for commit, chance := range b.chances {
		atOrBefore += chance
		if score := starts[commit] * min(atOrBefore, 1-atOrBefore); score > bestScore {
			best, bestScore = commit, score
		}
	}
	return best
}

// startChances expects broken commits in stretches: a build stays broken until someone mends it.
func (s Search) startChances(b belief) []float64 {
	const insideStretch = 0.1
	known := func(commit int) float64 {
		if b.skipped[commit] {
			return insideStretch
		}
		return 1
	}
	chances := make([]float64, s.Commits)
	tried := s.tried()
	for i, to := range tried[1:] {
		from := tried[i]
		for commit := from + 1; commit < to; commit++ {
			share := float64(commit-from) / float64(to-from)
			chances[commit] = known(from)*(1-share) + known(to)*share
		}
		if !b.skipped[to] {
			chances[to] = 1
		}
	}
	return chances
}

// The launches that each stage usually takes, where the drop is three times the noise.
const atEnds, perBit, confirming = 8, 1.4, 6

// UsualLaunches is what a search among so many commits is likely to take.
func UsualLaunches(commits int) int {
	if commits == 1 {
		return atEnds
	}
	return atEnds + int(math.Round(perBit*math.Log2(float64(commits)))) + confirming
}

// expected guesses the launches in all, from the bits that are still missing.
func (s Search) expected(b belief, likeliest suspect) int {
	bits := 0.0
	for _, chance := range b.chances {
		if chance > 0 {
			bits -= chance * math.Log2(chance)
		}
	}
	fresh := len(s.fresh(likeliest.parent)) + len(s.fresh(likeliest.last))
	return len(s.Launches) + int(math.Round(perBit*bits)) + max(1, confirming-fresh)
}
