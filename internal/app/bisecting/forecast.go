package bisecting

import (
	"fmt"
	"slices"
	"time"

	"perfdb/internal/judge/bisect"
	"perfdb/internal/output/view"
	"perfdb/internal/text/secret"
)

// A Forecast is what a bisection is likely to take.
type Forecast struct {
	Good     string  `json:"good"`        // the commit that is fast
	Bad      string  `json:"bad"`         // the commit that is slow
	Commits  int     `json:"commits"`     // the number of commits to search
	Launches int     `json:"launches"`    // the launches to expect, where the drop is three times the noise
	Budget   int     `json:"budget"`      // the most launches
	Seconds  float64 `json:"estimated_s"` // the seconds of the expected launches, without the time to start servers

	history History
	launch  view.Blocks
	start   string
}

// Forecast reads the dataset files, and starts nothing.
func (b *Bisection) Forecast() (Forecast, error) {
	one, err := b.First.Forecast()
	if err != nil {
		return Forecast{}, err
	}
	one.Launches = 0 // the search says how many
	last := len(b.Commits) - 1
	launches := min(bisect.UsualLaunches(last), b.budget)
	return Forecast{
		Good: b.Commits[0].ID, Bad: b.Commits[last].ID, Commits: last, Launches: launches, Budget: b.budget,
		Seconds: one.Time.Seconds() * float64(launches),
		history: b.History, launch: one.View(), start: b.First.Trials[0].Start,
	}, nil
}

// View gives one launch's points, and then the search.
func (f Forecast) View() view.Blocks {
	out := slices.Clone(f.launch)
	out.Gap()
	out.Paragraph(view.Bold, fmt.Sprintf("Searching %s takes about %d such launches, and at most %d: about %s, "+
		"and the time to start each server.", f.history.span(0, f.Commits), f.Launches, f.Budget,
		view.Span(time.Duration(f.Seconds*float64(time.Second)))))
	if f.start != "" {
		out.Paragraph(view.Plain, "The first starts with:")
		out.Code("sh", secret.Redact(f.start))
	}
	return out
}

// Records gives the forecast as one row, for CSV.
func (f Forecast) Records() (columns []string, rows [][]any) {
	return []string{"good", "bad", "commits", "launches", "budget", "estimated_s"},
		[][]any{{f.Good, f.Bad, f.Commits, f.Launches, f.Budget, f.Seconds}}
}
