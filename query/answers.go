package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// The macro that reads sweeps within an SLO, and the parameter that gives it one.
const (
	pointsWithinSLO = "points_within_slo"
	sloParam        = "slo"
)

// A heldLoad is the load at which one name and setup hold an SLO: that of their median launch.
type heldLoad struct {
	Name, SetupID, SLO string
	// WorkloadID is that of the load or, where none holds, of any load of the sweep.
	WorkloadID     string
	TokS, UserTokS float64 // 0 where no load holds, or it is unknown
	HasRate        bool
}

// heldLoads reads every sweep within an SLO. Where the text is empty, it reads those that have their own.
func (db *DB) heldLoads(ctx context.Context, text string) ([]heldLoad, error) {
	var given []schema.Rule
	matches := where(`contains(spec, '"slo"')`)
	if text != "" {
		var err error
		given, err = slo.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("the parameter slo: %w", err)
		}
		matches = everything
	}
	rows, err := db.rows(ctx, matches)
	if err != nil {
		return nil, err
	}
	storedNames := map[[2]string]string{} // joining may change them
	for i := range rows {
		storedNames[[2]string{rows[i].LaunchID, rows[i].WorkloadID}] = rows[i].Name
	}
	launches := map[[3]string][]heldLoad{}
	for _, run := range slo.JoinLoads(schema.SplitRuns(rows)) {
		for _, found := range slo.Read(run, given) {
			if found.Status != schema.StatusOK {
				continue
			}
			row := cmp.Or(found.Best, found.Sweep.Measured())
			load := heldLoad{Name: row.Name, SetupID: row.SetupID, SLO: slo.Text(found.Rules), WorkloadID: row.WorkloadID}
			if strings.Contains(row.Name, "*") {
				load.Name = storedNames[[2]string{row.LaunchID, row.WorkloadID}]
			}
			load.HasRate = row.Rate != nil
			if found.Best != nil {
				load.TokS = *cmp.Or(row.OutputTokS, new(0.0))
				load.UserTokS = *cmp.Or(row.UserTokS, new(0.0))
			}
			key := [3]string{row.Name, row.SetupID, row.Within(load.SLO).WorkloadID}
			launches[key] = append(launches[key], load)
		}
	}
	var medians []heldLoad
	for _, loads := range launches {
		slices.SortStableFunc(loads, func(a, b heldLoad) int { return cmp.Compare(a.TokS, b.TokS) })
		medians = append(medians, loads[(len(loads)-1)/2])
	}
	return medians, nil
}
