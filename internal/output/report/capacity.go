package report

import (
	"context"
	"errors"
	"slices"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/slo"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// isSweep reports whether some workload of the runs was offered at several loads.
func isSweep(runs [][]schema.Result) bool {
	loads := map[[2]string]string{}
	for _, run := range runs {
		for i := range run {
			key := [2]string{run[i].Name, run[i].Shape().WorkloadID}
			if other, seen := loads[key]; seen && other != run[i].WorkloadID {
				return true
			}
			loads[key] = run[i].WorkloadID
		}
	}
	return false
}

func isSearch(run []schema.Result) bool { return slo.IsSearch(&run[0]) }

// compareOptions gives the report's SLO to a comparison that would use the runs' own.
func (o Options) compareOptions(runs [][]schema.Result) judge.CompareOptions {
	options := o.Compare
	if judge.AsksWithinSLO(options.Metrics, nil) || len(options.Metrics) == 0 && slices.ContainsFunc(runs, isSearch) {
		options.SLO = o.SLO
	}
	return options
}

// addCapacity shows what the sweeps hold within an SLO, if there is one. Where the
// comparison of the report, which may be nil, is at equal loads, it adds one within the SLO.
func (d *Document) addCapacity(
	ctx context.Context, reader warehouse.Reader, selections []schema.Selection, shown *judge.Comparison, o Options,
) {
	runs := distinctRuns(selections)
	if !isSweep(runs) && !slices.ContainsFunc(runs, isSearch) {
		return
	}
	capacities, err := judge.NewCapacities(selections, judge.CapacityOptions{SLO: o.SLO})
	if err != nil {
		if !errors.Is(err, judge.ErrNoSLO) {
			d.warn(err.Error())
		}
		return
	}
	s := &section{ID: "capacity", Title: "Within the SLO", Notes: capacities.Notes, doubts: capacities.Ranked()}
	s.Above = blocks(view.CapacityTables(capacities))
	if len(runs) == 1 && len(capacities.Rows) == 1 && !view.HasBrokenAnswers(runs[0]) {
		d.Tiles = capacityTiles(capacities.Rows[0], d.Tiles, isSearch(runs[0]))
	}
	isWithin := func(row judge.Row) bool { return row.SLO() != "" }
	if len(selections) > 1 && (shown == nil || !slices.ContainsFunc(shown.Rows, isWithin)) {
		options := o.Compare
		options.Metrics, options.SLO = schema.SLOMetrics(), o.SLO
		if within, err := judging.CompareSides(ctx, reader, selections, options); err == nil { // else the table stands alone
			d.Findings = slices.Concat(speedFindings(within, d.Findings), d.Findings)
			d.Tiles = view.First(slices.Concat(view.First(changeTiles(within), 1), d.Tiles), mostTiles)
			s.Below = blocks(view.Changes(within))
		}
	}
	d.add(s)
}

func findingsOf(c *judge.Comparison) []string {
	if winner := view.Winner(c); winner != "" && len(c.Sides) > 2 {
		return slices.Concat([]string{winner}, c.Summary)
	}
	return c.Summary
}

// capacityTiles lead those of the peak, and replace them for a search, whose peak is an overload.
func capacityTiles(row judge.Capacity, peak []tile, searched bool) []tile {
	if row.Held == nil {
		return append([]tile{{Label: "Within the SLO", Value: "no load", Style: view.Bad, Detail: row.SLOText}}, peak...)
	}
	detail := "at " + row.Held.Label()
	if speed := view.AgentsSpeed(*row.Held); speed != "" {
		detail = "at " + speed
	}
	if row.LowerBound {
		detail = lines(detail, "a lower bound")
	}
	tiles := []tile{{Label: "Output within the SLO", Value: view.Optional(row.OutputTokS), Unit: "tok/s", Detail: detail}}
	if !searched {
		return append(tiles, peak...)
	}
	return append(tiles,
		tile{Label: "Requests within the SLO", Value: view.Optional(row.RequestPerS), Unit: "req/s", Detail: detail})
}
