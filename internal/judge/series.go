package judge

import (
	"cmp"
	"slices"
	"strings"

	"perfdb/schema"
)

// A SeriesKey names the runs that one gate watches. Flags, variables, versions
// and commits vary inside a series, since they are what a gate is there to catch.
type SeriesKey struct {
	Name     string
	Engine   string
	Model    string
	GPU      string
	GPUCount int // 0 is unknown
}

// SeriesOf returns the series of a row's run.
func SeriesOf(row *schema.Result) SeriesKey {
	return SeriesKey{Name: row.Name, Engine: row.Engine, Model: row.Model, GPU: row.GPU, GPUCount: gpus(&row.Setup)}
}

func (k SeriesKey) compare(other SeriesKey) int {
	return cmp.Or(strings.Compare(k.Name, other.Name), strings.Compare(k.Engine, other.Engine),
		strings.Compare(k.Model, other.Model), strings.Compare(k.GPU, other.GPU), cmp.Compare(k.GPUCount, other.GPUCount))
}

// A runSeries is the runs of one series, oldest first.
type runSeries struct {
	key  SeriesKey // as the newest run spells it
	runs []run
}

// splitSeries groups runs, which are oldest first, in the order of their keys.
func splitSeries(runs []run) []runSeries {
	var all []runSeries
	index := map[SeriesKey]int{}
	for _, r := range runs {
		key := SeriesOf(&r[0])
		at, seen := index[key]
		if !seen {
			at = len(all)
			index[key] = at
			all = append(all, runSeries{key: key})
		}
		all[at].runs = append(all[at].runs, r)
	}
	slices.SortFunc(all, func(a, b runSeries) int { return a.key.compare(b.key) })
	return all
}
