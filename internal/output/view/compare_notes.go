package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/judge"
	"perfdb/internal/judge/stats"
	"perfdb/internal/text/few"
)

// footnotes says what the tables leave out, and what their marks mean.
func (v *comparisonView) footnotes() {
	wrote := false
	note := func(style Style, text string) {
		if text != "" {
			v.out.Paragraph(style, text)
			wrote = true
		}
	}
	for _, row := range v.Rows {
		if IsOutcome(row) {
			note(verdictStyles[row.Verdict], fmt.Sprintf("%s %s is %s at %s: %s",
				verdictMarks[row.Verdict], row.Ref, row.Verdict, v.label(row.Workload), statusText(row.Reason)))
		}
	}
	for _, rechecks := range Grouped(v.Rechecks, recheckTopic) {
		note(verdictStyles[rechecks[0].Verdict], v.recheckNote(rechecks))
	}
	for _, points := range Grouped(v.Unpaired, func(u judge.Unpaired) string { return u.Ref + "\n" + u.Against }) {
		var labels []string
		for _, point := range points {
			labels = append(labels, point.Label())
		}
		note(Plain, fmt.Sprintf("Unpaired, in %s but not in %s: %s",
			points[0].Ref, points[0].Against, strings.Join(labels, ", ")))
	}
	if v.marked {
		note(Faint, "✓ better  ✗ worse  = same within ±3%  ? inconclusive; --long adds values and intervals")
	}
	note(Doubtful, unsteadyNote(v.estimates()))
	note(Plain, blindSpotNote(v.Comparison))
	if wrote {
		v.out.Gap()
	}
}

// method says how the numbers came about, and what more would settle them.
func (v *comparisonView) method() Blocks {
	var out Blocks
	note := func(text string) {
		if text != "" {
			out.Paragraph(Faint, text)
		}
	}
	estimates := v.estimates()
	if slices.ContainsFunc(estimates, func(e judge.Estimate) bool { return e.NReference+e.NCandidate > 2 }) {
		note("Each value is the geometric mean of a setup's launches.")
	}
	if slices.ContainsFunc(estimates, isSequential) {
		note("The intervals are wide enough to allow for --repeat auto's look after each launch.")
	}
	note(provisionalNote(estimates, v.NoiseGiven))
	note(inconclusiveNote(estimates))
	note(noiseSourceNote(v.NoiseSources))
	return out
}

func recheckTopic(r judge.Recheck) string { return r.Ref + "\n" + string(r.Verdict) + "\n" + r.Where() }

// recheckNote tells what a part of the launches shows, and the table's means do not.
func (v *comparisonView) recheckNote(rechecks []judge.Recheck) string {
	var findings []string
	for _, r := range rechecks {
		findings = append(findings, r.Finding()+star(r.Provisional)+" at "+v.label(r.Workload))
	}
	r := rechecks[0]
	return fmt.Sprintf("%s %s is %s %s: %s", verdictMarks[r.Verdict], r.Ref, r.Verdict, r.Where(), few.Of(findings, 3))
}

func unsteadyNote(estimates []judge.Estimate) string {
	most := 0.0
	for _, e := range estimates {
		if e.UnsteadyPct != nil {
			most = max(most, *e.UnsteadyPct)
		}
	}
	if most == 0 {
		return ""
	}
	return fmt.Sprintf("The machine was not steady: within a point its speed varied by as much as %.0f%%, "+
		"which raised the assumed noise. Something else may be using it.", most)
}

func noiseSourceNote(sources []judge.NoiseSource) string {
	if len(sources) == 0 {
		return ""
	}
	var names []string
	for _, source := range sources {
		runs := ShortID(source.RunIDs[0])
		if n := len(source.RunIDs); n > 1 {
			runs = fmt.Sprintf("%d runs, %s to %s", n, runs, ShortID(source.RunIDs[n-1]))
		}
		names = append(names, JoinKnown(" ", source.Name, "("+runs+")"))
	}
	return "The noise is learnt from these launches and others of the same model, GPU and workload: " +
		few.Of(names, 3) + "."
}

func (v *comparisonView) estimates() []judge.Estimate {
	var estimates []judge.Estimate
	for _, row := range v.Rows {
		estimates = append(estimates, row.Estimate)
	}
	for _, overall := range v.Overall {
		estimates = append(estimates, overall.Estimate)
	}
	return slices.DeleteFunc(estimates, func(e judge.Estimate) bool { return e.NoisePct == nil })
}

func isSequential(e judge.Estimate) bool { return e.Sequential }

func metricOf(e judge.Estimate) string { return e.Metric }

func provisionalNote(all []judge.Estimate, given bool) string {
	estimates := Filter(all, func(e judge.Estimate) bool { return e.Provisional })
	if len(estimates) == 0 {
		return ""
	} else if given {
		return fmt.Sprintf("* provisional: the noise between launches is the %.3g%% that --noise gives.",
			*estimates[0].NoisePct)
	}
	var noises []string
	more := 0
	for _, ofMetric := range Grouped(estimates, metricOf) {
		low, high := math.Inf(1), 0.0
		for _, e := range ofMetric {
			low, high = min(low, *e.NoisePct), max(high, *e.NoisePct)
			more = max(more, e.LaunchesToMeasure)
		}
		span := slices.Compact([]string{fmt.Sprintf("%.0f", low), fmt.Sprintf("%.0f", high)})
		noises = append(noises, ofMetric[0].Metric+" "+strings.Join(span, "–")+"%")
	}
	return fmt.Sprintf("* provisional: too few launches to measure the noise, so it is assumed (%s). "+
		"%s of each setup would measure it.",
		strings.Join(noises, ", "), english.Plural(more, "more launch", "more launches"))
}

func inconclusiveNote(all []judge.Estimate) string {
	estimates := Filter(all, func(e judge.Estimate) bool { return e.Verdict == judge.Inconclusive })
	if len(estimates) == 0 {
		return ""
	}
	var needs []string
	for _, ofMetric := range Grouped(estimates, metricOf) {
		var launches []int
		for _, e := range ofMetric { // a verdict is not settled before its noise is measured
			launches = append(launches, max(e.LaunchesToSettle, e.LaunchesToMeasure))
		}
		slices.Sort(launches)
		typical := launches[len(launches)/2]
		size := "about"
		if typical >= stats.MostLaunches {
			size = "over"
		}
		needs = append(needs, fmt.Sprintf("%s %d for %s", size, typical, ofMetric[0].Metric))
	}
	advice := "Choose the number beforehand, or use `perfdb run --repeat auto`: " +
		"stopping at the first verdict gives false ones."
	if slices.ContainsFunc(estimates, isSequential) {
		advice = "`perfdb run --resume` with a larger --budget goes on, and --metric says what must be settled."
	}
	text := "To settle what is inconclusive, each setup needs more launches: " +
		english.WordSeries(needs, "and") + ". " + advice
	if slices.ContainsFunc(estimates, func(e judge.Estimate) bool { return *e.LowPct > 0 || *e.HighPct < 0 }) {
		text += " A row whose interval leaves out zero is still inconclusive if its change is under 1%, " +
			"or could be chance among so many rows."
	}
	return text
}

// blindSpotNote says how large a regression a gate that passed could have missed.
func blindSpotNote(c *judge.Comparison) string {
	if c.Gate == nil || !c.Gate.Passed {
		return ""
	}
	var atPoint, overall []judge.Estimate
	for _, row := range c.Rows {
		atPoint = append(atPoint, row.Estimate)
	}
	for _, mean := range c.Overall {
		overall = append(overall, mean.Estimate)
	}
	switch missed := blindSpots(atPoint); {
	case missed == "":
		return ""
	case len(overall) == 0:
		return couldMiss + missed + "."
	default:
		return couldMiss + missed + " at one point, or " + blindSpots(overall) + " across all points."
	}
}

const couldMiss = "The gate could have missed a regression of up to "

// blindSpots gives each metric's largest regression that might have gone unseen.
func blindSpots(all []judge.Estimate) string {
	var spots []string
	known := Filter(all, func(e judge.Estimate) bool { return e.DetectablePct != nil })
	for _, estimates := range Grouped(known, metricOf) {
		widest := 0.0
		for _, e := range estimates {
			if math.Abs(*e.DetectablePct) > math.Abs(widest) {
				widest = *e.DetectablePct
			}
		}
		spots = append(spots, Percent(widest)+" "+estimates[0].Metric)
	}
	return strings.Join(spots, ", ")
}
