package judge

import (
	"cmp"
	"slices"

	"perfdb/schema"
)

// probedOf returns what the launches behind a setup's throughput answered to the probe.
func probedOf(answers []answer) ProbedRun {
	var rows []schema.Result
	for _, a := range answers {
		for _, row := range a.sweep {
			rows = append(rows, *row)
		}
	}
	return ProbedRunOf(rows)
}

// barBroken takes the fleet and the costs from each setup whose answers are broken,
// on their own evidence or beside those of another setup of its model.
func (c *Capacities) barBroken() {
	for i := range c.Rows {
		row := &c.Rows[i]
		if !row.probed.IsProbed() {
			continue
		}
		fault := row.probed.Fault()
		for _, rival := range c.Rows {
			if rival.probed.IsSound() && SameModel(rival.Setup.Model, row.Setup.Model) {
				fault = cmp.Or(fault, row.probed.FaultAgainst(rival.probed))
			}
		}
		if fault != "" {
			row.BrokenAnswers = &fault
			row.dropSizing()
			c.Warnf(Serious, "%s is not ranked or sized, since %s", row.Name, BrokenAnswers+fault)
		}
	}
}

// dropMended leaves out the earlier runs with broken answers, where the newest has sound ones.
func (s *sieve) dropMended(say func(string, ...any)) {
	newest := s.newest().RunID
	ofNewest := slices.DeleteFunc(slices.Clone(s.answers), func(a answer) bool { return a.RunID != newest })
	if sound := probedOf(ofNewest); sound.IsSound() {
		s.drop(func(a answer) bool { return probedOf([]answer{a}).FaultAgainst(sound) != "" }, say, "with broken answers")
	}
}
