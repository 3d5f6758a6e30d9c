package tuner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"gonum.org/v1/gonum/stat"

	"perfdb/internal/judge"
	"perfdb/internal/slo"
	"perfdb/schema"
)

// A Launch is a step that was made.
type Launch struct {
	Step
	// Failure, unless it is empty, says why the setup cannot win, whatever its other launches read.
	Failure string
	// Reading is the metric's geometric mean over the workloads. A throughput of 0 says that no load held.
	Reading float64
	// Loads has the highest load of each workload that held the SLO.
	Loads  []schema.Workload
	Rows   []schema.Result
	Probed judge.ProbedRun

	process string // that made it
}

// Failures that others look for.
const (
	// NotServed is that of a server that did not start.
	NotServed = "did not serve"
	// BreaksSLO begins that of a launch at a given load, which did not hold.
	BreaksSLO = "breaks the SLO"
	// notMeasured is that of a launch that served, and does not have the metric.
	notMeasured = "lacks the metric"
)

// ReadAll returns the launches of a study's runs, which are oldest first. One that was interrupted is none.
func (p Problem) ReadAll(runs [][]schema.Result) ([]Launch, error) {
	var launches []Launch
	for _, rows := range runs {
		if rows[0].RunStatus != schema.RunComplete {
			continue
		}
		launch, err := p.read(rows)
		if err != nil {
			return nil, err
		}
		launches = append(launches, launch)
	}
	if len(launches) > MostLaunches {
		return nil, fmt.Errorf("the tuning is over the limit of %d launches", MostLaunches)
	}
	p.barBroken(launches)
	p.barLessWork(launches)
	return launches, nil
}

// read returns the launch that a stored run stands for.
func (p Problem) read(rows []schema.Result) (Launch, error) {
	setup, err := p.setupOf(&rows[0])
	if err != nil {
		return Launch{}, err
	}
	launch := Launch{Step: Step{Setup: setup, Stage: rows[0].StudyStage}, Rows: rows, Probed: judge.ProbedRunOf(rows)}
	launch.process = gjson.Get(rows[0].Spec, "recorded.study.process").String()
	var values []float64
	for _, reading := range judge.Readings(rows, p.Metric, nil) {
		if reading.At != nil {
			launch.Loads = append(launch.Loads, *reading.At)
		}
		if reading.Value != nil {
			values = append(values, *reading.Value)
		} else if reading.NoLoadHolds {
			launch.Failure = "no load holds the SLO"
		}
	}
	launch.Failure = cmp.Or(p.fault(launch), launch.Failure)
	if launch.Failure == "" && len(values) == 0 {
		launch.Failure = notMeasured
	}
	if launch.Failure == "" && slices.Min(values) > 0 {
		launch.Reading = stat.GeometricMean(values, nil)
	}
	return launch, nil
}

// fault says what bars a launch from winning, however fast it was. It is empty where nothing does.
func (p Problem) fault(launch Launch) string {
	if !slices.ContainsFunc(launch.Rows, func(row schema.Result) bool { return !slo.IsUnmeasured(row) }) {
		return NotServed
	}
	if slices.ContainsFunc(launch.Rows, slo.IsUnmeasured) {
		return "stopped serving"
	}
	for _, row := range launch.Rows {
		switch {
		case row.Status == schema.StatusFailed:
			return "every request of a point failed"
		case row.Status != schema.StatusOK:
			return "has no room for a workload"
		case row.Failed != nil && *row.Failed > 0 && !launch.isOverload(&row):
			return fmt.Sprintf("%d of its requests failed", *row.Failed)
		}
	}
	if p.Metric.WithinSLO() { // it counts only the loads that hold
		return ""
	}
	return breach(launch.Rows)
}

// breach says how a point breaks the run's SLO. It is empty where all hold, or there is none.
func breach(rows []schema.Result) string {
	rules := slo.Of(&rows[0])
	for _, row := range rows {
		if len(rules) == 0 || row.Phase == schema.PhasePrefill {
			continue
		}
		switch verdict := slo.Judge(&row, rules); {
		case verdict.State == slo.Unknown:
			return BreaksSLO + ": " + verdict.Rule.Metric.Name + " was not measured"
		case verdict.State == slo.BreaksRule:
			return BreaksSLO + ": " + verdict.Rule.String()
		case verdict.State == slo.FullContext:
			return BreaksSLO + ": a full context ended most conversations"
		case verdict.State != slo.Holds:
			return BreaksSLO + ": its queue grew"
		}
	}
	return ""
}

// isOverload reports whether a point lies beyond the load that held. A server may turn requests away there.
func (l Launch) isOverload(row *schema.Result) bool {
	return slices.ContainsFunc(l.Loads, func(held schema.Workload) bool {
		return held.Shape().WorkloadID == row.Shape().WorkloadID && slo.Load(&row.Workload) > slo.Load(&held)
	})
}

// A history is launches, oldest first.
type history []Launch

func (h history) where(wanted func(Launch) bool) history {
	var kept history
	for _, launch := range h {
		if wanted(launch) {
			kept = append(kept, launch)
		}
	}
	return kept
}

func (h history) at(stage string) history {
	return h.where(func(l Launch) bool { return l.Stage == stage })
}

func (h history) of(setup Setup) history {
	return h.where(func(l Launch) bool { return l.Setup.is(setup) })
}

func (h history) by(process string) history {
	return h.where(func(l Launch) bool { return l.process == process })
}

func (h history) failed() history {
	return h.where(func(l Launch) bool { return l.Failure != "" })
}

func (h history) served() history {
	return h.where(func(l Launch) bool { return l.Failure == "" })
}

// sinceSearch returns the final launches that no search followed, as one does when a budget is raised.
func (h history) sinceSearch() history {
	for i, launch := range slices.Backward(h) {
		if launch.Stage == schema.StageSearch {
			return h[i+1:]
		}
	}
	return h
}

// setups returns each setup once.
func (h history) setups() []Setup {
	var setups []Setup
	for _, launch := range h {
		if !slices.ContainsFunc(setups, launch.Setup.is) {
			setups = append(setups, launch.Setup)
		}
	}
	return setups
}

// useful leaves out the launches that failed or delivered nothing.
func (p Problem) useful(h history) history {
	return h.served().where(func(l Launch) bool { return l.Reading > 0 || !p.Metric.HigherIsBetter })
}
