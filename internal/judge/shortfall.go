package judge

import (
	"fmt"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/internal/slo"
	"perfdb/schema"
)

// A shortfall is a way in which a server does less than its load asks. The
// rest is then easier, so the metrics look better than they are.
type shortfall struct {
	metric  string
	of      func(*schema.Result) stats.Tally
	exceeds func(now, before stats.Tally) bool
	says    string // of a tally's two counts
}

var (
	failedRequests = shortfall{MetricFailures, failuresOf, stats.Tally.ClearlyAbove, "%d of %d requests failed"}
	fullContexts   = shortfall{MetricFullContexts, fullContextsOf, fillsMore, "a full context ended %d of %d conversations"}
	shortReplies   = shortfall{MetricShortReplies, missingOutputOf, cutsReplies, "replies lacked %d of %d tokens"}

	// Limits record these by name, and failed requests in keys of their own.
	otherShortfalls = []shortfall{fullContexts, shortReplies}
	shortfalls      = append([]shortfall{failedRequests}, otherShortfalls...)
)

// IsShortfall reports whether a row's metric is a part of the load that was not served.
func IsShortfall(metric string) bool {
	return metric == metricSkipped || slices.ContainsFunc(shortfalls, func(s shortfall) bool { return s.metric == metric })
}

func (s shortfall) tally(rows []*schema.Result) stats.Tally {
	var sum stats.Tally
	for _, row := range rows {
		sum = sumOf(sum, s.of(row))
	}
	return sum
}

func sumOf(a, b stats.Tally) stats.Tally {
	return stats.Tally{Failed: a.Failed + b.Failed, Total: a.Total + b.Total}
}

func (s shortfall) describe(t stats.Tally) string { return fmt.Sprintf(s.says, t.Failed, t.Total) }

func failuresOf(row *schema.Result) stats.Tally {
	return stats.Tally{Failed: orZero(row.Failed), Total: orZero(row.Failed) + orZero(row.Completed)}
}

func fullContextsOf(row *schema.Result) stats.Tally {
	full := orZero(row.ConversationsFull)
	return stats.Tally{Failed: full, Total: max(orZero(row.Conversations), full)}
}

// missingOutputOf is empty unless the row says exactly how much was asked for.
func missingOutputOf(row *schema.Result) stats.Tally {
	isForced := row.Source == schema.SourcePerfdb && row.Phase == schema.PhaseServe && row.OutputTokens != nil
	varies := row.Options["output_distribution"] != "" || row.Options["arrival"] == slo.AfterReplies
	if !isForced || varies || row.MeanOutputTokens == nil {
		return stats.Tally{}
	}
	replies := orZero(row.Completed)
	asked := replies * *row.OutputTokens
	got := int(float64(replies)**row.MeanOutputTokens + 0.5)
	return stats.Tally{Failed: max(asked-got, 0), Total: asked}
}

const notableShortfall = 0.1

// fillsMore needs few conversations where none was full before, since their lengths are seeded.
func fillsMore(now, before stats.Tally) bool {
	isNew := before.Total > 0 && before.Failed == 0 && now.Rate() >= notableShortfall
	return isNew || now.ClearlyAbove(before)
}

// cutsReplies leaves alone a server that never kept to the length.
func cutsReplies(now, before stats.Tally) bool {
	const keptToLength = 0.02
	return before.Total > 0 && before.Rate() <= keptToLength && now.Rate() >= notableShortfall
}

// change is the row of a comparison, for tallies of which one exceeds the other.
func (s shortfall) change(p pair, before, after stats.Tally) Estimate {
	e := Estimate{
		Metric: s.metric, Verdict: Worse,
		Reference: new(100 * before.Rate()), Candidate: new(100 * after.Rate()),
		NReference: p.reference.launchCount(), NCandidate: p.candidate.launchCount(),
		Reason: fmt.Sprintf("%s, against %d of %d", s.describe(after), before.Failed, before.Total),
	}
	if after.Rate() < before.Rate() {
		e.Verdict = Better
	}
	return e
}

// shortfallChange puts one that grew ahead of one that shrank.
func shortfallChange(p pair) (e Estimate, changed bool) {
	e, changed = skippedChange(p)
	if e.Verdict == Worse {
		return e, true
	}
	for _, s := range shortfalls {
		before := s.tally(p.reference.rows)
		after := s.tally(p.candidate.rows)
		if s.exceeds(after, before) {
			return s.change(p, before, after), true
		}
		if !changed && s.exceeds(before, after) {
			e, changed = s.change(p, before, after), true
		}
	}
	return e, changed
}

// holdShortfall adds a row where a point fell shorter than before.
func (f *findings) holdShortfall(s shortfall, p point, before stats.Tally) {
	now := s.tally(p.rows)
	if p.status() != schema.StatusOK || !s.exceeds(now, before) {
		return
	}
	f.rows = append(f.rows, CheckRow{
		Workload: p.Workload, Metric: s.metric,
		Value: new(100 * now.Rate()), Bound: Bound{Max: new(100 * before.Rate())}, Reason: s.describe(now),
	})
}

// holdFailures takes none to have failed before, where there are no counts.
func (f *findings) holdFailures(p point, before stats.Tally) {
	if before.Total == 0 {
		before.Total = tallyOf(p.rows).Total
	}
	f.holdShortfall(failedRequests, p, before)
}

// requireServed is for rules without a reference, which say nothing of the load that was not served.
func (f *findings) requireServed(p point) {
	f.holdFailures(p, stats.Tally{})
	if slices.ContainsFunc(p.rows, slo.MostlyFull) {
		f.failf("%s at %s; raise the server's --max-model-len",
			fullContexts.describe(fullContexts.tally(p.rows)), p.Label())
	}
	if skipped := skippedOf(p.Workload); skipped > 0 {
		f.failf("the context limit kept out %s of the trace at %s; raise the server's --max-model-len, "+
			"or take such rows out of the trace", count(skipped, "request"), p.Label())
	}
}
