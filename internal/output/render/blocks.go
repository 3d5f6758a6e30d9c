package render

import "io"

// A Block is one thing that an Output was asked to write, for a caller that lays it out itself.
type Block struct {
	Heading string
	Line    Cell
	Code    string
	Table   *Table
}

// Blocks returns what write would print as Markdown, as plain text that is not yet escaped.
func Blocks(write func(*Output)) []Block {
	var blocks []Block
	write(&Output{Format: FormatMarkdown, out: io.Discard, blocks: &blocks})
	return blocks
}

// kept reports whether the output is that of Blocks, which has then taken the block.
func (o *Output) kept(block Block) bool {
	if o.blocks != nil {
		*o.blocks = append(*o.blocks, block)
	}
	return o.blocks != nil
}
