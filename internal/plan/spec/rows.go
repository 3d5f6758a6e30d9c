package spec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"perfdb/schema"
)

// Stored reads the spec that a run was stored with.
func Stored(row schema.Result) (Spec, error) {
	return Parse("the spec of "+row.RunID, []byte(row.Spec))
}

// SLOOf returns the SLO that a run was measured with, if it has one.
func SLOOf(row schema.Result) (slo []schema.Rule) {
	stored, err := Stored(row)
	if err != nil || stored.AsRun().top.apply([]Key{sloKey(&slo)}) != nil {
		return nil
	}
	return slo
}

// RepeatCommand returns the `perfdb run` line that offers a run's load again, or
// "" where the run does not say what that was.
func RepeatCommand(rows []schema.Result) string {
	stored, err := Stored(rows[0])
	if err == nil && rows[0].Source == schema.SourcePerfdb {
		return stored.AsRun().Command(rows[0].Name)
	}
	if nearest, ok := fromRows(rows); ok {
		return nearest.Command(rows[0].Name)
	}
	return ""
}

// LoadOf returns a spec that offers a run's load again. Like Command, it
// leaves out where the server was and what it ran on.
func LoadOf(rows []schema.Result) (Spec, error) {
	if rows[0].Source != schema.SourcePerfdb {
		nearest, ok := fromRows(rows)
		if !ok {
			return Spec{}, fmt.Errorf("run %s does not say what load it offered; give a spec or flags", rows[0].RunID)
		}
		return nearest, nil
	}
	stored, err := Stored(rows[0])
	if err != nil {
		return Spec{}, err
	}
	load := stored.AsRun()
	load.Recorded = Recorded{}
	for _, key := range Keys {
		if !key.isOfLoad() {
			load = load.Without(key.Name)
		}
	}
	return load, nil
}

func (k Key) isOfLoad() bool {
	return k.Group < GroupSetup && !k.isURL() && k.Name != keyGPUSelect
}

// fromRows returns the nearest spec to a run that another tool measured: the
// lengths and loads of its points. It reports false where a point lacks them.
func fromRows(rows []schema.Result) (Spec, bool) {
	s := Spec{top: settings{}}
	if rows[0].API == schema.APIChat {
		s.top[keyAPI] = setting{texts: []string{schema.APIChat}}
	}
	for i, row := range rows {
		if i > 0 && row.Point == rows[i-1].Point {
			continue
		}
		workload := workloadOf(row, rows[0].Point == rows[len(rows)-1].Point)
		hasLoad := row.OutputTokens != nil && (row.Concurrency != nil || row.Rate != nil)
		if !workload.has(keyInput) || !hasLoad && row.Phase != schema.PhasePrefill {
			return Spec{}, false
		}
		s.workloads = append(s.workloads, workload)
	}
	for _, list := range []string{keyRate, keyConcurrency, keyInput} {
		s.workloads = joinLists(s.workloads, list)
	}
	return s, true
}

func workloadOf(row schema.Result, withCount bool) settings {
	workload := settings{keyPhase: {texts: []string{row.Phase}}}
	set := func(name string, count *int) {
		if count != nil {
			workload[name] = setting{texts: []string{schema.FormatTokens(*count)}}
		}
	}
	set(keyInput, row.InputTokens)
	if row.Phase == schema.PhasePrefill {
		return workload
	}
	set(keyOutput, row.OutputTokens)
	set(keyConcurrency, row.Concurrency)
	if row.Rate != nil {
		workload[keyRate] = setting{texts: []string{strconv.FormatFloat(*row.Rate, 'f', -1, 64)}}
	}
	if withCount && row.Phase == schema.PhaseServe && row.Completed != nil && *row.Completed > 0 {
		set(keyRequests, row.Completed)
	}
	return workload
}

// joinLists makes one workload of neighbours that differ only in one list.
func joinLists(workloads []settings, list string) []settings {
	var joined []settings
	for _, workload := range workloads {
		if len(joined) > 0 && workload.has(list) && joined[len(joined)-1].has(list) {
			last := joined[len(joined)-1]
			alike := workload.over(nil)
			alike[list] = last[list]
			if maps.EqualFunc(last, alike, func(a, b setting) bool { return slices.Equal(a.texts, b.texts) }) {
				last[list] = setting{texts: slices.Concat(last[list].texts, workload[list].texts)}
				continue
			}
		}
		joined = append(joined, workload)
	}
	return joined
}
