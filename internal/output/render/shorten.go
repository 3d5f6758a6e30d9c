package render

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

const ellipsis = "…"

// A shortener returns text in at most width columns, with an ellipsis for what is missing.
type shortener func(text string, width int) string

// shortenerFor chooses where a column's texts lose letters, so that most of them can still be told apart.
func shortenerFor(texts []string, width int) shortener {
	var best shortener
	most := -1
	for _, shorten := range []shortener{cutEnd, cutMiddle, cutStart} {
		distinct := map[string]bool{}
		for _, text := range texts {
			distinct[shorten(text, width)] = true
		}
		if len(distinct) > most {
			best, most = shorten, len(distinct)
		}
	}
	return best
}

func cutEnd(text string, width int) string { return runewidth.Truncate(text, width, ellipsis) }

func cutMiddle(text string, width int) string { return cutAfter(text, width, width/3) }

func cutStart(text string, width int) string { return cutAfter(text, width, 0) }

// cutAfter keeps head columns of the beginning, and as much of the end as fits.
func cutAfter(text string, width, head int) string {
	whole := runewidth.StringWidth(text)
	if whole <= width {
		return text
	}
	start := runewidth.Truncate(text, head, "") + ellipsis
	return start + runewidth.TruncateLeft(text, whole-width+runewidth.StringWidth(start), "")
}

// wrap breaks text at spaces, and inside a word only where it is too long for a line.
func wrap(text string, width int) []string {
	var lines []string
	for {
		line := runewidth.Truncate(text[:min(len(text), 16*(width+1))], width, "")
		if line == text || line == "" {
			return append(lines, text)
		}
		if space := strings.LastIndexByte(text[:len(line)+1], ' '); space > 0 {
			line = text[:space]
		} else if joint := strings.LastIndexAny(line, "/-_,="); joint >= len(line)/2 {
			line = line[:joint+1]
		}
		lines = append(lines, line)
		text = strings.TrimPrefix(text[len(line):], " ")
	}
}
