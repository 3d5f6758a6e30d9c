package tuner

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A surface is one account of a sample: a smooth part, and a cliff whose step is fitted.
type surface struct {
	*smooth
	cliff     cliff
	sides     []float64 // of the launches, whitened
	step      float64   // half the cliff's, as expected
	precision float64   // of step
	logProb   float64
}

func (g *smooth) with(c cliff) surface {
	s := surface{smooth: g, cliff: c, sides: make([]float64, len(g.setups))}
	for i, setup := range g.setups {
		s.sides[i] = c.side(g.axes, setup)
	}
	g.whiten(s.sides)
	variance := g.shape.drop() * g.shape.drop()
	s.precision = 1/variance + floats.Dot(s.sides, s.sides)
	s.step = floats.Dot(s.sides, g.whitened) / s.precision
	s.logProb = g.logProb + (s.step*s.step*s.precision-math.Log(variance*s.precision))/2
	return s
}

// A forecast is what a surface says of some setups' scores.
type forecast struct {
	surface
	of    []Setup
	means []float64
	// explained has a row for each setup. The product of two is the covariance that the sample removes.
	explained *mat.Dense
	// exposure is how far a setup's score moves with the cliff's step.
	exposure []float64
}

func (s surface) forecast(setups []Setup) *forecast {
	f := &forecast{
		surface: s, of: setups, means: make([]float64, len(setups)), exposure: make([]float64, len(setups)),
		explained: mat.NewDense(len(setups), len(s.setups), nil),
	}
	for i, setup := range setups {
		row := f.explained.RawRowView(i)
		for j, launched := range s.setups {
			row[j] = s.prior(setup, launched)
		}
		s.whiten(row)
		f.exposure[i] = s.cliff.side(s.axes, setup) - floats.Dot(row, s.sides)
		f.means[i] = s.level + floats.Dot(row, s.whitened) + f.exposure[i]*s.step
	}
	return f
}

func (f *forecast) covariance(i, j int) float64 {
	explained := floats.Dot(f.explained.RawRowView(i), f.explained.RawRowView(j))
	return f.prior(f.of[i], f.of[j]) - explained + f.exposure[i]*f.exposure[j]/f.precision
}

// lead returns the mean and the standard deviation of setup i's score less setup j's.
func (f *forecast) lead(i, j int) (mean, sd float64) {
	variance := f.covariance(i, i) + f.covariance(j, j) - 2*f.covariance(i, j)
	return f.means[i] - f.means[j], math.Sqrt(max(variance, 1e-12))
}

// A model is several surfaces. A few launches cannot settle which is true,
// and the likeliest alone would be too sure of itself.
type model []surface

// fit draws surfaces by Metropolis's method.
func (s *sample) fit(surfaces int, random *rand.Rand) model {
	const (
		settling   = 10  // rounds before the first is kept
		cliffMoves = 150 // in a round; they are cheap, and few cliffs fit
	)
	usual := s.smooth(make(shape, surfaceTerms+2*len(s.axes)), nil)
	current := usual.with(make(cliff, len(s.axes)+1))
	consider := func(proposed surface) {
		if random.ExpFloat64() > current.logProb-proposed.logProb {
			current = proposed
		}
	}
	var m model
	for round := range settling + surfaces {
		for range cliffMoves {
			consider(current.with(current.cliff.moved(random)))
		}
		for term := range current.shape {
			form := slices.Clone(current.shape)
			form[term] += 1.3 * random.NormFloat64()
			consider(s.smooth(form, current.flags).with(current.cliff))
		}
		if round >= settling {
			m = append(m, current)
		}
	}
	return m
}

// means returns the expected score of each setup.
func (m model) means(setups []Setup) []float64 {
	means := make([]float64, len(setups))
	for _, s := range m {
		floats.AddScaled(means, 1/float64(len(m)), s.forecast(setups).means)
	}
	return means
}

// promise returns by how much each setup is expected to beat the leader, counting a loss as nothing.
func (m model) promise(setups []Setup, leader Setup) []float64 {
	promise := make([]float64, len(setups))
	withLeader := append(slices.Clone(setups), leader)
	for _, s := range m {
		f := s.forecast(withLeader)
		for i := range setups {
			mean, sd := f.lead(i, len(setups))
			z := mean / sd
			below, density := math.Erfc(-z/math.Sqrt2)/2, math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
			promise[i] += (mean*below + sd*density) / float64(len(m))
		}
	}
	return promise
}
