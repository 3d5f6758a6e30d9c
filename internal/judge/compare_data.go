package judge

import (
	"fmt"
	"slices"
)

// requireData refuses a comparison that has nothing to say of a metric that was asked for.
// A gate fails instead where the candidate lacks it, and a point that broke or began to work is worth showing.
func (c *comparer) requireData(rows []Row) error {
	err := c.missingData(rows)
	hasOutcome := slices.ContainsFunc(rows, func(r Row) bool { return r.measure.Name == "" })
	gateFails := c.options.Gate && (len(c.unchecked) > 0 || slices.ContainsFunc(c.candidate.answers, answer.isUnknown))
	if err != nil && (hasOutcome || gateFails) {
		c.unchecked = append(c.unchecked, err.Error())
		return nil
	}
	return err
}

func (c *comparer) missingData(rows []Row) error {
	if len(rows) > 0 && !slices.ContainsFunc(rows, func(r Row) bool { return r.Metric != metricSkipped }) {
		return fmt.Errorf("%s and %s sent different rows of the trace, so no metric could be compared",
			c.reference.Ref, c.candidate.Ref)
	}
	for _, metric := range c.options.Metrics {
		if !slices.ContainsFunc(rows, func(r Row) bool { return r.measure.column == metric }) {
			return fmt.Errorf("%s and %s do not both have %s at any point; "+
				"`perfdb show REF --json` lists what each has", c.reference.Ref, c.candidate.Ref, metric.Name)
		}
	}
	if !slices.ContainsFunc(rows, func(r Row) bool { return r.measure.Name != "" }) {
		for _, side := range []*Side{c.reference, c.candidate} {
			if at := slices.IndexFunc(side.answers, answer.isUnknown); at >= 0 {
				return fmt.Errorf("%s: %s", side.Ref, side.answers[at].Warnings[0])
			}
		}
		return fmt.Errorf("%s and %s have none of the default metrics at a point in common; "+
			"`perfdb show REF` tells whether their points failed, and --metric names another",
			c.reference.Ref, c.candidate.Ref)
	}
	return nil
}
