package tuning

import (
	"fmt"
	"time"

	"perfdb/internal/app/running"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/output/view"
)

// A Forecast is what a tuning will launch at most, and roughly how long that takes.
type Forecast struct {
	Metric    string  `json:"metric"`            // the metric to improve
	Reference string  `json:"reference"`         // the reference's values
	Setups    float64 `json:"setups"`            // the size of the product of the lists
	Refused   int     `json:"refused"`           // how many of those the server is known to refuse
	Whole     bool    `json:"tries_every_setup"` // the search tries every setup
	Search    int     `json:"search_launches"`   // the most launches of the search
	Final     int     `json:"final_launches"`    // the most launches that confirm its result
	Done      int     `json:"launches_done"`     // the launches that a resumed tuning has made
	Seconds   float64 `json:"estimated_s"`       // the seconds of the rest, without the time to start servers

	problem tuner.Problem
	launch  running.Forecast
}

// Forecast reads the dataset files, and contacts no server.
func (t *Tuning) Forecast() (Forecast, error) {
	launch, err := t.First.Forecast()
	if err != nil {
		return Forecast{}, err
	}
	p, split := t.Problem, t.Problem.Split()
	f := Forecast{
		Metric: p.Metric.Name, Reference: p.Label(p.Reference()), Setups: p.Size(), Refused: split.Refused,
		Whole: split.Whole, Search: split.Search, Final: split.Final, Done: len(t.Study.Launches()),
		problem: p, launch: launch,
	}
	f.Seconds = max(launch.Time, launch.SearchTime).Seconds() * float64(f.left())
	return f, nil
}

func (f Forecast) left() int { return max(0, f.Search+f.Final-f.Done) }

// View shows one launch, and then the whole.
func (f Forecast) View() view.Judged {
	launch := f.launch
	launch.Launches = 0 // counted below
	var out view.Blocks
	out.Heading("Each launch")
	out.Add(launch.View()...)
	out.Gap()
	out.Paragraph(view.Plain, view.TuningPlan(f.problem))
	out.Paragraph(view.Bold, fmt.Sprintf("At most %s to go: about %s, and the time to start the server for each.",
		view.Count(f.left(), "launch"), view.Span(time.Duration(min(f.Seconds, 1e9)*float64(time.Second)))))
	return view.Judged{JSON: f, Verdict: out, CSV: view.Data{
		Columns: []string{"metric", "reference", "setups", "search_launches", "final_launches", "estimated_s"},
		Rows:    [][]any{{f.Metric, f.Reference, f.Setups, f.Search, f.Final, f.Seconds}},
	}}
}
