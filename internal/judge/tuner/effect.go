package tuner

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"perfdb/internal/judge/stats"
)

// An Effect is what the model expects of the winner with one flag at another value.
// It is an estimate from the search, and no claim.
type Effect struct {
	Flag  string `json:"flag"`  // the variable of --sweep
	Value string `json:"value"` // the winner's value
	// Other is the reference's value or, where the winner has that, the worst that was tried.
	Other     string     `json:"other"`
	ChangePct float64    `json:"change_pct"` // the change that the model expects from Value to Other
	LowPct    float64    `json:"low_pct"`    // the low end of the model's 95% interval, which holds about nine times in ten
	HighPct   float64    `json:"high_pct"`   // the high end
	Mattered  Importance `json:"mattered"`   // yes, little or unclear
}

// An Importance says whether a flag mattered.
type Importance string

// The importances.
const (
	Mattered Importance = "yes"
	Little   Importance = "little" // the whole interval is within littlePct
	Unclear  Importance = "unclear"
)

const littlePct = 5

// effects leaves out a flag of which no other value gave a reading.
func (p Problem) effects(h history, winner Setup) []Effect {
	effects := []Effect{}
	if len(p.useful(h)) == 0 {
		return effects
	}
	m, random := p.fit(h, carefulFit), p.random(h)
	for f, flag := range p.Flags {
		others := p.alternatives(h, winner, f)
		if len(others) == 0 {
			continue
		}
		other := others[floats.MinIdx(m.means(others))]
		changes := m.drawChanges(winner, other, random)
		if !p.Metric.HigherIsBetter {
			floats.Scale(-1, changes)
		}
		slices.Sort(changes)
		quantile := func(q float64) float64 { return stats.Percent(stat.Quantile(q, stat.Empirical, changes, nil)) }
		effect := Effect{
			Flag: flag.Name, Value: flag.Values[winner[f]], Other: flag.Values[other[f]],
			ChangePct: quantile(0.5), LowPct: quantile(0.025), HighPct: quantile(0.975),
		}
		effect.Mattered = importanceOf(effect.LowPct, effect.HighPct)
		effects = append(effects, effect)
	}
	slices.SortStableFunc(effects, func(a, b Effect) int {
		return cmp.Compare(math.Abs(b.ChangePct), math.Abs(a.ChangePct))
	})
	return effects
}

func importanceOf(lowPct, highPct float64) Importance {
	switch {
	case -littlePct <= lowPct && highPct <= littlePct:
		return Little
	case lowPct > 0 || highPct < 0:
		return Mattered
	}
	return Unclear
}

// alternatives returns the winner with a flag at the reference's value, or else at each other that worked.
// One that fails or holds no load has no change in percent.
func (p Problem) alternatives(h history, winner Setup, flag int) []Setup {
	var others []Setup
	for value := range p.Flags[flag].Values {
		other := winner.with(flag, value)
		worked := slices.ContainsFunc(p.useful(h), func(l Launch) bool { return l.Setup[flag] == value })
		fails := len(p.useful(h.of(other))) < len(h.of(other)) || p.refuses(other)
		if value == winner[flag] || !worked || fails {
			continue
		}
		if value == 0 {
			return []Setup{other}
		}
		others = append(others, other)
	}
	return others
}

// drawChanges draws from what the model believes of the gain from one setup to another.
func (m model) drawChanges(from, to Setup, random *rand.Rand) []float64 {
	const drawsOfEach = 40
	var changes []float64
	for _, s := range m {
		f := s.forecast([]Setup{from, to})
		mean, sd := f.lead(1, 0)
		for range drawsOfEach {
			score := f.means[0] + mean + sd*random.NormFloat64()
			changes = append(changes, gainOf(score)-gainOf(f.means[0]))
		}
	}
	return changes
}
