package judge

import (
	"math"
	"slices"

	"perfdb/internal/judge/fidelity"
)

// A vetting keeps out of a series' limits the runs whose answers fail only in their token rows.
// It cannot read a year of those, so it sorts the good runs into batches of alike ones and reads the
// first and the last of each. Where their verdicts differ, it finds the change by halving.
// A shifted run between two sound ones of its batch can therefore still count.
type vetting struct {
	limit  ShiftLimit
	probes *Probes
	// movedOnly spares the rows of runs whose columns are as their anchor's.
	movedOnly bool
}

const (
	// mostBatches are read in a round: those with the newest runs.
	mostBatches = 10
	// Each round finds runs that had failed only against the speed of those barred before.
	mostRounds = 4

	// Runs are alike within these steps: of the logarithm of their speed, and of nats a token.
	speedStep, lossStep = 0.05, 0.02
)

// rewalk returns the walk of a trail's series without the runs that it bars, or nil where there
// are none. While the probes lack rows that it asked for, it bars too few.
func (v vetting) rewalk(t *Trail) *walker {
	if v.probes == nil {
		return nil
	}
	var w *walker
	barred := map[string]bool{}
	for range mostRounds {
		before := len(barred)
		for _, batch := range v.batches(t) {
			for _, step := range v.failing(batch) {
				barred[step.Rows[0].RunID] = true
			}
		}
		if len(barred) == before || len(v.probes.missing) > 0 {
			break
		}
		w = walkWithout(barred, t.series(), t.scope)
		t = &w.trail
	}
	return w
}

func (t *Trail) series() runSeries {
	series := runSeries{key: t.Key, vague: t.vague}
	for i := range t.Steps {
		series.runs = append(series.runs, t.Steps[i].Rows)
	}
	return series
}

// A likeness is what the runs of a batch share.
type likeness struct {
	config, anchor string
	speed, loss    int
}

// batches returns the steps that limits rest on and that no person vouched for. Each batch is newest first.
func (v vetting) batches(t *Trail) [][]*Step {
	var batches [][]*Step
	var kinds []likeness
	for i := len(t.Steps) - 1; i >= 0; i-- {
		step := &t.Steps[i]
		if !step.learnt || step.Accepted || step.anchor == nil {
			continue
		}
		probed, reference := ProbedRunOf(step.Rows), step.anchor.Runs[0]
		if !probed.IsProbed() || v.movedOnly && !probed.MayBeBroken(reference) {
			continue
		}
		kind := likeness{
			config: step.Rows[0].ConfigID, anchor: reference.RunID,
			speed: int(math.Round(t.scope.logSpeed(step.Rows) / speedStep)),
			loss:  int(math.Round(probed.lossRise(reference) / lossStep)),
		}
		if at := slices.Index(kinds, kind); at >= 0 {
			batches[at] = append(batches[at], step)
		} else if len(kinds) < mostBatches {
			kinds = append(kinds, kind)
			batches = append(batches, []*Step{step})
		}
	}
	return batches
}

// logSpeed is the mean logarithm of a run's gated values, with higher as better.
func (s scope) logSpeed(r run) float64 {
	sum, n := 0.0, 0
	for _, p := range s.pointsOf(r) {
		for _, m := range s.measures(p.Workload) {
			for _, row := range p.rows {
				value, known := m.of(row)
				if !known || value <= 0 {
					continue
				}
				if !m.HigherIsBetter {
					value = 1 / value
				}
				sum += math.Log(value)
				n++
			}
		}
	}
	return sum / float64(max(n, 1))
}

// failing returns the part of a batch whose answers fail.
func (v vetting) failing(batch []*Step) []*Step {
	low, high := 0, len(batch)-1
	newestFails, oldestFails := v.fails(batch[low]), v.fails(batch[high])
	switch {
	case len(v.probes.missing) > 0, !newestFails && !oldestFails:
		return nil
	case newestFails && oldestFails:
		return batch
	}
	for high-low > 1 && len(v.probes.missing) == 0 {
		middle := (low + high) / 2
		if v.fails(batch[middle]) == newestFails {
			low = middle
		} else {
			high = middle
		}
	}
	if newestFails {
		return batch[:high]
	}
	return batch[high:]
}

// fails is false where the rows are gone, since that is no fault of the run's answers.
func (v vetting) fails(step *Step) bool {
	f := fidelityTo(step.anchor, step.Rows, v.limit, v.probes)
	return f.Fails() && f.Verdict != fidelity.Unknown
}
