package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// History follows one selection over time, however few runs it has. It also returns
// the labels of the workloads that Options.Point can choose.
func History(selection schema.Selection, o Options) (*Document, []string, error) {
	runs := distinctRuns([]schema.Selection{selection})
	d := &Document{
		Title: "History of " + selection.Ref, About: view.Count(len(runs), "run"), Simulated: simulationOfRuns(runs),
	}
	s := &section{ID: "history", Title: "Over time"}
	charts := historyCharts{Options: o, shortest: 1, most: mostChartsOfOneREF}
	history, err := charts.follow(selection)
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
	charts.addTo(s, history)
	d.add(s, runsSection(runs, o.RunPath))
	return d, workloads, nil
}

// historySection follows the names that have the most runs.
func historySection(ctx context.Context, reader warehouse.Reader, runs [][]schema.Result, o Options) *section {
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
		charts := historyCharts{Options: o, shortest: shortestHistory, most: mostHistoryCharts / len(shown)}
		history, err := charts.follow(named)
		if err != nil { // a name without the metric has no history to show, and the rest of the report stands
			continue
		}
		charts.addTo(s, history)
		if all := len(named.Runs()); all > len(runs) {
			s.Notes = append(s.Notes, fmt.Sprintf("The history of %s rests on all its %s, and not only on the %d above.",
				named.Ref, view.Count(all, "run"), len(runs)))
		}
	}
	s.noteLeftOut(mostHistories, len(names), "names")
	return s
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

// historyCharts chooses which series of a history are drawn.
type historyCharts struct {
	Options
	shortest int // runs in a series
	most     int // charts
	rules    []schema.Rule
}

func (h *historyCharts) shows(workload schema.Workload) bool {
	return h.Point == "" || workload.Label() == h.Point
}

// follow also settles the SLO within which sweeps are read.
func (h *historyCharts) follow(selection schema.Selection) (*judge.History, error) {
	if runs := selection.Runs(); len(h.Compare.Metrics) == 0 && isSweep(runs) || len(h.compareOptions(runs).SLO) > 0 {
		h.rules = h.SLO
	}
	return judge.NewHistory(selection, h.Compare.Metrics, h.rules...)
}

// addTo draws the series with changes first, and lists the changes below them.
func (h *historyCharts) addTo(s *section, history *judge.History) {
	series := view.Filter(history.Series, func(one judge.Series) bool {
		return len(one.Points) >= h.shortest && h.shows(one.Workload)
	})
	if len(series) == 0 {
		return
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
			baseline = baselineFor(own, h.Compare.Metrics, h.rules)
			baselines[one.Key] = baseline
			s.Notes = append(s.Notes, baselineNotes(baseline)...)
		}
		f := historyFigure(one, history.ChangesIn(one), baseline, h.RunPath)
		f.describe(newSubject(setupsOf(own.Runs())...), own.Ref, view.Count(len(one.Points), "run"))
		s.Figures = append(s.Figures, f)
	}
	if len(series) > h.most {
		s.Notes = append(s.Notes, fmt.Sprintf("This shows %d of the %d series of %s; perfdb history has them all.",
			h.most, len(series), history.Ref))
	}
	s.Below = append(s.Below, h.changeTable(history)...)
	episodes := view.Filter(history.Episodes, func(e judge.Episode) bool { return h.shows(e.Workload) })
	for _, episode := range view.First(episodes, mostListedChanges) {
		s.Below = append(s.Below, faintLine(view.SubjectLabel(history, episode.Subject)+": "+view.EpisodeText(episode)))
	}
	s.Below = append(s.Below, blocks(seriesDoubts(history, series))...)
}

// seriesDoubts says each doubt once, and where it holds unless that is everywhere.
func seriesDoubts(history *judge.History, series []judge.Series) view.Blocks {
	var doubts view.Blocks
	places := map[string][]string{}
	for _, one := range series {
		for _, doubt := range view.SeriesDoubt(one, history.ChangesIn(one)) {
			if places[doubt.Text] == nil {
				doubts.Add(doubt)
			}
			places[doubt.Text] = append(places[doubt.Text], view.SubjectLabel(history, one.Subject))
		}
	}
	for i, doubt := range doubts {
		if where := places[doubt.Text]; len(where) < len(series) {
			doubts[i].Text = strings.Join(where, "; ") + ": " + doubt.Text
		}
	}
	return doubts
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

func (h *historyCharts) changeTable(history *judge.History) []block {
	changes := view.Filter(history.Changes, func(c judge.Change) bool { return h.shows(c.Workload) })
	subject := view.JoinKnown(" at ", history.Ref, h.Point)
	var elsewhere string
	if others := len(history.Changes) - len(changes); others > 0 {
		elsewhere = "It has " + view.Count(others, "lasting change") + " at other workloads."
	}
	if len(changes) == 0 {
		return []block{faintLine(view.JoinKnown(" ", "No lasting change in "+subject+".", elsewhere))}
	}
	slices.SortStableFunc(changes, func(a, b judge.Change) int { return startOf(b).Compare(startOf(a)) })
	shown := view.First(changes, mostListedChanges)
	place := []view.Column{
		{Title: "first run", Whole: true}, {Title: "started", Whole: true},
		{Title: "workload", Whole: true}, {Title: "metric", Whole: true},
	}
	var out view.Blocks
	out.Heading("Lasting changes in " + subject)
	out.Table(view.ChangeTable(shown, place, func(c judge.Change) []string {
		where := view.JoinKnown(": ", history.Label(c.Key), c.Label())
		started := view.MarkGuessed(view.Timestamp(startOf(c)), c.DateGuessed)
		return []string{view.ShortID(c.RunID), started, where, c.Metric}
	}))
	if elsewhere != "" {
		out.Line(view.Faint, elsewhere)
	}
	list := blocks(out)
	table := &list[1]
	table.LeftOut = len(changes) - len(shown)
	for _, c := range shown {
		table.Links = append(table.Links, h.RunPath.link(c.RunID))
	}
	return list
}

func startOf(change judge.Change) time.Time { return *cmp.Or(change.StartedAt, &time.Time{}) }
