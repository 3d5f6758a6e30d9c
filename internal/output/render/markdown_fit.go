package render

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"perfdb/internal/output/view"
)

// GitHub refuses a comment of over 65,536 characters. This limit is in bytes,
// and leaves room for what a workflow adds.
const commentLimit = 64_000

// A need says how much a reader would miss a row or a block.
type need int

const (
	needFolded need = iota
	needPlain
	needSentence // outside a table there is little, and it explains the rest
	needDoubt
	needFailure
	needHeadline
)

// fitComment writes blocks within a limit, and leaves out what is needed least: whole rows
// and blocks, from the end. The first blocks, so many of them, are the verdict.
func fitComment(blocks view.Blocks, verdict, limit int) string {
	if whole := markdownOf(blocks); len(whole) <= limit {
		return whole
	}
	blocks = mapTexts(blocks, shorten)

	var needs []need
	listing := sieve{keep: func(n need) bool {
		needs = append(needs, n)
		return true
	}}
	listing.comment(blocks, verdict)
	byNeed := make([]int, len(needs))
	for i := range byNeed {
		byNeed[i] = i
	}
	slices.SortStableFunc(byNeed, func(a, b int) int { return cmp.Compare(needs[b], needs[a]) })

	withOnly := func(count int) string {
		kept := make([]bool, len(needs))
		for _, piece := range byNeed[:count] {
			kept[piece] = true
		}
		next := -1
		cutting := sieve{keep: func(need) bool {
			next++
			return kept[next]
		}}
		fitted := cutting.comment(blocks, verdict)
		failing := view.Filter(byNeed[count:], func(piece int) bool { return needs[piece] == needFailure })
		fitted.Paragraph(view.Bold, leftOutNote(len(needs)-count, len(failing)))
		return markdownOf(fitted)
	}
	most := min(len(needs), limit) // no piece is shorter than a byte
	return withOnly(sort.Search(most, func(count int) bool { return len(withOnly(count+1)) > limit }))
}

func leftOutNote(pieces, failing int) string {
	const rest = "`--format table` or `--json` gives everything."
	switch {
	case pieces == 0:
		return "Long texts are cut, to fit in a comment; " + rest
	case failing == 0:
		return fmt.Sprintf("Left out, to fit in a comment: %s, none of them failing; %s", view.Count(pieces, "line"), rest)
	}
	return fmt.Sprintf("Left out, to fit in a comment: %s, %d of them failing; %s",
		view.Count(pieces, "line"), failing, rest)
}

// shorten keeps one long text from taking the room of many. A command is whole or absent, since a part may do harm.
func shorten(kind view.Kind, text string) string {
	const longestCell, longestSentence, longestCode = 200, 1500, 6000
	longest := longestSentence
	switch {
	case kind == view.KindCode && len(text) > longestCode:
		return "# too long for a comment"
	case kind == view.KindCode:
		return text
	case kind == view.KindTable:
		longest = longestCell
	}
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}

// A sieve asks of each row and block, always in the same order, whether it stays.
// What only introduces others stays with them: a heading, a fold's title, the line above a command.
type sieve struct {
	keep   func(need) bool
	folded bool
}

func (s sieve) comment(blocks view.Blocks, verdict int) view.Blocks {
	var kept view.Blocks
	for i, block := range blocks[:verdict] {
		own := max(s.needOf(block.Style), needDoubt)
		if i == 0 || block.Text == simulatedNote {
			own = needHeadline
		}
		if s.keep(own) {
			kept.Add(block)
		}
	}
	return append(kept, s.blocks(blocks[verdict:])...)
}

func (s sieve) blocks(blocks view.Blocks) view.Blocks {
	var kept, heading, lead view.Blocks
	for i, block := range blocks {
		stays := false
		switch {
		case block.Kind == view.KindGap:
			continue
		case block.Kind == view.KindHeading || block.Style == view.Bold:
			heading = view.Blocks{block}
			continue
		case block.Kind == view.KindTable:
			block.Table.Rows = s.rows(block.Table)
			stays = len(block.Table.Rows) > 0
		case block.Kind == view.KindFold:
			block.Folded = sieve{keep: s.keep, folded: true}.blocks(block.Folded)
			stays = len(block.Folded) > 0
		case block.Kind != view.KindCode && i+1 < len(blocks) && blocks[i+1].Kind == view.KindCode:
			lead = view.Blocks{block}
			continue
		case s.folded:
			stays = s.keep(s.needOf(block.Style))
		default:
			stays = s.keep(max(s.needOf(block.Style), needSentence))
		}
		if stays {
			kept.Add(slices.Concat(heading, lead, view.Blocks{block})...)
			heading = nil
		}
		lead = nil
	}
	return kept
}

func (s sieve) rows(table view.Table) [][]view.Cell {
	var kept, heading [][]view.Cell
	above := make([]view.Cell, len(table.Columns))
	for _, row := range table.Rows {
		if isHeading(row) {
			heading = [][]view.Cell{row}
			continue
		}
		row = slices.Clone(row)
		own := s.needOf(view.Plain)
		for c, cell := range row {
			if table.Columns[c].Ditto && cell.Text == "" { // the row above may not stay
				row[c] = above[c]
			}
			own = max(own, s.needOf(cell.Style))
		}
		above = row
		if s.keep(own) {
			kept = append(append(kept, heading...), row)
			heading = nil
		}
	}
	return kept
}

func isHeading(row []view.Cell) bool {
	hasText := func(cell view.Cell) bool { return cell.Text != "" }
	return len(row) > 1 && row[0].Style == view.Bold && !slices.ContainsFunc(row[1:], hasText)
}

func (s sieve) needOf(style view.Style) need {
	switch {
	case style == view.Bad:
		return needFailure
	case style == view.Doubtful:
		return needDoubt
	case s.folded:
		return needFolded
	}
	return needPlain
}
