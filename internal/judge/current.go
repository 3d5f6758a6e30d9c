package judge

import (
	"slices"
	"strings"
	"time"

	"perfdb/schema"
)

const (
	// clockSkew is how far the clocks of two machines may differ.
	clockSkew = 5 * time.Minute
	// zoneError is the furthest that a local time, read as UTC, lies ahead.
	zoneError = 14 * time.Hour
)

// Misdated reports whether a run claims to have started after now, or after it was stored.
func Misdated(row *schema.Result, now time.Time) bool {
	known := knownBy(row, now)
	return !known.IsZero() && row.StartedAt.After(known.Add(clockSkew))
}

// knownBy returns the earliest time at which a run is known to have existed.
func knownBy(row *schema.Result, now time.Time) time.Time {
	if now.IsZero() || !row.UpdatedAt.IsZero() && row.UpdatedAt.Before(now) {
		return row.UpdatedAt
	}
	return now
}

func misdatedText(row *schema.Result) string {
	return "the run was dated in the future, " + row.StartedAt.UTC().Format("2006-01-02 15:04 MST") +
		", perhaps by a local time without a zone"
}

// Hidden returns the rows of the run that may really be newer than a misdated
// one, or nil. The candidates are oldest first.
func Hidden(misdated *schema.Result, candidates [][]schema.Result, now time.Time) []schema.Result {
	if !Misdated(misdated, now) {
		return nil
	}
	for _, rows := range slices.Backward(candidates) {
		if Misdated(&rows[0], now) {
			continue
		}
		if rows[0].StartedAt.After(knownBy(misdated, now).Add(-zoneError)) {
			return rows
		}
		return nil
	}
	return nil
}

// current returns the places of the runs that say how a series stands now: the
// newest, one that a wrong date hides, and those of configs that take turns with it.
func (t *Trail) current(newest int, now time.Time) []int {
	places := []int{newest}
	var earlier [][]schema.Result
	for _, step := range t.Steps[:newest] {
		if Misdated(&t.Steps[newest].Rows[0], now) && !step.Excluded {
			earlier = append(earlier, step.Rows)
		}
	}
	if hidden := Hidden(&t.Steps[newest].Rows[0], earlier, now); hidden != nil {
		places = append(places, slices.IndexFunc(t.Steps, func(s Step) bool { return run(s.Rows).is(hidden) }))
	}
	for _, place := range t.takingTurns(newest) {
		places = appendNew(places, place)
	}
	return places
}

// takingTurns returns the newest run of each other config that has run since the
// newest config's last turn, and had a good run before that turn. So a matrix of
// flags under one name is watched whole, while an experiment or a config that was given up is not.
func (t *Trail) takingTurns(newest int) []int {
	configAt := func(place int) string { return t.Steps[place].Rows[0].ConfigID }
	turn := t.previous(newest, func(place int) bool { return configAt(place) == configAt(newest) })
	var places []int
	seen := map[string]bool{}
	for place := newest - 1; turn >= 0 && place > turn; place-- {
		config := configAt(place)
		if seen[config] || t.Steps[place].Excluded {
			continue
		}
		seen[config] = true
		if t.previous(turn, func(i int) bool { return configAt(i) == config && t.Steps[i].learnt }) >= 0 {
			places = append(places, place)
		}
	}
	return places
}

// previous returns the place of the newest wanted run before a place that is not excluded, or -1.
func (t *Trail) previous(place int, wanted func(place int) bool) int {
	for i := place - 1; i >= 0; i-- {
		if !t.Steps[i].Excluded && wanted(i) {
			return i
		}
	}
	return -1
}

// newestCounted is -1 for a series that has been retired, by excluding all its runs.
func (t *Trail) newestCounted() int {
	return t.previous(len(t.Steps), func(int) bool { return true })
}

// live leaves out the series that are retired, and the runs of unknown series that each of their name has outlived.
func live(trails []Trail) []Trail {
	return slices.DeleteFunc(slices.Clone(trails), func(t Trail) bool {
		if t.newestCounted() < 0 {
			return true
		}
		if !t.vague || slices.ContainsFunc(t.Steps, func(s Step) bool { return s.learnt }) {
			return false
		}
		end := t.Steps[t.newestCounted()].Rows
		return !slices.ContainsFunc(trails, func(other Trail) bool {
			rival := !other.vague && other.Key.Name == t.Key.Name && other.Key.agrees(t.Key) && other.newestCounted() >= 0
			return rival && compareRuns(other.Steps[other.newestCounted()].Rows, end) < 0
		})
	})
}

// Members returns the runs of a selection that a gate checks: the newest of each
// series. Each comes as the last run of a selection of its series up to then.
func Members(selection schema.Selection, now time.Time) []schema.Selection {
	trails := Walk(selection.Rows, nil)
	if kept := live(trails); len(kept) > 0 {
		trails = kept
	}
	var members []schema.Selection
	for _, trail := range trails {
		for _, place := range trail.current(len(trail.Steps)-1, now) {
			member := schema.Selection{Ref: selection.Ref, FromFiles: selection.FromFiles}
			for _, step := range trail.Steps[:place+1] {
				member.Rows = append(member.Rows, step.Rows...)
			}
			members = append(members, member)
		}
	}
	return members
}

// FileMembers is Members for runs that were read from files, where each config
// and set of points is a member of its own: a tool writes a file for each load.
func FileMembers(selection schema.Selection, now time.Time) []schema.Selection {
	var order []string
	kinds := map[string][]schema.Result{}
	for _, r := range sortedRuns(selection) {
		parts := []string{r[0].ConfigID}
		for _, p := range pointsOf(r) {
			parts = append(parts, p.WorkloadID)
		}
		kind := strings.Join(parts, " ")
		if kinds[kind] == nil {
			order = append(order, kind)
		}
		kinds[kind] = append(kinds[kind], r...)
	}
	var members []schema.Selection
	for _, kind := range order {
		selection.Rows = kinds[kind]
		members = append(members, Members(selection, now)...)
	}
	return members
}

// seriesOfLast returns the runs in the series of the last one.
func seriesOfLast(runs []run) []run {
	for _, series := range splitSeries(runs) {
		if series.newest().is(runs[len(runs)-1]) {
			return series.runs
		}
	}
	return nil
}
