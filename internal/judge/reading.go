package judge

import (
	"slices"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// A Reading is one metric at one workload, as one launch measured it.
type Reading struct {
	// Workload is the same in every launch of one plan. For a sweep that is read
	// within an SLO, it has that SLO in place of a load.
	schema.Workload
	// Value is the geometric mean of the repeats, or nil where it is unknown or a
	// repeat failed. Where no load holds, it is 0 for a metric within the SLO, and nil for another.
	Value       *float64
	NoLoadHolds bool
	// At is the workload of the load that held the SLO, if a sweep was read and one did.
	At     *schema.Workload
	Doubts []string
}

// DefaultMetric returns what a study of some workloads is about. Where a rate or a trace
// paces the requests, every server that keeps up has the same throughput, so it is a latency.
func DefaultMetric(workloads []schema.Workload, isSearch, isPaced bool) schema.Metric {
	serves := slices.ContainsFunc(workloads, func(w schema.Workload) bool { return w.Phase != schema.PhasePrefill })
	switch {
	case len(workloads) > 0 && !serves:
		return inputThroughput.Metric
	case isSearch:
		return sloOutput.Metric
	case isPaced:
		return wholeLatency.Metric
	}
	return outputThroughput.Metric
}

// LeastNoise is the floor on a metric's noise. A search's answers move in steps, so launches can agree by chance.
func LeastNoise(metric schema.Metric) float64 {
	if metric.WithinSLO() {
		return 0.02
	}
	return 0
}

// Readings reads a metric off the rows of one launch, in the usual order of workloads.
// A sweep gives one reading within the SLO, which is the run's own where rules is nil;
// with no SLO there are none. So does a search for any other metric, which is read at its answer.
func Readings(rows []schema.Result, metric schema.Metric, rules []schema.Rule) []Reading {
	if len(rows) == 0 {
		return nil
	}
	measured := run(rows)
	best := map[string]*schema.Workload{}
	if metric.WithinSLO() || slo.IsSearch(&rows[0]) && metric != inputThroughput.Metric {
		measured = nil
		for _, a := range answersOf(rows, rules) {
			measured = append(measured, a.Result)
			if a.Best != nil && a.Status == schema.StatusOK {
				best[a.WorkloadID] = &a.Best.Workload
			}
		}
	}
	var readings []Reading
	for _, p := range pointsOf(measured) {
		reading := Reading{Workload: p.Workload, NoLoadHolds: p.holdsNoLoad(), At: best[p.WorkloadID]}
		var values []float64
		for _, row := range p.rows {
			reading.Doubts = append(reading.Doubts, row.Warnings...)
			if value, ok := measureOf(metric).of(row); ok {
				values = append(values, value)
			}
		}
		switch {
		case reading.NoLoadHolds && metric.WithinSLO():
			reading.Value = new(0.0)
		case !reading.NoLoadHolds && len(values) == len(p.rows):
			reading.Value = new(average(values))
		}
		readings = append(readings, reading)
	}
	return readings
}

// holdsNoLoad reports whether the point stands for a sweep, and in some repeat no load held.
func (p point) holdsNoLoad() bool {
	return p.SLO() != "" && slices.ContainsFunc(p.rows, holdsNoLoad)
}

func holdsNoLoad(row *schema.Result) bool {
	value, known := sloOutput.of(row)
	return known && value == 0
}
