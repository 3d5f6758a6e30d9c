package judge

import (
	"fmt"
	"slices"
	"time"

	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

// A History is metrics over time, with their lasting changes.
type History struct {
	Ref      string    `json:"ref"`      // the REF that was asked for
	Failing  []Status  `json:"failing"`  // the series whose newest runs fail the gate
	Series   []Series  `json:"series"`   // the values of each metric at each point
	Changes  []Change  `json:"changes"`  // the lasting changes
	Episodes []Episode `json:"episodes"` // changes that lasted only a few runs
	Remarks

	keys   []SeriesKey
	joined []string // the names that stand for several

	statuses []Status // by the columns alone
}

// A Subject is what one line of a history follows: a metric at one point in one series of runs.
type Subject struct {
	Name     string  `json:"name"`      // the runs' name
	Engine   *string `json:"engine"`    // their engine
	Model    *string `json:"model"`     // their model
	GPU      *string `json:"gpu"`       // their GPU
	GPUCount *int    `json:"gpu_count"` // their number of GPUs
	schema.Workload
	Metric string `json:"metric"` // the metric that is followed

	Key SeriesKey `json:"-"`
}

func newSubject(key SeriesKey, w schema.Workload, m measure) Subject {
	known := nullable([]string{key.Engine, key.Model, key.GPU})
	s := Subject{
		Name: key.Name, Engine: known[0], Model: known[1], GPU: known[2],
		Workload: w, Metric: m.Name, Key: key,
	}
	if key.GPUCount > 0 {
		s.GPUCount = new(key.GPUCount)
	}
	return s
}

func (s *Subject) is(other *Subject) bool {
	return s.WorkloadID == other.WorkloadID && s.Metric == other.Metric && s.Key == other.Key
}

// A Series is the values of one subject, oldest run first.
type Series struct {
	Subject
	Points []Observation `json:"points"` // a value for each run, oldest first

	runs []run
}

// Rows returns every row of the series' runs, at any point.
func (s Series) Rows() []schema.Result { return slices.Concat(s.runs...) }

// An Observation is the mean of one run's repeats.
type Observation struct {
	RunID        string     `json:"run_id"`                 // the run
	StartedAt    *time.Time `json:"started_at"`             // when it began
	DateGuessed  bool       `json:"date_guessed,omitempty"` // that time is only a guess
	EngineCommit *string    `json:"engine_commit"`          // the commit that its server was built from
	Value        float64    `json:"value"`                  // the mean of its repeats
	Spike        bool       `json:"spike"`                  // it stands alone, and counts in no change
	InEpisode    bool       `json:"episode"`                // it is part of an episode, and counts in no change
}

// Apart reports whether the value belongs to no level.
func (o Observation) Apart() bool { return o.Spike || o.InEpisode }

// A Change is a step in a series, at the first run of its new level.
type Change struct {
	Subject
	RunID       string     `json:"run_id"`                 // the first run at the new level
	StartedAt   *time.Time `json:"started_at"`             // when it began
	DateGuessed bool       `json:"date_guessed,omitempty"` // that time is only a guess
	ChangePct   float64    `json:"change_pct"`             // the change in percent
	Verdict     Verdict    `json:"verdict"`                // better or worse
	Before      float64    `json:"before"`                 // the old level
	After       float64    `json:"after"`                  // the new level
	// PreviousRunID is the last run at the old level. A spike after it may be the change's first sign.
	PreviousRunID string       `json:"previous_run_id"`
	Differences   []Difference `json:"differences"`            // what else differs from that run
	CommitRange   string       `json:"commit_range,omitempty"` // the commits between the two, as git log takes them
}

// An Episode is a change that lasted only a few runs.
type Episode struct {
	Change
	Runs      int    `json:"runs"`        // how many runs it lasted
	BackRunID string `json:"back_run_id"` // the first run at the old level again
}

// NewHistory follows metrics, by default the throughput, through each series of the selected runs.
// Rules, if given, are the SLO within which sweeps are read.
func NewHistory(selection schema.Selection, metrics []schema.Metric, rules ...schema.Rule) (*History, error) {
	scope := newScope(metrics, rules)
	scope.everyLoad = true
	h := &History{Ref: selection.Ref, Changes: []Change{}, Episodes: []Episode{}, Remarks: noRemarks()}
	runs, joined := joinNames(scope.runsOf(selection))
	h.joined = joined
	if len(joined) > 0 {
		h.notef("%s: names that follow one another in time are taken as one series: %s", h.Ref, some(joined))
	}
	var gaps digest
	for _, series := range splitSeries(runs) {
		h.keys = append(h.keys, series.key)
		h.addRuns(series, scope, &gaps)
	}
	h.statuses = Statuses(slices.Concat(runs...), StatusOptions{Metrics: metrics, SLO: rules})
	h.Failing = failingSeries(h.statuses)
	if err := h.requireAnswers(runs, scope, gaps); err != nil {
		return nil, err
	}
	for _, metric := range metrics {
		if !slices.ContainsFunc(h.Series, func(s Series) bool { return s.Metric == metric.Name }) {
			return nil, fmt.Errorf("no run of %s has %s; `perfdb show %[1]s --json` lists what it has",
				h.Ref, metric.Name)
		}
	}
	if len(h.Series) == 0 {
		if !slices.ContainsFunc(runs, anyPointWorked) {
			return nil, fmt.Errorf("no run of %s measured anything; `perfdb show %[1]s` says why", h.Ref)
		}
		return nil, fmt.Errorf("no run of %s has a throughput; name another metric with --metric", h.Ref)
	}
	h.Warn(gaps...)
	undated, _ := partition(runs, func(r run) bool { return r[0].StartedAt.IsZero() })
	if len(undated) > 0 && len(runs) > 1 {
		h.warnf("the order is unknown for %s without a start time: %s",
			count(len(undated), "run"), some(idsOf(undated)))
	}
	guessed, _ := partition(runs, func(r run) bool { return r[0].DateIsGuessed() })
	if len(guessed) > 0 && len(runs) > 1 {
		h.notef("the order is a guess for %s dated only by a file's time (~): %s; "+
			"`perfdb tag RUN started_at=DATE` corrects one", count(len(guessed), "run"), some(idsOf(guessed)))
	}
	return h, nil
}

// requireAnswers says why there is no throughput within an SLO to follow, where that was asked for.
func (h *History) requireAnswers(runs []run, scope scope, gaps digest) error {
	switch {
	case len(h.Series) > 0 || !slices.ContainsFunc(runs, scope.readsWithinSLO):
		return nil
	case len(scope.pointsOf(runs...)) == 0 && scope.slo == nil:
		return fmt.Errorf("%s was measured without an SLO; %s", h.Ref, giveAnSLO)
	}
	return fmt.Errorf("no run of %s has a throughput within the SLO: %s", h.Ref, some(gaps.lines()))
}

// HoldProbes lets Failing go by the token rows too, as a status does.
func (h *History) HoldProbes(probes *Probes) {
	statuses := slices.Clone(h.statuses)
	for i := range statuses {
		statuses[i] = statuses[i].WithProbes(StatusOptions{}, probes)
	}
	SortStatuses(statuses)
	h.Failing = failingSeries(statuses)
}

// failingSeries leaves out runs that only happen to sort last, as the loads of one imported file do.
func failingSeries(statuses []Status) []Status {
	return slices.DeleteFunc(slices.Clone(statuses), func(s Status) bool {
		isEarlier := func(step Step) bool {
			return step.Rows[0].RunID == *s.LastGoodRunID && clearlyLater(s.trail.Steps[s.place].Rows, step.Rows)
		}
		return !s.State.Fails() || s.LastGoodRunID != nil && !slices.ContainsFunc(s.trail.Steps, isEarlier)
	})
}

func (h *History) addRuns(series runSeries, scope scope, gaps *digest) {
	idle := idleTags(series.runs)
	for _, p := range scope.pointsOf(soundRuns(series.runs, gaps)...) {
		measures := scope.measures(p.Workload)
		if len(scope.metrics) == 0 {
			measures = measures[:1]
		}
		if p.SLO() != "" {
			p.addWarnings(gaps, Place{Point: p.Label()})
		}
		for _, m := range measures {
			t := timeline{measure: m, idle: idle}
			t.Series = Series{Subject: newSubject(series.key, p.Workload, m), runs: series.runs}
			t.observe(p, gaps)
			if len(t.Points) > 0 {
				h.add(t)
			}
		}
		for _, row := range p.rows {
			if row.Status != schema.StatusOK {
				gaps.rankf(Ordinary, Place{"run " + row.RunID, p.Label()}, "left out what is %s", row.Status)
			}
		}
	}
}

// idleTags returns the tags that explain no change: those that name the run
// itself, as a job's number does, and the one that steers the gate.
func idleTags(runs []run) map[string]bool {
	values := map[string][]string{}
	for _, r := range runs {
		for key, value := range r[0].Tags {
			values[key] = append(values[key], value)
		}
	}
	const fewest = 4
	idle := map[string]bool{"tags." + baselineTag: true}
	for key, all := range values {
		// A job that is run again keeps its number.
		distinct := len(slices.Compact(slices.Sorted(slices.Values(all))))
		if distinct >= fewest && 4*distinct >= 3*len(all) {
			idle["tags."+key] = true
		}
	}
	return idle
}

// ChangesIn returns the lasting changes of one series, oldest first.
func (h *History) ChangesIn(s Series) []Change {
	return slices.DeleteFunc(slices.Clone(h.Changes), func(c Change) bool { return !c.is(&s.Subject) })
}

// EpisodesIn returns the episodes of one series, oldest first.
func (h *History) EpisodesIn(s Series) []Episode {
	return slices.DeleteFunc(slices.Clone(h.Episodes), func(e Episode) bool { return !e.is(&s.Subject) })
}

// Title names a series of runs by what tells it from the history's others.
func (h *History) Title(key SeriesKey) string {
	if len(h.keys) == 1 {
		return h.Ref
	}
	return h.distinction(key).String()
}

// Label is a series' title without the REF. It is "" where there is only one.
func (h *History) Label(key SeriesKey) string {
	if len(h.keys) == 1 {
		return ""
	}
	title := h.distinction(key)
	if title.Name == h.Ref {
		return title.machine()
	}
	return title.String()
}

// distinction keeps a key's name, and the parts that tell it from others of that name or, if it is joined, from
// the other joined ones.
func (h *History) distinction(key SeriesKey) SeriesKey {
	title := SeriesKey{Name: key.Name}
	for _, other := range h.keys {
		bothJoined := slices.Contains(h.joined, key.Name) && slices.Contains(h.joined, other.Name)
		if other.Name != key.Name && !bothJoined {
			continue
		}
		if !gpu.Same(other.GPU, key.GPU) || other.GPUCount != key.GPUCount {
			title.GPU, title.GPUCount = key.GPU, key.GPUCount
		}
		if other.Model != key.Model {
			title.Model = key.Model
		}
		if other.Engine != key.Engine {
			title.Engine = key.Engine
		}
	}
	return title
}

func startOf(row *schema.Result) *time.Time {
	if row.StartedAt.IsZero() {
		return nil
	}
	return new(row.StartedAt.UTC())
}
