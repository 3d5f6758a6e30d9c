package render

import (
	"fmt"
	"html"
	"strings"

	"perfdb/internal/output/view"
)

func (o *Output) markdown(blocks ...view.Block) {
	fmt.Fprint(o, markdownOf(blocks))
}

// markdownOf writes GitHub's Markdown. Each block ends in an empty line.
func markdownOf(blocks view.Blocks) string {
	var text strings.Builder
	for _, block := range blocks {
		switch block.Kind {
		case view.KindHeading:
			fmt.Fprintf(&text, "### %s\n\n", escapeMarkdown(block.Text))
		case view.KindLine, view.KindParagraph:
			fmt.Fprintf(&text, "%s\n\n", markdownCell(view.Cell{Text: block.Text, Style: block.Style}))
		case view.KindCode:
			text.WriteString(markdownCode(block.Language, block.Text))
		case view.KindTable:
			text.WriteString(markdownTable(block.Table))
		case view.KindFold:
			fmt.Fprintf(&text, "<details><summary>%s</summary>\n\n%s</details>\n\n",
				html.EscapeString(printable(block.Text)), markdownOf(block.Folded))
		case view.KindGap:
		}
	}
	return text.String()
}

// markdownCode puts lines in a fence that they cannot close.
func markdownCode(language, text string) string {
	text = printableLines(text)
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fmt.Sprintf("%s%s\n%s\n%[1]s\n\n", fence, language, text)
}

func markdownTable(t view.Table) string {
	titles := make([]view.Cell, len(t.Columns))
	rules := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		titles[i].Text = column.Title
		rules[i] = "---"
		if column.Right {
			rules[i] = "--:"
		}
	}
	var text strings.Builder
	text.WriteString(markdownRow(titles))
	fmt.Fprintf(&text, "|%s|\n", strings.Join(rules, "|"))
	for _, row := range t.Rows {
		text.WriteString(markdownRow(row))
	}
	return text.String() + "\n"
}

func markdownRow(row []view.Cell) string {
	var text strings.Builder
	for _, cell := range row {
		if cell.Style == view.Bad { // there is no colour to find it by
			cell.Style = view.Bold
		}
		fmt.Fprintf(&text, "| %s ", markdownCell(cell))
	}
	return text.String() + "|\n"
}

func markdownCell(cell view.Cell) string {
	text := escapeMarkdown(cell.Text)
	if cell.Style == view.Bold && text != "" {
		return "**" + text + "**"
	}
	return text
}
