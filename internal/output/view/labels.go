package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"perfdb/internal/judge"
	"perfdb/schema"
)

// A name that is wider gives way in a legend.
const briefWidth = 32

// Labels names setups that are shown together, each given by a row of its newest run.
// A label is the run's name, with what sets it apart where names repeat: "grid (H200 tp8)".
// No two are the same.
func Labels(rows []schema.Result) []string {
	labels := make([]string, len(rows))
	for _, alike := range groupedPlaces(names(rows)) {
		name := rows[alike[0]].Name
		if len(alike) == 1 {
			labels[alike[0]] = cmp.Or(name, unnamed(rows[alike[0]]))
			continue
		}
		for i, mark := range distinctions(picked(rows, alike)) {
			labels[alike[i]] = mark
			if name != "" {
				labels[alike[i]] = name + " (" + mark + ")"
			}
		}
	}
	return labels
}

// BriefLabels are Labels for a legend or the head of a column. They leave out a name
// that all share, and give "H200 tp8 fp8" in place of long names.
func BriefLabels(rows []schema.Result) []string {
	if len(rows) < 2 {
		return Labels(rows)
	}
	if len(groupedPlaces(names(rows))) == 1 {
		return distinctions(rows)
	}
	if labels := Labels(rows); areBrief(labels) {
		return labels
	}
	if marks := setupMarks(rows); allDiffer(marks) && areBrief(marks) {
		return marks
	}
	return Shortened(Labels(rows))
}

// sideTitles adds what tells them apart to the ids that stand for setups of one name: "3fa9c1 (H200 tp8)".
func sideTitles(sides []judge.Side) []string {
	titles := make([]string, len(sides))
	rows := make([]schema.Result, len(sides))
	for i := range sides {
		titles[i], rows[i] = sides[i].Ref, sides[i].Head()
	}
	for _, alike := range groupedPlaces(names(rows)) {
		for i, mark := range setupMarks(picked(rows, alike)) {
			if at := alike[i]; mark != "" && strings.HasPrefix(rows[at].RunID, titles[at]) {
				titles[at] += " (" + mark + ")"
			}
		}
	}
	return titles
}

// Occasion tells a run from the others of its name: by its commit, its start, or else its id.
func Occasion(row schema.Result) string {
	switch {
	case row.EngineCommit != "":
		return "commit " + ShortID(row.EngineCommit)
	case !row.StartedAt.IsZero():
		return Started(&row)
	}
	return "run " + ShortID(row.RunID)
}

// unnamed stands for a run that has no name, as "Qwen3-32B, fp8, 8× H200".
func unnamed(row schema.Result) string {
	return cmp.Or(JoinKnown(", ", Model(row.Setup), row.Quantization, Hardware(row.Setup)), "run "+ShortID(row.RunID))
}

// Shortened drops from long names the first and last words that all of them have.
func Shortened(names []string) []string {
	if len(names) < 2 || areBrief(names) {
		return names
	}
	words := make([][]string, len(names))
	for i, name := range names {
		words[i] = splitWords(name)
	}
	dropShared := func() {
		differs := func(w []string) bool { return len(w) < 2 || w[0] != words[0][0] }
		for !slices.ContainsFunc(words, differs) {
			for i := range words {
				words[i] = words[i][1:]
			}
		}
		for _, w := range words {
			slices.Reverse(w)
		}
	}
	dropShared() // from the start
	dropShared() // and from the end
	short := make([]string, len(names))
	for i := range words {
		short[i] = strings.Trim(strings.Join(words[i], ""), wordBreaks)
	}
	if !allDiffer(short) || slices.Contains(short, "") {
		return names
	}
	return short
}

const wordBreaks = "-_/,"

// splitWords makes each break a word of its own.
func splitWords(name string) (words []string) {
	for {
		at := strings.IndexAny(name, wordBreaks)
		if at < 0 {
			return append(words, name)
		}
		words = append(words, name[:at], name[at:at+1])
		name = name[at+1:]
	}
}

func areBrief(labels []string) bool {
	return !slices.ContainsFunc(labels, func(label string) bool { return runewidth.StringWidth(label) > briefWidth })
}

func names(rows []schema.Result) []string {
	return traitBy(rows, func(row schema.Result) string { return row.Name }).marks
}

func allDiffer(texts []string) bool { return len(groupedPlaces(texts)) == len(texts) }

// groupedPlaces gathers the places of equal texts.
func groupedPlaces(texts []string) [][]int {
	places := make([]int, len(texts))
	for i := range places {
		places[i] = i
	}
	return Grouped(places, func(i int) string { return texts[i] })
}

func picked(rows []schema.Result, places []int) []schema.Result {
	chosen := make([]schema.Result, len(places))
	for i, place := range places {
		chosen[i] = rows[place]
	}
	return chosen
}
