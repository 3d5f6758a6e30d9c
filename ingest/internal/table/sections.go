package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
)

// tellTablesApart keeps the rows of two tables from being repeats, and rows without a name
// from joining those of another section in one run. The title names such rows, or, if they
// have a name, becomes part of their workload, so that names still pair within a table.
func tellTablesApart(all []*rowReader) {
	tables := slices.DeleteFunc(slices.Clone(all), func(t *rowReader) bool {
		return t.exported || t.source.Medium == grid.Objects
	})
	if len(tables) < 2 {
		return
	}
	tellSubjectsApart(tables)
	sections := sectionsOf(tables)
	titles := make([]string, len(tables))
	samePoint := func(table int, e *entry) (key, owner string) {
		return pointKey(e.Result) + titles[table], strconv.Itoa(table)
	}
	sameUnnamedRun := func(table int, e *entry) (key, owner string) {
		if e.Name != "" {
			return "", ""
		}
		return record.RunKey(e.Result), sections[table]
	}
	for _, i := range slices.Concat(contested(tables, samePoint), contested(tables, sameUnnamedRun)) {
		titles[i] = sections[i]
	}
	for _, i := range contested(tables, samePoint) {
		titles[i] = strings.TrimSpace(titles[i] + " " + shortCaption(tables[i].source.Caption))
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
	return meaning.ReadLabel(caption).Name
}

// ownWords returns each table's words, without those that all tables share, and how many tables have each.
func ownWords(tables []*rowReader, of func(t *table) []string) (own [][]string, counts map[string]int) {
	own, counts = make([][]string, len(tables)), map[string]int{}
	for i, t := range tables {
		for _, word := range of(&t.source) {
			if word != "" && !slices.Contains(own[i], word) {
				own[i] = append(own[i], word)
				counts[word]++
			}
		}
	}
	for i := range own {
		own[i] = slices.DeleteFunc(own[i], func(word string) bool { return counts[word] == len(tables) })
	}
	return own, counts
}

// sectionsOf returns each table's own titles, without the load.
func sectionsOf(tables []*rowReader) []string {
	paths, counts := ownWords(tables, func(t *table) (names []string) {
		for _, title := range t.Titles {
			names = append(names, meaning.ReadLabel(title).Name)
		}
		return names
	})
	sections := make([]string, len(tables))
	for i, own := range paths {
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

// tellSubjectsApart keeps rows of one name from being one run where their titles name
// different GPUs or models. Those join the name.
func tellSubjectsApart(tables []*rowReader) {
	subjects, _ := ownWords(tables, func(t *table) []string {
		return slices.Concat(t.Subjects, meaning.SubjectsIn(t.Sheet))
	})
	names := make([]string, len(tables))
	for i, own := range subjects {
		names[i] = meaning.NameOf(strings.Join(own, " "))
	}
	shared := contested(tables, func(table int, e *entry) (key, owner string) {
		if e.Name == "" {
			return "", ""
		}
		return record.RunKey(e.Result), strings.ToLower(names[table])
	})
	for _, i := range shared {
		for j := range tables[i].entries {
			e := &tables[i].entries[j]
			if e.Name != "" && names[i] != "" {
				e.Name += " " + names[i]
				tables[i].notef("its title names %s, which joins the rows' names", names[i])
			}
		}
	}
}
