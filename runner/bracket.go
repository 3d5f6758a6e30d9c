package runner

import "math"

const searchPrecision = 1.04

// A bracket closes in on the highest load that holds: it doubles until one
// breaks, then halves the ratio between the two.
type bracket struct {
	whole       bool
	least, most float64
	// stride, if set, is the ratio of the first step. Each further one is its square, up to doubling.
	stride       float64
	held, broken float64 // 0 until one is seen
}

func (b *bracket) record(load float64, held bool) {
	if b.held > 0 || b.broken > 0 {
		b.stride *= b.stride
	}
	if b.stride >= 2 {
		b.stride = 0
	}
	if held {
		b.held = load
	} else {
		b.broken = load
	}
}

func (b *bracket) next() (load float64, more bool) {
	switch {
	case b.broken == 0 && b.stride > 0:
		return min(b.beside(b.held, b.stride), b.most), b.held < b.most
	case b.broken == 0:
		return min(2*b.held, b.most), b.held < b.most
	case b.held == 0 && b.stride > 0:
		load = b.beside(b.broken, 1/b.stride)
		return load, load >= b.least
	case b.whole:
		middle := math.Round(math.Sqrt(max(b.held, 1) * b.broken))
		return min(max(middle, b.held+1), b.broken-1), b.broken-1 > b.held*searchPrecision
	case b.held == 0:
		return b.broken / 2, b.broken/2 >= b.least
	}
	return threeDigits(math.Sqrt(b.held * b.broken)), b.broken > b.held*searchPrecision
}

// beside returns another load than from, about a ratio away.
func (b *bracket) beside(from, ratio float64) float64 {
	switch {
	case !b.whole:
		return threeDigits(from * ratio)
	case ratio > 1:
		return max(math.Round(from*ratio), from+1)
	}
	return min(math.Round(from*ratio), from-1)
}
