// Package render lays out views for a terminal or as Markdown, and writes JSON,
// CSV and progress. Whatever text it is given stays text in each of them.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"perfdb/internal/output/view"
)

// A Format is a value of --format.
type Format string

// The formats of every command that prints rows.
const (
	FormatTable    Format = "table"
	FormatJSON     Format = "json"
	FormatCSV      Format = "csv"
	FormatMarkdown Format = "markdown"
)

// An Output is a stream and how to write to it. It remembers the first failed
// write, so that a caller prints freely and checks Err once.
type Output struct {
	Format Format
	Unfold string // if set, lesser warnings are folded, and this is the flag that shows them
	Color  bool
	Width  int                 // the columns that tables and sentences fit; 0 leaves every line whole, as for a pipe
	Scrub  func(string) string // if set, takes the secrets out of all that is written
	out    io.Writer
	err    error

	brokenOff bool
}

// New returns an Output without colour.
func New(out io.Writer, format Format) *Output {
	return &Output{Format: format, out: out}
}

// Write passes bytes through, but for secrets.
func (o *Output) Write(data []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	clean := data
	if o.Scrub != nil {
		clean = []byte(o.Scrub(string(data)))
	}
	_, o.err = o.out.Write(clean)
	if o.err != nil {
		return 0, o.err
	}
	return len(data), nil
}

// clean prepares text that is about to be broken or cut, after which Write would not know its secrets.
func (o *Output) clean(text string) string {
	if o.Scrub != nil {
		text = o.Scrub(text)
	}
	return printable(text)
}

// Err returns the first error of any write.
func (o *Output) Err() error { return o.err }

func (o *Output) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

// ForPeople reports whether the format is a table or Markdown, which have room
// for headings and sentences.
func (o *Output) ForPeople() bool {
	return o.Format == FormatTable || o.Format == FormatMarkdown
}

// JSON writes value as one indented document.
func (o *Output) JSON(value any) {
	encoder := json.NewEncoder(o)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	o.fail(encoder.Encode(value))
}

// Medium says where the output's views will be read.
func (o *Output) Medium() view.Medium {
	switch {
	case o.Format == FormatMarkdown:
		return view.Page
	case o.Width == 0:
		return view.Pipe
	}
	return view.Terminal
}

// Print lays out a view.
func (o *Output) Print(blocks view.Blocks) {
	if o.Format == FormatMarkdown {
		o.markdown(blocks...)
		return
	}
	for _, block := range blocks {
		switch block.Kind {
		case view.KindHeading:
			o.Heading(block.Text)
		case view.KindLine, view.KindParagraph:
			o.Line(block.Style, block.Text)
		case view.KindCode:
			o.Code(block.Language, block.Text)
		case view.KindTable:
			o.Table(block.Table)
		case view.KindGap:
			o.Gap()
		case view.KindFold:
			o.Print(block.Folded)
		}
	}
}

// Gap separates two sections. Markdown's blocks end in a gap already.
func (o *Output) Gap() {
	if o.Format != FormatMarkdown {
		fmt.Fprintln(o)
	}
}

// Code writes lines that are meant to be copied.
func (o *Output) Code(language, text string) {
	if o.Format == FormatMarkdown {
		o.markdown(view.Block{Kind: view.KindCode, Language: language, Text: text})
		return
	}
	fmt.Fprintln(o, printableLines(text))
}

// printableLines is printable for text whose line breaks are meant.
func printableLines(text string) string {
	var lines []string
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		lines = append(lines, printable(line))
	}
	return strings.Join(lines, "\n")
}
