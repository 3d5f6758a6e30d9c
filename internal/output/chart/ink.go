package chart

import (
	"fmt"
	"image/color"
	"strings"
)

// An Ink is a colour in both themes. As a color.Color it is the light one.
type Ink uint8

// The inks with a meaning. Series and Heat give the others.
const (
	Text Ink = iota
	Muted
	Faint
	Grid
	Paper
	Good
	Bad
	onPale
	onDeep
	firstSeries
	firstHeat  = firstSeries + SeriesCount
	firstShade = firstHeat + heatSteps
)

// SeriesCount is how many series differ in colour.
const SeriesCount = 8

// ShadeCount is how many shades a series' ink has, with itself.
const ShadeCount = 3

const heatSteps = 9

// A tone is an ink's red, green and blue in each theme.
type tone struct{ light, dark uint32 }

// The series follow Okabe and Ito's palette, which stays distinct under the
// common colour blindnesses. The heat ramp changes in lightness alone.
var palette = withShades([]tone{
	{0x1b2330, 0xe6eaf0}, {0x5b6676, 0x9ba6b6}, {0xa9b2bf, 0x5d6878}, {0xe9ecf1, 0x272e3a}, {0xffffff, 0x171c24},
	{0x0072b2, 0x56b4e9}, {0xc44e00, 0xff8a4c}, {0x10202e, 0xe6eaf0}, {0xffffff, 0x0b1620},

	{0x0072b2, 0x4aa8f0}, {0xe08e00, 0xf0b030}, {0x009e73, 0x2cc79a}, {0xcc6fa3, 0xe592c0},
	{0xd55e00, 0xff7f3f}, {0x56b4e9, 0xa5dcfa}, {0x3a4250, 0xd5dae2}, {0xa39500, 0xf0e442},

	{0xedf5fb, 0x182a3a}, {0xd6e9f6, 0x1a3850}, {0xb8d9ef, 0x1c4768}, {0x95c5e5, 0x1d5781}, {0x6dadd8, 0x1f689b},
	{0x2a7ab5, 0x4a9bd0}, {0x14669f, 0x6cb2df}, {0x0b5184, 0x93c9ec}, {0x083c65, 0xbddff6},
})

// withShades adds two shades of each series: one towards the text's colour, and one towards the paper's.
func withShades(tones []tone) []tone {
	for _, own := range tones[firstSeries:firstHeat] {
		tones = append(tones, own.halfway(tones[Text]), own.halfway(tones[Paper]))
	}
	return tones
}

func (t tone) halfway(to tone) tone {
	mix := func(a, b uint32) (mixed uint32) {
		for shift := 0; shift < 24; shift += 8 {
			mixed |= (a>>shift&0xff + b>>shift&0xff) / 2 << shift
		}
		return mixed
	}
	return tone{mix(t.light, to.light), mix(t.dark, to.dark)}
}

// Series returns the ink of the i-th series.
func Series(i int) Ink { return firstSeries + Ink(i%SeriesCount) }

// Shade returns the n-th shade of a series' ink, for several curves of one series. The first is the ink itself.
func (i Ink) Shade(n int) Ink {
	shade := Ink(n % ShadeCount)
	if shade == 0 || i < firstSeries || i >= firstHeat {
		return i
	}
	return firstShade + (i-firstSeries)*(ShadeCount-1) + shade - 1
}

// heat returns the ink for a share from 0 to 1, and one for text on it.
func heat(share float64) (fill, text Ink) {
	step := Ink(min(max(share, 0)*heatSteps, heatSteps-1))
	if step > heatSteps/2 {
		return firstHeat + step, onDeep
	}
	return firstHeat + step, onPale
}

// RGBA implements color.Color.
func (i Ink) RGBA() (r, g, b, a uint32) { return wash{i, 1}.RGBA() }

// A wash is an ink that lets the background through.
type wash struct {
	ink     Ink
	opacity float64
}

func (w wash) RGBA() (r, g, b, a uint32) {
	rgb := palette[w.ink].light
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: uint8(w.opacity * 255)}.RGBA()
}

// CSS colours the SVG of any chart: class fN fills with ink N, and kN strokes with it.
func CSS() string {
	var light, dark strings.Builder
	const rules = ".f%d{fill:#%06x}.k%[1]d{stroke:#%06[2]x}"
	for i, ink := range palette {
		fmt.Fprintf(&light, rules, i, ink.light)
		fmt.Fprintf(&dark, rules, i, ink.dark)
	}
	// Text is measured in Liberation Sans, whose widths are Arial's.
	return `.chart{font:12px "Liberation Sans",Arial,Helvetica,sans-serif;fill:none;stroke-linejoin:round}` +
		light.String() + "@media screen and (prefers-color-scheme:dark){" + dark.String() + "}"
}
