package runner

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// maxLength is past any model's context, and keeps a prompt's text in memory.
const maxLength = 16 << 20

func (l Length) validate() error {
	switch {
	case l.Shape != "" && l.Shape != ShapeUniform && l.Shape != ShapeNormal && l.Shape != ShapeLognormal:
		return fmt.Errorf("unknown distribution %q; use uniform, normal or lognormal", l.Shape)
	case l.Tokens < 0 || l.Min < 0 || l.Max < 0 || !(l.StdDev >= 0) || l.nominal() < 1:
		return errors.New("a length must be 1 or more")
	case max(l.Tokens, l.Min, l.Max) > maxLength || l.StdDev > maxLength:
		return errors.New("the limit is 16M tokens")
	case l.Max > 0 && l.Min > l.Max:
		return fmt.Errorf("the minimum %d is above the maximum %d", l.Min, l.Max)
	case l.Shape != "" && (l.nominal() < l.Min || l.nominal() > cmp.Or(l.Max, maxLength)):
		return fmt.Errorf("the mean %d is outside its own minimum and maximum", l.nominal())
	}
	return nil
}

// isRange reports a uniform length that its bounds define.
func (l Length) isRange() bool {
	return l.Shape == ShapeUniform && l.Max > 0 && l.StdDev == 0
}

func (l Length) varies() bool {
	return l.isRange() && l.Min != l.Max || l.Shape != "" && l.StdDev > 0
}

func (l Length) nominal() int {
	if l.isRange() {
		return (max(l.Min, 1) + l.Max) / 2
	}
	return l.Tokens
}

func (l Length) describe() string {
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

// longest bounds every draw.
func (l Length) longest() int {
	switch {
	case !l.varies():
		return l.nominal()
	case l.isRange():
		return l.Max
	case l.Shape == ShapeUniform:
		return l.at(math.Sqrt(3))
	}
	return l.at(farthestDeviation)
}

// promised is the longest length that the user spelt out.
func (l Length) promised() int {
	if l.varies() && l.Max > 0 {
		return l.longest()
	}
	return l.nominal()
}

func (l Length) draw(random *rand.Rand) int {
	switch low := max(l.Min, 1); {
	case !l.varies():
		return l.nominal()
	case l.isRange():
		return low + random.IntN(l.Max-low+1)
	case l.Shape == ShapeUniform:
		return l.at(math.Sqrt(3) * (2*random.Float64() - 1))
	}
	return l.at(min(random.NormFloat64(), farthestDeviation))
}

// at returns the length so many standard deviations from the middle.
func (l Length) at(deviations float64) int {
	mean := float64(l.Tokens)
	value := mean + deviations*l.StdDev
	if l.Shape == ShapeLognormal {
		variance := math.Log1p(l.StdDev * l.StdDev / (mean * mean))
		value = mean * math.Exp(deviations*math.Sqrt(variance)-variance/2)
	}
	return max(int(math.Round(min(value, float64(cmp.Or(l.Max, maxLength))))), l.Min, 1)
}
