package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

const (
	shortestHistory    = 3 // runs, in a report
	mostHistories      = 3 // names, in a report
	mostHistoryCharts  = 6
	mostChartsOfOneREF = 8
	mostListedChanges  = 50
)

// History follows one selection over time, however few runs it has. It also returns
// the labels of the workloads that Options.Point can choose.
func History(
	ctx context.Context, reader warehouse.Reader, selection schema.Selection, o Options,
) (*Document, []string, error) {
	runs := distinctRuns([]schema.Selection{selection})
	d := &Document{
		Title: "History of " + selection.Ref, About: view.Count(len(runs), "run"), Simulated: simulationOfRuns(runs),
	}
	s := &section{ID: "history", Title: "Over time"}
	charts := historyCharts{Options: o, reader: reader, shortest: 1, most: mostChartsOfOneREF}
	history, err := charts.follow(ctx, selection)
	if err != nil {
		return nil, nil, err
	}
	var workloads []string
	for _, series := range history.Series {
		if !slices.Contains(workloads, series.Label()) {
			workloads = append(workloads, series.Label())
		}
	}
	if o.Point != "" && !slices.Contains(workloads, o.Point) {
		s.Above = []block{faintLine(selection.Ref + " has no history at " + o.Point + ", so this shows every workload.")}
		charts.Point = ""
	}
	charts.addTo(ctx, s, history)
	d.add(s, runsSection(runs, o.RunPath))
	return d, workloads, nil
}

// historySection follows the names that have the most runs. The comparison may be nil.
func historySection(
	ctx context.Context, reader warehouse.Reader, runs [][]schema.Result, setups setupList, c *judge.Comparison, o Options,
) *section {
	s := &section{ID: "history", Title: "History"}
	names := view.Grouped(runs, func(run []schema.Result) string { return run[0].Name })
	names = view.Filter(names, func(runs [][]schema.Result) bool {
		return len(runs) >= shortestHistory && runs[0][0].Name != ""
	})
	slices.Reverse(names)
	slices.SortStableFunc(names, func(a, b [][]schema.Result) int { return cmp.Compare(len(b), len(a)) })
	shown := view.First(names, mostHistories)
	for _, runs := range shown {
		named, err := wholeName(ctx, reader, runs)
		if err != nil {
			s.warnings = append(s.warnings, "there is no history of "+runs[0][0].Name+": "+err.Error())
			continue
		}
		charts := historyCharts{
			Options: o, reader: reader, setups: setups, shortest: shortestHistory, most: mostHistoryCharts / len(shown),
		}
		history, err := charts.follow(ctx, named)
		if err != nil { // a name without the metric has no history to show, and the rest of the report stands
			continue
		}
		if c != nil && !addsToComparison(history, named, c) {
			continue
		}
		charts.addTo(ctx, s, history)
		if all := len(named.Runs()); all > len(runs) {
			s.Notes = append(s.Notes, fmt.Sprintf("The history of %s rests on all its %s, and not only on the %d above.",
				named.Ref, view.Count(all, "run"), len(runs)))
		}
	}
	s.noteLeftOut(mostHistories, len(names), "names")
	return s
}

// addsToComparison reports whether a name's history shows more than the launches that were compared.
func addsToComparison(history *judge.History, named schema.Selection, c *judge.Comparison) bool {
	if len(history.Failing)+len(history.Changes)+len(history.Episodes) > 0 {
		return true
	}
	others := view.Filter(named.Runs(), func(run []schema.Result) bool {
		return !slices.ContainsFunc(c.Sides, func(side judge.Side) bool { return slices.Contains(side.RunIDs, run[0].RunID) })
	})
	return len(others) >= shortestHistory
}

// wholeName returns every run with the name of some, since what is said of a name must hold for all of it.
// Runs that were read from files stand for themselves.
func wholeName(ctx context.Context, reader warehouse.Reader, some [][]schema.Result) (schema.Selection, error) {
	name := some[0][0].Name
	stored, err := reader.Select(ctx, name)
	if err != nil && !errors.Is(err, warehouse.ErrNoMatch) {
		return stored, err
	}
	newest := some[len(some)-1][0].RunID
	if stored.FromFiles || !slices.ContainsFunc(stored.Rows, func(row schema.Result) bool { return row.RunID == newest }) {
		return schema.Selection{Ref: name, Rows: slices.Concat(some...)}, nil
	}
	return stored, nil
}
