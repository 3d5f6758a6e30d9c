package judge

import (
	"slices"
	"strings"
	"time"

	"perfdb/schema"
)

// joinNames gives one name to series that continue one another, as nights that
// each have their own name do. It returns all the runs in their order, and the names that it made.
func joinNames(runs []run) (renamed []run, names []string) {
	nameOfRun := map[string]string{}
	for _, group := range groupsAlike(splitSeries(runs)) {
		chain := withoutOverlaps(group.series)
		if len(chain) < 2 || isTableOfSetups(chain) {
			continue
		}
		name := chain[0].key.Name + " … " + chain[len(chain)-1].key.Name
		names = appendNew(names, name)
		for _, series := range chain {
			for _, r := range series.runs {
				nameOfRun[r.id()] = name
			}
		}
	}
	renamed = slices.Clone(runs)
	for i, r := range runs {
		if name, joined := nameOfRun[r.id()]; joined {
			renamed[i] = r.named(name)
		}
	}
	return renamed, names
}

func (r run) named(name string) run {
	rows := slices.Clone(r)
	for i := range rows {
		rows[i].Name = name
	}
	return rows
}

// A seriesGroup is series of one engine, model, GPUs and workload, by their first run.
type seriesGroup struct {
	key    SeriesKey
	series []runSeries
}

func (g *seriesGroup) admits(s runSeries) bool {
	last := g.series[len(g.series)-1]
	return sweepValues(last.key.Name) == sweepValues(s.key.Name) && g.key.agrees(s.key) &&
		last.newest().sharesPoint(s.runs[0])
}

// groupsAlike leaves out a series that has no date, or that could belong to several groups.
func groupsAlike(all []runSeries) []*seriesGroup {
	all = slices.DeleteFunc(all, func(s runSeries) bool { return s.vague || s.runs[0][0].StartedAt.IsZero() })
	slices.SortFunc(all, func(a, b runSeries) int { return compareRuns(a.runs[0], b.runs[0]) })
	var groups []*seriesGroup
	for _, s := range all {
		possible := slices.DeleteFunc(slices.Clone(groups), func(g *seriesGroup) bool { return !g.admits(s) })
		switch len(possible) {
		case 0:
			groups = append(groups, &seriesGroup{key: s.key, series: []runSeries{s}})
		case 1:
			group := possible[0]
			group.key = s.key.filledFrom(group.key)
			group.series = append(group.series, s)
		}
	}
	return groups
}

// sweepValues returns the "n=256" of "seqs/n=256", and "" for a name that is of no sweep.
func sweepValues(name string) string {
	start, value, found := strings.Cut(name, "=")
	slash := strings.LastIndex(start, "/")
	if !found || slash < 0 {
		return ""
	}
	return start[slash+1:] + "=" + value
}

// withoutOverlaps keeps the series during which no other ran. They come in the order of their first runs.
func withoutOverlaps(all []runSeries) []runSeries {
	var kept []runSeries
	var end run
	for i, s := range all {
		afterEarlier := end == nil || clearlyLater(s.runs[0], end)
		beforeLater := i == len(all)-1 || clearlyLater(all[i+1].runs[0], s.newest())
		if afterEarlier && beforeLater {
			kept = append(kept, s)
		}
		if end == nil || compareRuns(s.newest(), end) > 0 {
			end = s.newest()
		}
	}
	return kept
}

// isTableOfSetups reports whether series were imported together, and mostly have a config of their own.
func isTableOfSetups(chain []runSeries) bool {
	stored := chain[0].newest()[0].UpdatedAt
	configs := map[string]bool{}
	for _, s := range chain {
		row := &s.newest()[0]
		if row.Source == schema.SourcePerfdb || row.UpdatedAt.Sub(stored).Abs() > time.Minute {
			return false
		}
		configs[row.ConfigID] = true
	}
	return 2*len(configs) > len(chain)+1
}
