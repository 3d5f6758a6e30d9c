// Package chart draws charts with gonum/plot, as SVG that follows the reader's
// light or dark theme and has values on hover, or as PNG. It knows nothing of runs.
package chart

import (
	"fmt"
	"html"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Chart is layers over two axes. It is laid out anew for each width, so its
// text keeps its size.
type Chart struct {
	Title    string
	Subtitle string
	Caveat   string // what a reader of the chart alone must not miss, a line for each thing
	X, Y     Axis
	Layers   []Layer // the first is at the back
	Legend   []Key
	// Height is that of the plot with its axes, or for a Y axis of Names, of one row.
	// Zero chooses one.
	Height float64
}

// A Layer is a Curve, a Band, a Rule, Intervals or Cells.
type Layer interface {
	extend(x, y *span)
	draw(s *surface)
}

// Add puts layers in front of the others.
func (c *Chart) Add(layers ...Layer) { c.Layers = append(c.Layers, layers...) }

const (
	// Below this width, a chart leaves out what it can spare.
	narrowWidth = 400
	// Charts above one another start at the same x.
	leastLeftMargin = 58
	// The axes' labels are drawn here, since plot pads a logarithmic axis for its own.
	labelRoom = 22
)

// Inline returns an svg element without title or background, for a page that has CSS.
func (c *Chart) Inline(width float64) string {
	w := vg.Length(width)
	h := c.height(w)
	canvas := newSVG(h)
	c.draw(draw.NewCanvas(canvas, w, h), canvas)
	return fmt.Sprintf(`<svg class="chart" viewBox="0 0 %.0f %.0f" role="group" aria-label="%s">%s</svg>`,
		w, h, escape(c.Title), canvas.out.String())
}

func (c *Chart) height(width vg.Length) vg.Length {
	_, legend := layOutLegend(c.Legend, width)
	switch rows := len(c.Y.Names); {
	case rows > 0 && width < narrowWidth: // where a row's texts lie above one another
		return legend + vg.Length(float64(rows)*max(c.Height, 30)) + 50
	case rows > 0:
		return legend + vg.Length(float64(rows)*max(c.Height, 22)) + 50
	case c.Height > 0:
		return legend + vg.Length(c.Height)
	}
	return legend + min(max(width*0.42, 270), 350)
}

func (c *Chart) draw(area draw.Canvas, svg *svgCanvas) {
	size := area.Size()
	s := &surface{Canvas: area, svg: svg, left: area.Min.X, narrow: size.X < narrowWidth}
	area = draw.Crop(area, 0, -4, 0, -s.legend(c.Legend)-4)
	x, y := emptySpan(c.X.Scale), emptySpan(c.Y.Scale)
	for _, layer := range c.Layers {
		layer.extend(&x, &y)
		if intervals, ok := layer.(Intervals); ok {
			area.Max.X -= intervals.margin(s.narrow)
		}
	}
	whole := area
	if area.Min.Y += labelRoom; c.Y.Label != "" {
		area.Min.X += labelRoom
	}
	p := plot.New()
	p.BackgroundColor = nil
	c.Y.apply(&p.Y, y, area.Size().Y-24, vertical, size.X*0.38)
	taken := widest(p.Y.Tick.Label, p.Y.Tick.Marker.Ticks(0, 0)) + 10
	c.X.apply(&p.X, x, area.Size().X-taken, horizontal, size.X)
	area.Min.X += max(0, leastLeftMargin-(p.DataCanvas(area).Min.X-whole.Min.X))
	p.Add(layers{c, s})
	p.Draw(area)
	label, middle := centred(textStyle(Muted, fontSize)), s.Center()
	x0 := min(middle.X, whole.Min.X+size.X-label.Width(c.X.Label)/2)
	whole.FillText(label, vg.Point{X: x0, Y: whole.Min.Y + 8}, c.X.Label)
	label.Rotation = math.Pi / 2
	whole.FillText(label, vg.Point{X: whole.Min.X + 6, Y: middle.Y}, c.Y.Label)
}

// layers is the one plotter of a chart.
type layers struct {
	*Chart
	surface *surface
}

func (l layers) Plot(area draw.Canvas, p *plot.Plot) {
	s := l.surface
	s.Canvas = area
	s.x, s.y = p.Transforms(&area)
	grid := draw.LineStyle{Color: Grid, Width: 1}
	for _, tick := range p.Y.Tick.Marker.Ticks(0, 0) {
		if len(l.Y.Names) == 0 {
			s.StrokeLine2(grid, s.Min.X, s.y(tick.Value), s.Max.X, s.y(tick.Value))
		}
	}
	for _, tick := range p.X.Tick.Marker.Ticks(0, 0) {
		if len(l.X.Names) == 0 {
			s.StrokeLine2(grid, s.x(tick.Value), s.Min.Y, s.x(tick.Value), s.Max.Y)
		}
	}
	for _, layer := range l.Layers {
		layer.draw(s)
	}
	s.placeLabels()
}

// escape makes any text safe in an element or attribute, of HTML and of XML,
// which allows fewer characters.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' || r == 0xFFFE || r == 0xFFFF {
			return '\uFFFD'
		}
		return r
	}, text))
}
