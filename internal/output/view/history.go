package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"perfdb/internal/judge"
)

// More series than this get a line each in place of a chart.
const mostCharts = 4

// Only so many of the newest spikes and episodes are listed.
const mostApart = 6

// History says which series fail now, and then shows each as a chart, and its
// lasting changes with what else changed there. The charts fit so many columns; 0 is any number.
func History(h *judge.History, columns int) Judged {
	out := FailingSeries(h)
	if len(h.Series) > mostCharts {
		out.Table(sparklineTable(h))
		out.Gap()
		out.Add(lastingChanges(h.Changes, func(s judge.Subject) string { return SubjectLabel(h, s) })...)
		for _, episode := range h.Episodes[max(0, len(h.Episodes)-mostApart):] {
			out.Paragraph(Faint, SubjectLabel(h, episode.Subject)+": "+EpisodeText(episode))
		}
	} else {
		for i, series := range h.Series {
			if i > 0 {
				out.Gap()
			}
			out.Add(seriesChart(h, series, columns)...)
		}
	}
	return Judged{JSON: h, CSV: historyData(h), Evidence: out, Remarks: h.Remarks}
}

// FailingSeries says of each series whose newest runs fail the gate how, and since when.
func FailingSeries(h *judge.History) Blocks {
	var out Blocks
	for _, s := range h.Failing {
		out.Paragraph(Bad, "✗ "+FailingText(h, s))
	}
	if len(out) > 0 {
		out.Gap()
	}
	return out
}

// FailingText is the sentence of FailingSeries for one of them.
func FailingText(h *judge.History, s judge.Status) string {
	runs := "newest run of " + h.Title(s.Series) + " fails"
	if s.BadRuns > 1 {
		runs = fmt.Sprintf("last %d runs of %s fail", s.BadRuns, h.Title(s.Series))
	}
	var change, lastGood, commits string
	if s.ChangePct != nil {
		change = statusChange(s) + " at " + *s.Workload
	}
	if s.LastGoodRunID != nil {
		lastGood = "the last good run is " + ShortID(*s.LastGoodRunID)
	}
	if s.CommitRange != nil {
		commits = "commits " + shortRange(s.CommitRange)
	}
	return "The " + runs + " the gate: " + JoinKnown("; ", change, statusDetail(s), lastGood, commits) + "."
}

// SubjectLabel names one line of a history among its others.
func SubjectLabel(h *judge.History, s judge.Subject) string {
	label := s.Metric + " " + s.Label()
	return JoinKnown(": ", h.Label(s.Key), label)
}

// EpisodeText says how far and for how long a series left its level.
func EpisodeText(e judge.Episode) string {
	return fmt.Sprintf("an episode, not a lasting change: %s for %s from %s (%s; %s), back at %s",
		Percent(e.ChangePct), Count(e.Runs, "run"), ShortID(e.RunID), dayOf(e.StartedAt, e.DateGuessed),
		Causes(e.Change), ShortID(e.BackRunID))
}

func historyData(h *judge.History) Data {
	var rows [][]any
	for _, series := range h.Series {
		changes := map[string]*float64{}
		for _, change := range h.ChangesIn(series) {
			changes[change.RunID] = &change.ChangePct
		}
		for _, p := range series.Points {
			rows = append(rows, withWorkload(series.Workload,
				series.Metric, p.RunID, orNull(p.StartedAt), orNull(p.EngineCommit), p.Value, p.Spike,
				changes[p.RunID], p.InEpisode, series.Name, series.Engine, series.Model, series.GPU, series.GPUCount))
		}
	}
	keys := []string{
		"metric", "run_id", "started_at", "engine_commit", "value", "spike", "change_pct", "episode",
		"name", "engine", "model", "gpu", "gpu_count",
	}
	return Data{slices.Concat(workloadKeys, keys), rows}
}

func seriesChart(h *judge.History, s judge.Series, columns int) Blocks {
	var out Blocks
	changes := h.ChangesIn(s)
	newest := s.Points[len(s.Points)-1]
	out.Paragraph(Bold, fmt.Sprintf("%s at %s: %s of %s, the newest %s",
		s.Metric, s.Label(), Count(len(s.Points), "run"), h.Title(s.Key), Number(newest.Value)))
	out.Code("", chart(s.Points, changes, columns))
	out.Gap()
	out.Add(lastingChanges(changes, nil)...)
	episodes := h.EpisodesIn(s)
	for _, episode := range episodes[max(0, len(episodes)-mostApart):] {
		out.Paragraph(Faint, "× "+EpisodeText(episode))
	}
	var spikes []string
	for _, p := range s.Points[:len(s.Points)-1] { // of the newest it is too early to say
		if p.Spike && !p.InEpisode {
			spikes = append(spikes, ShortID(p.RunID)+" ("+Number(p.Value)+")")
		}
	}
	if len(spikes) > 0 {
		spikes = spikes[max(0, len(spikes)-mostApart):]
		out.Paragraph(Faint, "× a single spike, not a change: "+strings.Join(spikes, ", "))
	}
	return append(out, SeriesDoubt(s, changes)...)
}

// SeriesDoubt says what a series with these lasting changes is too short to show, if anything.
func SeriesDoubt(s judge.Series, changes []judge.Change) Blocks {
	var out Blocks
	if s.Points[len(s.Points)-1].Spike {
		out.Paragraph(Doubtful,
			"The newest run stands apart from those before it; another will tell whether that lasts.")
	} else if len(changes) == 0 && len(s.Points) < 10 {
		out.Paragraph(Faint, "So few runs show only large changes; perfdb compare tests two setups.")
	}
	return out
}

// lastingChanges lists the changes of one series or, given a label for each, of several.
func lastingChanges(changes []judge.Change, label func(judge.Subject) string) Blocks {
	var out Blocks
	if len(changes) == 0 {
		out.Line(Plain, "No lasting change.")
		return out
	}
	place := []Column{{Title: "series"}, {Title: "first run", Whole: true}, {Title: "started", Whole: true}}
	table := ChangeTable(changes, place, func(c judge.Change) []string {
		name := ""
		if label != nil {
			name = label(c.Subject)
		}
		return []string{name, "▲ " + ShortID(c.RunID), dayOf(c.StartedAt, c.DateGuessed)}
	})
	const series, level = 0, 4 // a terminal has room for one of these columns
	if label != nil {
		table.deleteColumn(level)
	} else {
		table.deleteColumn(series)
	}
	table.DropEmptyColumns()
	out.Table(table)
	return out
}

// ChangeTable has a row for each lasting change, which starts with the columns that say where it is.
func ChangeTable(changes []judge.Change, place []Column, placeOf func(judge.Change) []string) Table {
	table := Table{Columns: slices.Concat(place, []Column{
		{Title: "change", Right: true}, {Title: "level", Right: true}, {Title: "what changed there"},
	})}
	for i, c := range changes {
		change := Percent(c.ChangePct) + " " + string(c.Verdict)
		table.Add(append(placeOf(c), change, Number(c.Before)+" → "+Number(c.After), Causes(c))...)
		table.Rows[i][len(place)].Style = verdictStyles[c.Verdict]
	}
	return table
}

func dayOf(t *time.Time, guessed bool) string {
	if t == nil {
		return Unknown
	}
	return MarkGuessed(t.Local().Format(time.DateOnly), guessed)
}

// Causes says what else changed at a lasting change.
func Causes(c judge.Change) string {
	var parts []string
	if c.CommitRange != "" {
		from, to, _ := strings.Cut(c.CommitRange, "..")
		parts = append(parts, "commits "+from[:min(len(from), 12)]+".."+to[:min(len(to), 12)])
	}
	for _, difference := range judge.OnceEach(c.Differences) {
		if difference.Key != "engine_commit" || c.CommitRange == "" {
			parts = append(parts, difference.String())
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing that was recorded")
}

// valueRange leaves out spikes and episodes, which would flatten the rest, and spans at
// least 2%, so that a flat series looks flat.
func valueRange(points []judge.Observation) (low, high float64) {
	low, high = math.Inf(1), 0
	for _, p := range points {
		if !p.Apart() {
			low, high = min(low, p.Value), max(high, p.Value)
		}
	}
	middle := (low + high) / 2
	return min(low, 0.99*middle), max(high, 1.01*middle)
}

// band places a value in one of n bands, from 0 at the bottom.
func band(value, low, high float64, n int) int {
	return int(math.Round(min(max((value-low)/(high-low), 0), 1) * float64(n-1)))
}

// chart plots runs evenly from left to right, with a mark on the axis at each change.
func chart(points []judge.Observation, changes []judge.Change, columns int) string {
	const height, widest, narrowest, spacing = 9, 84, 24, 4
	low, high := valueRange(points)
	ticks := map[int]string{0: Number(high), height / 2: Number((low + high) / 2), height - 1: Number(low)}
	margin := max(len(ticks[0]), len(ticks[height-1]))
	width := min(widest, spacing*len(points))
	if columns > 0 {
		const edge = 3
		width = min(width, columns-margin-edge)
	}
	width = max(width, narrowest)
	canvas := make([][]rune, height)
	for y := range canvas {
		canvas[y] = []rune(strings.Repeat(" ", width))
	}
	axis := []rune(strings.Repeat("─", width))
	for i, p := range points {
		x, mark := i*(width-1)/max(len(points)-1, 1), '•'
		if len(points) <= width {
			x = i * ((width - 1) / max(len(points)-1, 1))
		}
		if p.Apart() {
			mark = '×'
		}
		canvas[height-1-band(p.Value, low, high, height)][x] = mark
		if slices.ContainsFunc(changes, func(c judge.Change) bool { return c.RunID == p.RunID }) {
			axis[x] = '▲'
		}
		if i == len(points)-1 {
			axis = axis[:max(x+1, min(narrowest, width))]
		}
	}
	var lines []string
	for y, row := range canvas {
		edge := "│"
		if ticks[y] != "" {
			edge = "┤"
		}
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%*s %s %s", margin, ticks[y], edge, string(row)), " "))
	}
	oldest, newest := points[0], points[len(points)-1]
	first, last := dayOf(oldest.StartedAt, oldest.DateGuessed), dayOf(newest.StartedAt, newest.DateGuessed)
	return strings.Join(append(lines, fmt.Sprintf("%*s └─%s", margin, "", string(axis)),
		fmt.Sprintf("%*s   %-*s%s", margin, "", len(axis)-len(time.DateOnly), first, last)), "\n")
}

func sparklineTable(h *judge.History) Table {
	const width = 40
	bars := []rune("▁▂▃▄▅▆▇█")
	table := Table{Columns: []Column{
		{Title: "series"}, {Title: "workload"}, {Title: "metric", Whole: true}, {Title: "runs", Right: true},
		{Title: fmt.Sprintf("the last %d at most", width), Whole: true}, {Title: "newest", Right: true},
	}}
	for _, s := range h.Series {
		recent := s.Points[max(0, len(s.Points)-width):]
		low, high := valueRange(recent)
		var line []rune
		for _, p := range recent {
			line = append(line, bars[band(p.Value, low, high, len(bars))])
		}
		table.Add(h.Label(s.Key), s.Label(), s.Metric, fmt.Sprint(len(s.Points)), string(line),
			Number(recent[len(recent)-1].Value))
	}
	table.DropEmptyColumns()
	table.blankRepeats(0)
	return table
}
