package table

import (
	"slices"

	"perfdb/ingest/internal/meaning"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

var (
	cellParts    = lazy.MustCompile(`\s+/\s+|\b/\b`)
	trailingUnit = lazy.MustCompile(`\d\s*(m?s)$`)
)

// splitPairs adds a column for each figure of one that holds several.
func (r *Reader) splitPairs(t table) table {
	for i, heading := range t.Headings {
		heading = spelling.Plain(heading)
		parts := meaning.AlternativesOf(heading)
		if listed := r.glossary.ListedField(heading); parts == nil || listed.Column() != "" || listed.Stated {
			continue
		}
		if !slices.ContainsFunc(t.Column(i), func(cell string) bool { return figuresIn(cell, len(parts)) != nil }) {
			continue
		}
		t.Headings = append(slices.Clip(t.Headings), parts...)
		t.added += len(parts)
		t.split = append(t.split, i)
		for j := range t.Rows {
			figures := append(figuresIn(t.Rows[j].Cells[i], len(parts)), make([]string, len(parts))...)
			t.Rows[j].Cells = append(slices.Clip(t.Rows[j].Cells), figures[:len(parts)]...)
		}
	}
	return t
}

// figuresIn splits a cell such as "50 / 90 ms", or returns nil.
func figuresIn(cell string, n int) []string {
	parts := cellParts.Split(spelling.Figure(cell), -1)
	if len(parts) != n || !spelling.IsQuantity(parts[0]) {
		return nil
	}
	if unit := trailingUnit.FindStringSubmatch(parts[n-1]); unit != nil {
		for i, part := range parts {
			if !trailingUnit.MatchString(part) {
				parts[i] += " " + unit[1]
			}
		}
	}
	return parts
}
