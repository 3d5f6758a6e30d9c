package report

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/text/few"
	"perfdb/schema"
)

// doubts says what is amiss with a setup's runs, which its curves do not show.
func (s *setup) doubts() []judge.Doubt {
	var doubts []judge.Doubt
	for _, run := range s.runs {
		doubts = append(doubts, runDoubts(run)...)
	}
	doubts = withoutFailures(doubts)
	if failures := s.failures(); failures != "" {
		doubts = slices.Insert(doubts, 0, serious(failures))
	}
	for i := range doubts {
		doubts[i] = doubts[i].Of(s.label)
	}
	return doubts
}

// withoutFailures drops the warnings of failed requests. Not every tool has them, so a chart counts its own.
func withoutFailures(doubts []judge.Doubt) []judge.Doubt {
	return view.Filter(doubts, func(d judge.Doubt) bool { return !strings.Contains(d.Text, "requests failed") })
}

func serious(text string) judge.Doubt { return judge.Doubt{Rank: judge.Serious, Text: text} }

func (s *setup) failures() string {
	var failed, sent, failedPoints int
	for _, row := range slices.Concat(s.runs...) {
		switch {
		case row.Status == schema.StatusFailed:
			failedPoints++
		case row.Failed != nil && row.Completed != nil:
			failed += *row.Failed
			sent += *row.Failed + *row.Completed
		}
	}
	var requests, points string
	if failedPoints > 0 {
		points = "every request failed at " + view.Count(failedPoints, "point")
	}
	if failed > 0 {
		requests = view.OptionalInt(&failed) + " of " + view.Count(sent, "request") + " failed"
	}
	return view.JoinKnown("; ", points, requests)
}

// losses says where a candidate is worse, although its headlines do not show it.
func losses(c *judge.Comparison, ref string) []string {
	found := []string{failures(c, ref), worsePoints(c, ref)}
	for _, recheck := range c.Rechecks {
		if recheck.Ref == ref && recheck.Verdict == judge.Worse {
			found = append(found, fmt.Sprintf("worse %s: %s", recheck.Where(), recheck.Finding()))
			break
		}
	}
	return view.Filter(found, func(text string) bool { return text != "" })
}

// gaps names the reference's points that a candidate lacks, and of which its headlines say nothing.
func gaps(c *judge.Comparison, ref string) []string {
	var lacked []string
	for _, point := range c.Unpaired {
		if point.Against == ref && point.Ref == c.Sides[0].Ref {
			lacked = append(lacked, point.Label())
		}
	}
	if len(lacked) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("not measured at %s of the reference: %s", view.Count(len(lacked), "point"), few.Of(lacked, 2))}
}

// failingPoints are those where a candidate fails more than the reference.
func failingPoints(c *judge.Comparison, ref string) []judge.Row {
	return view.Filter(c.Rows, func(row judge.Row) bool {
		return row.Ref == ref && view.IsOutcome(row) && row.Verdict == judge.Worse
	})
}

// failures tells of the points where a candidate fails more than the reference, for which a forest has no row.
func failures(c *judge.Comparison, ref string) string {
	failing := failingPoints(c, ref)
	if len(failing) == 0 {
		return ""
	}
	text := fmt.Sprintf("worse at %s: %s", failing[0].Label(), failing[0].Reason)
	if len(failing) > 1 {
		text += "; it also fails at " + view.Count(len(failing)-1, "more point")
	}
	return text
}

// worsePoints tells of the points that are worse in a metric whose mean is not.
func worsePoints(c *judge.Comparison, ref string) string {
	hidden := view.Filter(view.MetricRows(c, ref), func(row judge.Row) bool {
		mean, hasMean := view.OverallOf(c, ref, row.Metric)
		return row.Verdict == judge.Worse && hasMean && mean.Verdict != judge.Worse
	})
	if len(hidden) == 0 {
		return ""
	}
	points := len(view.Grouped(hidden, func(row judge.Row) string { return row.WorkloadID }))
	first := hidden[0]
	return fmt.Sprintf("worse at %s: %s %s at %s", view.Count(points, "point"),
		first.Measured().Label, view.OptionalPercent(first.ChangePct), first.Label())
}
