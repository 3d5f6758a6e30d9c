package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A sample is the latencies of one run's requests at one workload, over all its repeats.
type sample struct {
	chart.Key
	*setup
	workload          string
	ttft, tpot, worst *ranking
	byTurn, byLength  breakdown
}

func newSample(key chart.Key, s *setup, workload string) *sample {
	return &sample{
		Key: key, setup: s, workload: workload, byTurn: breakdown{}, byLength: breakdown{},
		ttft: newRanking(everyPercentile...), tpot: newRanking(everyPercentile...), worst: newRanking(everyPercentile...),
	}
}

// everyPercentile is 0 to 100.
var everyPercentile = func() (all []float64) {
	for p := range 101 {
		all = append(all, float64(p))
	}
	return all
}()

// requestSections reads the detail tables, for a report on a few setups. Only one run has a timeline.
func requestSections(
	ctx context.Context, reader warehouse.Reader, setups setupList, point string, oneRun bool,
) []*section {
	if !setups.areFew() {
		return nil
	}
	distributions := &section{ID: "requests", Title: "Distributions"}
	samples := chooseSamples(setups, point)
	var line *timeline
	if oneRun {
		line = newTimeline(setups[0].newest(), point)
	}
	for _, s := range setups {
		if err := readDetails(ctx, reader, s, samples, line); err != nil {
			warning := fmt.Sprintf("the requests of %s are left out: %v", s.label, err)
			distributions.warnings = append(distributions.warnings, warning)
			samples = slices.DeleteFunc(samples, func(sample *sample) bool { return sample.setup == s })
			line = nil
		}
	}
	distributions.Figures = append(breakdownFigures(samples), distributionFigures(samples)...)
	if all := len(setups[0].profiles); len(setups) == 1 && len(samples) == chart.SeriesCount && all > len(samples) {
		note := fmt.Sprintf("This shows %d of %d points; the run's page in perfdb serve has each.", len(samples), all)
		distributions.Notes = []string{note}
	}
	if line == nil {
		return []*section{distributions}
	}
	figures := line.figures()
	for _, f := range figures {
		f.describe(subjectOf(setups[0]), setups[0].label)
	}
	return []*section{distributions, {ID: "timeline", Title: "Timeline", Figures: figures}}
}

// ShowsRequests reports whether the document has charts of single requests.
func (d *Document) ShowsRequests() bool {
	return slices.ContainsFunc(d.Sections, func(s *section) bool { return s.ID == "requests" || s.ID == "timeline" })
}

// chooseSamples takes a lone setup's workloads, or else the heaviest that most setups share.
func chooseSamples(setups []*setup, point string) (samples []*sample) {
	var labels []string
	sharedBy := map[string][]*setup{}
	for _, s := range setups {
		for _, profile := range s.profiles {
			label, row := profile.Label(), profile.Newest()
			measured := row.RunID == s.newest()[0].RunID && row.Status == schema.StatusOK
			if !measured || point != "" && label != point || slices.Contains(sharedBy[label], s) {
				continue
			}
			sharedBy[label] = append(sharedBy[label], s)
			if len(sharedBy[label]) == 1 {
				labels = append(labels, label)
			}
		}
	}
	if len(setups) == 1 {
		for i, label := range spread(labels, chart.SeriesCount) {
			key := chart.Key{Label: label, Look: setups[0].nthLook(i)}
			samples = append(samples, newSample(key, setups[0], label))
		}
		return samples
	}
	chosen := ""
	for _, label := range labels {
		if len(sharedBy[label]) >= len(sharedBy[chosen]) {
			chosen = label
		}
	}
	for _, s := range sharedBy[chosen] {
		samples = append(samples, newSample(chart.Key{Label: s.brief, Look: s.look}, s, chosen))
	}
	return samples
}

// readDetails fills a setup's samples, and the timeline if there is one, from its newest run.
// It goes through the requests twice, so that it need not hold them.
func readDetails(ctx context.Context, reader warehouse.Reader, s *setup, samples []*sample, line *timeline) error {
	run := s.newest()
	byPoint := samplesByPoint(s, samples)
	if len(byPoint) == 0 && line == nil {
		return nil
	}
	var counts [2]int
	scan := func(count *int, onTimeline func(*timeline, *schema.Request)) error {
		return reader.ScanRequests(ctx, run[0].RunID, func(requests ...schema.Request) error {
			*count += len(requests)
			for i := range requests {
				if sample := byPoint[requests[i].Point]; sample != nil {
					sample.add(&requests[i])
				}
				if line != nil {
					onTimeline(line, &requests[i])
				}
			}
			return ctx.Err()
		})
	}
	if err := scan(&counts[0], (*timeline).extend); err != nil {
		return err
	}
	for _, sample := range samples {
		if sample.setup == s {
			sample.beginSecondPass()
		}
	}
	if line != nil {
		if err := reader.ScanSamples(ctx, run[0].RunID, line.addSamples); err != nil {
			return err
		}
		line.layOut()
	}
	if err := scan(&counts[1], (*timeline).count); err != nil {
		return err
	}
	if counts[0] != counts[1] {
		return errors.New("they changed while they were read")
	}
	return nil
}

// samplesByPoint finds the sample, if any, of each point of a setup's newest run.
func samplesByPoint(s *setup, samples []*sample) map[int]*sample {
	byPoint := map[int]*sample{}
	for _, sample := range samples {
		workloadID := "" // two workloads may have one label, and are never pooled
		for _, row := range s.newest() {
			matches := row.WorkloadID == workloadID || workloadID == "" && row.Label() == sample.workload
			if sample.setup == s && matches {
				byPoint[row.Point] = sample
				workloadID = row.WorkloadID
			}
		}
	}
	return byPoint
}

func (s *sample) add(request *schema.Request) {
	if request.Status == schema.StatusFailed {
		return
	}
	rank := func(r *ranking, value *float64) {
		if value != nil {
			r.add(*value)
		}
	}
	rank(s.ttft, request.TTFT)
	rank(s.tpot, request.TPOT)
	rank(s.worst, request.ITLMax)
	s.addToBreakdowns(request)
}

func (s *sample) beginSecondPass() {
	s.ttft.beginSecondPass()
	s.tpot.beginSecondPass()
	s.worst.beginSecondPass()
	s.byTurn.beginSecondPass()
	s.byLength.beginSecondPass()
}

// A distribution is a chart of one latency of each request.
type distribution struct {
	name, title, label string
	values             func(*sample) *ranking
}

var distributionCharts = []distribution{
	{"ttft", "Time to first token", "TTFT", func(s *sample) *ranking { return s.ttft }},
	{"tpot", "Time per output token: each request's mean", "TPOT", func(s *sample) *ranking { return s.tpot }},
	{"itl", "Each request's longest gap between tokens", "longest gap", func(s *sample) *ranking { return s.worst }},
}

func distributionFigures(samples []*sample) (figures []*figure) {
	for _, d := range distributionCharts {
		if f := d.figure(samples); f != nil {
			figures = append(figures, f)
		}
	}
	return figures
}

var markedPercentiles = []float64{1, 10, 25, 50, 75, 90, 95, 99}

// figure is nil where no sample has the latency.
func (d distribution) figure(samples []*sample) *figure {
	f := &figure{Name: d.name, Chart: chart.Chart{
		Title: d.title, Height: 280,
		X: chart.Axis{Label: d.label + " (ms)", Scale: chart.Linear},
		Y: chart.Axis{Label: "requests at or below it (%)"},
	}}
	var ends []float64
	var shown []*sample
	for _, s := range samples {
		ranked := d.values(s)
		if ranked.count < 2 {
			continue
		}
		values := ranked.values()
		curve := chart.Curve{Look: s.Look}
		curve.Shape = chart.NoShape
		for i, p := range everyPercentile {
			point := chart.Point{X: values[i], Y: p}
			if slices.Contains(markedPercentiles, p) {
				point.Tip = lines(s.Label, fmt.Sprintf("%s p%.0f: %s", d.label, p, view.Millis(&point.X)),
					"of "+view.Count(ranked.count, "request"))
			}
			curve.Points = append(curve.Points, point)
		}
		median := chart.Curve{Look: s.Look, Points: []chart.Point{curve.Points[50]}}
		curve.Points[50].Tip = ""
		f.Add(curve, median)
		f.Legend = append(f.Legend, s.Key)
		ends = append(ends, values[0], values[100])
		shown = append(shown, s)
	}
	if len(shown) == 0 {
		return nil
	}
	f.describeSamples(shown)
	if isWideRange(ends) {
		f.X = chart.Axis{Label: d.label + " (ms, log scale)", Scale: chart.Log}
	}
	return f
}

func (f *figure) describeSamples(shown []*sample) {
	var setups []*setup
	for _, s := range shown {
		if !slices.Contains(setups, s.setup) {
			setups = append(setups, s.setup)
		}
	}
	which := "the newest run at " + shown[0].workload
	if shown[0].Label == shown[0].workload {
		which = shown[0].label
	}
	f.describe(subjectOf(setups...), which)
}
