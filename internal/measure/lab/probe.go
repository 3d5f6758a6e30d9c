package lab

import (
	"context"
	"slices"

	"perfdb/runner"
	"perfdb/schema"
)

// mostStoredProbes keeps a run's probes under 1 MB. Further launches have only the summary.
const mostStoredProbes = 3

// probe comes before the points, so that each row that is ever stored says what
// its launch's answers were. A probe that fails costs no measurement.
func (m *measurement) probe(ctx context.Context, prepared *runner.Runner) error {
	probe, err := prepared.Probe(ctx, m.observer.Progress)
	if err != nil {
		m.warnings = append(m.warnings, "the answers are unchecked, since the fidelity probe failed: "+err.Error())
		return ctx.Err()
	}
	m.answers = probe.Answers
	for _, warning := range probe.Warnings {
		m.observer.Warn(warning)
	}
	for i := range probe.Rows {
		probe.Rows[i].LaunchID = m.launchID
	}
	m.record.addProbe(probe.Rows)
	return nil
}

// addProbe stores one launch's rows with the next point.
func (r *record) addProbe(rows []schema.Probe) {
	launch := rows[0].LaunchID
	if len(r.probed) < mostStoredProbes && !slices.Contains(r.probed, launch) {
		r.probed = append(r.probed, launch)
		r.staged.AddProbes(rows)
	}
}

// takeOverProbes copies the probes of the launches that measured some points.
func (r *record) takeOverProbes(points []schema.Result) error {
	byLaunch := map[string][]schema.Probe{}
	err := r.warehouse.ScanProbes(points[0].RunID, func(rows ...schema.Probe) error {
		for _, row := range rows {
			byLaunch[row.LaunchID] = append(byLaunch[row.LaunchID], row)
		}
		return nil
	})
	for _, point := range points {
		if rows := byLaunch[point.LaunchID]; len(rows) > 0 {
			r.addProbe(rows)
		}
	}
	return err
}
