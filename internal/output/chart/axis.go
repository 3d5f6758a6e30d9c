package chart

import (
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Scale says how values are spread along an axis.
type Scale int

// The scales. Log and Ratio leave out what is not above zero.
const (
	FromZero Scale = iota
	Roomy          // from zero, with room for labels at the top
	Linear         // around the values
	Loose          // around the values, with room for labels
	Log
	Ratio // logarithmic around 1, and labelled as a change in percent
	Tight // linear, from the least value to the greatest
)

// An Axis chooses its range and ticks from the layers' values.
type Axis struct {
	Label string // with the unit
	Scale Scale
	// Names makes it an axis of rows or columns, at 0, 1, 2… from the top or the left.
	Names []string
	// Ticks, if set, are used as far as they fit.
	Ticks []Tick
}

// A Tick is a labelled value.
type Tick = plot.Tick

type direction bool

const (
	horizontal direction = false
	vertical   direction = true
)

// A span is the range of the values that an axis can show.
type span struct {
	low, high float64
	positive  bool
}

func emptySpan(scale Scale) span {
	return span{math.Inf(1), math.Inf(-1), scale == Log || scale == Ratio}
}

func (s *span) add(values ...float64) {
	for _, value := range values {
		if !math.IsNaN(value) && !math.IsInf(value, 0) && (value > 0 || !s.positive) {
			s.low, s.high = min(s.low, value), max(s.high, value)
		}
	}
}

// apply styles and fills an axis of about this length. No name is wider than widest.
func (a Axis) apply(to *plot.Axis, values span, length vg.Length, d direction, widest vg.Length) {
	to.Tick.Label = restyle(to.Tick.Label)
	to.LineStyle, to.Tick.LineStyle, to.Padding = draw.LineStyle{}, draw.LineStyle{}, 5
	if values.low > values.high {
		values.low, values.high = 1, 1
	}
	count := max(float64(length)/95, 3)
	if d == vertical {
		count = max(float64(length)/48, 3)
	}
	var ticks []Tick
	if len(a.Names) > 0 {
		to.Min, to.Max, to.Tick.Label.Color = -0.5, float64(len(a.Names))-0.5, Text
		for i, name := range a.Names {
			ticks = append(ticks, Tick{Value: float64(i), Label: fit(to.Tick.Label, name, widest)})
		}
		if d == vertical {
			to.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
		}
	} else if to.Min, to.Max, ticks = a.Scale.divide(values.low, values.high, count); a.Ticks != nil {
		ticks = slices.Clone(a.Ticks)
	}
	if values.positive {
		to.Scale = logScale{}
	}
	ticks = slices.DeleteFunc(ticks, func(t Tick) bool { return t.Value < to.Min || t.Value > to.Max })
	if d == horizontal {
		// Outward from no change, on an axis that has it.
		middle := slices.IndexFunc(ticks, func(t Tick) bool { return a.Scale == Ratio && t.Label == "0%" })
		left := slices.Clone(ticks[:middle+1])
		slices.Reverse(left)
		ticks = append(thin(ticks[max(middle, 0):], to, length), thin(left, to, length)[min(len(left), 1):]...)
	}
	to.Tick.Marker = plot.ConstantTicks(ticks)
}

// logScale puts what has no logarithm far outside, where plot.LogScale would panic.
type logScale struct{}

func (logScale) Normalize(low, high, x float64) float64 {
	if x <= 0 {
		return -1
	}
	return math.Log(x/low) / math.Log(high/low)
}

// divide returns an axis's ends and about count ticks.
func (s Scale) divide(low, high, count float64) (from, to float64, ticks []Tick) {
	switch s {
	case Log, Ratio:
		if s == Ratio {
			low, high = min(low, 0.95), max(high, 1.05)
		}
		room := math.Max(math.Pow(high/low, 0.05), 1.01)
		from, to = low/room, high*room
		return from, to, logTicks(from, to, count, s)
	case FromZero:
		from, to = min(low, 0), high*1.06
	case Roomy:
		from, to = min(low, 0), high*1.16
	case Linear, Loose:
		room := max((high-low)*0.06, math.Abs(high)*0.01)
		if s == Loose {
			room *= 4
		}
		if from, to = low-room, high+room; low >= 0 {
			from = max(from, 0)
		}
	case Tight:
		from, to = low, high
	}
	if to <= from {
		to = from + 1
	}
	for _, value := range roundValues(from, to, count) {
		ticks = append(ticks, Tick{Value: value, Label: tickLabel(value)})
	}
	return from, to, ticks
}

// roundValues returns about count multiples of 1, 2 or 5 times a power of ten.
func roundValues(from, to, count float64) []float64 {
	rough := (to - from) / count
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	switch share := rough / step; {
	case share > 7:
		step *= 10
	case share > 3.2:
		step *= 5
	case share > 1.4:
		step *= 2
	}
	var values []float64
	for i := math.Ceil(from / step); i*step <= to && len(values) < 50; i++ {
		values = append(values, i*step+0) // which turns −0 into 0
	}
	return values
}

func logTicks(from, to, count float64, scale Scale) []Tick {
	values := roundValues(from, to, count)
	if scale == Ratio {
		values = roundValues(from-1, to-1, count)
		for i := range values {
			values[i]++
		}
	}
	if decades := math.Log10(to / from); decades > 0.6 {
		steps := []float64{1, 2, 5}
		if decades*3 > count*1.5 && decades > 2.2 {
			steps = steps[:1]
		} else if decades*3 < count*0.6 {
			steps = []float64{1, 1.5, 2, 3, 5, 7}
		}
		values = nil
		stride := math.Ceil(decades / count / 1.5)
		for power := math.Floor(math.Log10(from)/stride) * stride; power <= math.Log10(to); power += stride {
			for _, step := range steps {
				values = append(values, step*math.Pow(10, power))
			}
		}
	}
	ticks := make([]Tick, len(values))
	for i, value := range values {
		ticks[i] = Tick{Value: value, Label: tickLabel(value)}
		if scale == Ratio {
			ticks[i].Label = changeLabel(value)
		}
	}
	return ticks
}

func tickLabel(value float64) string {
	return humanize.Commaf(math.Round(value*1e6) / 1e6)
}

func changeLabel(ratio float64) string {
	label := tickLabel(100*(ratio-1)) + "%"
	if ratio > 1+1e-9 {
		return "+" + label
	}
	return strings.Replace(label, "-", "−", 1)
}

// thin drops each tick whose label would touch the one before, or repeat it.
func thin(ticks []Tick, axis *plot.Axis, length vg.Length) []Tick {
	var kept []Tick
	for _, tick := range ticks {
		if len(kept) > 0 {
			last, style := kept[len(kept)-1], axis.Tick.Label
			apart := length * vg.Length(math.Abs(axis.Norm(tick.Value)-axis.Norm(last.Value)))
			if tick.Label == last.Label || apart < (style.Width(tick.Label)+style.Width(last.Label))/2+8 {
				continue
			}
		}
		kept = append(kept, tick)
	}
	return kept
}

func widest(style text.Style, ticks []Tick) (width vg.Length) {
	for _, tick := range ticks {
		width = max(width, style.Width(tick.Label))
	}
	return width
}
