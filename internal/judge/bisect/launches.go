package bisect

import (
	"slices"

	"perfdb/schema"
)

func (s Search) without(drop func(Launch) bool) Search {
	s.Launches = slices.DeleteFunc(slices.Clone(s.Launches), drop)
	return s
}

func (s Search) last() int { return s.Commits - 1 }

// gains returns a commit's readings at one stage, or at all for "".
func (s Search) gains(commit int, stage string) []float64 {
	var gains []float64
	for _, launch := range s.Launches {
		if launch.Commit == commit && !launch.Failed && (stage == "" || launch.Stage == stage) {
			gains = append(gains, launch.Gain)
		}
	}
	return gains
}

func (s Search) failures(commit int) int {
	failures := 0
	for _, launch := range s.Launches {
		if launch.Commit == commit && launch.Failed {
			failures++
		}
	}
	return failures
}

// tried returns the commits that were launched, in order.
func (s Search) tried() []int {
	var commits []int
	for _, launch := range s.Launches {
		commits = append(commits, launch.Commit)
	}
	slices.Sort(commits)
	return slices.Compact(commits)
}

// isSkipped reports whether a commit is taken not to start. One that has started is allowed an accident.
func (s Search) isSkipped(commit int) bool {
	isEnd := commit == 0 || commit == s.last()
	return !isEnd && s.failures(commit) > len(s.gains(commit, ""))
}

func (s Search) fresh(commit int) []float64 { return s.gains(commit, schema.StageFinal) }
