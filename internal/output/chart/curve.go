package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// A Point is a value on a Curve. One with a Tip gets the curve's shape.
type Point struct {
	X, Y  float64
	Label string // written beside it where there is room
	Ring  bool
	Hint
}

// An XY is a bare point, of which a Curve may have a million.
type XY struct{ X, Y float64 }

// A Curve is points joined in their order.
type Curve struct {
	Look
	Points []Point
	Path   []XY // if set, it is the line, and Points are only the marks on it
	Filled bool // down to the axis
}

const (
	markRadius = 4
	// Beyond this many, points are thinned to what the width can show.
	manyPoints = 400
)

// corners yields the points of the line.
func (c Curve) corners(yield func(XY) bool) {
	if c.Path != nil {
		slices.Values(c.Path)(yield)
		return
	}
	for _, p := range c.Points {
		if !yield(XY{p.X, p.Y}) {
			return
		}
	}
}

func (c Curve) extend(x, y *span) {
	for p := range c.corners {
		x.add(p.X)
		y.add(p.Y)
	}
}

func (c Curve) draw(s *surface) {
	line := make([]vg.Point, 0, max(len(c.Path), len(c.Points)))
	for p := range c.corners {
		if at := s.at(Point{X: p.X, Y: p.Y}); s.Contains(at) { // which a zero on a logarithmic axis is not
			line = append(line, at)
		}
	}
	var marked []Point
	for _, p := range c.Points {
		if p.Tip != "" && s.Contains(s.at(p)) {
			marked = append(marked, p)
		}
	}
	line = outline(line)
	if len(line) == 0 {
		return
	}
	s.inSeries("series", c.Ink, func() {
		if c.Filled {
			s.FillPolygon(wash{c.Ink, 0.12}, append(slices.Clip(line), vg.Point{X: line[len(line)-1].X, Y: s.Min.Y}, vg.Point{X: line[0].X, Y: s.Min.Y}))
		}
		if c.Line != NoLine && len(line) > 1 {
			s.StrokeLines(c.Line.style(c.Ink), line)
		}
		radius := min(max(s.Size().X/vg.Length(len(marked)+1)/3, 1.8), markRadius)
		for _, p := range marked {
			c.mark(s, p, radius)
		}
	})
}

func (s *surface) at(p Point) vg.Point { return vg.Point{X: s.x(p.X), Y: s.y(p.Y)} }

func (c Curve) mark(s *surface, p Point, radius vg.Length) {
	at, reach := s.at(p), radius+1
	if c.Shape == NoShape {
		radius = markRadius
	}
	s.hinted(p.Hint, func() {
		if p.Ring {
			reach = markRadius + 4
			s.SetLineStyle(Thin.style(Text))
			s.Stroke(Circle.path(at, reach))
		}
		s.glyph(c.Shape, c.Ink, at, radius, c.Hollow)
	})
	if c.Shape != NoShape {
		s.taken = append(s.taken, vg.Rectangle{Min: at.Sub(vg.Point{X: reach, Y: reach}), Max: at.Add(vg.Point{X: reach, Y: reach})})
	}
	if p.Label == "" {
		return
	}
	s.labels = append(s.labels, label{text: p.Label, ink: Muted, places: func(size vg.Point) []vg.Point {
		right, left, up, down := at.X+reach+0.1, at.X-reach-0.1-size.X, at.Y+size.Y+2, at.Y-2
		return []vg.Point{{X: right, Y: up}, {X: left, Y: down}, {X: right, Y: down}, {X: left, Y: up}}
	}})
}

// outline keeps, of many points that share a pixel column, the lowest and the highest.
func outline(line []vg.Point) []vg.Point {
	if len(line) <= manyPoints {
		return line
	}
	var kept []vg.Point
	for start := 0; start < len(line); {
		end, low, high := start, start, start
		for ; end < len(line) && math.Abs(float64(line[end].X-line[start].X)) < 1; end++ {
			if line[end].Y < line[low].Y {
				low = end
			} else if line[end].Y > line[high].Y {
				high = end
			}
		}
		kept = append(kept, line[min(low, high)])
		if low != high {
			kept = append(kept, line[max(low, high)])
		}
		start = end
	}
	return kept
}
