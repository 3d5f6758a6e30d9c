package render

import (
	"strconv"
	"strings"
	"unicode"

	"perfdb/internal/output/view"
)

var ansiCodes = map[view.Style]string{
	view.Bold: "1", view.Faint: "2", view.Bad: "31", view.Good: "32", view.Doubtful: "33",
}

func (o *Output) paint(style view.Style, text string) string {
	if !o.Color || style == view.Plain || text == "" {
		return text
	}
	return "\x1b[" + ansiCodes[style] + "m" + text + "\x1b[0m"
}

// printable spells out the characters that a terminal would obey, line breaks
// among them, as Go escapes.
func printable(text string) string {
	obeyed := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, obeyed) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if obeyed(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// escapeFormula keeps a spreadsheet from running a text cell. A leading
// apostrophe is escaped too, so that dropping one always restores the text.
func escapeFormula(text string) string {
	if text != "" && strings.ContainsRune("=+-@'\t\r", rune(text[0])) {
		return "'" + text
	}
	return text
}
