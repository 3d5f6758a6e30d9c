package judge

import (
	"perfdb/schema"
)

// workOf returns what a setup did at every load that was tried, since one that holds no load may still do the most.
func workOf(answers []answer) work {
	var w work
	for _, a := range answers {
		for _, row := range a.sweep {
			if row.Status == schema.StatusOK {
				w = w.plus(row)
			}
		}
	}
	return w
}

// barLessWork takes the fleet and the costs from each setup that does less of its traffic than another does.
func (c *Capacities) barLessWork() {
	rows := make([]*Capacity, len(c.Rows))
	for i := range c.Rows {
		rows[i] = &c.Rows[i]
	}
	for _, rivals := range groupBy(rows, (*Capacity).Contest) {
		for _, row := range rivals {
			c.barAgainst(row, rivals)
		}
	}
}

func (c *Capacities) barAgainst(row *Capacity, rivals []*Capacity) {
	if row.Held == nil || row.IsBarred() {
		return
	}
	for _, rival := range rivals {
		reason := row.work.lessThan(rival.work, shorterToRank)
		if reason == "" || rival.BrokenAnswers != nil {
			continue
		}
		row.LessWork = &reason
		row.dropSizing()
		c.warnf("%s is not ranked or sized, since it does less work than %s: %s", row.Name, rival.Name, reason)
		return
	}
}

// IsBarred reports whether the setup is left out of the ranking.
func (row *Capacity) IsBarred() bool { return row.LessWork != nil || row.BrokenAnswers != nil }

func (row *Capacity) dropSizing() {
	row.Replicas = nil
	row.GPUs = nil
	row.CostPerHour = nil
	row.KW = nil
	row.CostPerMOutputTokens = nil
	row.CostPerMTokens = nil
}
