package report

import (
	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// ShowStatuses gives a page of series its warnings, and says whether their numbers are simulated.
func (d *Document) ShowStatuses(statuses []judge.Status) {
	setups := make([]schema.Setup, len(statuses))
	for i := range statuses {
		setups[i].Engine = statuses[i].Series.Engine
	}
	d.Simulated = simulationOf(setups)
	d.warn(view.StatusWarnings(statuses)...)
}
