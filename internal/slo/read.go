package slo

import (
	"slices"

	"perfdb/schema"
)

// A Finding is one sweep of a stored run, read within an SLO.
type Finding struct {
	Answer
	Sweep Sweep
	Rules []schema.Rule
	// Searched means that the run was a search for this very SLO.
	Searched bool
	// Status is ok, unless no point of the sweep was measured, or its search was cut short.
	Status string
}

// Read reads each sweep of a run within an SLO, which is the run's own where rules is empty.
func Read(run []schema.Result, rules []schema.Rule) []Finding {
	own := Of(&run[0])
	if len(rules) == 0 {
		rules = own
	}
	if len(rules) == 0 {
		return nil
	}
	searched := IsSearch(&run[0]) && Text(rules) == Text(own)
	var findings []Finding
	for _, sweep := range Sweeps(run) {
		if sweep[0].Phase == schema.PhasePrefill {
			continue
		}
		f := Finding{Sweep: sweep, Rules: rules, Searched: searched}
		if searched {
			f.Answer = sweep.Searched(rules)
		} else {
			f.Answer = sweep.Answer(rules)
		}
		f.Status = f.status(own)
		findings = append(findings, f)
	}
	return findings
}

// status is the same under any SLO, since a search ends by its own.
func (f Finding) status(own []schema.Rule) string {
	first := f.Sweep[0]
	unreached := func(row *schema.Result) bool { return IsUnmeasured(*row) }
	switch {
	case f.Sweep.Measured() == nil:
		return first.Status
	case IsSearch(first) && slices.ContainsFunc(f.Sweep, unreached): // its server died
		return schema.StatusFailed
	case IsSearch(first) && first.RunStatus == schema.RunInterrupted && !f.Sweep.Searched(own).Confirmed():
		return schema.StatusInterrupted
	}
	return schema.StatusOK
}

// Confirmed reports whether the best load held in a confirming point.
func (a Answer) Confirmed() bool { return a.Best != nil && a.Best.SearchStep == schema.StepConfirm }

// Measured returns the first point that has numbers, or nil.
func (s Sweep) Measured() *schema.Result {
	for _, row := range s {
		if row.Status == schema.StatusOK {
			return row
		}
	}
	return nil
}
