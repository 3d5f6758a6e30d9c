package judge

import (
	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A Bound is a floor or a ceiling; exactly one is set. A value at the bound passes.
type Bound struct {
	Min *float64 `json:"min,omitempty"` // the lowest value that passes, if the limit is a floor
	Max *float64 `json:"max,omitempty"` // the highest value that passes, if it is a ceiling
}

// BoundOf returns a rule's bound.
func BoundOf(rule schema.Rule) Bound {
	if rule.AtMost {
		return Bound{Max: new(rule.Bound)}
	}
	return Bound{Min: new(rule.Bound)}
}

// Value returns the floor or the ceiling.
func (b Bound) Value() float64 {
	if b.Min != nil {
		return *b.Min
	}
	return orZero(b.Max)
}

// room is how far value is within the bound, and negative beyond it.
func (b Bound) room(value float64) float64 {
	if b.Min != nil {
		return value - *b.Min
	}
	return *b.Max - value
}

// A Limit bounds one metric at one point.
type Limit struct {
	schema.Workload
	Metric string `json:"metric"` // the metric that is limited
	Bound
	Center      float64 `json:"center"`      // the geometric mean of the launches
	N           int     `json:"n"`           // the number of those launches
	Provisional bool    `json:"provisional"` // the noise is assumed, not measured

	NoisePct   float64 `json:"noise_pct"`   // the scatter between launches, in percent
	CatchesPct float64 `json:"catches_pct"` // the smallest regression that fails nine times in ten
	PastRuns   int     `json:"past_runs"`   // the earlier runs, with outliers and other levels
	PastFailed int     `json:"past_failed"` // how many of them are beyond the limit
	// GapPct is how much of a throughput within an SLO may lie unseen above the load that held.
	GapPct         float64                `json:"gap_pct,omitempty"`
	Requests       int                    `json:"requests"`                  // the requests of the launches
	FailedRequests int                    `json:"failed_requests"`           // how many of them failed; a run's failures are held against this
	Outliers       []string               `json:"outlier_run_ids,omitempty"` // the runs that this limit leaves out
	Shortfalls     map[string]stats.Tally `json:"shortfalls,omitempty"`      // the same counts for full contexts and short replies

	measure *measure // of Metric, where the limit was derived and not read
}

func (l *Limit) limited() (*measure, error) {
	if l.measure != nil {
		return l.measure, nil
	}
	metric, err := schema.MetricNamed(l.Metric)
	return new(measureOf(metric)), err
}

// pointLimits is the limits of one point.
type pointLimits struct {
	point  point // without rows
	limits []Limit
}

func byPoint(limits []Limit) []pointLimits {
	var points []pointLimits
	index := map[string]int{}
	for _, limit := range limits {
		at, seen := index[limit.WorkloadID]
		if !seen {
			at = len(points)
			index[limit.WorkloadID] = at
			points = append(points, pointLimits{point: point{Workload: limit.Workload}})
		}
		points[at].limits = append(points[at].limits, limit)
	}
	return points
}
