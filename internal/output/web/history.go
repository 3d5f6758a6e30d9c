package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

const (
	shortestHistory   = 3 // runs, in a report
	mostHistories     = 3 // names, in a report
	mostHistoryCharts = 6
	mostListedChanges = 50
)

// historySection follows the names that have the most runs.
func (r *report) historySection() *section {
	s := &section{ID: "history", Title: "History"}
	names := view.Grouped(r.runs, func(run []schema.Result) string { return run[0].Name })
	names = slices.DeleteFunc(names, func(runs [][]schema.Result) bool { return len(runs) < shortestHistory || runs[0][0].Name == "" })
	slices.Reverse(names)
	slices.SortStableFunc(names, func(a, b [][]schema.Result) int { return cmp.Compare(len(b), len(a)) })
	shown := first(names, mostHistories)
	for _, runs := range shown {
		// A name without the metric has no history to show, and the rest of the report stands.
		_ = r.addHistory(s, schema.Selection{Ref: runs[0][0].Name, Rows: slices.Concat(runs...)}, shortestHistory, mostHistoryCharts/len(shown))
	}
	s.noteLeftOut(mostHistories, len(names), "names")
	return s
}

// addHistory draws at most so many of the series that have enough runs, those with changes first.
func (r *report) addHistory(s *section, selection schema.Selection, shortest, most int) error {
	history, err := judge.NewHistory(selection, r.Compare.Metrics)
	if err != nil {
		return err
	}
	series := slices.DeleteFunc(slices.Clone(history.Series), func(one judge.Series) bool {
		return len(one.Points) < shortest || r.point != "" && one.Label() != r.point
	})
	if len(series) == 0 {
		return nil
	}
	slices.SortStableFunc(series, func(a, b judge.Series) int {
		return cmp.Compare(min(len(history.ChangesIn(b)), 1), min(len(history.ChangesIn(a)), 1))
	})
	r.warn(history.Warnings...)
	baseline := baselineFor(selection, r.Compare.Metrics)
	var setups []schema.Setup
	for _, runs := range view.Grouped(selection.Runs(), func(run []schema.Result) string { return run[0].SetupID }) {
		setups = append(setups, runs[0][0].Setup)
	}
	for _, one := range first(series, most) {
		f := r.historyFigure(one, history.ChangesIn(one), baseline)
		f.Subtitle = dotted(selection.Ref, view.Count(len(one.Points), "run"), aboutSetups(setups...))
		s.Figures = append(s.Figures, f)
	}
	if len(series) > most {
		s.Notes = append(s.Notes, fmt.Sprintf("This shows %d of the %d series of %s; perfdb history has them all.", most, len(series), selection.Ref))
	}
	s.Below = append(s.Below, r.changeTable(history)...)
	if baseline != nil {
		for _, remark := range first(slices.Concat(baseline.Notes, baseline.Warnings), 4) {
			s.Notes = append(s.Notes, "Of the baseline: "+remark)
		}
	}
	return nil
}

// baselineFor returns the limits of a plain perfdb baseline where it covers the
// metrics, since a limit depends on how many others there are. It may be nil.
func baselineFor(selection schema.Selection, metrics []schema.Metric) *judge.Baseline {
	baseline, err := judge.NewBaseline(selection, judge.BaselineOptions{})
	if len(metrics) > 0 && (err != nil || slices.ContainsFunc(metrics, func(metric schema.Metric) bool {
		return !slices.ContainsFunc(baseline.Limits, func(limit judge.Limit) bool { return limit.Metric == metric.Name })
	})) {
		baseline, _ = judge.NewBaseline(selection, judge.BaselineOptions{Metrics: metrics})
	}
	return baseline
}

func (r *report) changeTable(history *judge.History) []block {
	changes := slices.DeleteFunc(slices.Clone(history.Changes), func(c judge.Change) bool { return r.point != "" && c.Label() != r.point })
	if len(changes) == 0 {
		return []block{faintLine("No lasting change in " + history.Ref + ".")}
	}
	slices.SortStableFunc(changes, func(a, b judge.Change) int { return startOf(b).Compare(startOf(a)) })
	table := tableBlock(view.Table{Columns: []view.Column{
		{Title: "first run", Whole: true}, {Title: "started", Whole: true}, {Title: "workload", Whole: true}, {Title: "metric", Whole: true},
		{Title: "change", Right: true}, {Title: "level", Right: true}, {Title: "what changed there"},
	}})
	table.LeftOut = max(len(changes)-mostListedChanges, 0)
	for _, c := range first(changes, mostListedChanges) {
		table.Links = append(table.Links, r.runLink(c.RunID))
		table.Table.Rows = append(table.Table.Rows, []view.Cell{
			{Text: view.ShortID(c.RunID)}, {Text: view.Timestamp(startOf(c))}, {Text: c.Label()}, {Text: c.Metric},
			{Text: view.Percent(c.ChangePct) + " " + string(c.Verdict), Style: verdictStyles[c.Verdict]},
			{Text: view.Number(c.Before) + " → " + view.Number(c.After)}, {Text: view.Causes(c)},
		})
	}
	return []block{{Block: view.Block{Kind: view.KindHeading, Text: "Lasting changes in " + history.Ref}}, table}
}

func startOf(change judge.Change) time.Time { return *cmp.Or(change.StartedAt, &time.Time{}) }
