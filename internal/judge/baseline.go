package judge

import (
	"errors"
	"fmt"
	"slices"
	"time"

	setups "perfdb/internal/setup"
	"perfdb/schema"
)

// ErrNoHistory means that no run is left to derive limits from.
var ErrNoHistory = errors.New("no history")

// BaselineOptions adjusts NewBaseline. The zero value gives the defaults.
type BaselineOptions struct {
	Metrics []schema.Metric
	SLO     []schema.Rule              // if set, sweeps are limited within it, whatever their own
	Margin  float64                    // if above zero, sets the limits by hand: 0.45 is 45%
	Since   time.Time                  // earlier runs are left out
	Checked []schema.Result            // the run to give the limits of; the default is the one after the newest
	Points  func(schema.Workload) bool // if set, chooses among the points

	// Earlier runs add to no limit where their token rows, if Probes is set, are broken or past MaxShift.
	MaxShift ShiftLimit
	Probes   *Probes
}

func (o BaselineOptions) scope() scope {
	s := newScope(o.Metrics, o.SLO)
	s.points = o.Points
	return s
}

// A Baseline is a set of limits with their provenance. Its JSON is the baseline file.
type Baseline struct {
	Format      int          `json:"format"`                   // the version of this file's layout, which is 1
	Ref         string       `json:"ref"`                      // the REF that it was derived from
	Setup       schema.Setup `json:"setup"`                    // the setup of the last good run
	LastRunID   string       `json:"last_good_run_id"`         // the newest run that counts
	RunIDs      []string     `json:"run_ids"`                  // the runs that the levels rest on
	NoiseRunIDs []string     `json:"noise_run_ids"`            // the runs that the noise was measured on
	Sources     []string     `json:"sources"`                  // the tools that measured them
	Method      string       `json:"method"`                   // how the limits were set
	Limits      []Limit      `json:"limits"`                   // a limit for each point and metric
	Fidelity    *Anchor      `json:"fidelity,omitempty"`       // the reference for the answers, where a good run was probed
	Clocks      Clocks       `json:"gpu_clocks_mhz,omitempty"` // the good runs' GPU clock, by workload id; it limits nothing
	Remarks

	verdict *verdictOfWalk // where Checked was given
}

// A verdictOfWalk is what a series knows of a checked run beyond its limits.
type verdictOfWalk struct {
	setup    schema.Setup // of the run, as its series has it
	scope    scope
	onset    Onset
	steps    []Step // of the series, ending with the run
	member   bool   // the run is one of the series, so a tag on it counts
	accepted bool
	excused  map[string]bool
}

// NewBaseline walks a series and returns the limits at its end, or at the checked run.
// Of several series, it takes that of the checked run, or else of the newest.
func NewBaseline(selection schema.Selection, options BaselineOptions) (*Baseline, error) {
	b := &Baseline{Format: baselineFormat, Ref: selection.Ref, Method: method(options.Margin), Remarks: noRemarks()}
	line, err := chooseLineage(selection, options, &b.Remarks)
	if err != nil {
		return nil, err
	}
	w := walk(line.series, options.scope())
	if vetted := (vetting{limit: options.MaxShift, probes: options.Probes}).rewalk(&w.trail); vetted != nil {
		w = vetted
	}
	subject := line.subject
	if line.member && subject.steering() == tagAccept {
		w.take(subject)
	}
	held := w.standardOf(subject)
	if len(w.trail.Steps) == 0 && len(line.namesakes) > 0 && !line.series.vague {
		return nil, NewSeriesError{line.series.key, line.namesakes}
	}
	if held == nil {
		return nil, noLimits(b.Ref, w, options)
	}
	b.Fidelity = w.anchorOf(held)
	var points []point
	if len(options.Checked) > 0 {
		points = w.scope.pointsOf(subject)
	}
	gated := held.inForce(points)
	for _, p := range limitsOf(gated, w.log, options.Margin) {
		b.Limits = append(b.Limits, p.limits...)
	}
	if err := b.requireMetrics(options.Metrics); err != nil {
		return nil, err
	}
	if len(options.Checked) > 0 {
		b.verdict = w.verdictOn(subject, line.member)
	}
	provenance{walker: w, held: held, gated: gated}.describe(b)
	b.Clocks = w.trail.goodClocks(held.lastGood)
	b.countGaps(w)
	b.noteBarred(w.trail.Steps)
	sortLimits(b.Limits)
	return b, nil
}

func (b *Baseline) noteBarred(steps []Step) {
	var ids []string
	for i := range steps {
		if steps[i].barred {
			ids = append(ids, steps[i].Rows[0].RunID)
		}
	}
	if len(ids) > 0 {
		b.Notes = append(b.Notes, fmt.Sprintf("left out %s with answers that are broken or past --max-shift: %s",
			count(len(ids), "run"), some(ids)))
	}
}

// recountedBy returns a file's limits as they would be written today, if the first
// release miscounted the GPUs or misread the model of the server that is now checked.
func (b *Baseline) recountedBy(checked schema.Setup) *Baseline {
	today := *b
	today.Setup = setups.Recounted(b.Setup, checked)
	was, is := gpus(&b.Setup), gpus(&today.Setup)
	if was == is {
		return &today
	}
	today.Notes = append(slices.Clip(b.Notes), fmt.Sprintf(
		"the limits' GPU count of %d is read as %d, since an earlier perfdb counted this launch otherwise", was, is))
	today.Limits = slices.Clone(b.Limits)
	scale := float64(was) / float64(is)
	for i, limit := range today.Limits {
		if limit.Metric == "output_tok_s_per_gpu" && limit.Min != nil {
			today.Limits[i].Min = new(*limit.Min * scale)
			today.Limits[i].Center *= scale
		}
	}
	return &today
}

// verdictOn ends the walk with the checked run.
func (w *walker) verdictOn(checked run, member bool) *verdictOfWalk {
	verdict := &verdictOfWalk{setup: checked[0].Setup, scope: w.scope, member: member, excused: w.excused}
	newest := &w.trail.Steps[len(w.trail.Steps)-1]
	if newest.Accepted && newest.Rows[0].RunID == checked.id() {
		verdict.accepted = true
		return verdict
	}
	step := w.judge(checked, w.scope.pointsOf(checked), w.standardOf(checked))
	trail := Trail{Steps: append(slices.Clip(w.trail.Steps), step)}
	verdict.steps = trail.Steps
	verdict.onset = trail.Onset(len(trail.Steps) - 1)
	return verdict
}

func method(margin float64) string {
	if margin > 0 {
		return fmt.Sprintf("margin of %.4g%% from the geometric mean", 100*margin)
	}
	return "99% prediction bound for one new launch, over all limits together"
}

// noLimits tells a series that has no history yet from one whose runs can give no limit.
func noLimits(ref string, w *walker, options BaselineOptions) error {
	steps := w.trail.Steps
	measured := slices.ContainsFunc(steps, func(s Step) bool {
		heldNothing := slices.ContainsFunc(w.scope.pointsOf(s.Rows), point.holdsNoLoad)
		return !s.Excluded && !interrupted(s.Rows) && anyPointWorked(s.Rows) && !heldNothing && !s.brokenAnswers
	})
	anyPoint := slices.ContainsFunc(steps, func(s Step) bool { return len(w.scope.pointsOf(s.Rows)) > 0 })
	switch {
	case w.trail.vague:
		return errors.New(vagueSeries(w.trail.Key))
	case len(steps) == 0:
		return fmt.Errorf("%w: %s has no earlier run of the series %s", ErrNoHistory, ref, w.trail.Key)
	case !measured:
		return fmt.Errorf("%w: each run of %s failed, did not finish, held no load, has broken answers "+
			"or is tagged baseline=exclude", ErrNoHistory, ref)
	case !anyPoint && w.scope.asksWithinSLO() && options.Points == nil:
		return fmt.Errorf("%s was measured without an SLO; %s", ref, giveAnSLO)
	case !anyPoint:
		return fmt.Errorf("%s has no such point; `perfdb show %[1]s` lists its points", ref)
	case len(options.Metrics) > 0:
		return (&Baseline{Ref: ref}).requireMetrics(options.Metrics)
	}
	return fmt.Errorf("%s has no point with status ok and a default metric; see `perfdb show %[1]s`, or name a --metric", ref)
}

func (b *Baseline) requireMetrics(metrics []schema.Metric) error {
	var missing []string
	for _, metric := range metrics {
		if !slices.ContainsFunc(b.Limits, func(l Limit) bool { return l.Metric == metric.Name }) {
			missing = appendNew(missing, metric.Name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%s has no %s above zero to set a limit from; `perfdb show %[1]s --json` lists what it has",
		b.Ref, some(missing))
}

// sortLimits puts the points in their usual order, whenever each joined the series.
func sortLimits(limits []Limit) {
	slices.SortStableFunc(limits, func(a, b Limit) int { return compareWorkloads(&a.Workload, &b.Workload) })
}
