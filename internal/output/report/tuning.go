package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

const mostTunings = 3

// addTunings draws the newest searches of which several launches are selected. Each is drawn whole.
func (d *Document) addTunings(
	ctx context.Context, reader warehouse.Reader, runs [][]schema.Result, setups setupList, o Options,
) {
	studies := view.Grouped(runs, func(run []schema.Result) string { return run[0].StudyID })
	shown := 0
	for _, selected := range slices.Backward(studies) {
		if selected[0][0].StudyID == "" || len(selected) < 2 || shown == mostTunings || o.Specs.Tuning == nil {
			continue
		}
		result, err := readTuning(ctx, reader, selected[0][0].StudyID, o.Specs)
		if err != nil {
			d.warn("a tuning is not drawn: " + err.Error())
		}
		if result == nil {
			continue
		}
		shown++
		d.Findings = append(d.Findings, view.TuningFinding(result))
		d.add(tuningSection(result, newSubject(setupsOf(selected)...), shown, trialMarks{setups, o.RunPath}))
	}
}

// readTuning returns nil for a study of another kind.
func readTuning(ctx context.Context, reader warehouse.Reader, studyID string, specs Specs) (*tuner.Result, error) {
	selection, err := reader.Select(ctx, "study_id="+studyID)
	if err != nil {
		return nil, err
	}
	runs := selection.Runs()
	problem, isTuning := specs.Tuning(selection.Newest()[0])
	if !isTuning {
		return nil, nil
	}
	launches, err := problem.ReadAll(runs)
	if err != nil || len(launches) == 0 {
		return nil, err
	}
	return judging.Tuning(ctx, reader, problem, launches)
}

func tuningSection(r *tuner.Result, about subject, number int, marks trialMarks) *section {
	s := &section{ID: "tuning", Title: "Tuning", doubts: r.Ranked()}
	s.Above = blocks(view.TuningCommands(r))
	s.Figures = []*figure{searchFigure(r, marks)}
	for _, flag := range r.Problem.Flags {
		if len(flag.Values) > 1 && r.Problem.Size() > 2 {
			s.Figures = append(s.Figures, flagFigure(r, flag, marks))
		}
	}
	for _, f := range s.Figures {
		f.describe(about, f.Subtitle)
	}
	s.Below = blocks(view.Effects(r))
	table := blocks(view.Blocks{{Kind: view.KindTable, Table: view.Trials(r)}})
	for _, trial := range r.Trials {
		table[0].Links = append(table[0].Links, marks.runPath.link(trial.RunID))
	}
	s.Folds = []fold{{Title: "Every launch", Detail: view.Count(r.Launches, "launch"), Blocks: table}}
	if number > 1 {
		s.ID += "-" + strconv.Itoa(number)
		s.Title += " " + view.ShortID(r.StudyID)
		for _, f := range s.Figures {
			f.Name = s.ID + "-" + f.Name
		}
	}
	return s
}

// searchFigure has the launches in their order.
func searchFigure(r *tuner.Result, marks trialMarks) *figure {
	metric := r.Problem.Metric
	f := &figure{Name: "search", Wide: true, Chart: chart.Chart{
		Title: "The search", Subtitle: "only the final launches give the gain", Height: 320,
		X: chart.Axis{Label: "launch", Scale: chart.Tight},
		Y: chart.Axis{Label: axisLabel(metric), Scale: chart.Roomy},
	}}
	for n := 1; n <= r.Launches; n += r.Launches/16 + 1 {
		f.X.Ticks = append(f.X.Ticks, chart.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	best := chart.Curve{Look: chart.Look{Ink: chart.Muted, Line: chart.Thin, Shape: chart.NoShape}}
	better, from := math.Max, 0
	if !metric.HigherIsBetter {
		better = math.Min
	}
	for i, trial := range r.Trials {
		if i+1 == r.Launches || r.Trials[i+1].Stage != trial.Stage {
			f.Add(chart.Stretch{From: float64(from) + 0.5, To: float64(i) + 1.5, Label: trial.Stage})
			from = i + 1
		}
		if trial.Value == nil || trial.Stage != schema.StageSearch {
			continue
		}
		at := chart.Point{X: float64(i + 1), Y: *trial.Value}
		if len(best.Points) > 0 {
			before := best.Points[len(best.Points)-1].Y
			best.Points = append(best.Points, chart.Point{X: at.X, Y: before})
			at.Y = better(at.Y, before)
		}
		best.Points = append(best.Points, at)
	}
	marks.add(f, r, func(launch int) float64 { return float64(launch + 1) })
	if len(best.Points) > 1 {
		f.Layers = slices.Insert(f.Layers, 0, chart.Layer(best))
		f.Legend = append(f.Legend, chart.Key{Label: "best reading so far", Look: best.Look})
	}
	return f
}

// flagFigure has the launches by one flag's value.
func flagFigure(r *tuner.Result, flag tuner.Flag, marks trialMarks) *figure {
	values := flag.Sorted()
	names := slices.Clone(values)
	if empty := slices.Index(names, ""); empty >= 0 {
		names[empty] = "''"
	}
	f := &figure{Name: "flag", Chart: chart.Chart{
		Title: "By " + flag.Name, Subtitle: "the other flags vary too", Height: 220,
		X: chart.Axis{Label: flag.Name, Names: names},
		Y: chart.Axis{Label: r.Problem.Metric.Unit, Scale: chart.Roomy},
	}}
	marks.add(f, r, func(launch int) float64 {
		aside := 0.4 * (float64(launch)/float64(r.Launches) - 0.5) // so that like launches do not hide each other
		return float64(slices.Index(values, r.Trials[launch].Values[flag.Name])) + aside
	})
	return f
}

// trialMarks draw the launches of a tuning, those of the two finalists in their setups' colours.
type trialMarks struct {
	setups  setupList
	runPath RunPath
}

// add marks each launch by its role. One that failed lies on the axis.
func (m trialMarks) add(f *figure, r *tuner.Result, x func(launch int) float64) {
	marks := func(ink chart.Ink, shape chart.Shape, hollow bool) *chart.Curve {
		return &chart.Curve{Look: chart.Look{Ink: ink, Line: chart.NoLine, Shape: shape, Hollow: hollow}}
	}
	others, failed := marks(chart.Faint, chart.Circle, false), marks(chart.Bad, chart.Triangle, true)
	reference, challenger := marks(chart.Series(1), chart.Square, false), marks(chart.Series(0), chart.Diamond, false)
	for i, trial := range r.Trials {
		point := chart.Point{X: x(i)}
		outcome := trial.Failure
		if trial.Value != nil {
			point.Y = *trial.Value
			outcome = reading(r.Problem.Metric, point.Y)
		}
		point.Tip = lines(outcome, r.Problem.Label(trial.Setup), fmt.Sprintf("launch %d, %s", i+1, trial.Stage))
		point.Link = m.runPath.link(trial.RunID)
		series := others
		switch {
		case trial.Value == nil:
			series = failed
		case trial.Is(&r.Reference):
			series = reference
		case trial.Is(r.Challenger):
			series = challenger
		}
		if own := m.setups.ofRun(trial.RunID); own != nil && (series == reference || series == challenger) {
			series.Ink = own.look.Ink
		}
		series.Points = append(series.Points, point)
	}
	role := "challenger"
	if r.Finished && r.Winner.Is(r.Challenger) {
		role = "winner"
	}
	labels := []string{"other setups", "failed", "reference", role}
	for i, series := range []*chart.Curve{others, failed, reference, challenger} {
		if len(series.Points) > 0 {
			f.Add(*series)
			f.Legend = append(f.Legend, chart.Key{Label: labels[i], Look: series.Look})
		}
	}
}
