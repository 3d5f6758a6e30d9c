package tuner

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/stat"
)

// A sample is what the model learns from: setups that served, and their scores.
type sample struct {
	axes   []axis
	setups []Setup
	scores []float64
	noise  float64 // expected between launches
}

// A shape is what the model assumes of a surface. Each term is measured in standard
// deviations of its prior, so all zeros is a usual surface.
type shape []float64

// The terms of the whole surface. Two for each flag follow them.
const (
	termHeight = iota
	termNoise
	termDrop
	surfaceTerms
)

// height is how far the scores of unlike setups lie apart.
func (s shape) height() float64 { return 0.25 * math.Exp(s[termHeight]) }

func (s shape) noise(expected float64) float64 { return expected * math.Exp(0.5*s[termNoise]) }

// drop is half the height of a cliff.
func (s shape) drop() float64 { return 0.2 * math.Exp(0.7*s[termDrop]) }

// weight is 0 for a flag without effect, and 1 for one whose change leaves nothing as it was.
func (s shape) weight(flag int) float64 { return 1 / (1 + math.Exp(1-1.5*s[surfaceTerms+2*flag])) }

// reach is how far along a flag's axis the scores stay alike.
func (s shape) reach(flag int) float64 { return 0.6 * math.Exp(0.6*s[surfaceTerms+2*flag+1]) }

// A likeness says how alike any two values of a flag are.
type likeness struct {
	weight, reach float64
	between       [][]float64
}

func likenessOf(a axis, weight, reach float64) likeness {
	between := make([][]float64, len(a))
	for i := range a {
		between[i] = make([]float64, len(a))
		for j := range i + 1 {
			between[i][j] = 1 - weight + weight*matern(a.distance(i, j)/reach)
			between[j][i] = between[i][j]
		}
	}
	return likeness{weight, reach, between}
}

// matern is the Matérn 5/2 correlation. Two choices have none.
func matern(distance float64) float64 {
	if math.IsNaN(distance) {
		return 0
	}
	r := math.Sqrt(5) * distance
	return (1 + r + r*r/3) * math.Exp(-r)
}

// A smooth is a Gaussian process of one shape, fitted to a sample.
type smooth struct {
	*sample
	shape    shape
	flags    []likeness
	variance float64
	level    float64           // the score expected far from every launch
	root     blas64.Triangular // the Cholesky factor of the sample's covariance
	whitened []float64         // the scores
	logProb  float64           // of the shape and the sample
}

// smooth takes from an earlier one what it has for the flags whose terms are the same.
func (s *sample) smooth(form shape, earlier []likeness) *smooth {
	g := &smooth{sample: s, shape: form, variance: form.height() * form.height(), level: stat.Mean(s.scores, nil)}
	g.flags = make([]likeness, len(s.axes))
	copy(g.flags, earlier)
	for f, a := range s.axes {
		if weight, reach := form.weight(f), form.reach(f); weight != g.flags[f].weight || reach != g.flags[f].reach {
			g.flags[f] = likenessOf(a, weight, reach)
		}
	}
	n, noise := len(s.setups), form.noise(s.noise)
	covariance := blas64.Symmetric{Uplo: blas.Lower, N: n, Stride: n, Data: make([]float64, n*n)}
	for i, setup := range s.setups {
		for j := range i {
			covariance.Data[i*n+j] = g.prior(setup, s.setups[j])
		}
		covariance.Data[i*n+i] = g.variance + noise*noise
	}
	g.root, _ = lapack64.Potrf(covariance) // the noise keeps it positive definite
	g.whitened = slices.Clone(s.scores)
	floats.AddConst(-g.level, g.whitened)
	g.whiten(g.whitened)
	g.logProb = -(floats.Dot(g.whitened, g.whitened) + floats.Dot(form, form)) / 2
	for i := range n {
		g.logProb -= math.Log(g.root.Data[i*n+i])
	}
	return g
}

// prior is the covariance of two setups before any launch. It is a product over the flags,
// so what one flag does is learnt from every launch.
func (g *smooth) prior(a, b Setup) float64 {
	product := g.variance
	for f := range g.flags {
		product *= g.flags[f].between[a[f]][b[f]]
	}
	return product
}

// whiten turns a value for each launch into as many that are independent.
func (g *smooth) whiten(values []float64) {
	blas64.Trsv(blas.NoTrans, g.root, blas64.Vector{N: len(values), Inc: 1, Data: values})
}
