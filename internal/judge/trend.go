package judge

import (
	"slices"

	"perfdb/schema"
)

// A Trend is the recent runs of a series as the gate saw them, in the one metric and
// workload that say most of its state: those of its worst failure, or else its highest throughput.
type Trend struct {
	Workload schema.Workload
	Metric   schema.Metric
	Runs     []TrendRun // oldest first
}

// A TrendRun is one run of a Trend.
type TrendRun struct {
	Head     *schema.Result // its first row
	Value    *float64       // nil where it was not measured
	Limit    *Limit         // the one that was in force, if any
	State    State
	Accepted bool
}

// leadIn is how many runs before the first bad one a trend keeps, to show the level that was left.
const leadIn = 10

// Trend returns the series' last runs, and more of them where it has been failing for longer.
// It has no runs where the series has never had a point.
func (s *Status) Trend(runs int) Trend {
	t := s.trail
	subject, m, found := t.subject(s.place)
	if !found {
		return Trend{}
	}
	steps := t.counted(s.place)
	from := len(steps) - runs
	if firstBad := slices.IndexFunc(steps, func(step *Step) bool { return &step.Rows[0] == s.FirstBad }); firstBad >= 0 {
		from = min(from, firstBad-leadIn)
	}
	trend := Trend{Workload: subject.Workload, Metric: m.Metric}
	for _, step := range steps[max(from, 0):] {
		trend.Runs = append(trend.Runs, t.observe(step, subject, &m))
	}
	return trend
}

// AcceptCommand returns the command that makes a failing run the new level, or "" where that would mend nothing.
func (s *Status) AcceptCommand() string {
	step := &s.trail.Steps[s.place]
	if s.FirstBad == nil || step.lastGood < 0 || !slices.ContainsFunc(s.trail.scope.pointsOf(step.Rows), canBeLevel) {
		return ""
	}
	return AcceptCommand(step.Rows)
}

// counted returns the steps that are not excluded. Where configs take turns, it keeps that of the step at a place.
func (t *Trail) counted(place int) []*Step {
	isMatrix := len(t.takingTurns(t.newestCounted())) > 0
	config := t.Steps[place].Rows[0].ConfigID
	var steps []*Step
	for i := range t.Steps {
		step := &t.Steps[i]
		if !step.Excluded && (!isMatrix || step.Rows[0].ConfigID == config) {
			steps = append(steps, step)
		}
	}
	return steps
}

// subject chooses what a trend follows.
func (t *Trail) subject(place int) (subject point, m measure, found bool) {
	step := &t.Steps[place]
	if worst := step.Worst(); worst != nil && step.State.Fails() {
		measures := t.scope.measures(worst.Workload)
		if at := slices.IndexFunc(measures, func(m measure) bool { return m.Name == worst.Metric }); at >= 0 {
			return point{Workload: worst.Workload}, measures[at], true
		}
	}
	highest := 0.0
	for ; place >= 0 && !found; place-- {
		for _, p := range t.scope.pointsOf(t.Steps[place].Rows) {
			measures := t.scope.measures(p.Workload)
			if len(measures) == 0 || found && p.Phase != subject.Phase {
				continue
			}
			if value := orZero(p.center(&measures[0])); !found || value > highest {
				subject, m, found = point{Workload: p.Workload}, measures[0], true
				highest = value
			}
		}
	}
	return subject, m, found
}

func (t *Trail) observe(step *Step, subject point, m *measure) TrendRun {
	seen := TrendRun{Head: &step.Rows[0], State: step.State, Accepted: step.Accepted}
	points := t.scope.pointsOf(step.Rows)
	at := slices.IndexFunc(points, func(p point) bool { return p.WorkloadID == subject.WorkloadID })
	if at < 0 { // the gate also pairs workloads of which a part is unknown
		at = matchPoints([]point{subject}, points)[0]
	}
	if at >= 0 {
		seen.Value = points[at].center(m)
	}
	for _, p := range step.limits {
		at := slices.IndexFunc(p.limits, func(limit Limit) bool { return limit.Metric == m.Name })
		if at >= 0 && p.point.WorkloadID == subject.WorkloadID {
			seen.Limit = &p.limits[at]
		}
	}
	return seen
}
