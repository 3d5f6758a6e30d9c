package chart

import (
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

const (
	fileWidth     = 880
	filePadding   = 20
	headingHeight = 18 // of one line
	headingGap    = 10
)

// WriteSVG writes the chart as a file of its own, with its title.
func (c *Chart) WriteSVG(to io.Writer) error {
	w, h := c.fileSize()
	_, err := fmt.Fprintf(to, `<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" role="img">`+
		"<title>%s</title><style>%s</style>%s</svg>\n", w, h, escape(c.Title), CSS(), c.fileAsSVG().out.String())
	return err
}

func (c *Chart) fileAsSVG() *svgCanvas {
	w, h := c.fileSize()
	canvas := newSVG(h)
	c.drawFile(draw.NewCanvas(canvas, w, h), canvas)
	return canvas
}

// WritePNG writes the chart in the light theme, at two pixels a point.
func (c *Chart) WritePNG(to io.Writer) error {
	drawn := *c
	if !c.FitsPNG() {
		drawn.Caveat = strings.TrimSpace(c.Caveat + "\n" + lackingLetters)
	}
	canvas := vgimg.NewWith(vgimg.UseWH(drawn.fileSize()), vgimg.UseDPI(144))
	drawn.drawFile(draw.New(pngCanvas{canvas}), nil)
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(to)
	return err
}

type headingLine struct {
	style text.Style
	text  string
}

// heading wraps the title, the subtitle and the caveats, since a file has no page around it to say the rest.
func (c *Chart) heading() (lines []headingLine, height vg.Length) {
	for _, part := range []headingLine{
		{bold(textStyle(Text, 16)), c.Title},
		{textStyle(Muted, fontSize), c.Subtitle},
		{bold(textStyle(Bad, fontSize)), c.Caveat},
	} {
		for _, line := range wrap(part.style, part.text, fileWidth) {
			lines = append(lines, headingLine{part.style, line})
		}
	}
	return lines, vg.Length(len(lines))*headingHeight + headingGap
}

func (c *Chart) fileSize() (w, h vg.Length) {
	_, heading := c.heading()
	return fileWidth + 2*filePadding, c.height(fileWidth) + heading + 2*filePadding
}

func (c *Chart) drawFile(page draw.Canvas, svg *svgCanvas) {
	page.SetColor(Paper)
	page.Fill(page.Path())
	page = draw.Crop(page, filePadding, -filePadding, filePadding, -filePadding)
	lines, height := c.heading()
	for i, line := range lines {
		page.FillText(line.style, vg.Point{X: page.Min.X, Y: page.Max.Y - (vg.Length(i)+0.5)*headingHeight}, line.text)
	}
	c.draw(draw.Crop(page, 0, 0, 0, -height), svg)
}
