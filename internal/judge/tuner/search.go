package tuner

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"perfdb/schema"
)

const (
	// mostScouts is how many setups must have served before the model chooses.
	mostScouts = 8
	// mostVisits is how often the search launches one setup.
	mostVisits = 3
	// leastPromise is the gain that another launch of a setup must promise: 0.2%.
	leastPromise = 0.002

	// A model has so many surfaces to choose a launch, and so many to draw a conclusion.
	quickFit, carefulFit = 10, 60
)

// search returns the next setup to try, or nil where no launch is worth making.
// Of the final launches it knows only which failed.
func (p Problem) search(all history, whole bool) Setup {
	h := all.at(schema.StageSearch)
	if len(h) == 0 {
		return p.Reference()
	}
	random := p.random(h)
	tried := func(setup Setup) bool { return len(h.of(setup)) > 0 }
	failed := func(setup Setup) bool { return len(all.of(setup).failed()) > 0 }
	danger := riskOf(p.axes(), all.failed().setups(), h.served().setups(), random)
	contenders := slices.DeleteFunc(p.useful(h).setups(), failed)
	if whole || len(contenders) < min(mostScouts, max(2, p.Budget/3)) {
		setups := slices.DeleteFunc(p.candidates(p.Reference(), random), tried)
		random.Shuffle(len(setups), func(i, j int) { setups[i], setups[j] = setups[j], setups[i] })
		setup, _ := p.choose(setups, novelty(setups, h), danger)
		if setup == nil {
			return p.revisit(h, contenders)
		}
		return setup
	}
	m := p.fit(h, quickFit)
	leader := m.best(contenders)
	setups := slices.DeleteFunc(p.candidates(leader, random), tried)
	setup, _ := p.choose(setups, m.promise(setups, leader), danger)
	return setup
}

// revisit spends what a small space leaves of the budget on telling its best setups apart.
// The reference is not among them, since it is in the final launches anyway.
func (p Problem) revisit(h history, contenders []Setup) Setup {
	contenders = slices.DeleteFunc(contenders, p.Reference().is)
	if len(contenders) < 2 {
		return nil
	}
	m := p.fit(h, carefulFit)
	leader := m.best(contenders)
	rivals := slices.DeleteFunc(contenders, func(s Setup) bool { return s.is(leader) || len(h.of(s)) >= mostVisits })
	rival, worth := p.choose(rivals, m.promise(rivals, leader), nil)
	switch {
	case worth < leastPromise:
		return nil
	case len(h.of(leader)) < len(h.of(rival)):
		return leader
	}
	return rival
}

// choose returns the setup whose merit, times its chance to serve, is worth most.
func (p Problem) choose(setups []Setup, merits []float64, danger risk) (best Setup, worth float64) {
	for i, setup := range setups {
		merit := max(merits[i], 1e-100) // the least promising setup is better than none
		if merit <= worth {
			continue
		}
		merit *= danger.chanceToServe(setup)
		if merit > worth && !p.refuses(setup) {
			best, worth = setup, merit
		}
	}
	return best, worth
}

// novelty favours the values that were launched least, so that the first launches vary every flag.
func novelty(setups []Setup, h history) []float64 {
	merits := make([]float64, len(setups))
	for i, setup := range setups {
		repeats := 0.0
		for _, launch := range h {
			for f, value := range launch.Setup {
				if setup[f] == value {
					repeats++
				}
			}
		}
		merits[i] = 1 / (1 + repeats)
	}
	return merits
}

// best breaks a near tie for the setup that changes least of the reference.
func (m model) best(setups []Setup) Setup {
	const costOfChange = 0.002
	means := m.means(setups)
	for i, setup := range setups {
		for _, value := range setup {
			if value != 0 {
				means[i] -= costOfChange
			}
		}
	}
	return setups[floats.MaxIdx(means)]
}

// random is the same for the same problem at the same step.
func (p Problem) random(h history) *rand.Rand {
	return rand.New(rand.NewPCG(p.Seed, uint64(len(h))))
}

// fit needs a useful launch. One that failed says nothing of speed, and is left out.
func (p Problem) fit(h history, surfaces int) model {
	s := &sample{axes: p.axes(), noise: p.Metric.AssumedNoise}
	served := h.served()
	gains := p.gains(served)
	best := slices.Max(gains)
	for i, launch := range served {
		s.setups = append(s.setups, launch.Setup)
		s.scores = append(s.scores, scoreOf(gains[i]-best))
	}
	return s.fit(surfaces, p.random(h))
}

// gains returns the readings as logarithms, turned so that higher is better.
// A reading of zero has none, and counts as half of the least of the others.
func (p Problem) gains(h history) []float64 {
	least := math.MaxFloat64
	for _, launch := range h {
		if launch.Reading > 0 {
			least = min(least, launch.Reading)
		}
	}
	gains := make([]float64, len(h))
	for i, launch := range h {
		gains[i] = math.Log(max(launch.Reading, least/2))
		if !p.Metric.HigherIsBetter {
			gains[i] = -gains[i]
		}
	}
	return gains
}

// farBelow is the gain, twenty times worse than the best, from which a score hardly falls further.
const farBelow = 3

// scoreOf draws in the gains that lie far below the best, which is at 0. Otherwise
// one ruinous setup would drown the small differences among the good ones.
func scoreOf(gain float64) float64 { return -farBelow * math.Log1p(-gain/farBelow) }

// gainOf undoes scoreOf.
func gainOf(score float64) float64 { return -farBelow * math.Expm1(-score/farBelow) }
