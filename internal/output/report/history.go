package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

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

// History follows one selection over time, however few runs it has.
func History(selection schema.Selection, o Options) (*Document, error) {
	runs := distinctRuns([]schema.Selection{selection})
	d := &Document{
		Title: "History of " + selection.Ref, About: view.Count(len(runs), "run"), Simulated: simulationOfRuns(runs),
	}
	s := &section{ID: "history", Title: "Over time"}
	charts := historyCharts{Options: o, shortest: 1, most: mostChartsOfOneREF}
	if err := charts.addTo(s, selection); err != nil {
		return nil, err
	}
	d.add(s, runsSection(runs, o.RunPath))
	return d, nil
}

// historySection follows the names that have the most runs.
func historySection(_ context.Context, _ warehouse.Reader, runs [][]schema.Result, o Options) *section {
	s := &section{ID: "history", Title: "History"}
	names := view.Grouped(runs, func(run []schema.Result) string { return run[0].Name })
	names = view.Filter(names, func(runs [][]schema.Result) bool {
		return len(runs) >= shortestHistory && runs[0][0].Name != ""
	})
	slices.Reverse(names)
	slices.SortStableFunc(names, func(a, b [][]schema.Result) int { return cmp.Compare(len(b), len(a)) })
	shown := view.First(names, mostHistories)
	for _, runs := range shown {
		charts := historyCharts{Options: o, shortest: shortestHistory, most: mostHistoryCharts / len(shown)}
		// A name without the metric has no history to show, and the rest of the report stands.
		_ = charts.addTo(s, schema.Selection{Ref: runs[0][0].Name, Rows: slices.Concat(runs...)})
	}
	s.noteLeftOut(mostHistories, len(names), "names")
	return s
}

// historyCharts chooses which series of a history are drawn.
type historyCharts struct {
	Options
	shortest int // runs in a series
	most     int // charts
}

func (h historyCharts) shows(workload schema.Workload) bool {
	return h.Point == "" || workload.Label() == h.Point
}

// addTo draws the series with changes first, and lists the changes below them.
func (h historyCharts) addTo(s *section, selection schema.Selection) error {
	var rules []schema.Rule
	if runs := selection.Runs(); len(h.Compare.Metrics) == 0 && isSweep(runs) || len(h.compareOptions(runs).SLO) > 0 {
		rules = h.SLO
	}
	history, err := judge.NewHistory(selection, h.Compare.Metrics, rules...)
	if err != nil {
		return err
	}
	series := view.Filter(history.Series, func(one judge.Series) bool {
		return len(one.Points) >= h.shortest && h.shows(one.Workload)
	})
	if len(series) == 0 {
		return nil
	}
	slices.SortStableFunc(series, func(a, b judge.Series) int {
		return cmp.Compare(min(len(history.ChangesIn(b)), 1), min(len(history.ChangesIn(a)), 1))
	})
	s.doubts = append(s.doubts, history.Ranked()...)
	s.Above = append(s.Above, blocks(view.FailingSeries(history))...)
	baselines := map[judge.SeriesKey]*judge.Baseline{}
	for _, one := range view.First(series, h.most) {
		own := schema.Selection{Ref: history.Title(one.Key), Rows: one.Rows()}
		baseline, known := baselines[one.Key]
		if !known {
			baseline = baselineFor(own, h.Compare.Metrics, rules)
			baselines[one.Key] = baseline
			s.Notes = append(s.Notes, baselineNotes(baseline)...)
		}
		f := historyFigure(one, history.ChangesIn(one), baseline, h.RunPath)
		f.describe(newSubject(setupsOf(own.Runs())...), own.Ref, view.Count(len(one.Points), "run"))
		s.Figures = append(s.Figures, f)
	}
	if len(series) > h.most {
		s.Notes = append(s.Notes, fmt.Sprintf("This shows %d of the %d series of %s; perfdb history has them all.",
			h.most, len(series), selection.Ref))
	}
	s.Below = append(s.Below, h.changeTable(history)...)
	episodes := view.Filter(history.Episodes, func(e judge.Episode) bool { return h.shows(e.Workload) })
	for _, episode := range view.First(episodes, mostListedChanges) {
		s.Below = append(s.Below, faintLine(view.SubjectLabel(history, episode.Subject)+": "+view.EpisodeText(episode)))
	}
	return nil
}

func baselineNotes(baseline *judge.Baseline) []string {
	if baseline == nil {
		return nil
	}
	var notes []string
	for _, remark := range view.First(slices.Concat(baseline.Notes, baseline.Warnings), 4) {
		notes = append(notes, "Of the baseline: "+remark)
	}
	return notes
}

// baselineFor returns the limits of a plain perfdb baseline where it covers the
// metrics, since a limit depends on how many others there are. It may be nil.
func baselineFor(selection schema.Selection, metrics []schema.Metric, rules []schema.Rule) *judge.Baseline {
	baseline, err := judge.NewBaseline(selection, judge.BaselineOptions{SLO: rules})
	lacks := func(metric schema.Metric) bool {
		return !slices.ContainsFunc(baseline.Limits, func(l judge.Limit) bool { return l.Metric == metric.Name })
	}
	if len(metrics) > 0 && (err != nil || slices.ContainsFunc(metrics, lacks)) {
		baseline, _ = judge.NewBaseline(selection, judge.BaselineOptions{Metrics: metrics, SLO: rules})
	}
	return baseline
}

func (h historyCharts) changeTable(history *judge.History) []block {
	changes := view.Filter(history.Changes, func(c judge.Change) bool { return h.shows(c.Workload) })
	if len(changes) == 0 {
		return []block{faintLine("No lasting change in " + history.Ref + ".")}
	}
	slices.SortStableFunc(changes, func(a, b judge.Change) int { return startOf(b).Compare(startOf(a)) })
	shown := view.First(changes, mostListedChanges)
	place := []view.Column{
		{Title: "first run", Whole: true}, {Title: "started", Whole: true},
		{Title: "workload", Whole: true}, {Title: "metric", Whole: true},
	}
	var out view.Blocks
	out.Heading("Lasting changes in " + history.Ref)
	out.Table(view.ChangeTable(shown, place, func(c judge.Change) []string {
		where := view.JoinKnown(": ", history.Label(c.Key), c.Label())
		started := view.MarkGuessed(view.Timestamp(startOf(c)), c.DateGuessed)
		return []string{view.ShortID(c.RunID), started, where, c.Metric}
	}))
	list := blocks(out)
	table := &list[1]
	table.LeftOut = len(changes) - len(shown)
	for _, c := range shown {
		table.Links = append(table.Links, h.RunPath.link(c.RunID))
	}
	return list
}

func startOf(change judge.Change) time.Time { return *cmp.Or(change.StartedAt, &time.Time{}) }
