package grid

import (
	"slices"
	"strings"
	"unicode/utf8"

	"perfdb/internal/text/lazy"
)

// A drawing is a table as programs print it: between rules of ASCII or box characters,
// or in columns that spaces align, with a line of dashes under the header.
type drawing struct {
	open    bool
	aligned bool
	groups  [][]Row // the rows between one rule and the next
}

var (
	bars      = strings.NewReplacer("│", "|", "┃", "|", "║", "|", "┆", "|")
	wideSpace = lazy.MustCompile(`\s{2,}`)
)

func isBoxRune(r rune) bool { return r >= '\u2500' && r <= '\u257F' }

func isRuleRune(r rune) bool { return isBoxRune(r) || strings.ContainsRune("+-=|: \t\r\n", r) }

func isRule(line string) bool {
	const shortest = 5
	return strings.TrimFunc(line, isRuleRune) == "" && len(strings.Trim(bars.Replace(line), "| \t\r\n")) >= shortest
}

// isDrawnRule reports whether a line is a rule with corners or crossings.
func isDrawnRule(line string) bool {
	return isRule(line) && strings.ContainsFunc(line, func(r rune) bool {
		return r == '+' || isBoxRune(r) && !strings.ContainsRune("─━═", r)
	})
}

// begin starts a drawing at a rule. The line above may be its header, unless a gap parts them.
func (d *drawing) begin(above Row, gap bool, line string) bool {
	if !isRule(line) || isMarkdownRule(line) {
		return false
	}
	header := bars.Replace(above.Cells[0])
	barred := strings.Contains(header, "|") && !isTitleAbove(header, line)
	aligned := !barred && len(alignedCells(header)) > 2
	if !isDrawnRule(line) && (gap || !barred && !aligned) {
		return false
	}
	*d = drawing{open: true, aligned: aligned && !isDrawnRule(line)}
	if !gap && (barred || d.aligned) {
		d.groups = [][]Row{{{Line: above.Line, Cells: d.split(header)}}}
	}
	d.groups = append(d.groups, nil)
	return true
}

// isTitleAbove reports whether text stands outside the frame that a rule begins, whatever bars it has.
func isTitleAbove(text, rule string) bool {
	corner, _ := utf8.DecodeRuneInString(strings.TrimSpace(rule))
	return strings.ContainsRune("+┌┏╭╔╒", corner) && !strings.HasPrefix(strings.TrimSpace(text), "|")
}

func alignedCells(line string) []string { return wideSpace.Split(strings.TrimSpace(line), -1) }

func (d *drawing) split(line string) []string {
	if d.aligned {
		return alignedCells(line)
	}
	return splitRow(line)
}

// add reports whether a line continues the drawing.
func (d *drawing) add(number int, line string) bool {
	if !d.open {
		return false
	}
	if isRule(line) {
		d.groups = append(d.groups, nil)
		return true
	}
	line = bars.Replace(line)
	cells := d.split(line)
	if d.aligned && len(cells) != len(d.groups[0][0].Cells) || !d.aligned && !strings.Contains(line, "|") {
		return false
	}
	last := &d.groups[len(d.groups)-1]
	*last = append(*last, Row{Line: number, Cells: cells})
	return true
}

// end returns the table that was drawn. Its header is what stands above the first inner rule.
func (d *drawing) end(around *outline) (t Grid, ok bool) {
	if !d.open {
		return t, false
	}
	groups := slices.DeleteFunc(d.groups, func(rows []Row) bool { return len(rows) == 0 })
	*d = drawing{}
	for len(groups) > 0 && len(groups[0]) == 1 && len(groups[0][0].Cells) == 1 {
		around.caption = captionIn(groups[0][0].Cells[0])
		groups = groups[1:]
	}
	rows := slices.Concat(groups...)
	if len(rows) < 2 {
		return t, false
	}
	const tallestHeader = 4
	height := 1
	if len(groups) > 1 && len(groups[0]) <= tallestHeader {
		height = len(groups[0])
	}
	headings := make([]string, len(rows[0].Cells))
	for _, row := range rows[:height] {
		for i, cell := range row.Cells[:min(len(row.Cells), len(headings))] {
			headings[i] = strings.TrimSpace(headings[i] + " " + cell)
		}
	}
	t = around.newTable(rows[0].Line, headings)
	t.Rows = rows[height:]
	for i, row := range t.Rows {
		t.fill(i, row.Cells)
	}
	return t, true
}
