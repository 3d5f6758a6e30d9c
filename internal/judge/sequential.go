package judge

import (
	"slices"

	"perfdb/schema"
)

// launchedTogether reports whether two sides have runs of one --repeat auto.
func launchedTogether(a, b *Side) bool {
	return slices.ContainsFunc(a.runs, func(ofA run) bool {
		sameStudy := func(ofB run) bool { return ofB[0].StudyID == ofA[0].StudyID }
		return ofA[0].StudyStage == schema.StageSequential && slices.ContainsFunc(b.runs, sameStudy)
	})
}

// Unsettled takes the rows of each setup of a --repeat auto, and returns those to
// launch once more: each whose verdict is open, after the reference. The
// reference is the first that has served. A nil metric is the workload's throughput.
func Unsettled(setups [][]schema.Result, metric *schema.Metric) ([]int, error) {
	var places []int
	var sides []schema.Selection
	for i, rows := range setups {
		if slices.ContainsFunc(rows, func(row schema.Result) bool { return row.Status == schema.StatusOK }) {
			places = append(places, i)
			sides = append(sides, schema.Selection{Ref: rows[0].Name, Single: true, Rows: rows})
		}
	}
	if len(sides) < 2 {
		return nil, nil
	}
	var options CompareOptions
	if metric != nil {
		options.Metrics = []schema.Metric{*metric}
	}
	comparison, err := Compare(sides, options)
	if err != nil {
		return nil, err
	}
	var open []int
	for i, side := range sides[1:] {
		if comparison.isOpen(side.Ref) {
			open = append(open, places[i+1])
		}
	}
	if len(open) == 0 {
		return nil, nil
	}
	return slices.Insert(open, 0, places[0]), nil
}

// isOpen reports whether more launches could decide a candidate. One that fails is decided.
func (c *Comparison) isOpen(ref string) bool {
	fails := func(row Row) bool { return row.Ref == ref && row.measure.Name == "" && row.Verdict == Worse }
	headlines, _ := c.headlines(ref)
	if len(headlines) == 0 || slices.ContainsFunc(c.Rows, fails) || c.FidelityOf(ref).IsBroken() {
		return false
	}
	return headlines[0].Verdict == Inconclusive || headlines[0].Provisional
}
