package judge

import (
	"fmt"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A provenance tells which runs of a walk a standard's limits rest on, and why not on the others.
type provenance struct {
	walker *walker
	held   *standard
	gated  []gatedPoint // in the order of the limits
}

func (p provenance) describe(b *Baseline) {
	steps := p.walker.trail.Steps
	lastGood := steps[p.held.lastGood].Rows
	b.Setup, b.LastRunID = lastGood[0].Setup, lastGood[0].RunID

	inLevel, inNoise := make([]bool, len(steps)), make([]bool, len(steps))
	var doubts digest
	limits := b.Limits
	past := p.pastRuns()
	for _, gated := range p.gated {
		for i := range gated.tracks {
			t, limit := &gated.tracks[i], &limits[0]
			limits = limits[1:]
			mark(inLevel, t.level.Kept())
			mark(inNoise, t.level.NoiseFrom())
			limit.countPast(past, *t.measure)
			limit.Outliers = p.outliers(t, limit)
			p.doubt(t, limit, &doubts)
		}
	}
	b.NoiseRunIDs = []string{}
	var used []run
	for i, step := range steps {
		if inLevel[i] {
			used = append(used, step.Rows)
			b.Sources = appendNew(b.Sources, step.Rows[0].Source)
		}
		if inNoise[i] {
			b.NoiseRunIDs = append(b.NoiseRunIDs, step.Rows[0].RunID)
		}
	}
	b.RunIDs = idsOf(used)

	p.noteLeftOut(b, inLevel)
	p.warnOfFailures(b)
	p.warnOfReturn(b)
	b.Warn(doubts...)
	p.warnOfLaunches(b, used)
}

func mark(runs []bool, launches []stats.Observation) {
	for _, launch := range launches {
		runs[launch.Run] = true
	}
}

// sinceAccepted returns the steps from the config's newest accepted run on.
func (p provenance) sinceAccepted() []Step {
	steps := p.walker.trail.Steps
	for i := p.held.lastGood; i >= 0; i = steps[i].lastGood {
		if steps[i].Accepted {
			return steps[i:]
		}
	}
	return steps
}

// pastRuns returns the points of the runs that these limits would apply to, by workload.
func (p provenance) pastRuns() map[string]point {
	var runs []run
	config := p.walker.trail.Steps[p.held.lastGood].Rows[0].ConfigID
	for _, step := range p.sinceAccepted() {
		own := step.Rows[0].ConfigID
		if !step.Excluded && !interrupted(step.Rows) && (own == config || p.walker.byConfig[own] == nil) {
			runs = append(runs, step.Rows)
		}
	}
	points := map[string]point{}
	for _, past := range p.walker.scope.pointsOf(runs...) {
		points[past.WorkloadID] = past
	}
	return points
}

func (l *Limit) countPast(past map[string]point, m measure) {
	for _, value := range averages(past[l.WorkloadID].runs(m)) {
		l.PastRuns++
		if l.room(value) < 0 {
			l.PastFailed++
		}
	}
}

// outliers names the runs among the level's own that stood apart from it, whether they passed or not.
func (p provenance) outliers(t *track, limit *Limit) []string {
	ids := p.walker.log.runIDs(t.level.Outliers())
	kept, steps := t.level.Kept(), p.walker.trail.Steps
	for i := kept[0].Run + 1; i < kept[len(kept)-1].Run; i++ {
		alone := steps[i-1].learnt && steps[i+1].learnt
		failsHere := slices.ContainsFunc(steps[i].Failures, func(row CheckRow) bool {
			return row.Reason == "" && row.Metric == limit.Metric && row.limit.WorkloadID == limit.WorkloadID
		})
		if alone && failsHere && !steps[i].learnt && !steps[i].Excluded {
			ids = append(ids, steps[i].Rows[0].RunID)
		}
	}
	return ids
}

func (p provenance) doubt(t *track, limit *Limit, doubts *digest) {
	at := limit.Metric
	if len(p.gated) > 1 {
		at += " at " + limit.Label()
	}
	runOf := func(launch stats.Observation) string { return p.walker.log[launch.ID].rows[0].RunID }
	if decline := t.level.Decline(); decline != nil {
		doubts.rankf(Serious, Place{Point: fmt.Sprintf("%+.1f%% %s", t.measure.lossPct(-decline.Diff), at)},
			"the runs that pass have been getting worse since run %s, and the limits keep the level from before", runOf(decline.From))
	}
	if rising := t.level.Rising(); len(rising) > 0 && p.held.lastGood > rising[0].Run {
		doubts.rankf(Minor, Place{Point: at},
			"the runs from %s on are clearly better, and the limits follow if that lasts", runOf(rising[0]))
	}
	if t.level.Improved() && limit.N < 2*stats.EnoughLaunches {
		doubts.rankf(Minor, Place{Point: at}, "a lasting improvement began at run %s, so earlier runs give only their noise",
			runOf(t.level.Kept()[0]))
	}
	for _, id := range limit.Outliers {
		doubts.rankf(Minor, Place{Point: at}, "run %s is an outlier and is left out", id)
	}
	if limit.NoisePct > 200*t.measure.assumedNoise() {
		doubts.rankf(Serious, Place{Point: at}, "the launches scatter over twice as much as is usual; "+
			"see `perfdb history`, and tag a bad run baseline=exclude")
	}
}

func (p provenance) noteLeftOut(b *Baseline, inLevel []bool) {
	steps := p.walker.trail.Steps
	var unfinished, excluded, superseded, dead, failed, otherConfig []run
	accepted := len(steps) - len(p.sinceAccepted())
	for i, step := range steps {
		r := run(step.Rows)
		if value := r.steering(); value != "" && value != tagExclude && !step.Accepted {
			b.warnOfIdleTag(r, value)
		}
		switch {
		case inLevel[i]:
		case interrupted(r):
			unfinished = append(unfinished, r)
		case step.Excluded:
			excluded = append(excluded, r)
		case i < accepted:
			superseded = append(superseded, r)
		case !anyPointWorked(r):
			dead = append(dead, r)
		case step.State.Fails():
			failed = append(failed, r)
		case r[0].ConfigID != b.Setup.ConfigID:
			otherConfig = append(otherConfig, r)
		}
	}
	b.noteLeftOut(b.Ref, unfinished, "that did not finish")
	b.noteLeftOut(b.Ref, excluded, "tagged baseline=exclude")
	b.noteLeftOut(b.Ref, superseded, "from before the one tagged baseline=accept")
	b.noteLeftOut(b.Ref, dead, "in which no point worked")
	b.noteLeftOut(b.Ref, failed, "that failed the gate")
	b.noteLeftOut(b.Ref, otherConfig,
		"with another config than the newest ("+differingKeys(b.Setup, otherConfig, beyondConfig...)+")")
}

func (b *Baseline) warnOfIdleTag(r run, value string) {
	if value == tagAccept && ProbedRunOf(r).Fault() != "" {
		b.warnf("run %s has the tag baseline=accept, which does nothing where the answers are broken on their own evidence",
			r.id())
		return
	}
	if value == tagAccept {
		b.warnf("run %s has the tag baseline=accept, which does nothing on a run that did not finish or measured nothing, "+
			"or where no load holds the SLO", r.id())
		return
	}
	b.warnf("run %s has the tag baseline=%s, which does nothing; the values are accept and exclude", r.id(), value)
}

// warnOfFailures says so where the series ends in runs that failed these limits, or fails them on and off.
func (p provenance) warnOfFailures(b *Baseline) {
	trail := &p.walker.trail
	newest := len(trail.Steps) - 1
	for newest > p.held.lastGood && trail.Steps[newest].Excluded {
		newest--
	}
	if step := &trail.Steps[newest]; step.State.Fails() && step.lastGood == p.held.lastGood {
		b.warnOfFailure(step, trail.Onset(newest))
	}
	if relapses, runs := p.relapses(); relapses >= 3 {
		b.Warnf(Serious, "the gate has failed and recovered %d times in the last %d runs. If those runs were healthy, "+
			"the machine is noisier than the limits allow; tag the slowest baseline=accept", relapses, runs)
	}
}

func (b *Baseline) warnOfFailure(step *Step, onset Onset) {
	checking := b.verdict != nil
	if step.State == StateBroken {
		if !checking {
			b.warnf("run %s is broken, and the limits keep the level and the points from before", step.Rows[0].RunID)
		}
		return
	}
	worst := step.Worst()
	text := fmt.Sprintf("the limits keep the level from before a regression (%+.1f%% %s at %s)",
		*worst.ChangePct(), worst.Metric, worst.Label())
	switch {
	case !checking:
		b.warnf("%s; `perfdb tag %s baseline=accept` accepts it from that run on", text, *onset.FirstBadRunID)
	case b.verdict.onset.FirstBadRunID != nil: // the check has its own command
		b.warnf("%s", text)
	}
}

// warnOfReturn says so where a config comes back after a long absence,
// to limits far below those of the one that replaced it.
func (p provenance) warnOfReturn(b *Baseline) {
	const longAbsence, farBelow = 5, 0.9
	present := p.walker.present
	absence := present.lastGood - p.held.lastGood
	if absence < longAbsence || present.turnBefore < p.held.lastGood {
		return
	}
	for _, point := range limitsOf(present.points, p.walker.log, 0) {
		theirs := point.limits[0]
		at := slices.IndexFunc(b.Limits, func(l Limit) bool {
			return l.WorkloadID == theirs.WorkloadID && l.Metric == theirs.Metric
		})
		if at >= 0 && theirs.Min != nil && b.Limits[at].Center < farBelow*theirs.Center {
			b.Warnf(Serious, "this config is back after %s of others, and is held to its own old level, which is %.0f%% below theirs "+
				"(%s at %s); if it is not meant to return, tag its old runs baseline=exclude",
				count(absence, "run"), 100*(1-b.Limits[at].Center/theirs.Center), theirs.Metric, theirs.Label())
			return
		}
	}
}

func (p provenance) relapses() (relapses, runs int) {
	const recent = 20
	steps := p.sinceAccepted()
	steps = steps[max(0, len(steps)-recent):]
	for i := 1; i < len(steps); i++ {
		before, after := &steps[i-1], &steps[i]
		sameSetup := before.Rows[0].ConfigID == after.Rows[0].ConfigID
		if before.State == StateRegressed && !before.Excluded && after.State == StateOK && sameSetup {
			relapses++
		}
	}
	return relapses, len(steps)
}

func (p provenance) warnOfLaunches(b *Baseline, used []run) {
	points := p.walker.scope.pointsOf(used...)
	var doubts digest
	for _, at := range points {
		if at.SLO() != "" && b.verdict == nil { // a check has its own run's
			at.addWarnings(&doubts, Place{Point: at.Label()})
		}
	}
	b.Warn(doubts...)
	b.warnOfUnknownFlags(b.Ref, &b.Setup, points)
	restarted := slices.ContainsFunc(points, func(p point) bool { return p.launchCount() > 1 })
	if len(used) >= stats.EnoughLaunches && !restarted {
		b.warnf("the runs share one launch of the server, so the noise leaves out what a restart adds")
	}
	var bare []point
	lastGood := p.walker.scope.pointsOf(p.walker.trail.Steps[p.held.lastGood].Rows)
	partners := p.held.partners(lastGood)
	for j, measured := range lastGood {
		if !slices.Contains(partners, j) || measured.status() != schema.StatusOK {
			bare = append(bare, measured)
		}
	}
	if len(bare) > 0 {
		b.Warnf(Serious, "no limits at %s, where no run has a value", labels(bare))
	}
}
