package table

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// pointKey is the same for rows that would be stored as repeats.
func pointKey(row *schema.Result) string {
	workload := row.Workload
	workload.Identify()
	return record.RunKey(row) + workload.WorkloadID
}

var (
	// Rows that differ under these words are repeats.
	trialWords = strings.Fields("trial rep repeat repetition iteration iter seed round run sample attempt")
	// Under these, all rows differ.
	serialWords = strings.Fields("# no id idx index time timestamp date utc")
	switchWords = strings.Fields("on off yes no true false none enabled disabled")
)

// tellRowsApart names rows that would be repeats after the unread columns in which they
// differ. Settings stand before the metrics; a column after them counts only if its
// values recur, and if it leaves no two rows alike.
func (t *rowReader) tellRowsApart() {
	if t.exported || len(t.entries) < 2 || t.has("repeat") || t.has("run_id") {
		return
	}
	keys := make([]string, len(t.entries))
	for i := range t.entries {
		keys[i] = pointKey(t.entries[i].Result)
	}
	var before, after []int
	for i, f := range t.fields {
		switch {
		case f.Column() != "" && !t.hasOddCell(i), f.Secret, f.Clock, f.Mapped, f.Labels, f.IsMetric():
		case hasWord(f.Heading, trialWords):
			keys = t.keysWith(keys, i)
		case meaning.IsMeasured(f.Heading) || hasWord(f.Heading, serialWords):
		case i < t.firstMetric():
			before = append(before, i)
		case 2*distinct(t.cellsAt(i)) <= len(t.entries):
			after = append(after, i)
		}
	}
	keys, telling := t.separate(keys, before)
	if more, others := t.separate(keys, after); distinct(more) == len(more) {
		telling = append(telling, others...)
	}
	slices.Sort(telling)
	var headings []string
	for _, i := range telling {
		for j := range t.entries {
			e := &t.entries[j]
			e.Name = strings.TrimSpace(e.Name + " " + namePart(t.fields[i].Heading, e.from.Cells[i]))
		}
		headings = append(headings, fmt.Sprintf("%.60q", t.fields[i].Heading))
	}
	if headings != nil {
		t.notef("named the rows after %s, since nothing else tells them apart", series(headings, 8))
	}
}

// separate adds to the keys those columns that split them, the ones with fewest values first.
func (t *rowReader) separate(keys []string, columns []int) (split []string, telling []int) {
	if distinct(keys) == len(keys) {
		return keys, nil
	}
	values := map[int]int{}
	for _, i := range columns {
		values[i] = distinct(t.cellsAt(i))
	}
	slices.SortStableFunc(columns, func(a, b int) int { return values[a] - values[b] })
	for _, i := range columns {
		if more := t.keysWith(keys, i); distinct(more) > distinct(keys) {
			keys = more
			telling = append(telling, i)
		}
	}
	return keys, telling
}

func (t *rowReader) hasOddCell(i int) bool {
	return slices.ContainsFunc(t.entries, func(e entry) bool {
		return slices.ContainsFunc(e.odd, func(odd cellError) bool { return odd.column == i })
	})
}

func (t *rowReader) cellsAt(i int) []string {
	cells := make([]string, len(t.entries))
	for j := range t.entries {
		cells[j] = spelling.Plain(t.entries[j].from.Cells[i])
	}
	return cells
}

func (t *rowReader) keysWith(keys []string, i int) []string {
	longer := t.cellsAt(i)
	for j := range longer {
		longer[j] += "\x00" + keys[j]
	}
	return longer
}

func distinct(texts []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(texts))))
}

func hasWord(heading string, words []string) bool {
	return slices.ContainsFunc(spelling.Words(heading), func(word string) bool { return slices.Contains(words, word) })
}

// namePart adds the heading to a cell that says nothing without it.
func namePart(heading, cell string) string {
	cell = spelling.WithoutFootnotes(spelling.Plain(cell))
	if spelling.IsQuantity(cell) || slices.Contains(switchWords, strings.ToLower(cell)) {
		return meaning.NameOf(heading + " " + cell)
	}
	return meaning.NameOf(cell)
}
