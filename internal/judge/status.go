package judge

import (
	"cmp"
	"slices"
	"time"

	"perfdb/internal/judge/fidelity"
	"perfdb/internal/slo"
	"perfdb/schema"
)

// A Status is how one series stands.
type Status struct {
	Name      string     `json:"name"`       // the runs' name
	Engine    *string    `json:"engine"`     // their engine
	Model     *string    `json:"model"`      // their model
	GPU       *string    `json:"gpu"`        // their GPU
	GPUCount  *int       `json:"gpu_count"`  // their number of GPUs
	State     State      `json:"state"`      // ok, regressed, broken, stale or new
	RunID     string     `json:"run_id"`     // the run that decided the state
	StartedAt *time.Time `json:"started_at"` // when it began
	Metric    *string    `json:"metric"`     // the metric of the worst limit that is not met
	Workload  *string    `json:"workload"`   // the point of that limit
	ChangePct *float64   `json:"change_pct"` // its change from the level that the series is held to
	Onset
	Since   *time.Time `json:"since"`   // when the first bad run started
	Reason  *string    `json:"reason"`  // why it is broken or stale
	Changed bool       `json:"changed"` // the newest run changed the state
	// Throttling says what held a failing run's GPUs back.
	Throttling *string `json:"throttling"`
	// Previous is the state before the newest run, and nil for a series' first.
	Previous *State `json:"previous_state"`
	// Answers is the verdict on the answers, where that is what fails the series.
	Answers fidelity.Verdict `json:"answers,omitempty"`
	// DateGuessed means that the run, or the newest, is dated only by the time of its file.
	DateGuessed bool `json:"date_guessed,omitempty"`

	Series   SeriesKey `json:"-"`
	Misdated bool      `json:"-"`
	loss     float64
	trail    *Trail
	place    int // of the run that decided the state
}

// StatusOptions adjusts Statuses.
type StatusOptions struct {
	Metrics []schema.Metric
	SLO     []schema.Rule // if set, sweeps are gated within it, whatever their own
	MaxAge  time.Duration // 0 allows any age
	Now     time.Time
	// MaxShift is for the caller, who has the token rows, to give to Status.WithProbes.
	MaxShift ShiftLimit
	// Problems that the caller has found, by run id. Each breaks the series that its run ends.
	Problems map[string]string
}

// StatusColumns names what Statuses reads of a row, besides its ids, start, position, config and workload,
// and the AnswerColumns of a run that was probed.
func StatusColumns(metrics []schema.Metric) []string {
	columns := slices.Concat(beyondConfig, throttlingColumns, []string{
		"name", "source", "setup_id", "updated_at", "run_status", "tags", "launch_id", "status", "completed", "failed",
		"study_stage", "spec", "conversations", "conversations_full", "mean_output_tokens",
	})
	watched := scope{metrics: measuresOf(metrics)}
	for _, phase := range []string{schema.PhaseServe, schema.PhasePrefill, schema.PhaseDecode} {
		for _, m := range watched.measures(schema.Workload{Phase: phase}) {
			columns = appendNew(columns, m.Name)
		}
	}
	return columns
}

// SweepColumns names what Statuses reads besides of the runs that it takes within an SLO. It
// needs rows with StatusColumns, and is empty where there are no such runs.
func SweepColumns(rows []schema.Result, options StatusOptions) []string {
	scope := newScope(options.Metrics, options.SLO)
	rules := slices.Clone(options.SLO)
	specs := map[string]bool{}
	for i := range rows {
		if i > 0 && rows[i].RunID == rows[i-1].RunID || specs[rows[i].Spec] {
			continue
		}
		specs[rows[i].Spec] = true
		if scope.readsWithinSLO(rows[i : i+1]) {
			rules = append(rules, slo.Of(&rows[i])...)
		}
	}
	if len(rules) == 0 {
		return nil
	}
	columns := slices.Clone(slo.Columns)
	for _, rule := range rules {
		columns = appendNew(columns, rule.Metric.Name)
	}
	return columns
}

// Statuses returns a line for each series among the rows, worst first.
func Statuses(rows []schema.Result, options StatusOptions) []Status {
	statuses := []Status{}
	for _, trail := range live(Walk(rows, options.Metrics, options.SLO...)) {
		statuses = append(statuses, trail.status(options))
	}
	SortStatuses(statuses)
	return statuses
}

// SortStatuses puts the worst first.
func SortStatuses(statuses []Status) {
	slices.SortStableFunc(statuses, func(a, b Status) int {
		return cmp.Or(compareStates(a.State, b.State), cmp.Compare(b.loss, a.loss))
	})
}

func compareStates(a, b State) int {
	worstFirst := []State{StateBroken, StateRegressed, StateStale, StateNew, StateOK}
	return cmp.Compare(slices.Index(worstFirst, a), slices.Index(worstFirst, b))
}

// deciding returns the place of the run that decided the state when newest was the newest.
func (t *Trail) deciding(newest int, now time.Time) int {
	return slices.MinFunc(t.current(newest, now), func(a, b int) int {
		return compareStates(t.Steps[a].State, t.Steps[b].State)
	})
}

func (t *Trail) status(options StatusOptions) Status {
	newest := t.newestCounted()
	place := t.deciding(newest, options.Now)
	step := &t.Steps[place]
	known := nullable([]string{t.Key.Engine, t.Key.Model, t.Key.GPU})
	s := Status{
		Name: t.Key.Name, Engine: known[0], Model: known[1], GPU: known[2],
		State: step.State, RunID: step.Rows[0].RunID, StartedAt: startOf(&step.Rows[0]),
		Onset: t.Onset(place), Previous: t.previousState(newest, options.Now),
		DateGuessed: step.Rows[0].DateIsGuessed() || t.Steps[newest].Rows[0].DateIsGuessed(),
		Series:      t.Key, Misdated: Misdated(&t.Steps[newest].Rows[0], options.Now),
	}
	s.trail, s.place = t, place
	s.Changed = s.Previous == nil || *s.Previous != s.State
	if t.Key.GPUCount > 0 {
		s.GPUCount = new(t.Key.GPUCount)
	}
	if step.State.Fails() {
		s.Since = startOf(s.FirstBad)
		s.describeFailure(step)
		s.Throttling = throttlingOf(t.scope.pointsOf(step.Rows), t.goodClocks(step.lastGood))
		s.BisectCommand = bisectCommand(s.Onset, step)
	} else if problem := options.Problems[t.Steps[newest].Rows[0].RunID]; problem != "" {
		s.State, s.Reason, s.Changed = StateBroken, &problem, true
	} else if reason := staleness(&t.Steps[newest].Rows[0], options); reason != "" {
		s.State, s.Reason, s.Changed = StateStale, &reason, false
	}
	if started := t.Steps[newest].Rows[0].StartedAt; options.MaxAge > 0 && !started.IsZero() {
		// Or a series that has stopped would be reported again every night.
		s.Changed = s.Changed && options.Now.Sub(started) <= options.MaxAge
	}
	return s
}

// previousState is the state before the newest run. Where configs take turns,
// it is that before the whole round, as the round may end before anyone asks.
func (t *Trail) previousState(newest int, now time.Time) *State {
	round := slices.Min(t.current(newest, now))
	before := t.previous(round, func(int) bool { return true })
	if before < 0 {
		return nil
	}
	return new(t.Steps[t.deciding(before, now)].State)
}

func (s *Status) describeFailure(step *Step) {
	if step.brokenAnswers {
		s.Answers = fidelity.Broken
	}
	if worst := step.Worst(); worst != nil {
		s.Metric, s.Workload = new(worst.Metric), new(worst.Label())
		if worst.Reason == "" {
			s.ChangePct, s.loss = worst.ChangePct(), worst.loss()
		}
	}
	if len(step.Problems) > 0 {
		s.Reason = new(step.Problems[0])
		return
	}
	for _, row := range step.Failures {
		if row.Reason != "" {
			s.Reason = new(row.Reason + " (" + row.Metric + " at " + row.Label() + ")")
			return
		}
	}
}

// staleness is "" for a run that is recent enough.
func staleness(newest *schema.Result, options StatusOptions) string {
	switch {
	case options.MaxAge == 0:
		return ""
	case newest.StartedAt.IsZero():
		return "the newest run has no start time"
	case Misdated(newest, options.Now):
		return misdatedText(newest)
	case options.Now.Sub(newest.StartedAt) > options.MaxAge:
		return "the newest run is older than --max-age"
	}
	return ""
}
