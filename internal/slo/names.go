package slo

import (
	"slices"
	"strconv"

	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

var (
	number    = lazy.MustCompile(`\d+(\.\d+)?`)
	timestamp = lazy.MustCompile(`\d{8}[-_T]\d{6}`)
)

// A namebook has the loads that were offered under each pattern of a name. An imported run is often named
// after its file, with the load in it, and only the other runs tell that from the 8 of tp8.
type namebook map[patternOfSetup][]float64

type patternOfSetup struct{ pattern, setupID string }

func (b namebook) add(row *schema.Result) {
	for _, pattern := range patterns(row) {
		key := patternOfSetup{pattern, row.SetupID}
		if !slices.Contains(b[key], Load(&row.Workload)) {
			b[key] = append(b[key], Load(&row.Workload))
		}
	}
}

// sweepName is a run's own name if that has several loads, and else its pattern with the most.
func (b namebook) sweepName(row *schema.Result) string {
	loads := func(pattern string) int { return len(b[patternOfSetup{pattern, row.SetupID}]) }
	all := patterns(row)
	if loads(all[0]) > 1 {
		return all[0]
	}
	return slices.MaxFunc(all, func(x, y string) int { return loads(x) - loads(y) })
}

// patterns returns a name with a * for its time, and then also for each number that may be its load, and for all.
func patterns(row *schema.Result) []string {
	if row.Source == schema.SourcePerfdb {
		return []string{row.Name}
	}
	name := timestamp.ReplaceAllString(row.Name, "*")
	all := []string{name}
	everywhere := name
	for _, at := range slices.Backward(number.FindAllStringIndex(name, -1)) {
		value, _ := strconv.ParseFloat(name[at[0]:at[1]], 64)
		if value == Load(&row.Workload) {
			all = append(all, name[:at[0]]+"*"+name[at[1]:])
			everywhere = everywhere[:at[0]] + "*" + everywhere[at[1]:]
		}
	}
	return append(all, everywhere)
}
