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
	s.labels = append(s.labels, label{text: r.Label, ink: r.Ink, backed: true, places: func(size vg.Point) (places []vg.Point) {
		xs, ys := []vg.Length{s.Min.X + 3, s.Max.X - 3 - size.X}, []vg.Length{y + 2 + size.Y, y - 2}
		if r.Vertical {
			across := min(max(x-size.X/2, s.Min.X), s.Max.X-size.X)
			xs, ys = []vg.Length{x + 3, x - 3 - size.X, across}, []vg.Length{s.Max.Y, s.Min.Y + size.Y, s.Max.Y - 3*labelHeight}
		}
		for _, x := range xs {
			for _, y := range ys {
				places = append(places, vg.Point{X: x, Y: y})
			}
		}
		return places
	}})
}
