package judge

import (
	"slices"
	"strings"
	"time"

	"perfdb/schema"
)

const (
	// ClockSkew is how far the clocks of two machines may differ.
	ClockSkew = 5 * time.Minute
	// zoneError is the furthest that a local time, read as UTC, lies ahead.
	zoneError = 14 * time.Hour
)

// Misdated reports whether a run claims to have started after now, or after it was stored.
func Misdated(row *schema.Result, now time.Time) bool {
	known := knownBy(row, now)
	return !known.IsZero() && row.StartedAt.After(known.Add(ClockSkew))
}

// knownBy returns the earliest time at which a run is known to have existed.
func knownBy(row *schema.Result, now time.Time) time.Time {
	if now.IsZero() || !row.UpdatedAt.IsZero() && row.UpdatedAt.Before(now) {
		return row.UpdatedAt
	}
	return now
}

func misdatedText(row *schema.Result) string {
	return "the run was dated in the future, " + row.StartedAt.Local().Format("2006-01-02 15:04 MST") +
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
		// A date that is off by a zone still tells roughly when the run was made; any other tells nothing.
		known := knownBy(misdated, now)
		if misdated.StartedAt.Sub(known) > zoneError || rows[0].StartedAt.After(known.Add(-zoneError)) {
			return rows
		}
		return nil
	}
	return nil
}

// current returns the places of the runs that say how a series stands now: the newest,
// those as new or that a wrong date hides, and those of configs that take turns with it.
func (t *Trail) current(newest int, now time.Time) []int {
	places := []int{newest}
	head := &t.Steps[newest].Rows[0]
	var earlier [][]schema.Result
	for place := range newest {
		switch step := &t.Steps[place]; {
		case step.Excluded:
		case !head.StartedAt.IsZero() && step.Rows[0].StartedAt.Equal(head.StartedAt):
			places = append(places, place)
		case Misdated(head, now):
			earlier = append(earlier, step.Rows)
		}
	}
	if hidden := Hidden(head, earlier, now); hidden != nil {
		places = append(places, slices.IndexFunc(t.Steps, func(s Step) bool { return run(s.Rows).is(hidden) }))
	}
	for _, place := range t.takingTurns(newest) {
		places = appendNew(places, place)
	}
	return places
}

// takingTurns returns the newest run of each other config of a matrix under one name.
// A round ends with a turn of the newest run's config. The series is a matrix while every
// round has other configs in it, and two of those rounds had a good run of one config:
// experiments and a config that was given up are none.
func (t *Trail) takingTurns(newest int) []int {
	others, turn := t.roundBefore(newest)
	if turn < 0 {
		return nil
	}
	goodRounds := map[string]int{}
	for round, end := others, turn; len(round) > 0; round, end = t.roundBefore(end) {
		for _, place := range round {
			config := t.Steps[place].Rows[0].ConfigID
			if t.Steps[place].learnt {
				goodRounds[config]++
			}
			if goodRounds[config] == 2 {
				return others
			}
		}
	}
	return nil
}

// roundBefore returns the newest run of each other config between the turn that
// ends at a place and the turn before, and where that one ends, or -1.
func (t *Trail) roundBefore(end int) (others []int, before int) {
	if end < 0 {
		return nil, -1
	}
	const retryWithin = 12 * time.Hour
	head := &t.Steps[end].Rows[0]
	seen := map[string]bool{}
	for place := end - 1; place >= 0; place-- {
		row := &t.Steps[place].Rows[0]
		isRetry := len(others) == 0 && head.StartedAt.Sub(row.StartedAt) < retryWithin
		switch {
		case t.Steps[place].Excluded || seen[row.ConfigID]:
		case row.ConfigID != head.ConfigID:
			seen[row.ConfigID] = true
			others = append(others, place)
		case !isRetry:
			return others, place
		}
	}
	return others, -1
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

// isTrial reports whether tune or bisect made a run. They launch what is slow or broken on purpose.
func isTrial(row *schema.Result) bool {
	return row.StudyStage != "" && row.StudyStage != schema.StageSequential
}

// live leaves out the series that are retired or trials, and the runs of unknown
// series that each of their name has outlived.
func live(trails []Trail) []Trail {
	return slices.DeleteFunc(slices.Clone(trails), func(t Trail) bool {
		if t.newestCounted() < 0 || isTrial(&t.Steps[t.newestCounted()].Rows[0]) {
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
		// An excluded run is checked if it is the newest, but it stands for no other.
		places := []int{len(trail.Steps) - 1}
		if counted := trail.newestCounted(); counted >= 0 {
			for _, place := range trail.current(counted, now) {
				places = appendNew(places, place)
			}
		}
		for _, place := range places {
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
		for _, p := range (scope{}).pointsOf(r) {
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
