package judge

import (
	"slices"
	"time"

	"perfdb/internal/judge/fidelity"
)

// WithProbes returns a status of Statuses, once the token rows of its present runs are held to their
// anchors as a check holds them. Those may show broken answers, or a shift past the options' MaxShift.
// An earlier run with such rows adds to no limit.
func (s Status) WithProbes(options StatusOptions, probes *Probes) Status {
	t, limit, now := s.trail, options.MaxShift, options.Now
	if w := (vetting{limit: limit, probes: probes, movedOnly: !limit.IsSet()}).rewalk(t); w != nil {
		t = &w.trail
		s = t.status(options)
	}
	if t.Steps[s.place].anchor == nil && !limit.IsSet() {
		return s
	}
	newest := t.newestCounted()
	if s.Previous != nil && !s.Previous.Fails() {
		before := t.previous(slices.Min(t.current(newest, now)), func(int) bool { return true })
		if _, earlier := t.pastShift(before, now, limit, probes); earlier != nil {
			s.Previous = new(earlier.state())
			s.Changed = s.State != StateStale && s.State != *s.Previous
		}
	}
	if s.State.Fails() {
		return s
	}
	place, f := t.pastShift(newest, now, limit, probes)
	if f == nil {
		return s
	}
	step := &t.Steps[place]
	s.place, s.Answers = place, f.Verdict
	s.State, s.Reason = f.state(), &f.Failure
	s.Changed = s.Previous == nil || *s.Previous != s.State
	s.RunID, s.StartedAt = step.Rows[0].RunID, startOf(&step.Rows[0])
	if f.Verdict != fidelity.Unknown {
		s.Onset = shiftOnset(t.Steps[:place+1], limit, probes)
		s.Since = startOf(s.FirstBad)
	}
	return s
}

// state is that of a series whose answers fail.
func (f *Fidelity) state() State {
	if f.Verdict == fidelity.Shifted {
		return StateRegressed
	}
	return StateBroken
}

// pastShift returns the first of the runs that were current when newest was the newest to fail a limit, or nil.
// A probed run that is accepted, or the first of its series, is its own anchor.
func (t *Trail) pastShift(newest int, now time.Time, limit ShiftLimit, probes *Probes) (int, *Fidelity) {
	for _, place := range t.current(newest, now) {
		step := &t.Steps[place]
		if isProbed(step.Rows) && (step.Accepted || step.State == StateNew) {
			continue
		}
		if !limit.IsSet() && (step.anchor == nil || !ProbedRunOf(step.Rows).MayBeBroken(step.anchor.Runs[0])) {
			continue
		}
		if f := fidelityTo(step.anchor, step.Rows, limit, probes); f.Fails() {
			return place, &f
		}
	}
	return -1, nil
}
