package report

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

// panelsOf returns those with the most to compare first. The few setups of a comparison were
// chosen to be seen together; of others, only the comparable share a panel.
func panelsOf(setups setupList, compared bool) []panel {
	var all, lone []sweep
	for _, s := range setups {
		all = append(all, s.sweeps()...)
	}
	many := !setups.areFew()
	panelKey := func(s sweep) string {
		if compared && !many {
			return s.lengths()
		}
		run := s.newest()[0]
		return fmt.Sprintf("%s %q %t %t",
			s.lengths(), view.Model(run.Setup), many && run.GPUCount == nil, view.IsSimulated(run.Setup))
	}
	var panels []panel
	for _, sweeps := range view.Grouped(all, panelKey) {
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
		return cmp.Or(cmp.Compare(b.worth(), a.worth()),
			cmp.Compare(len(b.setups()), len(a.setups())), cmp.Compare(b.pointCount(), a.pointCount()))
	})
	for _, p := range panels {
		if !compared || many {
			p.chooseColoured()
		}
	}
	return panels
}

// What a chart of a panel is worth, from the least.
const (
	nothingToCompare = iota // one point, points of unlike or unknown work, or of setups not known to differ
	pointsOfSetups
	curveOfOneSetup
	curvesOfSetups
)

func (p panel) worth() int {
	hasCurve := slices.ContainsFunc(p, func(s sweep) bool { return len(s.points) > 1 })
	setupID := func(s sweep) string { return s.newest()[0].SetupID }
	switch {
	case hasCurve && len(p.setups()) > 1:
		return curvesOfSetups
	case hasCurve:
		return curveOfOneSetup
	case len(view.Grouped(p, setupID)) > 1 && p[0].shape.InputTokens != nil:
		return pointsOfSetups
	}
	return nothingToCompare
}

// chooseColoured puts first the sweeps that get a colour, which are those that reach
// the frontier, and names them among themselves.
func (p panel) chooseColoured() {
	if len(p) > chart.SeriesCount {
		t := newTradeoff(p.having(userSpeed, outputThroughput))
		reaches := func(s sweep) bool { return slices.ContainsFunc(s.points, t.isBest) }
		copy(p, slices.Concat(view.Filter(p, reaches), slices.DeleteFunc(slices.Clone(p), reaches)))
	}
	coloured := p.coloured().setups()
	labels := coloured.labelledBy(view.BriefLabels)
	for i := range p {
		if at := slices.Index(coloured, p[i].setup); at >= 0 {
			p[i].legend = labels[at]
		}
	}
}

func (p panel) coloured() panel { return view.First(p, chart.SeriesCount) }

func (s sweep) lengths() string {
	w := schema.Workload{Phase: s.shape.Phase, InputTokens: s.shape.InputTokens, OutputTokens: s.shape.OutputTokens}
	w.Options = map[string]string{schema.OptionTurns: s.shape.Options[schema.OptionTurns]}
	return w.Label()
}

func (s sweep) shapeText() string {
	if s.shape.HasTurns() {
		return s.lengths()
	}
	return s.lengths() + " tokens"
}

func (s sweep) loadKind() string {
	if s.open {
		return "by rate"
	}
	return "by concurrency"
}

func (p panel) setups() setupList {
	var setups setupList
	seen := map[*setup]bool{}
	for _, s := range p {
		if !seen[s.setup] {
			seen[s.setup] = true
			setups = append(setups, s.setup)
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

// title names what the sweeps share besides their subject.
func (p panel) title() string {
	if p.hasOneLength() {
		return p[0].shapeText()
	}
	return p[0].label
}

func (p panel) subject() subject { return subjectOf(p.setups()...) }

// keys names and colours the sweeps: by their setups, or those of one setup by their lengths.
func (p panel) keys() (keys []chart.Key) {
	for i, s := range p {
		key := chart.Key{Label: s.legend, Look: unlike(keys, s.look)}
		if !p.hasOneLength() {
			key = chart.Key{Label: s.lengths(), Look: s.nthLook(i)}
		} else if detail := p.whatSetsApart(s); detail != "" {
			key.Label += " (" + detail + ")"
		}
		keys = append(keys, key)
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
		func(s sweep) string { return s.shape.LoadLabel() },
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
