package report

import (
	"cmp"
	"hash/crc32"
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A setup wishes for one of the first colours, which are the easiest to tell apart.
const wishedColours = 4

// wish is the same on every page that shows the setup's name and config.
func (s *setup) wish() int {
	run := s.newest()[0]
	return int(crc32.ChecksumIEEE([]byte(run.Name+"\n"+run.ConfigID)) % wishedColours)
}

// colourSetups gives each setup one colour for the whole page: the one that it wishes for,
// unless an older setup has it in a chart that they share.
func colourSetups(setups setupList, charts []setupList) {
	beside := map[*setup]setupList{}
	for _, together := range charts {
		for _, s := range together {
			beside[s] = append(beside[s], together...)
		}
	}
	colours := map[*setup]int{}
	usesBeside := func(s *setup) (uses [chart.SeriesCount]int) {
		for _, other := range beside[s] {
			if colour, has := colours[other]; has {
				uses[colour]++
			}
		}
		return uses
	}
	var refused setupList
	for _, s := range slices.SortedFunc(slices.Values(setups), olderFirst) {
		if usesBeside(s)[s.wish()] == 0 {
			colours[s] = s.wish()
		} else {
			refused = append(refused, s)
		}
	}
	for _, s := range refused {
		uses := usesBeside(s)
		colours[s] = slices.Index(uses[:], slices.Min(uses[:]))
	}
	for s, colour := range colours {
		s.look = seriesLook(colour)
	}
}

func olderFirst(a, b *setup) int {
	first, second := &a.runs[0][0], &b.runs[0][0]
	return cmp.Or(first.StartedAt.Compare(second.StartedAt), cmp.Compare(first.RunID, second.RunID))
}

func seriesLook(i int) chart.Look {
	return chart.Look{Ink: chart.Series(i), Shape: chart.SeriesShape(i)}
}

// inkOf returns the colour of a run's setup, also where that is not one of the list.
func (l setupList) inkOf(run []schema.Result) chart.Ink {
	if s := l.ofRun(run[0].RunID); s != nil {
		return s.look.Ink
	}
	alone := setup{runs: [][]schema.Result{run}}
	return chart.Series(alone.wish())
}

// nthLook is for one of a setup's several curves in a chart, which differ in shade, marks and line.
func (s *setup) nthLook(n int) chart.Look {
	look := chart.Look{Ink: s.look.Ink.Shade(n), Shape: chart.SeriesShape(int(s.look.Shape) + n)}
	if n/chart.ShadeCount%2 == 1 {
		look.Line, look.Hollow = chart.Dashed, true
	}
	return look
}

// unlike keeps a look's colour, and changes its line and marks if a key has that colour already.
func unlike(keys []chart.Key, look chart.Look) chart.Look {
	earlier := 0
	for _, key := range keys {
		if key.Ink == look.Ink {
			earlier++
		}
	}
	if earlier%2 == 1 {
		look.Line, look.Hollow = chart.Dashed, true
	}
	look.Shape = chart.SeriesShape(int(look.Shape) + earlier/2)
	return look
}

// sharedCharts returns the setups that are drawn together in colour.
func sharedCharts(setups setupList, panels []panel) []setupList {
	if setups.areFew() {
		return []setupList{setups}
	}
	hasPrefill := func(s *setup) bool {
		return slices.ContainsFunc(s.profiles, func(p judge.Profile) bool { return p.Phase == schema.PhasePrefill })
	}
	charts := []setupList{view.First(view.Filter(setups, hasPrefill), chart.SeriesCount)}
	for _, p := range panels {
		charts = append(charts, p.coloured().setups())
	}
	return charts
}
