package judge

import (
	"fmt"
	"maps"
	"math"
	"strconv"

	"perfdb/internal/judge/stats"
	"perfdb/internal/slo"
	"perfdb/schema"
)

// This file decides whether one launch did less work than another, which poses as speed.

// How much shorter than another launch's the replies may be.
const (
	shorterToRank = 0.1
	// A bisection cannot go on without its ends, so chance must not rule one out.
	shorterToBisect = 0.2
)

// LessWork says how a launch was spared work that a reference did, or returns "". It leaves failed
// requests to the caller, since a sweep may overload a server on purpose.
func LessWork(reference, launch []schema.Result) string {
	return firstReason(reference, launch, func(theirs, ours work) string {
		return ours.lessThan(theirs, shorterToRank)
	})
}

// SkipsMore is the part of LessWork after which two launches have no workload in common.
func SkipsMore(reference, launch []schema.Result) string {
	return firstReason(reference, launch, func(theirs, ours work) string {
		return moreSkipped(theirs.skipped, ours.skipped)
	})
}

// OtherWork says how a launch did less or more than the first of its study, or returns "".
func OtherWork(first, launch []schema.Result) string {
	return firstReason(first, launch, func(theirs, ours work) string {
		const less = "it did less work than the first launch: "
		if failedRequests.exceeds(ours.failures, theirs.failures) {
			return less + failedRequests.describe(ours.failures)
		}
		if reason := ours.lessThan(theirs, shorterToBisect); reason != "" {
			return less + reason
		}
		if reason := theirs.lessThan(ours, shorterToBisect); reason != "" {
			return "the first launch did less work: " + reason
		}
		return ""
	})
}

// firstReason holds two launches against each other at each traffic that both have.
func firstReason(reference, launch []schema.Result, reasonOf func(theirs, ours work) string) string {
	theirs, _ := workByTraffic(reference)
	ours, order := workByTraffic(launch)
	for _, id := range order {
		before, shared := theirs[id]
		if !shared {
			continue
		}
		if reason := reasonOf(before, ours[id]); reason != "" {
			return reason
		}
	}
	return ""
}

func workByTraffic(rows []schema.Result) (works map[string]work, order []string) {
	works = map[string]work{}
	for i := range rows {
		if rows[i].Status != schema.StatusOK {
			continue
		}
		id := trafficOf(rows[i].Workload).WorkloadID
		works[id] = works[id].plus(&rows[i])
		order = appendNew(order, id)
	}
	return works, order
}

// trafficOf returns what a workload asks for, at any load and whatever a context limit kept out of it.
func trafficOf(w schema.Workload) schema.Workload {
	w = w.Shape()
	w.Options = maps.Clone(w.Options)
	delete(w.Options, slo.SkippedOption)
	if isTrace(w) { // these describe only the rows that were sent
		w.InputTokens = nil
		w.OutputTokens = nil
		delete(w.Options, schema.OptionTraceRate)
	}
	w.Identify()
	return w
}

func isTrace(w schema.Workload) bool { return w.Options[slo.TraceHashOption] != "" }

// skippedOf counts the rows of a trace that were past the context limit.
func skippedOf(w schema.Workload) int {
	skipped, _ := strconv.Atoi(w.Options[slo.SkippedOption]) // absent where there are none
	return skipped
}

// work is what some rows did of one traffic.
type work struct {
	skipped        int
	failures, full stats.Tally
	replies        replies
}

func (w work) plus(row *schema.Result) work {
	w.skipped = max(w.skipped, skippedOf(row.Workload))
	w.full = sumOf(w.full, fullContextsOf(row))
	w.replies = w.replies.plus(row)
	if !slo.IsSearch(row) { // a search overloads the server on purpose
		w.failures = sumOf(w.failures, failuresOf(row))
	}
	return w
}

// lessThan allows replies that are shorter by a share.
func (w work) lessThan(reference work, shorter float64) string {
	if reason := moreSkipped(reference.skipped, w.skipped); reason != "" {
		return reason
	}
	if fullContexts.exceeds(w.full, reference.full) {
		return fullContexts.describe(w.full)
	}
	if w.replies.areShorter(reference.replies, shorter) {
		return fmt.Sprintf("its replies are shorter: %.0f tokens, against %.0f", w.replies.mean(), reference.replies.mean())
	}
	return ""
}

func moreSkipped(before, now int) string {
	if now <= before {
		return ""
	}
	return describeSkipped(before, now)
}

func describeSkipped(before, now int) string {
	return fmt.Sprintf("skips %d of the trace's requests, against %d", now, before)
}

type replies struct {
	count, tokens float64
	vary          bool // in length
}

func (r replies) plus(row *schema.Result) replies {
	if row.MeanOutputTokens == nil || row.Completed == nil {
		return r
	}
	completed := float64(*row.Completed)
	mean := *row.MeanOutputTokens
	r.count += completed
	r.tokens += completed * mean
	r.vary = r.vary || row.OutputTokens == nil || float64(*row.OutputTokens) != mean
	return r
}

func (r replies) mean() float64 { return r.tokens / r.count }

func (r replies) areShorter(reference replies, share float64) bool {
	if r.count == 0 || reference.count == 0 {
		return false
	}
	least := (1 - share) * reference.mean()
	if reference.vary && r.count != reference.count {
		// They answer other requests. Allow three standard errors, of lengths that scatter by their mean.
		least *= math.Exp(-3 * math.Sqrt(1/r.count+1/reference.count))
	}
	return r.mean() < least
}
