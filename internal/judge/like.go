package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"perfdb/schema"
)

// This file chooses which setup a REF stands for, where it holds several.

// currentSetups returns the newest run of each setup that no later run has
// replaced, newest first. A run replaces earlier ones of its series or its config.
func currentSetups(runs []run) []run {
	var current []run
	taken := map[string]bool{}
	newestOfSeries := map[SeriesKey]run{}
	newestOfConfig := map[string]run{}
	for _, r := range slices.Backward(runs) {
		series, config := SeriesOf(&r[0]).plain(), r[0].ConfigID
		replaced := clearlyLater(newestOfSeries[series], r) || clearlyLater(newestOfConfig[config], r)
		if !replaced && !taken[r[0].SetupID] {
			current = append(current, r)
			taken[r[0].SetupID] = true
		}
		if newestOfSeries[series] == nil {
			newestOfSeries[series] = r
		}
		if newestOfConfig[config] == nil {
			newestOfConfig[config] = r
		}
	}
	return current
}

// clearlyLater does not trust the order of files that were copied or checked out together.
func clearlyLater(later, earlier run) bool {
	if later == nil {
		return false
	}
	var doubt time.Duration
	if later[0].DateIsGuessed() || earlier[0].DateIsGuessed() {
		doubt = time.Minute
	}
	return later[0].StartedAt.After(earlier[0].StartedAt.Add(doubt))
}

// crashed reports whether a run measured nothing.
func crashed(r run) bool {
	return !slices.ContainsFunc(r, func(row schema.Result) bool {
		return row.Status != schema.StatusFailed && row.Status != schema.StatusInterrupted
	})
}

// couldBe reports whether a run is of a setup. A server that never started
// told nothing of itself, so its run is of any setup that it does not contradict.
func couldBe(r, setup run) bool {
	if r[0].SetupID == setup[0].SetupID {
		return true
	}
	if !crashed(r) || r[0].Name != setup[0].Name {
		return false
	}
	return len(contradictions(r, setup)) == 0
}

// contradictions names what a run knows of its setup, and other has otherwise.
func contradictions(r, other run) []string {
	var keys []string
	for _, difference := range Differences(r[0].Setup, other[0].Setup) {
		if difference.Values[0] != nil {
			keys = append(keys, difference.Key)
		}
	}
	return keys
}

// contenders returns the setups that a side could stand for, each as its newest
// run. Where a candidate's last try never started, that try is what it stands for.
func contenders(runs []run, isReference bool) []run {
	dead, served := partition(runs, crashed)
	if len(served) == 0 {
		return runs[len(runs)-1:]
	}
	current := currentSetups(served)
	if isReference || len(dead) == 0 {
		return current
	}
	last := dead[len(dead)-1]
	replaces := func(r run) bool {
		return last[0].Name == r[0].Name && clearlyLater(last, r) &&
			!slices.ContainsFunc(contradictions(last, r), ofSeries)
	}
	explained := slices.ContainsFunc(current, func(r run) bool { return couldBe(last, r) })
	outdated := !slices.ContainsFunc(current, replaces) && last.id() != runs[len(runs)-1].id()
	if explained || outdated {
		return current
	}
	return append([]run{last}, slices.DeleteFunc(current, replaces)...)
}

// chooseSetups returns one setup for each side: its only one, or the one that is like the others'.
func chooseSetups(sides []Side, gate bool, remarks *Remarks) ([]run, error) {
	all := make([][]run, len(sides))
	for i, side := range sides {
		all[i] = contenders(side.runs, i == 0)
		if gate && i > 0 && len(all[i]) > 1 {
			return nil, tooWide(side.Ref, all[i], "a gate on one would pass the others unseen")
		}
	}
	alike := slices.Clone(all)
	for range 2 { // a later candidate may narrow the reference further
		for i := 1; i < len(sides); i++ {
			alike[0], alike[i] = likeWithLike(alike[0], alike[i])
		}
	}
	chosen := make([]run, len(sides))
	for i, side := range sides {
		switch {
		case len(all[i]) == 1:
			chosen[i] = all[i][0]
		case len(alike[i]) == 1:
			chosen[i] = alike[i][0]
			remarks.notef("%s: of its %d setups, took the one that is like the other side (%s)",
				side.Ref, len(all[i]), filtersOf(all[i])[indexOfRun(all[i], chosen[i])])
		default:
			return nil, tooWide(side.Ref, all[i], "no single one is like the other side")
		}
	}
	return chosen, nil
}

func indexOfRun(runs []run, wanted run) int {
	return slices.IndexFunc(runs, func(r run) bool { return r.id() == wanted.id() })
}

func ofSeries(key string) bool {
	return slices.Contains([]string{"engine", "model", "gpu", "gpu_count"}, key)
}

// likeWithLike keeps the setups that have a partner on the other side: first in
// engine, model and GPUs, and where that leaves one such machine, in all else.
func likeWithLike(as, bs []run) (likeA, likeB []run) {
	if len(as) == 0 || len(bs) == 0 || len(as)+len(bs) == 2 {
		return as, bs
	}
	as, bs = agreeing(as, bs, ofSeries)
	for _, side := range [][]run{as, bs} {
		if slices.ContainsFunc(differencesOf(side), func(d Difference) bool { return ofSeries(d.Key) }) {
			return as, bs
		}
	}
	return agreeing(as, bs, func(string) bool { return true })
}

// agreeing keeps the setups that equal one on the other side in the keys that
// count. A key in which the sides have no value in common is what is being compared.
func agreeing(as, bs []run, counts func(key string) bool) (likeA, likeB []run) {
	traits := make([]string, len(as)+len(bs))
	for _, difference := range differencesOf(slices.Concat(as, bs)) {
		values := make([]string, len(traits))
		for i, value := range difference.Values {
			values[i] = fmt.Sprintf("%t%q", value != nil, orZero(value))
		}
		if counts(difference.Key) && len(withPartner(as, values[:len(as)], values[len(as):])) > 0 {
			for i := range traits {
				traits[i] += values[i]
			}
		}
	}
	ofA, ofB := traits[:len(as)], traits[len(as):]
	return withPartner(as, ofA, ofB), withPartner(bs, ofB, ofA)
}

// withPartner keeps the runs whose own text is among the others.
func withPartner(runs []run, own, others []string) []run {
	offered := map[string]bool{}
	for _, text := range others {
		offered[text] = true
	}
	var kept []run
	for i, r := range runs {
		if offered[own[i]] {
			kept = append(kept, r)
		}
	}
	return kept
}

func differencesOf(runs []run) []Difference {
	if len(runs) == 0 {
		return nil
	}
	all := make([]schema.Setup, len(runs))
	for i, r := range runs {
		all[i] = r[0].Setup
	}
	return Differences(all...)
}

// filtersOf returns for each setup a short filter that tells it from the others.
func filtersOf(setups []run) []string {
	terms := make([][]string, len(setups))
	told := make([]string, len(setups))
	kinds := func(texts []string) int { return len(slices.Compact(slices.Sorted(slices.Values(texts)))) }
	for _, difference := range differencesOf(setups) {
		finer := slices.Clone(told)
		for i, value := range difference.Values {
			finer[i] += "\n" + orZero(value)
		}
		if kinds(finer) == kinds(told) {
			continue
		}
		told = finer
		for i, value := range difference.Values {
			terms[i] = append(terms[i], difference.Key+"="+orZero(value))
		}
	}
	filters := make([]string, len(setups))
	for i := range filters {
		filters[i] = strings.Join(terms[i], ",")
	}
	return filters
}

func tooWide(ref string, setups []run, why string) error {
	filters := filtersOf(setups)
	example := "name=" + setups[0][0].Name + "," + filters[0]
	if at := strings.IndexAny(ref, "=<>"); at >= 0 && !strings.Contains(ref[:at], "/") {
		example = ref + "," + filters[0]
	}
	names := groupBy(setups, func(r run) string { return r[0].Name })
	if len(names) == len(setups) {
		example = setups[0][0].Name
	}
	const most = 4
	listed := strings.Join(filters[:min(len(filters), most)], "; ")
	if len(filters) > most {
		listed += "; …"
	}
	return fmt.Errorf("%s holds %d setups (%s), and %s; give a narrower REF, such as %s",
		ref, len(setups), listed, why, example)
}
