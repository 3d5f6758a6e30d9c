package main

import (
	"fmt"
	"strconv"
	"time"

	"perfdb/internal/output/view"
	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

const (
	statusSeries, statusNights = 50, 365
	// The most that the status of all of them may take against the check of one.
	statusTarget = 3
)

// status times the status of a team's series beside the check of one, for plain runs and for searches.
func (b bench) status() error {
	table := view.Table{Columns: []view.Column{
		{Title: "Runs"}, {Title: "check", Right: true}, {Title: "status", Right: true}, {Title: "status / check", Right: true}, {Title: "Target"},
	}}
	for _, kind := range []string{"plain", "searches"} {
		dir, err := b.made("nights-"+kind, func(dir string) error { return fillNights(dir, kind == "searches") })
		if err != nil {
			return err
		}
		check, err := timeCommand(9, dir, b.perfdb, "check", "series-7", "--against", "series-7")
		if err != nil {
			return err
		}
		status, err := timeCommand(9, dir, b.perfdb, "status")
		if err != nil {
			return err
		}
		target := fmt.Sprintf("%d×: %s", statusTarget, verdict(status.ratio(check), statusTarget))
		table.Add(kind, check.String(), status.String(), status.over(check), target)
	}
	b.out.Heading(fmt.Sprintf("The status of %d series of %d nights, beside the check of one", statusSeries, statusNights))
	b.out.Table(table)
	return nil
}

func fillNights(dir string, areSearches bool) error {
	warehouse, err := store.Open(dir)
	if err != nil {
		return err
	}
	setup := testbed.Run(0).Results[0].Setup
	for series := range statusSeries {
		bundles := make([]schema.Bundle, statusNights)
		for night := range bundles {
			// Every run has noise of its own, around the speed of the first name.
			rows := testbed.Run((series*statusNights + night) * 5 * testbed.RunsPerName).Results
			started := time.Now().AddDate(0, 0, night-statusNights)
			for i := range rows {
				row := &rows[i]
				row.Name, row.Setup, row.StartedAt = "series-"+strconv.Itoa(series), setup, started
				row.EngineCommit = schema.HashID(night)
				if areSearches {
					row.Spec, row.SearchStep = `{"find_max":true,"slo":["ttft_p99_ms<=60000"]}`, schema.StepProbe
				}
				row.Derive()
			}
			bundles[night].Results = rows
		}
		if _, err := warehouse.Put(bundles...); err != nil {
			return err
		}
	}
	return nil
}
