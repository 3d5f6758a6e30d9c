package misread

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/setup"
	"perfdb/schema"
)

// Differences says in a few phrases how today's reading differs from the stored run, the gravest first.
func (m *Match) Differences() []string {
	successors := m.Successors()
	if len(successors) == 0 {
		return []string{"it is no measurement"}
	}
	var phrases []string
	seen := map[string]bool{}
	add := func(key, phrase string) {
		if !seen[key] {
			seen[key] = true
			phrases = append(phrases, phrase)
		}
	}
	var read [][]schema.Result
	for _, run := range successors {
		read = append(read, m.file.Runs[run])
	}
	if was, is := shape([][]schema.Result{m.Rows}), shape(read); was != is {
		add("shape", was+" → "+is)
	}
	for i, l := range m.lines {
		if l == nil || l.row == nil {
			continue
		}
		old := &m.Rows[i]
		for _, f := range figuresOf(old) {
			if phrase := moved(f, l.row); phrase != "" {
				add(f.metric.Name, phrase)
			}
		}
		for _, change := range setup.Changes(old, l.row) {
			if change.Key.Column.Group == "Workload" && (change.To != "" || m.statedForAll(change.Key.Column) == nil) {
				from, to := cmp.Or(change.From, "?"), cmp.Or(change.To, "?")
				add(change.Key.String(), fmt.Sprintf("%s %s → %s", change.Key, from, to))
			}
		}
	}
	if len(phrases) == 0 {
		return []string{"more of the file is read"}
	}
	return phrases
}

// shape counts runs, points and rows, as "1 point of 3 rows".
func shape(runs [][]schema.Result) string {
	points, rows := 0, 0
	for _, run := range runs {
		seen := map[int]bool{}
		for i := range run {
			seen[run[i].Point] = true
		}
		points, rows = points+len(seen), rows+len(run)
	}
	text := english.Plural(points, "point", "")
	if rows > points {
		text += " of " + english.Plural(rows, "row", "")
	}
	if len(runs) > 1 {
		text += " in " + english.Plural(len(runs), "run", "")
	}
	return text
}

// moved says what became of a figure, or is "" if it is where it was.
func moved(f figure, now *schema.Result) string {
	if value, known := f.metric.Of(now); known && number(value) == f.spellings[0] {
		return ""
	}
	for _, other := range figuresOf(now) {
		if other.metric != f.metric && slices.Contains(f.spellings, other.spellings[0]) {
			return f.metric.Name + " is " + other.metric.Name
		}
	}
	if value, known := f.metric.Of(now); known {
		return fmt.Sprintf("%s %g → %g", f.metric.Name, f.spellings[0], number(value))
	}
	return "no " + f.metric.Name
}
