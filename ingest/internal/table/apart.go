package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// pointKey is the same for rows that would be stored as repeats.
func pointKey(row *schema.Result) string {
	workload := row.Workload
	workload.Identify()
	return runKey(row) + workload.WorkloadID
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
		keys[i] = pointKey(&t.entries[i].Result)
	}
	var before, after []int
	for i, f := range t.fields {
		switch {
		case f.column() != "" && !t.hasOddCell(i), f.secret, f.clock, f.mapped, f.labels, f.isMetric():
		case hasWord(f.heading, trialWords):
			keys = t.keysWith(keys, i)
		case isMeasured(f.heading) || hasWord(f.heading, serialWords):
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
			e.Name = strings.TrimSpace(e.Name + " " + namePart(t.fields[i].heading, e.from.cells[i]))
		}
		headings = append(headings, fmt.Sprintf("%.60q", t.fields[i].heading))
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
		cells[j] = spelling.Plain(t.entries[j].from.cells[i])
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

// isMeasured reports whether a heading has the unit of something that varies from one repeat to the next.
func isMeasured(heading string) bool {
	return slices.ContainsFunc(spelling.Words(heading), func(word string) bool {
		kind := spelling.Units[word].Kind
		return kind == spelling.KindTime || kind == spelling.KindTokens || latencyFamilies[word] != "" ||
			spelling.Statistics[word] != ""
	})
}

// namePart adds the heading to a cell that says nothing without it.
func namePart(heading, cell string) string {
	cell = spelling.WithoutFootnotes(spelling.Plain(cell))
	if spelling.IsQuantity(cell) || slices.Contains(switchWords, strings.ToLower(cell)) {
		return nameOf(heading + " " + cell)
	}
	return nameOf(cell)
}

// tellTablesApart keeps the rows of two tables from being repeats, and rows without a name
// from joining those of another section in one run. The title names such rows, or, if they
// have a name, becomes part of their workload, so that names still pair within a table.
func tellTablesApart(all []*rowReader) {
	tables := slices.DeleteFunc(slices.Clone(all), func(t *rowReader) bool {
		return t.exported || t.source.medium == objects
	})
	if len(tables) < 2 {
		return
	}
	tellSubjectsApart(tables)
	sections := sectionsOf(tables)
	titles := make([]string, len(tables))
	samePoint := func(table int, e *entry) (key, owner string) {
		return pointKey(&e.Result) + titles[table], strconv.Itoa(table)
	}
	sameUnnamedRun := func(table int, e *entry) (key, owner string) {
		if e.Name != "" {
			return "", ""
		}
		return runKey(&e.Result), sections[table]
	}
	for _, i := range slices.Concat(contested(tables, samePoint), contested(tables, sameUnnamedRun)) {
		titles[i] = sections[i]
	}
	for _, i := range contested(tables, samePoint) {
		titles[i] = strings.TrimSpace(titles[i] + " " + shortCaption(tables[i].source.caption))
	}
	for _, i := range contested(tables, samePoint) {
		titles[i] = strings.TrimSpace(fmt.Sprintf("%s table %d", titles[i], i+1))
	}
	for i, t := range tables {
		if titles[i] != "" {
			t.setApart(titles[i])
		}
	}
}

func shortCaption(caption string) string {
	const longest = 60
	if len(caption) > longest {
		return ""
	}
	return readLabel(caption).name
}

// sectionsOf returns each table's titles, without the load and those that all tables share.
func sectionsOf(tables []*rowReader) []string {
	paths := make([][]string, len(tables))
	counts := map[string]int{}
	for i, t := range tables {
		for _, title := range t.source.titles {
			if name := readLabel(title).name; name != "" && !slices.Contains(paths[i], name) {
				paths[i] = append(paths[i], name)
				counts[name]++
			}
		}
	}
	sections := make([]string, len(tables))
	for i, path := range paths {
		own := slices.DeleteFunc(path, func(name string) bool { return counts[name] == len(tables) })
		if last := len(own) - 1; last > 0 && counts[own[last]] == 1 {
			own = own[last:] // it is enough
		}
		sections[i] = strings.Join(own, " / ")
	}
	return sections
}

// contested returns the tables with a row whose key has several owners.
func contested(tables []*rowReader, claim func(table int, e *entry) (key, owner string)) []int {
	owners := map[string]string{}
	several := map[string]bool{}
	keys := make([][]string, len(tables))
	for i, t := range tables {
		for j := range t.entries {
			key, owner := claim(i, &t.entries[j])
			first, known := owners[key]
			several[key] = several[key] || known && first != owner
			owners[key] = owner
			keys[i] = append(keys[i], key)
		}
	}
	var found []int
	for i := range tables {
		if slices.ContainsFunc(keys[i], func(key string) bool { return several[key] }) {
			found = append(found, i)
		}
	}
	return found
}

func (t *rowReader) setApart(title string) {
	for i := range t.entries {
		e := &t.entries[i]
		if e.Name == "" {
			e.Name = title
			t.told = fmt.Sprintf("name %q", title)
		} else {
			e.Options = record.With(e.Options, "section", title)
			t.told = fmt.Sprintf("workload_options.section %q", title)
		}
	}
}
