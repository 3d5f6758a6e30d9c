package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// historyCharts chooses which series of a history are drawn.
type historyCharts struct {
	Options
	reader   warehouse.Reader
	setups   setupList // of the page, whose colours the lines take
	shortest int       // runs in a series
	most     int       // charts
	rules    []schema.Rule
}

func (h *historyCharts) shows(workload schema.Workload) bool {
	return h.Point == "" || workload.Label() == h.Point
}

// follow also settles the SLO within which sweeps are read.
func (h *historyCharts) follow(ctx context.Context, selection schema.Selection) (*judge.History, error) {
	if runs := selection.Runs(); len(h.Compare.Metrics) == 0 && isSweep(runs) || len(h.compareOptions(runs).SLO) > 0 {
		h.rules = h.SLO
	}
	return judging.HistoryOf(ctx, h.reader, selection, h.Compare.Metrics, h.rules...)
}

// addTo draws the series that matter most, and lists the changes below them.
func (h *historyCharts) addTo(ctx context.Context, s *section, history *judge.History) {
	series := view.Filter(history.Series, func(one judge.Series) bool {
		return len(one.Points) >= h.shortest && h.shows(one.Workload)
	})
	if len(series) == 0 {
		return
	}
	slices.SortStableFunc(series, func(a, b judge.Series) int {
		return cmp.Compare(urgency(history, b), urgency(history, a))
	})
	s.Notes = append(s.Notes, history.Notes...)
	s.doubts = append(s.doubts, history.Ranked()...)
	s.Above = append(s.Above, blocks(view.FailingSeries(history))...)
	baselines := map[judge.SeriesKey]*judge.Baseline{}
	for _, one := range view.First(series, h.most) {
		own := schema.Selection{Ref: history.Title(one.Key), Rows: one.Rows()}
		baseline, known := baselines[one.Key]
		if !known {
			baseline = h.baselineFor(ctx, own)
			baselines[one.Key] = baseline
			s.Notes = append(s.Notes, baselineNotes(baseline)...)
		}
		runs := own.Runs()
		newest := runs[len(runs)-1]
		f := historyFigure(one, history.ChangesIn(one), baseline, h.setups.inkOf(newest), h.RunPath)
		f.describe(newSubject(setupsOf(runs)...), own.Ref, view.Count(len(one.Points), "run"))
		f.doubts = historyDoubts(history, one.Key, newest)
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

// How much a line of a history matters, from the least.
const (
	steadyLine = iota
	lineOfFailingSeries
	changedLine
	failingLine
)

func urgency(history *judge.History, line judge.Series) int {
	status := failureOf(history, line.Key)
	changed := len(history.ChangesIn(line)) > 0
	switch {
	case status != nil && status.Workload != nil && *status.Workload == line.Label():
		return failingLine
	case changed:
		return changedLine
	case status != nil:
		return lineOfFailingSeries
	}
	return steadyLine
}

// failureOf is nil for a series that passes the gate.
func failureOf(history *judge.History, key judge.SeriesKey) *judge.Status {
	at := slices.IndexFunc(history.Failing, func(s judge.Status) bool { return s.Series == key })
	if at < 0 {
		return nil
	}
	return &history.Failing[at]
}

// historyDoubts says what a line does not show: it may lie flat while its series fails
// at another point, by its requests or by its answers.
func historyDoubts(history *judge.History, key judge.SeriesKey, newest []schema.Result) []judge.Doubt {
	var doubts []judge.Doubt
	if status := failureOf(history, key); status != nil {
		doubts = append(doubts, serious(view.FailingText(history, *status)))
	}
	last := setup{label: "the newest run", runs: [][]schema.Result{newest}}
	return slices.Concat(doubts, last.doubts(), history.Ranked())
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
func (h *historyCharts) baselineFor(ctx context.Context, selection schema.Selection) *judge.Baseline {
	metrics := h.Compare.Metrics
	options := judge.BaselineOptions{SLO: h.rules, Probes: new(judge.Probes)}
	baseline, err := judging.BaselineOf(ctx, h.reader, selection, options)
	lacks := func(metric schema.Metric) bool {
		return !slices.ContainsFunc(baseline.Limits, func(l judge.Limit) bool { return l.Metric == metric.Name })
	}
	if len(metrics) > 0 && (err != nil || slices.ContainsFunc(metrics, lacks)) {
		options.Metrics = metrics
		baseline, _ = judging.BaselineOf(ctx, h.reader, selection, options)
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
