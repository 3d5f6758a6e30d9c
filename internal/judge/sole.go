package judge

import "perfdb/schema"

// StandsFor reports whether a comparison takes a selection for the setup of a run, whatever the other side is.
func StandsFor(selection schema.Selection, runID string) bool {
	side := Side{runs: sortedRuns(selection)}
	side.dropExcluded(&Remarks{})
	setups := contenders(side.runs, false)
	for _, r := range side.runs {
		if r.id() == runID {
			return len(setups) == 1 && setups[0][0].SetupID == r[0].SetupID
		}
	}
	return false
}
