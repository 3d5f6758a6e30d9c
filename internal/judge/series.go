package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/text/gpu"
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

// SeriesOf returns the series of a row's run, as far as the row knows it.
func SeriesOf(row *schema.Result) SeriesKey {
	return SeriesKey{Name: row.Name, Engine: row.Engine, Model: row.Model, GPU: row.GPU, GPUCount: gpus(&row.Setup)}
}

// String writes the key as "nightly on 8× H200, Qwen3-8B, vllm".
func (k SeriesKey) String() string {
	if k.machine() == "" {
		return k.Name
	}
	return k.Name + " on " + k.machine()
}

// machine writes a key without its name, as "8× H200, Qwen3-8B, vllm".
func (k SeriesKey) machine() string {
	hardware := gpu.Name(k.GPU)
	if k.GPUCount > 0 {
		hardware = fmt.Sprintf("%d× %s", k.GPUCount, cmp.Or(hardware, "unknown GPU"))
	}
	known := slices.DeleteFunc([]string{hardware, k.Model, k.Engine}, func(part string) bool { return part == "" })
	return strings.Join(known, ", ")
}

// plain is equal for two keys that differ only in how the GPU is spelt.
func (k SeriesKey) plain() SeriesKey {
	k.GPU = gpu.Key(k.GPU)
	return k
}

func (k SeriesKey) compare(other SeriesKey) int {
	return cmp.Or(strings.Compare(k.Name, other.Name), strings.Compare(k.Engine, other.Engine),
		strings.Compare(k.Model, other.Model), strings.Compare(k.GPU, other.GPU), cmp.Compare(k.GPUCount, other.GPUCount))
}

// agrees reports whether nothing but the name sets two keys apart. What is
// unknown sets nothing apart: a server that never started has no model, and a
// night on which the GPU was not found must not start afresh.
func (k SeriesKey) agrees(other SeriesKey) bool {
	return agree(k.Engine, other.Engine, strings.EqualFold) && k.sameHardware(other)
}

// SameMachine reports whether two runs agree in engine, model and kind of GPU.
func SameMachine(a, b *schema.Result) bool {
	key := SeriesOf(a)
	key.GPUCount = 0
	return key.agrees(SeriesOf(b))
}

// sameHardware is agrees, whatever the engines.
func (k SeriesKey) sameHardware(other SeriesKey) bool {
	return agree(k.Model, other.Model, SameModel) && agree(k.GPU, other.GPU, gpu.Same) &&
		(k.GPUCount == 0 || other.GPUCount == 0 || k.GPUCount == other.GPUCount)
}

func agree(a, b string, same func(a, b string) bool) bool {
	return a == "" || b == "" || a == b || same(a, b)
}

// filledFrom takes from other what k does not know.
func (k SeriesKey) filledFrom(other SeriesKey) SeriesKey {
	return SeriesKey{
		Name: k.Name, Engine: cmp.Or(k.Engine, other.Engine), Model: cmp.Or(k.Model, other.Model),
		GPU: cmp.Or(k.GPU, other.GPU), GPUCount: cmp.Or(k.GPUCount, other.GPUCount),
	}
}

// A runSeries is the runs of one series, oldest first.
type runSeries struct {
	key  SeriesKey // as the newest run spells it
	runs []run
	// vague means that the runs tell too little of their setup to choose among several series of their name.
	vague bool
}

func compareRuns(a, b run) int {
	return cmp.Or(a[0].StartedAt.Compare(b[0].StartedAt), strings.Compare(a.id(), b.id()))
}

func (s runSeries) newest() run { return s.runs[len(s.runs)-1] }

// splitSeries groups runs, which are oldest first, in the order of their keys.
func splitSeries(runs []run) []runSeries {
	byName := map[string][]runSeries{}
	for _, r := range runs {
		key := SeriesOf(&r[0])
		byName[key.Name] = joinSeries(byName[key.Name], key, r)
	}
	var all []runSeries
	for _, named := range byName {
		all = append(all, named...)
	}
	slices.SortStableFunc(all, func(a, b runSeries) int { return a.key.compare(b.key) })
	return all
}

// joinSeries adds a run to the one series of its name that it can belong to, or starts another.
func joinSeries(named []runSeries, key SeriesKey, r run) []runSeries {
	at := slices.IndexFunc(named, func(s runSeries) bool { return s.key.plain() == key.plain() })
	if at >= 0 {
		named[at].runs = append(named[at].runs, r)
		return named
	}
	var possible []int
	for i, s := range named {
		if !s.vague && s.key.agrees(key) {
			possible = append(possible, i)
		}
	}
	if len(possible) != 1 {
		return append(named, runSeries{key: key, runs: []run{r}, vague: len(possible) > 1})
	}
	joined := &named[possible[0]]
	joined.key = key.filledFrom(joined.key)
	joined.runs = append(joined.runs, r)
	return named
}
