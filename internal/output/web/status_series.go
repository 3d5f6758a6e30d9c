package web

import (
	"html/template"
	"net/url"
	"strings"
	"time"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// trendRuns is how many runs a series' chart has: two months of nights.
const trendRuns = 60

// A seriesCard is one series on the status page.
type seriesCard struct {
	view.StatusWords
	State       judge.State
	Name        string
	Key         string // stays the same from one refresh to the next
	RunID       string
	HistoryLink string
	RunsLink    string

	Chart   template.HTML
	Subject string // of the chart
	Value   string // of the run that decided the state
	Unit    string
	Limit   string

	Failure  *failure
	Unfolded bool
}

// A failure is where a series began to fail, and what to do about it.
type failure struct {
	Runs                    int
	LastGood, FirstBad      string
	CommitRange             string
	CompareLink             string
	Bisect, Accept, Explain string // commands
}

func newSeriesCard(s *judge.Status, now time.Time) seriesCard {
	card := seriesCard{
		StatusWords: view.WordsOfStatus(*s, now), State: s.State, Name: s.Name, Key: s.Series.String(), RunID: s.RunID,
		RunsLink: "/?" + url.Values{"name": {s.Name}}.Encode(),
	}
	history := url.Values{"ref": {s.Name}}
	if s.Name == "" {
		card.Name = view.ShortID(s.RunID)
		card.RunsLink = "/?name=" + s.RunID
		history.Set("ref", "name=")
	}
	trend := s.Trend(trendRuns)
	card.describe(trend)
	if len(trend.Runs) > 0 {
		card.Chart = trendChart(trend, s)
	}
	if s.ChangePct != nil {
		history.Set("metric", trend.Metric.Name)
		history.Set("point", trend.Workload.Label())
	}
	card.HistoryLink = "/history?" + history.Encode()
	if s.FirstBadRunID != nil {
		card.Failure = newFailure(s)
	}
	return card
}

func (c *seriesCard) describe(trend judge.Trend) {
	c.Value = view.Unknown
	for _, run := range trend.Runs {
		if run.Head.RunID != c.RunID {
			continue
		}
		c.Subject = trend.Metric.Label + " at " + trend.Workload.Label()
		if run.Value != nil {
			c.Value, c.Unit = view.Number(*run.Value), trend.Metric.Unit
		}
		c.Limit = limitText(run.Limit)
	}
}

func limitText(limit *judge.Limit) string {
	switch {
	case limit == nil:
		return "no limit yet"
	case limit.Min == nil:
		return "ceiling " + view.Number(limit.Value())
	}
	return "floor " + view.Number(limit.Value())
}

func newFailure(s *judge.Status) *failure {
	f := &failure{
		Runs: s.BadRuns - s.BeforeFirstBad, FirstBad: *s.FirstBadRunID, Bisect: s.BisectCommand, Accept: s.AcceptCommand(),
	}
	if s.LastGoodRunID != nil {
		f.LastGood = *s.LastGoodRunID
		f.CompareLink = refLink("", "/compare", f.LastGood, s.RunID).URL
	}
	if s.CommitRange != nil {
		f.CommitRange = *s.CommitRange
	}
	if s.Name != "" {
		f.Explain = command("check", s.RunID, "--against", s.Name)
	}
	return f
}

// runTip says what a run of a trend measured, and how the gate took it.
func runTip(metric schema.Metric, run judge.TrendRun) string {
	verdict := string(run.State)
	if run.Accepted {
		verdict = "accepted"
	}
	value := "not measured"
	if run.Value != nil {
		value = strings.TrimSpace(view.Number(*run.Value) + " " + metric.Unit)
	}
	return view.JoinKnown(", ", value, verdict, view.Started(run.Head))
}
