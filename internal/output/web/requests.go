package web

import (
	"fmt"
	"slices"

	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A sample is the latencies of one run's requests at one workload, over all its repeats.
type sample struct {
	chart.Key
	*setup
	workload          string
	ttft, tpot, worst []float64
}

// addRequestSections reads the detail tables, for a report on a few setups.
func (r *report) addRequestSections() {
	setups := r.current()
	if len(setups) > chart.SeriesCount {
		return
	}
	samples := r.chooseSamples(setups)
	var line *timeline
	if len(r.runs) == 1 {
		line = newTimeline(r.runs[0], r.point)
	}
	for _, s := range setups {
		if err := r.readDetails(s, samples, line); err != nil {
			r.warn(fmt.Sprintf("the requests of %s are left out: %v", s.label, err))
			samples, line = slices.DeleteFunc(samples, func(sample *sample) bool { return sample.setup == s }), nil
		}
	}
	distributions := &section{ID: "requests", Title: "Distributions", Figures: distributionFigures(samples)}
	if all := len(setups[0].profiles); len(setups) == 1 && len(samples) == chart.SeriesCount && all > len(samples) {
		distributions.Notes = []string{fmt.Sprintf("This shows %d of %d points; the run's page in perfdb serve has each.", len(samples), all)}
	}
	r.add(distributions)
	if line != nil {
		r.add(&section{ID: "timeline", Title: "Timeline", Figures: line.figures(dotted(setups[0].label, about(setups[0])))})
	}
}

// chooseSamples takes a lone setup's workloads, or else the heaviest that most setups share.
func (r *report) chooseSamples(setups []*setup) (samples []*sample) {
	var labels []string
	sharedBy := map[string][]*setup{}
	for _, s := range setups {
		for _, profile := range s.profiles {
			label, row := profile.Label(), profile.Newest()
			if row.RunID != s.newest()[0].RunID || row.Status != schema.StatusOK || r.point != "" && label != r.point || slices.Contains(sharedBy[label], s) {
				continue
			}
			if sharedBy[label] = append(sharedBy[label], s); len(sharedBy[label]) == 1 {
				labels = append(labels, label)
			}
		}
	}
	if len(setups) == 1 {
		for i, label := range spread(labels, chart.SeriesCount) {
			samples = append(samples, &sample{Key: seriesKey(label, i), setup: setups[0], workload: label})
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
		samples = append(samples, &sample{Key: seriesKey(s.label, s.index), setup: s, workload: chosen})
	}
	return samples
}

// readDetails fills a setup's samples, and the timeline if there is one, from its newest run.
func (r *report) readDetails(s *setup, samples []*sample, line *timeline) error {
	run, byPoint := s.newest(), map[int]*sample{}
	for _, sample := range samples {
		workloadID := "" // two workloads may have one label, and are never pooled
		for _, row := range run {
			if sample.setup == s && (row.WorkloadID == workloadID || workloadID == "" && row.Label() == sample.workload) {
				byPoint[row.Point], workloadID = sample, row.WorkloadID
			}
		}
	}
	if len(byPoint) == 0 && line == nil {
		return nil
	}
	err := r.warehouse.ScanRequests(run[0].RunID, func(requests ...schema.Request) error {
		for i := range requests {
			if sample := byPoint[requests[i].Point]; sample != nil {
				sample.add(&requests[i])
			}
			if line != nil {
				line.addRequest(&requests[i])
			}
		}
		return nil
	})
	if err != nil || line == nil {
		return err
	}
	return r.warehouse.ScanSamples(run[0].RunID, line.addSamples)
}

func (s *sample) add(request *schema.Request) {
	keep := func(values *[]float64, value *float64) {
		if value != nil && request.Status != schema.StatusFailed {
			*values = append(*values, *value)
		}
	}
	keep(&s.ttft, request.TTFT)
	keep(&s.tpot, request.TPOT)
	keep(&s.worst, request.ITLMax)
}

func distributionFigures(samples []*sample) (figures []*figure) {
	ttft := distributionFigure("ttft", "Time to first token", "TTFT", samples, func(s *sample) []float64 { return s.ttft })
	tpot := distributionFigure("tpot", "Time between tokens: each request's mean", "TPOT", samples, func(s *sample) []float64 { return s.tpot })
	worst := distributionFigure("itl", "Time between tokens: each request's longest", "longest gap", samples, func(s *sample) []float64 { return s.worst })
	return slices.DeleteFunc([]*figure{ttft, tpot, worst}, func(f *figure) bool { return f == nil })
}

var markedPercentiles = []float64{1, 10, 25, 50, 75, 90, 95, 99}

func distributionFigure(name, title, label string, samples []*sample, values func(*sample) []float64) *figure {
	f := &figure{Name: name, Chart: chart.Chart{
		Title: title, X: chart.Axis{Label: label + " (ms)", Scale: chart.Linear}, Y: chart.Axis{Label: "requests at or below it (%)"}, Height: 280,
	}}
	var ends []float64
	var shown []*sample
	var setups []*setup
	for _, s := range samples {
		sorted := values(s)
		if slices.Sort(sorted); len(sorted) < 2 {
			continue
		}
		curve := chart.Curve{Look: s.Look}
		curve.Shape = chart.NoShape
		for p := 0.0; p <= 100; p++ {
			point := chart.Point{X: schema.Percentile(sorted, p), Y: p}
			if slices.Contains(markedPercentiles, p) {
				point.Tip = lines(s.Label, fmt.Sprintf("%s p%.0f: %s", label, p, view.Millis(&point.X)), "of "+view.Count(len(sorted), "request"))
			}
			curve.Points = append(curve.Points, point)
		}
		median := chart.Curve{Look: s.Look, Points: []chart.Point{curve.Points[50]}}
		curve.Points[50].Tip = ""
		f.Add(curve, median)
		f.Legend, ends = append(f.Legend, s.Key), append(ends, sorted[0], sorted[len(sorted)-1])
		shown, setups = append(shown, s), append(setups, s.setup)
	}
	if len(shown) == 0 {
		return nil
	}
	if f.Subtitle = "the newest run at " + shown[0].workload; shown[0].Label == shown[0].workload {
		f.Subtitle = shown[0].label
	}
	if f.Subtitle = dotted(f.Subtitle, about(setups...)); isWideRange(ends) {
		f.X = chart.Axis{Label: label + " (ms, log scale)", Scale: chart.Log}
	}
	return f
}
