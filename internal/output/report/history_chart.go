package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/internal/text/few"
	"perfdb/schema"
)

const (
	mostHistoryMarks  = 150
	mostLabelledSteps = 12
)

// historyFigure spaces the runs evenly, since they come in bursts and some have no date.
// The runs alone have a setup's colour.
func historyFigure(
	series judge.Series, changes []judge.Change, baseline *judge.Baseline, ink chart.Ink, runPath RunPath,
) *figure {
	metric := metricNamed(series.Metric)
	f := &figure{Name: "history", Wide: len(series.Points) > 20 || len(changes) > 0, Chart: chart.Chart{
		Title: capitalized(metric.Label) + " at " + series.Label(), Height: 300,
		X: chart.Axis{Label: timeAxisLabel(series.Points), Scale: chart.Tight, Ticks: dateTicks(series.Points)},
		Y: chart.Axis{Label: axisLabel(metric), Scale: chart.Loose},
	}}
	runs := chart.Curve{Look: chart.Look{Ink: ink, Line: chart.Thin}}
	spikeLook := chart.Look{Ink: chart.Text, Line: chart.NoLine, Shape: chart.Diamond, Hollow: true}
	spikes := chart.Curve{Look: spikeLook}
	open := chart.Curve{Look: chart.Look{Ink: chart.Text, Line: chart.NoLine, Shape: chart.Diamond}}
	f.Legend = []chart.Key{{Label: "run", Look: runs.Look}}
	places := map[string]float64{}
	changeAt := map[string]judge.Change{}
	for _, change := range changes {
		changeAt[change.RunID] = change
	}
	stride := len(series.Points)/mostHistoryMarks + 1
	for i, observation := range series.Points {
		point := chart.Point{X: float64(i), Y: observation.Value}
		change, changed := changeAt[observation.RunID]
		places[observation.RunID] = point.X
		onStride := (len(series.Points)-1-i)%stride == 0
		isOpen := observation.Spike && i == len(series.Points)-1 // no later run has told yet
		if onStride || observation.Spike || changed && len(changes) <= mostListedChanges {
			point.Tip = observationTip(metric, observation, change, isOpen)
			point.Link = runPath.link(observation.RunID)
		}
		if isOpen {
			open.Points = append(open.Points, point)
			point.Hint = chart.Hint{}
		} else if observation.Spike {
			spikes.Points = append(spikes.Points, point)
			point.Hint = chart.Hint{}
		}
		runs.Points = append(runs.Points, point)
	}
	spikes.Points = spread(spikes.Points, mostListedChanges)
	end := float64(len(series.Points)) - 0.5
	f.Add(chart.Stretch{From: -0.5, To: end})
	addLimit(f, series, baseline, end)
	addSteps(f, changes, places, end)
	f.Add(runs, spikes, open)
	if len(open.Points) > 0 {
		f.Legend = append(f.Legend, chart.Key{Label: "newest, too early to tell", Look: open.Look})
	}
	if len(spikes.Points) > 0 {
		f.Legend = append(f.Legend, chart.Key{Label: "spike", Look: spikes.Look})
	}
	return f
}

func observationTip(metric schema.Metric, o judge.Observation, change judge.Change, isOpen bool) string {
	tip := lines(reading(metric, o.Value), "run "+view.ShortID(o.RunID))
	if o.StartedAt != nil {
		tip += ", " + view.MarkGuessed(view.Timestamp(*o.StartedAt), o.DateGuessed)
	}
	if o.EngineCommit != nil {
		tip = lines(tip, "commit "+view.ShortID(*o.EngineCommit))
	}
	if isOpen {
		return lines(tip, "it stands apart; another run will tell whether that lasts")
	}
	if o.Spike {
		return lines(tip, "a single spike, not a change")
	}
	if change.RunID != "" {
		return lines(tip, "a lasting change of "+view.Percent(change.ChangePct)+", "+string(change.Verdict),
			"what changed: "+view.Causes(change))
	}
	return tip
}

// addLimit shades from the baseline's centre to its limit.
func addLimit(f *figure, series judge.Series, baseline *judge.Baseline, end float64) {
	if baseline == nil {
		return
	}
	i := slices.IndexFunc(baseline.Limits, func(l judge.Limit) bool {
		return l.WorkloadID == series.WorkloadID && l.Metric == series.Metric
	})
	if i < 0 {
		return
	}
	const from = -0.5
	limit := baseline.Limits[i]
	edge := limit.Value()
	word := "floor"
	if limit.Min == nil {
		word = "ceiling"
	}
	label := fmt.Sprintf("today's baseline: %s, %s %s", view.Number(limit.Center), word, view.Number(edge))
	if limit.Provisional {
		label += " (provisional)"
	}
	line := chart.Curve{
		Look:   chart.Look{Ink: chart.Muted, Line: chart.Dashed, Shape: chart.NoShape},
		Points: []chart.Point{{X: from, Y: edge}, {X: end, Y: edge}},
	}
	f.Add(chart.Band{X0: from, X1: end, Y0: limit.Center, Y1: edge, Ink: line.Ink}, line)
	band := chart.Look{Ink: line.Ink, Line: chart.Glow, Shape: chart.NoShape}
	f.Legend = append(f.Legend, chart.Key{Label: label, Look: band})
}

// addSteps draws the level between the changes, and labels the newest of them.
func addSteps(f *figure, changes []judge.Change, places map[string]float64, end float64) {
	if len(changes) == 0 {
		return
	}
	level := chart.Curve{
		Look:   chart.Look{Ink: chart.Text, Line: chart.Thin, Shape: chart.NoShape},
		Points: []chart.Point{{X: -0.5, Y: changes[0].Before}},
	}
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
	label := view.Percent(change.ChangePct)
	if from, to, ok := strings.Cut(change.CommitRange, ".."); ok {
		label += " in " + view.ShortID(from) + ".." + view.ShortID(to)
	} else if len(causes) == 0 {
		causes = []string{view.Causes(change)}
	}
	return lines(label, few.Joined(causes, 1, "\n"))
}

// timeAxisLabel names the zone of the ticks.
func timeAxisLabel(points []judge.Observation) string {
	for _, p := range slices.Backward(points) {
		if p.StartedAt != nil {
			return "runs by start time (" + p.StartedAt.Local().Format("MST") + "), evenly spaced"
		}
	}
	return "runs by start time, evenly spaced"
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
	case span < 11*24*time.Hour:
		layout = "Jan 2 15:04"
	}
	var ticks []chart.Tick
	for i := 0; i < len(points); i += int(math.Ceil(float64(len(points)) / 10)) {
		tick := chart.Tick{Value: float64(i), Label: view.ShortID(points[i].RunID)}
		if started := points[i].StartedAt; started != nil {
			tick.Label = view.MarkGuessed(started.Local().Format(layout), points[i].DateGuessed)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}
