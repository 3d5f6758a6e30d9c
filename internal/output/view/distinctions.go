package view

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

// distinctions tells runs apart by their setups, then by their circumstances, and last by their ids.
func distinctions(rows []schema.Result) []string {
	marks := setupMarks(rows)
	for _, alike := range groupedPlaces(marks) {
		if len(alike) == 1 {
			continue
		}
		for i, mark := range circumstances(picked(rows, alike)) {
			marks[alike[i]] = JoinKnown(" ", marks[alike[i]], mark)
		}
	}
	return marks
}

func circumstances(rows []schema.Result) []string {
	var traits []trait
	for _, key := range slices.Sorted(maps.Keys(rows[0].Tags)) {
		traits = append(traits, traitBy(rows, func(row schema.Result) string { return key + "=" + row.Tags[key] }))
	}
	traits = append(traits,
		traitBy(rows, func(row schema.Result) string { return row.Host }),
		traitBy(rows, func(row schema.Result) string { return Started(&row) }))
	for _, t := range traits {
		if allDiffer(t.marks) && !slices.Contains(t.marks, "") {
			return t.marks
		}
	}
	return traitBy(rows, func(row schema.Result) string { return "run " + ShortID(row.RunID) }).marks
}

// A trait is one thing in which runs differ.
type trait struct {
	marks []string // of each run; empty where it is unset or unknown
	unset string   // for a run that has nothing else to be called by
}

func traitBy(rows []schema.Result, mark func(schema.Result) string) trait {
	var t trait
	for _, row := range rows {
		t.marks = append(t.marks, mark(row))
	}
	return t
}

// How a column's value is written. Others are written as key=value.
var markFormats = map[string]string{
	"model": "%s", "gpu": "%s", "quantization": "%s", "engine": "%s", "engine_version": "%s",
	"tp": "tp%s", "dp": "dp%s", "pp": "pp%s", "gpu_count": "%s GPU", "gpu_memory_gb": "%s GB", "power_limit_w": "%s W",
	"kv_cache_dtype": "kv %s", "engine_commit": "commit %.8s", "model_revision": "revision %.8s", "driver": "driver %s",
}

func traitOf(difference judge.Difference) trait {
	key := difference.Key
	if _, entry, isEntry := strings.Cut(key, "."); isEntry {
		key = entry
	}
	t := trait{marks: make([]string, len(difference.Values)), unset: key + " unset"}
	for i, value := range difference.Values {
		format, isColumn := markFormats[difference.Key]
		switch {
		case value == nil:
		case difference.Key == "gpu":
			t.marks[i] = gpu.Name(*value)
		case difference.Key == "model":
			t.marks[i] = path.Base(*value)
		case difference.Key == "gpu_count" && *value != "1":
			t.marks[i] = *value + " GPUs"
		case isColumn:
			t.marks[i] = fmt.Sprintf(format, *value)
		default:
			t.marks[i] = key + "=" + *value
		}
	}
	return t
}

// The columns that a label has wherever they differ, in its order.
var leadingColumns = []string{"gpu", "tp", "dp", "pp", "quantization", "engine"}

// setupMarks gives the leading columns that differ, and then as few other differences
// as tell the setups apart. Equal setups get equal marks.
func setupMarks(rows []schema.Result) []string {
	all := make([]schema.Setup, len(rows))
	for i, row := range rows {
		all[i] = row.Setup
	}
	differences := judge.Differences(all...)
	marks := make([]string, len(rows))
	unset := ""
	take := func(t trait) {
		marks = t.after(marks)
		unset = cmp.Or(unset, t.unset)
	}
	if len(Grouped(all, Model)) > 1 {
		take(traitBy(rows, func(row schema.Result) string { return Model(row.Setup) }))
	}
	for _, column := range leadingColumns {
		if at := slices.IndexFunc(differences, func(d judge.Difference) bool { return d.Key == column }); at >= 0 {
			take(traitOf(differences[at]))
		}
	}
	var traits []trait
	for _, difference := range differences {
		traits = append(traits, traitOf(difference))
	}
	for len(traits) > 0 && !allDiffer(marks) {
		kinds := func(t trait) int { return len(groupedPlaces(t.after(marks))) }
		best := slices.MaxFunc(traits, func(a, b trait) int { return cmp.Compare(kinds(a), kinds(b)) })
		if kinds(best) <= len(groupedPlaces(marks)) {
			break
		}
		take(best)
	}
	for i := range marks {
		marks[i] = cmp.Or(marks[i], unset)
	}
	return marks
}

func (t trait) after(marks []string) []string {
	longer := make([]string, len(marks))
	for i := range marks {
		longer[i] = JoinKnown(" ", marks[i], t.marks[i])
	}
	return longer
}
