package chart

import (
	"gonum.org/v1/plot/vg"
)

// A Band shades a rectangle. An infinite edge is that of the plot.
type Band struct {
	X0, X1, Y0, Y1 float64
	Ink            Ink
}

func (b Band) extend(x, y *span) {
	x.add(b.X0, b.X1)
	y.add(b.Y0, b.Y1)
}

func (b Band) draw(s *surface) {
	s.fillBox(wash{b.Ink, 0.13}, s.clampX(b.X0), s.clampY(b.Y0), s.clampX(b.X1), s.clampY(b.Y1))
}

func (s *surface) clampX(x float64) vg.Length { return min(max(s.x(x), s.Min.X), s.Max.X) }
func (s *surface) clampY(y float64) vg.Length { return min(max(s.y(y), s.Min.Y), s.Max.Y) }

// A Stretch is a part of the X axis, named at the top where there is room.
type Stretch struct {
	From, To     float64
	Label, Brief string
}

func (t Stretch) extend(x, _ *span) { x.add(t.From, t.To) }

func (t Stretch) draw(s *surface) {
	from, to, style := s.x(t.From), s.x(t.To), centred(textStyle(Muted, smallSize))
	if from > s.Min.X+1 {
		s.StrokeLine2(Thin.style(Faint), from, s.Min.Y, from, s.Max.Y)
	}
	for _, label := range []string{t.Label, t.Brief} {
		if style.Width(label) < to-from-4 {
			s.FillText(style, vg.Point{X: (from + to) / 2, Y: s.Max.Y - 8}, label)
			return
		}
	}
}

// A Rule is a line across the plot, with a label where there is room.
type Rule struct {
	At       float64
	Vertical bool
	Ink      Ink
	Line     Line
	Label    string
}

func (r Rule) extend(x, y *span) {
	if r.Vertical {
		x.add(r.At)
	} else {
		y.add(r.At)
	}
}

func (r Rule) draw(s *surface) {
	x, y := s.clampX(r.At), s.clampY(r.At)
	if r.Vertical {
		s.StrokeLine2(r.Line.style(r.Ink), x, s.Min.Y, x, s.Max.Y)
	} else {
		s.StrokeLine2(r.Line.style(r.Ink), s.Min.X, y, s.Max.X, y)
	}
	if r.Label == "" {
		return
	}
	s.labels = append(s.labels, label{text: r.Label, ink: r.Ink, backed: true, places: func(width vg.Length) []vg.Point {
		if !r.Vertical {
			left, right := s.Min.X+5, s.Max.X-5-width
			return []vg.Point{{X: left, Y: y - 9}, {X: left, Y: y + 9}, {X: right, Y: y - 9}, {X: right, Y: y + 9}}
		}
		var places []vg.Point
		across := min(max(x-width/2, s.Min.X+3), s.Max.X-3-width)
		for _, y := range []vg.Length{s.Max.Y - 8, s.Min.Y + 8, s.Max.Y - 23, s.Min.Y + 23} {
			places = append(places, vg.Point{X: x + 5, Y: y}, vg.Point{X: x - 5 - width, Y: y})
		}
		if r.Line == Dashed {
			places = append(places, vg.Point{X: across, Y: s.Max.Y - 8}, vg.Point{X: across, Y: s.Min.Y + 8})
		}
		return places
	}})
}
