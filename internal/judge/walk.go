package judge

import (
	"slices"
	"strings"
	"sync"

	"perfdb/schema"
)

// The tag by which users steer a gate, and its values.
const (
	baselineTag = "baseline"
	tagAccept   = "accept"
	tagExclude  = "exclude"
)

func steering(row *schema.Result) string {
	return strings.ToLower(strings.TrimSpace(row.Tags[baselineTag]))
}

// IsExcluded reports whether a row's run is tagged baseline=exclude.
func IsExcluded(row *schema.Result) bool { return steering(row) == tagExclude }

// Accepts reports whether a label is baseline=accept.
func Accepts(key schema.Key, value string) bool {
	return key.String() == "tags."+baselineTag && strings.EqualFold(strings.TrimSpace(value), tagAccept)
}

func (r run) steering() string { return steering(&r[0]) }

// A State says how a run, or the series that it ends, stands against the gate.
type State string

// The states, worst first.
const (
	StateBroken    State = "broken"    // something that should have been measured was not
	StateRegressed State = "regressed" // a value is beyond its limit
	StateStale     State = "stale"     // only of a series
	StateNew       State = "new"       // there were no limits yet
	StateOK        State = "ok"
)

// Fails reports whether the gate fails in this state.
func (s State) Fails() bool { return s == StateBroken || s == StateRegressed }

// A Step is the gate's verdict on one run, by the runs before it.
type Step struct {
	Rows     []schema.Result
	State    State
	Accepted bool // it passes on a person's word
	Excluded bool // it is judged, but counts in nothing

	Failures []CheckRow // the limits that it did not meet
	Problems []string   // what failed it besides

	limits   []pointLimits
	lastGood int  // the place of the run that last added to its limits, or -1
	learnt   bool // later limits rest on it

	anchor        *Anchor // that its answers were held to, or nil
	brokenAnswers bool
	barred        bool // it met its limits, and adds to none, since its token rows fail
}

// Limits returns the limits that were in force for the run.
func (s *Step) Limits() []Limit {
	var limits []Limit
	for _, p := range s.limits {
		limits = append(limits, p.limits...)
	}
	return limits
}

// A Trail is one series as the gate saw it, oldest run first.
type Trail struct {
	Key   SeriesKey
	Steps []Step

	vague bool // as in runSeries
	scope scope
}

// Walk takes each series among the rows in order, and holds each run to the good
// runs before it. No metrics are the default ones, and no rules the runs' own SLO.
func Walk(rows []schema.Result, metrics []schema.Metric, rules ...schema.Rule) []Trail {
	scope := newScope(metrics, rules)
	all := splitSeries(scope.gatedRuns(schema.Selection{Rows: rows}))
	trails := make([]Trail, len(all))
	var walks sync.WaitGroup
	for i, series := range all {
		walks.Go(func() { trails[i] = walk(series, scope).trail })
	}
	walks.Wait()
	return trails
}

// A walker keeps the law of the gate: a run that fails changes nothing in it,
// and only an accepted run lowers a level.
type walker struct {
	scope scope
	trail Trail

	log      launchLog
	byConfig map[string]*standard
	present  *standard       // that of the newest good run
	excused  map[string]bool // the workloads that failed in the newest accepted run

	lastAnchor *Anchor // that of the newest good run that was probed

	barred map[string]bool // by run id, from a vetting
}

func walk(series runSeries, scope scope) *walker { return walkWithout(nil, series, scope) }

func walkWithout(barred map[string]bool, series runSeries, scope scope) *walker {
	w := &walker{scope: scope, byConfig: map[string]*standard{}, barred: barred}
	w.trail = Trail{Key: series.key, vague: series.vague, scope: scope, Steps: make([]Step, 0, len(series.runs))}
	for _, r := range series.runs {
		w.take(r)
	}
	return w
}

func (w *walker) take(r run) {
	points := w.scope.pointsOf(r)
	held := w.standardOf(r)
	step := w.judge(r, points, held)
	usable := !interrupted(r) && w.scope.hasValue(points) && ProbedRunOf(r).Fault() == ""
	step.Excluded = r.steering() == tagExclude
	step.Accepted = usable && r.steering() == tagAccept
	// The first run that measured anything starts the history, since there is no gate for it to make easier.
	first := usable && held == nil && !w.trail.vague
	step.barred = w.barred[r.id()]
	if step.Accepted || !step.Excluded && !step.barred && (step.State == StateOK || first) {
		w.learn(r, points, held, step.Accepted)
		step.learnt = true
	}
	if step.Accepted {
		step.State = StateOK
	}
	w.trail.Steps = append(w.trail.Steps, step)
}

// standardOf returns what a run is held to, or nil where the series has no good run.
func (w *walker) standardOf(r run) *standard {
	if own := w.byConfig[r[0].ConfigID]; own != nil {
		return own
	}
	if w.present == nil {
		return nil
	}
	return w.nearest(r).inherited()
}

// nearest returns the standard that a new config takes over: the present one or,
// where configs take turns, that of the most alike. Of equals it is the strictest.
func (w *walker) nearest(r run) *standard {
	steps := w.trail.Steps
	distance := func(s *standard) int {
		differences := Differences(steps[s.lastGood].Rows[0].Setup, r[0].Setup)
		return len(slices.DeleteFunc(differences, func(d Difference) bool { return slices.Contains(beyondConfig, d.Key) }))
	}
	nearest := w.present
	for i := w.present.lastGood - 1; w.present.turnBefore >= 0 && i > w.present.turnBefore; i-- {
		other := w.byConfig[steps[i].Rows[0].ConfigID]
		if !steps[i].learnt || other.lastGood != i || other.turnBefore < 0 {
			continue
		}
		if closer := distance(nearest) - distance(other); closer > 0 || closer == 0 && other.isStricter(nearest) {
			nearest = other
		}
	}
	return nearest
}

func (w *walker) judge(r run, points []point, held *standard) Step {
	var limits []pointLimits
	if held != nil {
		limits = held.limitsFor(points, w.log)
	}
	found := findings{failuresOnly: true}
	found.requireFinished(r)
	found.holdTo(limits, points)
	found.requireWorking(w.excused)
	anchor := w.anchorOf(held)
	found.holdAnswers(r, anchor)
	if held == nil && w.trail.vague {
		found.failf("%s", vagueSeries(w.trail.Key))
	}
	step := found.step(r)
	step.anchor = anchor
	if held != nil {
		step.limits, step.lastGood = limits, held.lastGood
	} else if step.State == StateOK {
		step.State = StateNew
	}
	return step
}

func (w *walker) learn(r run, points []point, held *standard, accepted bool) {
	config := r[0].ConfigID
	if held == nil {
		held = &standard{}
	}
	held.turnBefore = -1
	if w.byConfig[config] != nil {
		held.turnBefore = held.lastGood
	}
	held.learn(lesson{
		place: len(w.trail.Steps), points: points, measures: w.scope.measures, log: &w.log,
		accepted: accepted, newConfig: w.byConfig[config] == nil,
	})
	w.byConfig[config], w.present = held, held
	w.learnAnswers(r, held, accepted)
	if accepted {
		w.excuse(points)
	}
}

// excuse stops asking, of any config, for what an accepted run did not deliver.
func (w *walker) excuse(points []point) {
	for _, s := range w.byConfig {
		s.requireOnly(points)
	}
	w.excused = map[string]bool{}
	for _, p := range points {
		w.excused[p.WorkloadID] = p.status() != schema.StatusOK || p.holdsNoLoad()
	}
}

func anyPointWorked(r run) bool {
	return slices.ContainsFunc(r, func(row schema.Result) bool { return row.Status == schema.StatusOK })
}

func vagueSeries(key SeriesKey) string {
	return "the run does not tell which of the series named " + key.Name + " it belongs to; " +
		"give it its model, gpu and gpu_count with `perfdb tag`"
}
