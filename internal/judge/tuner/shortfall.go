package tuner

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"perfdb/internal/judge"
	"perfdb/internal/slo"
	"perfdb/schema"
)

// shortReplies is how much shorter than the reference's a setup's replies may be.
const shortReplies = 0.1

// barShortfalls fails the launches that did less work than the reference, since that poses as speed.
func (p Problem) barShortfalls(h history) {
	first := slices.IndexFunc(h, func(l Launch) bool {
		return l.Setup.is(p.Reference()) && l.Rows[0].Status == schema.StatusOK
	})
	if first < 0 {
		return
	}
	for i, launch := range h {
		if launch.Setup.is(p.Reference()) || launch.Failure != "" {
			continue
		}
		h[i].Failure = shortfall(h[first].Rows, launch.Rows)
	}
}

// shortfall says what the reference served and a launch did not. It is empty where there is nothing.
func shortfall(reference, rows []schema.Result) string {
	if ours, theirs := skipped(rows), skipped(reference); ours > theirs {
		return fmt.Sprintf("skips %d of the trace's requests, against %d", ours, theirs)
	}
	if full := judge.FullContexts(reference, rows); full != "" {
		return full
	}
	for _, row := range rows {
		ours, theirs := repliesTo(row.Workload, rows), repliesTo(row.Workload, reference)
		if ours.count > 0 && theirs.count > 0 && ours.areShorter(theirs) {
			return fmt.Sprintf("its replies are shorter: %.0f tokens, against %.0f", ours.mean(), theirs.mean())
		}
	}
	return ""
}

// skipped counts the rows of a trace that were past the context limit.
func skipped(rows []schema.Result) int {
	most := 0
	for _, row := range rows {
		count, _ := strconv.Atoi(row.Options[slo.SkippedOption]) // absent where there are none
		most = max(most, count)
	}
	return most
}

// replies are those to one workload, at any load.
type replies struct {
	count, tokens float64
	vary          bool // in length
}

func repliesTo(workload schema.Workload, rows []schema.Result) replies {
	var r replies
	shape := workload.Shape().WorkloadID
	for _, row := range rows {
		if row.MeanOutputTokens == nil || row.Completed == nil || row.Shape().WorkloadID != shape {
			continue
		}
		count, mean := float64(*row.Completed), *row.MeanOutputTokens
		r.count += count
		r.tokens += count * mean
		r.vary = r.vary || row.OutputTokens == nil || float64(*row.OutputTokens) != mean
	}
	return r
}

func (r replies) mean() float64 { return r.tokens / r.count }

func (r replies) areShorter(reference replies) bool {
	least := (1 - shortReplies) * reference.mean()
	if reference.vary && r.count != reference.count {
		// They answer other requests. Allow three standard errors, of lengths that scatter by their mean.
		least *= math.Exp(-3 * math.Sqrt(1/r.count+1/reference.count))
	}
	return r.mean() < least
}
