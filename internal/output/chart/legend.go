package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Key explains one look in the legend.
type Key struct {
	Label string
	Look
}

const (
	keyWidth  = 26
	keyHeight = 19
)

// layOutLegend flows the keys into lines, and returns each one's offset from the top left.
func layOutLegend(keys []Key, width vg.Length) (offsets []vg.Point, height vg.Length) {
	if len(keys) == 0 {
		return nil, 0
	}
	style, at := textStyle(Text, fontSize), vg.Point{Y: -keyHeight / 2.0}
	for _, key := range keys {
		needs := keyWidth + style.Width(fit(style, key.Label, width-keyWidth))
		if at.X > 0 && at.X+needs > width {
			at = vg.Point{Y: at.Y - keyHeight}
		}
		offsets = append(offsets, at)
		at.X += needs + 16
	}
	return offsets, keyHeight - at.Y
}

// legend draws the keys at the top, and returns their height.
func (s *surface) legend(keys []Key) vg.Length {
	offsets, height := layOutLegend(keys, s.Size().X)
	style := textStyle(Text, fontSize)
	for i, key := range keys {
		at := vg.Point{X: s.Min.X, Y: s.Max.Y}.Add(offsets[i])
		s.inSeries("key", key.Ink, func() {
			if key.Line != NoLine {
				s.StrokeLine2(key.Line.style(key.Ink), at.X+1, at.Y, at.X+20, at.Y)
			}
			if key.Shape != NoShape {
				s.glyph(key.Shape, key.Ink, at.Add(vg.Point{X: 10.5}), markRadius, key.Hollow)
			}
			s.FillText(style, at.Add(vg.Point{X: keyWidth}), fit(style, key.Label, s.Size().X-keyWidth))
		})
	}
	return height
}

// A Line is a kind of stroke.
type Line int

// The kinds of line.
const (
	Solid Line = iota
	Thin
	Dashed
	Glow // broad and pale, to go behind others
	NoLine
)

func (l Line) style(ink Ink) draw.LineStyle {
	switch l {
	case Thin:
		return draw.LineStyle{Color: wash{ink, 0.6}, Width: 1.2}
	case Dashed:
		return draw.LineStyle{Color: ink, Width: 1.3, Dashes: []vg.Length{5, 4}}
	case Glow:
		return draw.LineStyle{Color: wash{ink, 0.16}, Width: 11}
	}
	return draw.LineStyle{Color: ink, Width: 2}
}

// A Look is how a series is drawn.
type Look struct {
	Ink    Ink
	Line   Line
	Shape  Shape
	Hollow bool
}
