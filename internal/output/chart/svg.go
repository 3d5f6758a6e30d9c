package chart

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strconv"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// An svgCanvas is a vg.Canvas whose colours are CSS classes and whose shapes can
// be grouped under a title, neither of which vgsvg offers.
type svgCanvas struct {
	out    strings.Builder
	height vg.Length
	pen
	saved []pen
	// lacking is set once it has written a letter that a PNG could not.
	lacking bool
}

type pen struct {
	wash
	width  vg.Length
	dashes []vg.Length
	// A point p lands at origin + turn × p, as complex numbers.
	origin, turn complex128
}

func newSVG(height vg.Length) *svgCanvas {
	return &svgCanvas{height: height, pen: pen{wash: wash{Text, 1}, width: 1, turn: 1}}
}

func (c *svgCanvas) SetLineWidth(width vg.Length)                { c.width = width }
func (c *svgCanvas) SetLineDash(dashes []vg.Length, _ vg.Length) { c.dashes = dashes }
func (c *svgCanvas) Rotate(angle float64)                        { c.turn *= complex(math.Cos(angle), math.Sin(angle)) }
func (c *svgCanvas) Translate(by vg.Point)                       { c.origin += c.turn * asComplex(by) }
func (c *svgCanvas) Push()                                       { c.saved = append(c.saved, c.pen) }
func (c *svgCanvas) Pop()                                        { c.pen, c.saved = c.saved[len(c.saved)-1], c.saved[:len(c.saved)-1] }
func (c *svgCanvas) Scale(float64, float64)                      { panic("chart: no layer scales") }
func (c *svgCanvas) DrawImage(vg.Rectangle, image.Image)         { panic("chart: no layer has images") }

func (c *svgCanvas) SetColor(to color.Color) {
	switch to := to.(type) {
	case wash:
		c.wash = to
	case Ink:
		c.wash = wash{to, 1}
	default:
		c.wash = wash{Text, 1}
	}
}

func (c *svgCanvas) Stroke(path vg.Path) {
	if c.width <= 0 {
		return
	}
	fmt.Fprintf(&c.out, `<path %s d="%s"`, c.paint('k'), c.outline(path))
	if c.width != 1 {
		fmt.Fprintf(&c.out, ` stroke-width="%s"`, short(c.width))
	}
	if len(c.dashes) == 2 {
		fmt.Fprintf(&c.out, ` stroke-dasharray="%s %s"`, short(c.dashes[0]), short(c.dashes[1]))
	}
	c.out.WriteString("/>")
}

func (c *svgCanvas) Fill(path vg.Path) {
	fmt.Fprintf(&c.out, `<path %s d="%s"/>`, c.paint('f'), c.outline(path))
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.lacking = c.lacking || strings.ContainsFunc(text, isLacking)
	x, y := c.place(at)
	fmt.Fprintf(&c.out, `<text %s x="%s" y="%s"`, c.paint('f'), x, y)
	if face.Font.Size != fontSize {
		fmt.Fprintf(&c.out, ` font-size="%s"`, short(face.Font.Size))
	}
	if face.Font.Weight == xfont.WeightBold {
		c.out.WriteString(` font-weight="700"`)
	}
	if c.turn != 1 {
		fmt.Fprintf(&c.out, ` transform="rotate(%.0f %s %s)"`, -math.Atan2(imag(c.turn), real(c.turn))*180/math.Pi, x, y)
	}
	fmt.Fprintf(&c.out, ">%s</text>", escape(text))
}

func (c *svgCanvas) paint(use rune) string {
	if c.opacity < 1 {
		return fmt.Sprintf(`class="%c%d" opacity="%.2g"`, use, c.ink, c.opacity)
	}
	return fmt.Sprintf(`class="%c%d"`, use, c.ink)
}

// outline takes every arc for a whole circle, since no layer draws another.
func (c *svgCanvas) outline(path vg.Path) string {
	var d strings.Builder
	for _, part := range path {
		x, y := c.place(part.Pos)
		switch part.Type {
		case vg.MoveComp:
			d.WriteString("M" + x + " " + y)
		case vg.LineComp:
			d.WriteString("L" + x + " " + y)
		case vg.ArcComp:
			fmt.Fprintf(&d, "a%s %[1]s 0 1 0 -%s 0a%[1]s %[1]s 0 1 0 %s 0", short(part.Radius), short(2*part.Radius))
		case vg.CloseComp:
			d.WriteByte('Z')
		}
	}
	return d.String()
}

func (c *svgCanvas) place(at vg.Point) (x, y string) {
	p := c.origin + c.turn*asComplex(at)
	return short(vg.Length(real(p))), short(c.height - vg.Length(imag(p)))
}

func asComplex(p vg.Point) complex128 { return complex(float64(p.X), float64(p.Y)) }

func short(length vg.Length) string {
	return strconv.FormatFloat(math.Round(float64(length)*10)/10, 'f', -1, 64)
}
