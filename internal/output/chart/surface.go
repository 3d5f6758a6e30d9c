package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A surface is the area within the axes, as the layers see it.
type surface struct {
	draw.Canvas
	x, y   func(float64) vg.Length
	svg    *svgCanvas // nil in a PNG
	left   vg.Length  // the edge of the whole chart
	narrow bool

	labels []label
	taken  []vg.Rectangle // by marks and labels
}

// A Hint is what a reader gets by pointing at something.
type Hint struct {
	Tip  string // lines of text, the first a heading
	Link string // a path, followed on click
}

// hinted groups what paint draws under a hint.
func (s *surface) hinted(hint Hint, paint func()) {
	if s.svg == nil || hint.Tip == "" {
		paint()
		return
	}
	s.svg.out.WriteString(`<g class="mark"`)
	if hint.Link != "" {
		fmt.Fprintf(&s.svg.out, ` data-link="%s"`, escape(hint.Link))
	}
	fmt.Fprintf(&s.svg.out, "><title>%s</title>", escape(hint.Tip))
	paint()
	s.svg.out.WriteString("</g>")
}

// inSeries groups what paint draws, so that a page can fade the other series.
func (s *surface) inSeries(class string, ink Ink, paint func()) {
	if s.svg != nil {
		fmt.Fprintf(&s.svg.out, `<g class="%s" data-series="%d">`, class, ink)
		defer s.svg.out.WriteString("</g>")
	}
	paint()
}

func (s *surface) fillBox(ink color.Color, x0, y0, x1, y1 vg.Length) {
	s.SetColor(ink)
	s.Fill(vg.Rectangle{Min: vg.Point{X: x0, Y: y0}, Max: vg.Point{X: x1, Y: y1}}.Path())
}

// A Shape tells series apart where colour does not.
type Shape int

// The shapes. NoShape shows only while it is pointed at.
const (
	Circle Shape = iota
	Square
	Triangle
	Diamond
	NoShape
)

// SeriesShape returns the shape of the i-th series.
func SeriesShape(i int) Shape { return Shape(i % int(NoShape)) }

func (shape Shape) path(at vg.Point, radius vg.Length) (path vg.Path) {
	corners, first, stretch := 4.0, math.Pi/2, 1.25
	switch shape {
	case Square:
		first = math.Pi / 4
	case Triangle:
		corners, stretch = 3, 1.35
	case Diamond:
	default:
		path.Move(vg.Point{X: at.X + radius, Y: at.Y})
		path.Arc(at, radius, 0, 2*math.Pi)
		return path
	}
	for i := range int(corners) {
		sin, cos := math.Sincos(first + 2*math.Pi*float64(i)/corners)
		if corner := at.Add(vg.Point{X: vg.Length(cos * stretch), Y: vg.Length(sin * stretch)}.Scale(radius)); i == 0 {
			path.Move(corner)
		} else {
			path.Line(corner)
		}
	}
	path.Close()
	return path
}

func (s *surface) glyph(shape Shape, ink Ink, at vg.Point, radius vg.Length, hollow bool) {
	path := shape.path(at, radius)
	switch {
	case shape == NoShape && s.svg == nil:
		return
	case shape == NoShape:
		s.SetColor(wash{ink, 0})
	case hollow:
		s.SetColor(Paper)
	default:
		s.SetColor(ink)
	}
	s.Fill(path)
	if hollow {
		s.SetLineStyle(draw.LineStyle{Color: ink, Width: 1.5})
		s.Stroke(path)
	}
}

// A label goes to the first of its places that is free, or nowhere.
type label struct {
	text   string // may have several lines
	ink    Ink
	backed bool // it hides the lines behind it
	// places returns the top left corners to try.
	places func(size vg.Point) []vg.Point
}

const (
	labelHeight      = 13
	mostNarrowLabels = 12
)

func (s *surface) placeLabels() {
	if s.narrow && len(s.labels) > mostNarrowLabels {
		s.labels = slices.DeleteFunc(s.labels, func(l label) bool { return !l.backed })
	}
	slices.SortStableFunc(s.labels, func(a, b label) int { return rank(a) - rank(b) })
	for _, l := range s.labels {
		// Where the whole has no room, its first line may.
		if lines := strings.Split(l.text, "\n"); !s.place(l, lines) && len(lines) > 1 {
			s.place(l, lines[:1])
		}
	}
}

func (s *surface) place(l label, lines []string) (placed bool) {
	style, size := textStyle(l.ink, smallSize), vg.Point{Y: vg.Length(labelHeight * len(lines))}
	for i := range lines {
		lines[i] = fit(style, lines[i], min(s.Size().X*0.7, 260))
		size.X = max(size.X, style.Width(lines[i])+4)
	}
	for _, at := range l.places(size) {
		box := vg.Rectangle{Min: at.Sub(vg.Point{Y: size.Y}), Max: at.Add(vg.Point{X: size.X})}
		if !s.Contains(box.Min) || !s.Contains(box.Max) || slices.ContainsFunc(s.taken, func(r vg.Rectangle) bool { return overlap(r, box) }) {
			continue
		}
		if l.backed {
			s.fillBox(wash{Paper, 0.85}, box.Min.X, box.Min.Y, box.Max.X, box.Max.Y)
		}
		for i, line := range lines {
			s.FillText(style, at.Add(vg.Point{X: 2, Y: -labelHeight * (vg.Length(i) + 0.5)}), line)
		}
		s.taken = append(s.taken, box)
		return true
	}
	return false
}

func rank(l label) int {
	if l.backed {
		return 0
	}
	return 1
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}
