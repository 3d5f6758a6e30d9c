package stats

import "math"

// priorSpread is the size of change, in standard deviations of one launch, that
// a sequential test finds soonest. It is valid whatever the real change is.
const priorSpread = 2

// A mixture is a sequential test (Robbins, 1970; Lai, 1976). Its evidence is a
// likelihood ratio, averaged over the changes that there may be. Without a
// change it exceeds 1/alpha with a chance of at most alpha, however often it is looked at.
type mixture struct {
	gain float64 // the variance of the prior over that of the estimate
	df   int
}

func (c Change) mixture() mixture {
	unit := c.unitError(0)
	return mixture{gain: priorSpread * priorSpread / (unit * unit), df: c.df}
}

// evidence is the odds for a change at a t statistic.
func (m mixture) evidence(t float64) float64 {
	df := float64(m.df)
	ratio := (1 + t*t/df) / (1 + t*t/(df*(1+m.gain)))
	return math.Pow(ratio, (df+1)/2) / math.Sqrt(1+m.gain)
}

// critical returns the t statistic at which the evidence is 1/alpha. With few
// launches no statistic reaches that, and it returns one that stands for infinity.
func (m mixture) critical(alpha float64) float64 {
	const unreachable = 100
	df := float64(m.df)
	ratio := math.Pow(math.Sqrt(1+m.gain)/alpha, 2/(df+1))
	if ratio >= 1+m.gain {
		return unreachable
	}
	return min(unreachable, math.Sqrt(df*(ratio-1)/(1-ratio/(1+m.gain))))
}

// OddsOfDrop is the evidence of a sequential test that looks only for a negative Diff.
// Without a drop it reaches 20 in at most 5% of tests, however often it is looked at.
func (c Change) OddsOfDrop() float64 {
	if !c.Sequential { // too few launches show the noise
		return 1
	}
	m := c.mixture()
	t := c.Diff / c.se
	df := float64(m.df)
	// The posterior of the change is Student's again, with one more degree of freedom.
	shrunk := t * math.Sqrt(m.gain/(1+m.gain)*(df+1)/(df+t*t/(1+m.gain)))
	return 2 * m.evidence(t) * below(-shrunk, m.df+1)
}
