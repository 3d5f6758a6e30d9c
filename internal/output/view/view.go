// Package view turns results into blocks: headings, sentences, tables and code.
// A view is a plain value, which package render lays out for a terminal or as
// Markdown, and package report as HTML. Its text is not yet escaped.
package view

// A Style is what a piece of text means to a reader.
type Style string

// The styles. Their values are the pages' CSS classes.
const (
	Plain    Style = ""
	Bold     Style = "bold"
	Faint    Style = "faint"
	Bad      Style = "bad"
	Good     Style = "good"
	Doubtful Style = "doubtful"
)

// A Medium is where a view will be read. A few views have a shape for each.
type Medium int

// The media.
const (
	Page     Medium = iota // Markdown or HTML, where a table is as wide as it likes
	Terminal               // where it must fit the width
	Pipe                   // plain text without a width, where a row is one line
)

// A Kind is the role of a Block.
type Kind string

// The kinds of block.
const (
	KindHeading   Kind = "heading"
	KindLine      Kind = "line"
	KindParagraph Kind = "paragraph"
	KindCode      Kind = "code"
	KindTable     Kind = "table"
	KindGap       Kind = "gap"
	KindFold      Kind = "fold"
)

// A Block is one part of a view.
type Block struct {
	Kind     Kind
	Text     string // of all but a table and a gap
	Style    Style  // of a line or a paragraph
	Language string // of code
	Table    Table
	Folded   Blocks // of a fold, whose Text is its title
}

// Blocks are a view, from top to bottom.
type Blocks []Block

// Heading starts a section.
func (b *Blocks) Heading(text string) {
	b.Add(Block{Kind: KindHeading, Text: text})
}

// Line adds a short sentence.
func (b *Blocks) Line(style Style, text string) {
	b.Add(Block{Kind: KindLine, Style: style, Text: text})
}

// Paragraph adds running text.
func (b *Blocks) Paragraph(style Style, text string) {
	b.Add(Block{Kind: KindParagraph, Style: style, Text: text})
}

// Code adds lines that are meant to be copied, or that need a fixed pitch.
func (b *Blocks) Code(language, text string) {
	b.Add(Block{Kind: KindCode, Language: language, Text: text})
}

// Table adds a table.
func (b *Blocks) Table(table Table) {
	b.Add(Block{Kind: KindTable, Table: table})
}

// Fold adds blocks that a page or Markdown hides under a title until they are asked for.
// A terminal shows them in place, without the title. An empty fold is left out.
func (b *Blocks) Fold(title string, folded Blocks) {
	if len(folded) > 0 {
		b.Add(Block{Kind: KindFold, Text: title, Folded: folded})
	}
}

// Gap adds an empty line in a terminal. A page spaces its blocks by itself.
func (b *Blocks) Gap() {
	b.Add(Block{Kind: KindGap})
}

// Add appends blocks, such as those of another view.
func (b *Blocks) Add(blocks ...Block) {
	*b = append(*b, blocks...)
}
