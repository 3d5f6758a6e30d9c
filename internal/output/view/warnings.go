package view

import (
	"fmt"

	"perfdb/internal/judge"
	"perfdb/internal/text/lazy"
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

var figures = lazy.MustCompile(`\w*\d[\w.,]*`)

// divideWarnings shows only the first two of a side's that differ in nothing but figures and ids, so that
// a doubt about each point of a matrix does not bury the others. The second counts the serious ones that it stands for.
func divideWarnings(remarks judge.Remarks, room int) Warnings {
	const mostAlike = 2
	doubts := remarks.Ranked()
	serious := map[string]int{}
	for _, doubt := range doubts {
		if doubt.Rank == judge.Serious {
			serious[kindOf(doubt)]++
		}
	}
	var warnings Warnings
	alike := map[string]int{}
	for _, doubt := range doubts {
		kind, text := kindOf(doubt), doubt.String()
		alike[kind]++
		if rest := serious[kind] - mostAlike; alike[kind] == mostAlike && rest > 0 {
			text += fmt.Sprintf("; and %d more like it", rest)
		}
		hasRoom := doubt.Rank == judge.Serious || len(warnings.Shown) < room
		if hasRoom && alike[kind] <= mostAlike {
			warnings.Shown = append(warnings.Shown, text)
		} else {
			warnings.Folded = append(warnings.Folded, text)
		}
	}
	return warnings
}

// kindOf tells the sides of a serious doubt apart, so that the reference's do not hide a candidate's.
func kindOf(doubt judge.Doubt) string {
	kind := figures.ReplaceAllString(doubt.Text, "")
	if doubt.Rank == judge.Serious && len(doubt.Places) > 0 {
		kind += "\n" + doubt.Places[0].Side
	}
	return kind
}
