package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"perfdb/internal/judge"
	"perfdb/internal/render"
	"perfdb/internal/web/chart"
	"perfdb/schema"
)

const (
	shortestHistory    = 3 // runs, in a report
	mostHistories      = 3 // names, in a report
	mostHistoryCharts  = 6
	mostHistoryMarks   = 150
	mostLabelledSteps  = 12
	mostListedChanges  = 50
	historyChartHeight = 300
)

// historySection follows the names that have the most runs.
func (r *report) historySection() *section {
	s := &section{ID: "history", Title: "History"}
	names := render.Grouped(r.runs, func(run []schema.Result) string { return run[0].Name })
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
	for _, runs := range render.Grouped(selection.Runs(), func(run []schema.Result) string { return run[0].SetupID }) {
		setups = append(setups, runs[0][0].Setup)
	}
	for _, one := range first(series, most) {
		f := r.historyFigure(one, history.ChangesIn(one), baseline)
		f.Subtitle = joinKnown(" · ", selection.Ref, render.Count(len(one.Points), "run"), aboutSetups(setups...))
		s.Figures = append(s.Figures, f)
	}
	if len(series) > most {
		s.Notes = append(s.Notes, fmt.Sprintf("This shows %d of the %d series of %s; perfdb history has them all.", most, len(series), selection.Ref))
	}
	s.Below = append(s.Below, r.changeTable(history)...)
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

// historyFigure spaces the runs evenly, since they come in bursts and some have no date.
func (r *report) historyFigure(series judge.Series, changes []judge.Change, baseline *judge.Baseline) *figure {
	metric := metricNamed(series.Metric)
	f := &figure{Name: "history", Wide: true, Chart: chart.Chart{
		Title: capitalized(metric.Label) + " at " + series.Label(), Height: historyChartHeight,
		X: chart.Axis{Label: "runs by start time, evenly spaced", Scale: chart.Tight, Ticks: dateTicks(series.Points)},
		Y: chart.Axis{Label: axisLabel(metric), Scale: chart.Loose},
	}}
	runs := chart.Curve{Look: chart.Look{Ink: chart.Series(0), Line: chart.Thin}}
	spikes := chart.Curve{Look: chart.Look{Ink: chart.Series(1), Line: chart.NoLine, Shape: chart.Diamond, Hollow: true}}
	f.Legend = []chart.Key{{Label: "run", Look: runs.Look}}
	places, changeAt := map[string]float64{}, map[string]judge.Change{}
	for _, change := range changes {
		changeAt[change.RunID] = change
	}
	stride := len(series.Points)/mostHistoryMarks + 1
	for i, observation := range series.Points {
		point := chart.Point{X: float64(i), Y: observation.Value}
		change, changed := changeAt[observation.RunID]
		if places[observation.RunID] = point.X; (len(series.Points)-1-i)%stride == 0 || observation.Spike || changed && len(changes) <= mostListedChanges {
			point.Hint = chart.Hint{Tip: observationTip(metric, observation, change), Link: r.runLink(observation.RunID)}
		}
		if observation.Spike {
			spikes.Points, point.Hint = append(spikes.Points, point), chart.Hint{}
		}
		runs.Points = append(runs.Points, point)
	}
	spikes.Points = spread(spikes.Points, mostListedChanges)
	end := float64(len(series.Points)) - 0.5
	f.Add(chart.Stretch{From: -0.5, To: end})
	addLimit(f, series, baseline, end)
	addSteps(f, changes, places, end)
	if f.Add(runs, spikes); len(spikes.Points) > 0 {
		f.Legend = append(f.Legend, chart.Key{Label: "spike", Look: spikes.Look})
	}
	return f
}

func observationTip(metric schema.Metric, o judge.Observation, change judge.Change) string {
	tip := lines(reading(metric, o.Value), "run "+render.ShortID(o.RunID))
	if o.StartedAt != nil {
		tip += ", " + render.Timestamp(*o.StartedAt)
	}
	if o.EngineCommit != nil {
		tip = lines(tip, "commit "+render.ShortID(*o.EngineCommit))
	}
	if o.Spike {
		return lines(tip, "a single spike, not a change")
	} else if change.RunID != "" {
		return lines(tip, "a lasting change of "+render.Percent(change.ChangePct)+", "+string(change.Verdict), "what changed: "+render.Causes(change))
	}
	return tip
}

// addLimit shades from the baseline's centre to its limit.
func addLimit(f *figure, series judge.Series, baseline *judge.Baseline, end float64) {
	if baseline == nil {
		return
	}
	i := slices.IndexFunc(baseline.Limits, func(l judge.Limit) bool { return l.WorkloadID == series.WorkloadID && l.Metric == series.Metric })
	if i < 0 {
		return
	}
	limit, from := baseline.Limits[i], -0.5
	edge, word := limit.Value(), "floor"
	if limit.Min == nil {
		word = "ceiling"
	}
	label := fmt.Sprintf("today's baseline: %s, %s %s", render.Number(limit.Center), word, render.Number(edge))
	if limit.Provisional {
		label += " (provisional)"
	}
	line := chart.Curve{Look: chart.Look{Ink: chart.Series(2), Line: chart.Dashed, Shape: chart.NoShape}, Points: []chart.Point{{X: from, Y: edge}, {X: end, Y: edge}}}
	f.Add(chart.Band{X0: from, X1: end, Y0: limit.Center, Y1: edge, Ink: line.Ink}, line)
	f.Legend = append(f.Legend, chart.Key{Label: label, Look: chart.Look{Ink: line.Ink, Line: chart.Glow, Shape: chart.NoShape}})
}

// addSteps draws the level between the changes, and labels the newest of them.
func addSteps(f *figure, changes []judge.Change, places map[string]float64, end float64) {
	if len(changes) == 0 {
		return
	}
	level := chart.Curve{Look: chart.Look{Ink: chart.Text, Line: chart.Thin, Shape: chart.NoShape}, Points: []chart.Point{{X: -0.5, Y: changes[0].Before}}}
	for _, change := range changes {
		at := places[change.RunID] - 0.5
		level.Points = append(level.Points, chart.Point{X: at, Y: change.Before}, chart.Point{X: at, Y: change.After})
	}
	level.Points = append(level.Points, chart.Point{X: end, Y: changes[len(changes)-1].After})
	for _, change := range slices.Backward(changes[max(0, len(changes)-mostLabelledSteps):]) {
		f.Add(chart.Rule{
			At: places[change.RunID] - 0.5, Vertical: true, Ink: verdictLooks[change.Verdict].Ink, Line: chart.Dashed,
			Label: stepLabel(change),
		})
	}
	f.Add(level)
	f.Legend = append(f.Legend, chart.Key{Label: "lasting level", Look: level.Look})
}

// stepLabel has the change, and below it the first things that changed with it.
func stepLabel(change judge.Change) string {
	var causes []string
	for _, difference := range change.Differences {
		if difference.Key != "engine_commit" {
			causes = append(causes, difference.String())
		}
	}
	label := render.Percent(change.ChangePct)
	if from, to, ok := strings.Cut(change.CommitRange, ".."); ok {
		label += " in " + render.ShortID(from) + ".." + render.ShortID(to)
	} else if len(causes) == 0 {
		causes = []string{render.Causes(change)}
	}
	if len(causes) > 2 {
		causes = []string{causes[0], fmt.Sprintf("and %d more", len(causes)-1)}
	}
	return lines(label, lines(causes...))
}

func dateTicks(points []judge.Observation) []chart.Tick {
	var earliest, latest time.Time
	for _, p := range points {
		if p.StartedAt != nil {
			earliest, latest = cmp.Or(earliest, *p.StartedAt), *p.StartedAt
		}
	}
	layout := time.DateOnly
	switch span := latest.Sub(earliest); {
	case span < 30*time.Minute:
		layout = time.TimeOnly
	case span < 5*24*time.Hour:
		layout = "Jan 2 15:04"
	}
	var ticks []chart.Tick
	for i := 0; i < len(points); i += int(math.Ceil(float64(len(points)) / 10)) {
		tick := chart.Tick{Value: float64(i), Label: render.ShortID(points[i].RunID)}
		if started := points[i].StartedAt; started != nil {
			tick.Label = started.Local().Format(layout)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

func (r *report) changeTable(history *judge.History) []block {
	changes := slices.DeleteFunc(slices.Clone(history.Changes), func(c judge.Change) bool { return r.point != "" && c.Label() != r.point })
	if len(changes) == 0 {
		return blocks(func(o *render.Output) { o.Line(render.Faint, "No lasting change in "+history.Ref+".") })
	}
	slices.SortStableFunc(changes, func(a, b judge.Change) int { return startOf(b).Compare(startOf(a)) })
	table := block{Block: render.Block{Table: &render.Table{Columns: []render.Column{
		{Title: "first run", Whole: true}, {Title: "started", Whole: true}, {Title: "workload", Whole: true}, {Title: "metric", Whole: true},
		{Title: "change", Right: true}, {Title: "level", Right: true}, {Title: "what changed there"},
	}}}, LeftOut: max(len(changes)-mostListedChanges, 0)}
	for _, c := range first(changes, mostListedChanges) {
		table.Links = append(table.Links, r.runLink(c.RunID))
		table.Table.Rows = append(table.Table.Rows, []render.Cell{
			{Text: render.ShortID(c.RunID)}, {Text: render.Timestamp(startOf(c))}, {Text: c.Label()}, {Text: c.Metric},
			{Text: render.Percent(c.ChangePct) + " " + string(c.Verdict), Style: verdictStyles[c.Verdict]},
			{Text: render.Number(c.Before) + " → " + render.Number(c.After)}, {Text: render.Causes(c)},
		})
	}
	return []block{{Block: render.Block{Heading: "Lasting changes in " + history.Ref}}, table}
}

func startOf(change judge.Change) time.Time { return *cmp.Or(change.StartedAt, &time.Time{}) }
