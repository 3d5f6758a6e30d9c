package render

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"perfdb/internal/text/lazy"
)

var (
	// A line of a paragraph that goes on in the next.
	continuedLine = lazy.MustCompile(`(?m)^\S.*(\n\S.*)+`)
	// An indented term and its description, as a flag has.
	describedTerm = lazy.MustCompile(`^( +\S.*?  +)(\S.*)$`)
)

// Help fits a help page to the width. Examples stay as they are, to be copied.
func (o *Output) Help(page string) {
	if o.Width == 0 {
		fmt.Fprint(o, page)
		return
	}
	page = continuedLine.ReplaceAllStringFunc(page, func(lines string) string { return strings.ReplaceAll(lines, "\n", " ") })
	for line := range strings.SplitSeq(strings.TrimRight(page, "\n"), "\n") {
		fmt.Fprintln(o, fitHelpLine(line, o.Width))
	}
}

func fitHelpLine(line string, width int) string {
	if !strings.HasPrefix(line, " ") {
		return strings.Join(wrap(line, width), "\n")
	}
	parts := describedTerm.FindStringSubmatch(line)
	if parts == nil || strings.HasPrefix(line, "  perfdb ") || runewidth.StringWidth(line) <= width {
		return line
	}
	term, description := parts[1], parts[2]
	indent := runewidth.StringWidth(term)
	if width-indent < comfortableText {
		const below = 10
		indent = below
		term = strings.TrimRight(term, " ") + "\n" + strings.Repeat(" ", indent)
	}
	return term + strings.Join(wrap(description, width-indent), "\n"+strings.Repeat(" ", indent))
}
