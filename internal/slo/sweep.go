package slo

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"perfdb/schema"
)

// A Sweep is the points of one repeat of a run that differ only in their load, in the order of the rows.
type Sweep []*schema.Result

// Sweeps groups the rows of one run, in the order in which the sweeps began. It leaves out interrupted points.
func Sweeps(rows []schema.Result) []Sweep {
	type key struct {
		phase, api, dataset, options  string
		input, output, capped, repeat int
		open                          bool
	}
	var sweeps []Sweep
	places := map[key]int{}
	for i := range rows {
		row := &rows[i]
		if row.Status == schema.StatusInterrupted {
			continue
		}
		// This is the Shape, without the hash that a status would work out for every row.
		k := key{
			phase: row.Phase, api: row.API, dataset: row.Dataset, repeat: row.Repeat, open: row.Rate != nil,
			input: orZero(row.InputTokens), output: orZero(row.OutputTokens),
		}
		if k.open {
			k.capped = orZero(row.Concurrency)
		}
		if len(row.Options) > 0 {
			k.options = fmt.Sprintf("%q", row.Options)
		}
		at, known := places[k]
		if !known {
			at = len(sweeps)
			places[k] = at
			sweeps = append(sweeps, nil)
		}
		sweeps[at] = append(sweeps[at], row)
	}
	return sweeps
}

func orZero(count *int) int {
	if count == nil {
		return 0
	}
	return *count
}

// Load is the rate of an open loop, or else the concurrency. With neither, all was sent at once.
func Load(w *schema.Workload) float64 {
	switch {
	case w.Rate != nil:
		return *w.Rate
	case w.Concurrency != nil:
		return float64(*w.Concurrency)
	}
	return math.Inf(1)
}

// TraceSpeed is how many times its own pace a trace was replayed at. It is 0 for any other load.
func TraceSpeed(w schema.Workload) float64 {
	own, err := strconv.ParseFloat(w.Options[schema.OptionTraceRate], 64)
	if err != nil || own <= 0 || w.Rate == nil {
		return 0
	}
	return *w.Rate / own
}

// An Answer is where a sweep meets its SLO.
type Answer struct {
	Best   *schema.Result // the highest load that held; nil if none did
	Broken *schema.Result // the next load that did not, or the lowest; nil if there is none
	// Uneven marks a sweep in which some load held and a lower one did not.
	Uneven bool
}

// Answer takes every point at its word. A load that did not hold rules out itself and those
// above. Only the lowest is excused, since it comes first and the server may have been cold.
func (s Sweep) Answer(rules []schema.Rule) Answer {
	var held, broken Sweep
	for _, row := range s {
		if Judge(row, rules).State == Holds {
			held = append(held, row)
		} else {
			broken = append(broken, row)
		}
	}
	held = slices.DeleteFunc(held, func(row *schema.Result) bool {
		return slices.ContainsFunc(broken, func(other *schema.Result) bool { return compareLoads(row, other) == 0 })
	})
	none := Answer{Broken: broken.lowestAbove(nil)}
	if len(held) == 0 {
		return none
	}
	answer := Answer{Best: held.lowestAbove(nil)}
	for _, row := range broken {
		isBetween := compareLoads(row, s.lowestAbove(nil)) > 0 && compareLoads(row, answer.Best) < 0
		if isBetween && Judge(row, rules).showsOverload() {
			none.Uneven = true
			return none
		}
	}
	answer.Broken = broken.lowestAbove(answer.Best)
	for _, row := range held {
		below := answer.Broken == nil || compareLoads(row, answer.Broken) < 0
		if below && compareLoads(row, answer.Best) >= 0 { // of two at one load, the later is the longer
			answer.Best = row
		}
		answer.Uneven = answer.Uneven || len(broken) > 0 && compareLoads(broken.lowestAbove(nil), row) < 0
	}
	return answer
}

// Searched is the answer of a search to its own SLO. Where it has confirming
// points, only those can be the best, and they overrule the short ones.
func (s Sweep) Searched(rules []schema.Rule) Answer {
	confirming := slices.DeleteFunc(slices.Clone(s), func(row *schema.Result) bool {
		return row.SearchStep != schema.StepConfirm
	})
	if len(confirming) == 0 {
		return s.Answer(rules)
	}
	broken := slices.DeleteFunc(slices.Clone(s), func(row *schema.Result) bool { return Judge(row, rules).State == Holds })
	best := confirming.Answer(rules).Best
	return Answer{Best: best, Broken: broken.lowestAbove(best)}
}

// lowestAbove takes a floor that may be nil, and returns nil where no load is above it.
func (s Sweep) lowestAbove(floor *schema.Result) *schema.Result {
	var lowest *schema.Result
	for _, row := range s {
		if (floor == nil || compareLoads(row, floor) > 0) && (lowest == nil || compareLoads(row, lowest) < 0) {
			lowest = row
		}
	}
	return lowest
}

func compareLoads(a, b *schema.Result) int { return cmp.Compare(Load(&a.Workload), Load(&b.Workload)) }
