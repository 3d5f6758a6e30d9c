package judge

import (
	"slices"

	"perfdb/internal/judge/stats"
)

// mostNights bounds how far back a run is held against its own series, since machines drift.
const mostNights = 30

// earlierNights returns the runs that a reference pools although their software
// differs from its setup's: those of the same name and config that lie at its
// present level. With a new commit each night, one setup would be one night.
func earlierNights(runs []run, setup run) map[string]bool {
	nights, _ := partition(runs, func(r run) bool {
		return r[0].Name == setup[0].Name && r[0].ConfigID == setup[0].ConfigID && !crashed(r)
	})
	nights = nights[max(0, len(nights)-mostNights):]
	pooled := map[string]bool{}
	for _, r := range nights {
		pooled[r.id()] = steering(&r[0]) != tagExclude
	}
	for _, p := range (scope{}).pointsOf(nights...) {
		before, strays := offLevel(p, defaultMeasures(p.Workload)[0])
		for _, id := range slices.Concat(before, strays) {
			pooled[id] = false
		}
	}
	return pooled
}

// offLevel returns the runs from before a point's last lasting change, and its strays since.
func offLevel(p point, m measure) (before, strays []string) {
	runs := slices.DeleteFunc(p.runs(m), hasZero)
	if len(runs) == 0 {
		return nil, nil
	}
	gains := gainsOf(runs, m)
	since := 0
	if steps, _ := stats.Steps(gains); len(steps) > 0 {
		since = steps[len(steps)-1].At
	}
	far := stats.Strays([][]float64{gains[since:]}, m.assumedNoise())[0]
	for i, r := range runs {
		if i < since {
			before = append(before, r.key)
		} else if far[i-since] {
			strays = append(strays, r.key)
		}
	}
	return before, strays
}
