package table

import (
	"regexp"
	"slices"
	"strings"

	"perfdb/internal/text/spelling"
)

var (
	// Words between slashes, as in "TTFT p50/p99 (ms)" and "Chat / Code TPS".
	alternatives = regexp.MustCompile(`(?i)\b(p\d\d|mean|avg|median)(/(p\d\d|mean|avg|median|max))+\b|[\w.]+( / [\w.]+)+`)
	cellParts    = regexp.MustCompile(`\s+/\s+|\b/\b`)
	trailingUnit = regexp.MustCompile(`\d\s*(m?s)$`)
)

// splitPairs adds a column for each figure of one that holds several.
func (r *Reader) splitPairs(t table) table {
	for i, heading := range t.headings {
		heading = spelling.Plain(heading)
		parts := alternativesOf(heading)
		if listed := r.listedField(heading); parts == nil || listed.column() != "" || listed.stated {
			continue
		}
		if !slices.ContainsFunc(t.column(i), func(cell string) bool { return figuresIn(cell, len(parts)) != nil }) {
			continue
		}
		t.headings = append(slices.Clip(t.headings), parts...)
		t.added += len(parts)
		t.split = append(t.split, i)
		for j := range t.rows {
			figures := append(figuresIn(t.rows[j].cells[i], len(parts)), make([]string, len(parts))...)
			t.rows[j].cells = append(slices.Clip(t.rows[j].cells), figures[:len(parts)]...)
		}
	}
	return t
}

// alternativesOf returns a heading once with each of its alternatives, or nil.
func alternativesOf(heading string) (headings []string) {
	span := alternatives.FindStringIndex(heading)
	if span == nil {
		return nil
	}
	for word := range strings.SplitSeq(heading[span[0]:span[1]], "/") {
		headings = append(headings, heading[:span[0]]+strings.TrimSpace(word)+heading[span[1]:])
	}
	return headings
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
