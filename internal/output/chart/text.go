package chart

import (
	"sort"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

const (
	fontSize  = 12
	smallSize = 11
)

// textStyle starts at its point, and is centred on it vertically.
func textStyle(ink Ink, size vg.Length) text.Style {
	return text.Style{
		Color: ink, Font: sans(size), Handler: lettering{plot.DefaultTextHandler}, YAlign: -0.36,
	}
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// restyle keeps the alignment that plot gives an axis's text.
func restyle(style text.Style) text.Style {
	plain := textStyle(Muted, fontSize)
	style.Color, style.Font, style.Handler = plain.Color, plain.Font, plain.Handler
	return style
}

func bold(style text.Style) text.Style {
	style.Font.Weight = xfont.WeightBold
	return style
}

func centred(style text.Style) text.Style {
	style.XAlign = text.XCenter
	return style
}

// fit makes one line of at most this width. It cuts the middle, since the names
// of a sweep differ at their ends.
func fit(style text.Style, line string, width vg.Length) string {
	line = strings.Join(strings.Fields(line), " ")
	if len(line) < 400 && style.Width(line) <= width {
		return line
	}
	runes := []rune(line)
	cut := func(keep int) string { return string(runes[:keep-keep/2]) + "…" + string(runes[len(runes)-keep/2:]) }
	tooMany := sort.Search(min(len(runes), 400), func(keep int) bool { return style.Width(cut(keep)) > width })
	return cut(max(tooMany-1, 0))
}

// wrap breaks each line of a text between words, so that it is at most this wide.
func wrap(style text.Style, whole string, width vg.Length) (lines []string) {
	for paragraph := range strings.Lines(whole) {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			if line != "" && style.Width(line+word) > width {
				lines = append(lines, fit(style, line, width))
				line = ""
			}
			line += word + " "
		}
		lines = append(lines, fit(style, line, width))
	}
	return lines
}
