package report

import (
	"strings"

	"perfdb/internal/output/view"
)

// A block is a view.Block that a page has room for, with links.
type block struct {
	view.Block
	Links   []string // of the first cell in each row of the table
	LeftOut int      // rows
}

const (
	mostTableRows = 250
	longestLine   = 2000
)

// blocks cuts a view to what a page has room for.
func blocks(parts view.Blocks) []block {
	var all []block
	for _, part := range parts {
		if part.Kind == view.KindGap {
			continue
		}
		b := block{Block: part, LeftOut: max(len(part.Table.Rows)-mostTableRows, 0)}
		b.Table.Rows = view.First(part.Table.Rows, mostTableRows)
		if b.Kind != view.KindCode && len(b.Text) > longestLine {
			b.Text = strings.ToValidUTF8(b.Text[:longestLine], "") + "…"
		}
		all = append(all, b)
	}
	return all
}

func faintLine(text string) block {
	return block{Block: view.Block{Kind: view.KindLine, Style: view.Faint, Text: text}}
}

// Inside returns the blocks of a fold.
func (b block) Inside() []block { return blocks(b.Folded) }
