package sim

import "math"

// dice are a hash that stands in for chance: the same inputs give the same roll,
// in any order and in any launch.
type dice uint64

func diceOf(text string) (d dice) {
	for _, r := range text {
		d = d.with(int(r))
	}
	return d
}

// with mixes n in, by the finalizer of SplitMix64.
func (d dice) with(n int) dice {
	d += (dice(n) + 1) * 0x9e3779b97f4a7c15 //nolint:gosec // any bits will do
	d = (d ^ d>>30) * 0xbf58476d1ce4e5b9
	d = (d ^ d>>27) * 0x94d049bb133111eb
	return d ^ d>>31
}

// uniform lies strictly between 0 and 1.
func (d dice) uniform() float64 { return (float64(d>>12) + 0.5) / (1 << 52) }

func (d dice) below(n int) int { return int(d.uniform() * float64(n)) }

func (d dice) normal() float64 { return math.Sqrt2 * math.Erfinv(2*d.uniform()-1) }
