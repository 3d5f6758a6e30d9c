package view

import (
	"regexp"

	"perfdb/internal/judge"
)

// Warnings are a result's doubts, the most serious first, divided by how much room they deserve.
type Warnings struct {
	Shown  []string
	Folded []string // left until the reader asks
}

// Count is the number of all warnings.
func (w Warnings) Count() int { return len(w.Shown) + len(w.Folded) }

// FoldWarnings shows the serious warnings, and of the others as many as make three.
// A single one is never folded, since a line about it would take as much room.
func FoldWarnings(remarks judge.Remarks) Warnings {
	warnings := divideWarnings(remarks, 3)
	if len(warnings.Folded) == 1 {
		return Warnings{Shown: append(warnings.Shown, warnings.Folded...)}
	}
	return warnings
}

// SeriousWarnings shows the serious warnings alone.
func SeriousWarnings(remarks judge.Remarks) Warnings { return divideWarnings(remarks, 0) }

var figures = regexp.MustCompile(`\w*\d[\w.,]*`)

// divideWarnings shows only the first two of those that differ in nothing but figures and
// ids, so that a doubt about each point of a matrix does not bury the others.
func divideWarnings(remarks judge.Remarks, room int) Warnings {
	const mostAlike = 2
	var warnings Warnings
	alike := map[string]int{}
	for _, doubt := range remarks.Ranked() {
		kind := figures.ReplaceAllString(doubt.Text, "")
		alike[kind]++
		hasRoom := doubt.Rank == judge.Serious || len(warnings.Shown) < room
		if hasRoom && alike[kind] <= mostAlike {
			warnings.Shown = append(warnings.Shown, doubt.String())
		} else {
			warnings.Folded = append(warnings.Folded, doubt.String())
		}
	}
	return warnings
}
