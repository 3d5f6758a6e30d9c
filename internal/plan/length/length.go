// Package length draws and describes the lengths of prompts and replies. Measured
// and imported workloads describe them alike, so that they pair.
package length

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// A Length has the fields of runner.Length, which converts to it and documents them.
type Length struct {
	Tokens int
	Shape  string
	StdDev float64
	Min    int
	Max    int
}

// Values of Length.Shape.
const (
	Uniform   = "uniform"
	Normal    = "normal"
	Lognormal = "lognormal"
)

// maxLength is past any model's context, and keeps a prompt's text in memory.
const maxLength = 16 << 20

// Validate reports what no draw could satisfy.
func (l Length) Validate() error {
	switch {
	case l.Shape != "" && l.Shape != Uniform && l.Shape != Normal && l.Shape != Lognormal:
		return fmt.Errorf("unknown distribution %q; use uniform, normal or lognormal", l.Shape)
	case l.Tokens < 0 || l.Min < 0 || l.Max < 0 || !(l.StdDev >= 0) || l.Nominal() < 1:
		return errors.New("a length must be 1 or more")
	case max(l.Tokens, l.Min, l.Max) > maxLength || l.StdDev > maxLength:
		return errors.New("the limit is 16M tokens")
	case l.Max > 0 && l.Min > l.Max:
		return fmt.Errorf("the minimum %d is above the maximum %d", l.Min, l.Max)
	case l.Shape != "" && (l.Nominal() < l.Min || l.Nominal() > cmp.Or(l.Max, maxLength)):
		return fmt.Errorf("the mean %d is outside its own minimum and maximum", l.Nominal())
	}
	return nil
}

// isRange reports a uniform length that its bounds define.
func (l Length) isRange() bool {
	return l.Shape == Uniform && l.Max > 0 && l.StdDev == 0
}

// Varies reports whether draws can differ.
func (l Length) Varies() bool {
	return l.isRange() && l.Min != l.Max || l.Shape != "" && l.StdDev > 0
}

// Nominal is the fixed length, or the mean.
func (l Length) Nominal() int {
	if l.isRange() {
		return (max(l.Min, 1) + l.Max) / 2
	}
	return l.Tokens
}

// Describe spells a length that varies. Workload ids hash the text, so it must never change.
func (l Length) Describe() string {
	if l.isRange() {
		return fmt.Sprintf("uniform min=%d max=%d", max(l.Min, 1), l.Max)
	}
	text := fmt.Sprintf("%s stddev=%g", l.Shape, l.StdDev)
	if l.Min > 1 {
		text += fmt.Sprintf(" min=%d", l.Min)
	}
	if l.Max > 0 {
		text += fmt.Sprintf(" max=%d", l.Max)
	}
	return text
}

// A normal draw is past this many deviations once in three million.
const farthestDeviation = 5

// Longest bounds every draw.
func (l Length) Longest() int {
	switch {
	case !l.Varies():
		return l.Nominal()
	case l.isRange():
		return l.Max
	case l.Shape == Uniform:
		return l.at(math.Sqrt(3))
	}
	return l.at(farthestDeviation)
}

// Promised is the longest length that the user spelt out.
func (l Length) Promised() int {
	if l.Varies() && l.Max > 0 {
		return l.Longest()
	}
	return l.Nominal()
}

// Draw returns one request's length.
func (l Length) Draw(random *rand.Rand) int {
	switch {
	case !l.Varies():
		return l.Nominal()
	case l.isRange():
		low := max(l.Min, 1)
		return low + random.IntN(l.Max-low+1)
	case l.Shape == Uniform:
		return l.at(math.Sqrt(3) * (2*random.Float64() - 1))
	}
	return l.at(min(random.NormFloat64(), farthestDeviation))
}

// at returns the length so many standard deviations from the middle.
func (l Length) at(deviations float64) int {
	mean := float64(l.Tokens)
	value := mean + deviations*l.StdDev
	if l.Shape == Lognormal {
		variance := math.Log1p(l.StdDev * l.StdDev / (mean * mean))
		value = mean * math.Exp(deviations*math.Sqrt(variance)-variance/2)
	}
	return max(int(math.Round(min(value, float64(cmp.Or(l.Max, maxLength))))), l.Min, 1)
}
