package stats

import (
	"math"
	"slices"
)

// longestEpisode is the most values that may stand apart without being a level of their own.
const longestEpisode = 4

// An Episode is a few values that stand apart, after which the level returns.
type Episode struct {
	Step     // into it
	End  int // the first value after it
}

// A Course is what happened in a series. All its numbers but levels are positions.
type Course struct {
	Steps    []Step
	Episodes []Episode
	Spikes   []int
}

// Follow tells a series' lasting changes from its episodes and spikes.
func Follow(values []float64) Course {
	course := Course{Episodes: bursts(values)}
	inBurst := make([]bool, len(values))
	for _, burst := range course.Episodes {
		for i := burst.At; i < burst.End; i++ {
			inBurst[i] = true
		}
	}
	rest := slices.DeleteFunc(span(0, len(values)), func(i int) bool { return inBurst[i] })
	steps, spikes := Steps(Pick(values, rest))
	course.Spikes = Pick(rest, spikes)
	for i := range steps {
		steps[i].At = rest[steps[i].At]
	}
	// An episode too mild for a burst shows as a step there and a step back.
	for i := 0; i < len(steps); i++ {
		if i+1 < len(steps) && undoes(steps[i], steps[i+1], values) {
			course.Episodes = append(course.Episodes, Episode{Step: steps[i], End: steps[i+1].At})
			i++
		} else {
			course.Steps = append(course.Steps, steps[i])
		}
	}
	slices.SortFunc(course.Episodes, func(a, b Episode) int { return a.At - b.At })
	return course
}

// undoes reports whether a step soon brings back the level from before another.
func undoes(there, back Step, values []float64) bool {
	const sameLevelSDs = 2
	return back.At-there.At <= longestEpisode &&
		math.Abs(there.Diff+back.Diff) <= max(sameLevelSDs*lagSD(values, 1), leastChange)
}

// bursts finds the episodes whose every value is as far off as a spike. Such values
// need not agree with each other, so no test for a step would see them whole.
// Where over a tenth of a series is bursts, they are a second mode of the noise.
func bursts(values []float64) []Episode {
	const around = 5 // values that give the level on each side
	if len(values) < 2*shortestLevel {
		return nil
	}
	far := max(spikeSDs*lagSD(values, 1), leastChange)
	var found []Episode
	total := 0
	for at := shortestLevel; at < len(values); at++ {
		level := median(values[max(0, at-around):at])
		side := math.Copysign(1, values[at]-level)
		end := at
		for end < len(values) && end-at <= longestEpisode && side*(values[end]-level) > far {
			end++
		}
		length := end - at
		if length < 2 || length > longestEpisode || end == len(values) || math.Abs(values[at-1]-level) > far {
			continue
		}
		after := median(values[end:min(len(values), end+around)])
		if math.Abs(after-level) <= far/2 {
			found = append(found, Episode{Step{At: at, From: level, Diff: Mean(values[at:end]) - level}, end})
			total += length
			at = end
		}
	}
	if total > max(2*longestEpisode, len(values)/10) {
		return nil
	}
	return found
}
