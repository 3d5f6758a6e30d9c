package judge

import (
	"slices"

	setups "perfdb/internal/setup"
)

// This file holds what a comparison learns from the gate's verdicts on its reference.

// trailUpTo returns the gate's verdicts on the series of one of the runs, with that run's last.
func trailUpTo(runs []run, last run) []Step {
	runs, _ = joinNames(runs)
	for _, series := range splitSeries(runs) {
		if slices.ContainsFunc(series.runs, last.is) {
			return stepsUpTo(Walk(slices.Concat(series.runs...), nil), last)
		}
	}
	return nil
}

func stepsUpTo(trails []Trail, last run) []Step {
	for _, trail := range trails {
		if at := slices.IndexFunc(trail.Steps, func(s Step) bool { return last.is(s.Rows) }); at >= 0 {
			return trail.Steps[:at+1]
		}
	}
	return nil
}

// newestOfConfig returns the run that stands for a config in a series. It is nil
// where the config has no good run there, or where the series has moved on from it.
func newestOfConfig(steps []Step, isOwn func(Step) bool) run {
	newest, hasGood := -1, false
	for i, step := range steps {
		if isOwn(step) && !crashed(step.Rows) {
			newest = i
			hasGood = hasGood || !step.State.Fails()
		}
	}
	if !hasGood || movedOn(steps[:newest], steps[newest+1:]) {
		return nil
	}
	return steps[newest].Rows
}

// movedOn reports whether the later steps are more than an experiment, and more
// than one turn of each earlier config. What failed the gate moves nothing.
func movedOn(earlier, later []Step) bool {
	hasTurn := map[string]bool{}
	for _, step := range earlier {
		hasTurn[step.Rows[0].ConfigID] = true
	}
	passed := 0
	for _, step := range later {
		config := step.Rows[0].ConfigID
		if !hasTurn[config] && !step.State.Fails() {
			passed++
		}
		hasTurn[config] = false
	}
	return passed > 1
}

// likeCandidates returns the setup that a reference stands for: that of the candidates'
// config where its series has it, so that an experiment is not what they are held to.
func (s *Side) likeCandidates(newest run, candidates []run, remarks *Remarks) run {
	config := candidates[0][0].Setup
	isOwn := func(r run) bool { return setups.SameConfig(r[0].Setup, config) }
	if isOwn(newest) || slices.ContainsFunc(candidates, func(r run) bool { return !isOwn(r) }) {
		return newest
	}
	own := newestOfConfig(trailUpTo(s.runs, newest), func(step Step) bool { return isOwn(step.Rows) })
	if own == nil {
		return newest
	}
	remarks.notef("%s: took the config that the other side has too, and not that of its newer run %s",
		s.Ref, newest.id())
	return s.runs[indexOfRun(s.runs, own)]
}

// doubtReference warns where a gate has passed against a run that failed its own.
func (c *Comparison) doubtReference() {
	reference := &c.Sides[0]
	newest := reference.runs[len(reference.runs)-1]
	trail := Trail{Steps: trailUpTo(reference.selected, newest)}
	if len(trail.Steps) == 0 { // it is one load in the middle of a sweep
		return
	}
	onset := trail.Onset(len(trail.Steps) - 1)
	if onset.LastGoodRunID == nil {
		return
	}
	// The loads of one imported file only happen to follow one another.
	at := slices.IndexFunc(reference.selected, func(r run) bool { return r.id() == *onset.LastGoodRunID })
	if clearlyLater(newest, reference.selected[at]) {
		c.Warnf(Serious, "%s had itself failed its series' gate in its last %s, so this pass may hide a regression; "+
			"`perfdb check` holds a run to the level of the good ones, up to %s",
			reference.Ref, count(onset.BadRuns, "run"), *onset.LastGoodRunID)
	}
}
