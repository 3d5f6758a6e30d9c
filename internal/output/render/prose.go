package render

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"perfdb/internal/output/view"
	"perfdb/internal/text/lazy"
)

// Heading starts a section.
func (o *Output) Heading(text string) {
	if o.Format == FormatMarkdown {
		o.markdown(view.Block{Kind: view.KindHeading, Text: text})
		return
	}
	o.Line(view.Bold, text)
}

// Line writes a sentence or a few, which are a paragraph of their own in Markdown.
func (o *Output) Line(style view.Style, text string) {
	if o.Format == FormatMarkdown {
		o.markdown(view.Block{Kind: view.KindLine, Style: style, Text: text})
		return
	}
	for _, line := range o.flow(text) {
		fmt.Fprintln(o, o.paint(style, line))
	}
}

// Warnings writes each doubt on a line of its own. It is meant for standard error.
func (o *Output) Warnings(warnings ...string) {
	const label = "warning:"
	for _, warning := range warnings {
		text := strings.Join(o.flow(label+" "+warning), "\n")
		fmt.Fprintln(o, o.paint(view.Doubtful, label)+strings.TrimPrefix(text, label))
	}
}

// Notef writes a remark that is no doubt about a number. It is meant for standard error.
func (o *Output) Notef(format string, args ...any) {
	fmt.Fprintln(o, strings.Join(o.flow(fmt.Sprintf(format, args...)), "\n"))
}

// A word, with the spaces before it. A command counts as one, since a break would spoil its copy: in
// backticks, from a prompt or the colon that introduces it to the end, or else up to the next plain word.
var unbreakable = lazy.MustCompile("^\\$ .*| *(`[^`]*`\\S*|\\S*: perfdb .*|perfdb [a-z]+\\S*( \\S*[-=/~A-Z0-9]\\S*)*|\\S+)")

// What is copied whole: a command, an address or a path.
var copied = lazy.MustCompile("[` ]|://|^[(\"']?[/~.]")

// flow breaks text between words to fit the width, and indents the later lines. A word that
// is longer than a line is broken too, unless it is to be copied: the terminal folds that.
func (o *Output) flow(text string) []string {
	if whole := printable(text); o.Width == 0 || runewidth.StringWidth(whole) <= o.Width {
		return []string{whole}
	}
	const indent = "  "
	var lines []string
	var line string
	for _, word := range unbreakable.FindAllString(o.clean(text), -1) {
		if line != "" && runewidth.StringWidth(line+word) > o.Width {
			lines = append(lines, line)
			line, word = indent, strings.TrimLeft(word, " ")
		}
		line += word
		if bare := strings.TrimLeft(line, " "); runewidth.StringWidth(line) > o.Width && !copied.MatchString(bare) {
			pieces := wrap(bare, o.Width-len(indent))
			line = strings.TrimSuffix(line, bare) + pieces[0]
			for _, piece := range pieces[1:] {
				lines = append(lines, line)
				line = indent + piece
			}
		}
	}
	return append(lines, line)
}
