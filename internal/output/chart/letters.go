package chart

import (
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/image/font/sfnt"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// isLacking reports whether the built-in font cannot draw a letter. It has Hebrew,
// but would write it from the left.
func isLacking(letter rune) bool {
	if letter < unicode.MaxASCII {
		return false
	}
	face := plot.DefaultTextHandler.Cache().Lookup(sans(fontSize), fontSize)
	index, err := face.Face.GlyphIndex(&sfnt.Buffer{}, letter)
	return err != nil || index == 0 || unicode.Is(unicode.Hebrew, letter)
}

// A lettering lays out text as wide as a browser will, which finds a font for any script.
type lettering struct{ text.Handler }

// standIn replaces the letters that cannot be measured by some of about their width.
func standIn(line string) string {
	return strings.Map(func(letter rune) rune {
		switch {
		case !isLacking(letter):
			return letter
		case runewidth.RuneWidth(letter) > 1:
			return '—'
		}
		return 'n'
	}, line)
}

func (l lettering) Box(line string, f font.Font) (width, height, depth vg.Length) {
	return l.Handler.Box(standIn(line), f)
}

func (l lettering) Draw(to vg.Canvas, line string, style text.Style, at vg.Point) {
	if style.Rotation == 0 && strings.ContainsFunc(line, isLacking) {
		at.X += vg.Length(style.XAlign) * style.Width(line)
		style.XAlign = text.XLeft
	}
	l.Handler.Draw(to, line, style, at)
}

// A pngCanvas draws a box for each letter that it lacks, which would otherwise vanish.
type pngCanvas struct{ *vgimg.Canvas }

func (c pngCanvas) FillString(face font.Face, at vg.Point, line string) {
	c.Canvas.FillString(face, at, strings.Map(func(letter rune) rune {
		if isLacking(letter) {
			return '□'
		}
		return letter
	}, line))
}

// lackingLetters is what a PNG says of itself, where it cannot draw all of its text.
const lackingLetters = "A PNG cannot draw some letters of these names, and has □ for them. An SVG keeps them."

// FitsPNG reports whether a PNG can draw every letter of the chart.
func (c *Chart) FitsPNG() bool { return !c.fileAsSVG().lacking }
