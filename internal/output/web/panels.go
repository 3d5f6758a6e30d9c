package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A panel is the sweeps that share a chart: several setups at one pair of
// lengths, or else one setup at several.
type panel []sweep

// panels returns the fullest first.
func (r *report) panels() []panel {
	setups := r.current()
	var all, lone []sweep
	for _, s := range setups {
		all = append(all, s.sweeps()...)
	}
	var panels []panel
	for _, sweeps := range view.Grouped(all, func(s sweep) string {
		// The few sides of a comparison were chosen to be seen together. Of other setups, only the comparable are.
		many, run := len(setups) > chart.SeriesCount, s.newest()[0]
		if !many && len(r.selections) > 1 {
			return s.lengths()
		}
		return fmt.Sprintf("%s %q %t %t", s.lengths(), cmp.Or(run.BaseModel, run.ServedModel), many && run.GPUCount == nil, run.Engine == schema.EngineSim)
	}) {
		if len(sweeps) == 1 {
			lone = append(lone, sweeps...)
		} else {
			panels = append(panels, sweeps)
		}
	}
	for _, sweeps := range view.Grouped(lone, func(s sweep) string { return fmt.Sprint(s.index, s.shape.Phase) }) {
		panels = append(panels, sweeps)
	}
	slices.SortStableFunc(panels, func(a, b panel) int {
		return cmp.Or(cmp.Compare(len(b.setups()), len(a.setups())), cmp.Compare(b.pointCount(), a.pointCount()))
	})
	return panels
}

func (s sweep) lengths() string {
	return schema.Workload{Phase: s.shape.Phase, InputTokens: s.shape.InputTokens, OutputTokens: s.shape.OutputTokens}.Label()
}

func (s sweep) loadKind() string {
	if s.open {
		return "by rate"
	}
	return "by concurrency"
}

func (p panel) setups() []*setup {
	var setups []*setup
	seen := map[*setup]bool{}
	for _, s := range p {
		if !seen[s.setup] {
			setups, seen[s.setup] = append(setups, s.setup), true
		}
	}
	return setups
}

func (p panel) pointCount() (count int) {
	for _, s := range p {
		count += len(s.points)
	}
	return count
}

func (p panel) hasOneLength() bool {
	return !slices.ContainsFunc(p, func(s sweep) bool { return s.lengths() != p[0].lengths() })
}

func (p panel) subtitle() string {
	if p.hasOneLength() {
		return dotted(p[0].lengths()+" tokens", about(p.setups()...))
	}
	return dotted(p[0].label, about(p[0].setup))
}

// keys names and colours the sweeps. A setup keeps its colour from chart to
// chart, where there are colours enough.
func (p panel) keys() []chart.Key {
	oneLength := p.hasOneLength()
	ownColours := len(p.setups()) == len(p) && !slices.ContainsFunc(p, func(s sweep) bool { return s.index >= chart.SeriesCount })
	keys := make([]chart.Key, len(p))
	for i, s := range p {
		keys[i] = seriesKey(s.label, i)
		if ownColours {
			keys[i] = seriesKey(s.label, s.index)
		}
		if !oneLength {
			keys[i].Label = s.lengths()
		} else if detail := p.whatSetsApart(s); detail != "" {
			keys[i].Label += " (" + detail + ")"
		}
	}
	return keys
}

// whatSetsApart names how a sweep's workload differs from others in the panel.
func (p panel) whatSetsApart(s sweep) string {
	var details []string
	for _, part := range []func(sweep) string{
		sweep.loadKind,
		func(s sweep) string { return s.shape.API },
		func(s sweep) string { return s.shape.Dataset },
		func(s sweep) string { return loadLabel(schema.Workload{Concurrency: s.shape.Concurrency}) },
		func(s sweep) string {
			return strings.Trim(strings.TrimPrefix(fmt.Sprint(s.shape.Options), "map"), "[]")
		},
	} {
		if slices.ContainsFunc(p, func(other sweep) bool { return part(other) != part(s) }) {
			details = append(details, part(s))
		}
	}
	return view.JoinKnown(", ", details...)
}

func seriesKey(label string, i int) chart.Key {
	return chart.Key{Label: label, Look: chart.Look{Ink: chart.Series(i), Shape: chart.SeriesShape(i)}}
}

// noteLeftOut says that a section shows only the first of its charts.
func (s *section) noteLeftOut(shown, all int, things string) {
	if all > shown {
		s.Notes = append(s.Notes, fmt.Sprintf("This shows %d of %s %s; a narrower REF shows the others.", shown, view.OptionalInt(&all), things))
	}
}
