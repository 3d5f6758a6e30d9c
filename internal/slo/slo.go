// Package slo says whether a point holds an SLO, and which is the highest load of
// a sweep that does. The search and the judge both ask here, so they cannot disagree.
package slo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/schema"
)

// Parse reads an SLO, which bounds only what a single point measures.
func Parse(text string) ([]schema.Rule, error) {
	rules, err := schema.ParseRules(text)
	if err != nil {
		return nil, err
	}
	for _, rule := range rules {
		if rule.Metric.WithinSLO() {
			return nil, fmt.Errorf("%s follows from an SLO, so it cannot be part of one", rule.Metric.Name)
		}
	}
	return rules, nil
}

// Text spells an SLO in one way, whatever the order and the units it was written in.
func Text(rules []schema.Rule) string {
	texts := make([]string, len(rules))
	for i, rule := range rules {
		texts[i] = rule.String()
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), ",")
}

// Of returns the SLO that a row's run was given, or nil.
func Of(row *schema.Result) []schema.Rule {
	var texts []string
	for _, text := range gjson.Get(row.Spec, "slo").Array() {
		texts = append(texts, text.String())
	}
	if len(texts) == 0 {
		return nil
	}
	rules, _ := Parse(strings.Join(texts, ",")) // one that cannot be read is none
	return rules
}

// IsSearch reports whether a row's run was made with --find-max.
func IsSearch(row *schema.Result) bool {
	return gjson.Get(row.Spec, "find_max").Bool()
}

// Columns names what this package reads of a row, besides its status, counts, workload and the SLO's own metrics.
var Columns = []string{
	"search_step", "queue_growth", "schedule_lag_p99_ms", "request_per_s", "output_tok_s", "mean_output_tokens",
	"ttft_mean_ms", "ttft_p50_ms", "ttft_p99_ms", "tpot_mean_ms", "tpot_p50_ms", "tpot_p99_ms",
	"e2e_mean_ms", "e2e_p50_ms", "e2e_p99_ms", "conversations", "conversations_full",
}

// A Verdict is how one point stands against an SLO.
type Verdict struct {
	State State
	Rule  *schema.Rule // the first that is broken or was not measured, if that is the cause
}

// A State says whether a point holds and, if not, why.
type State int

// The states.
const (
	Holds       State = iota
	NotRun            // it has no numbers: it was over capacity, or every request failed
	Failures          // some of its requests failed
	BreaksRule        // a metric is beyond its bound
	FellBehind        // its queue grew, so any bound would break in time
	TooShort          // a search's point was over before its queue could show
	Unknown           // nothing broke, but a rule's metric was not measured
	FullContext       // most of its conversations were cut short, so it was a lighter load
)

// SkippedOption names the workload option that counts a trace's rows past the context limit.
const SkippedOption = "skipped_requests"

// TraceHashOption names the workload option that identifies a trace, with the rows that were skipped.
const TraceHashOption = "trace_hash"

// IsUnmeasured reports whether a row only stands for a point that a failed launch
// did not reach. It counts no requests, as a point whose requests failed does.
func IsUnmeasured(row schema.Result) bool {
	return row.Status == schema.StatusFailed && row.Failed == nil
}

// MostlyFull reports whether a full context ended over half of a point's conversations.
func MostlyFull(row *schema.Result) bool {
	return row.Conversations != nil && row.ConversationsFull != nil && *row.ConversationsFull > *row.Conversations/2
}

// Judge holds a point against an SLO.
func Judge(row *schema.Result, rules []schema.Rule) Verdict {
	switch {
	case row.Status != schema.StatusOK:
		return Verdict{State: NotRun}
	case row.Failed != nil && *row.Failed > 0:
		return Verdict{State: Failures}
	case MostlyFull(row):
		return Verdict{State: FullContext}
	}
	verdict := Verdict{State: Holds}
	for i := range rules {
		value, known := rules[i].Metric.Of(row)
		if known && !rules[i].Holds(value) {
			return Verdict{BreaksRule, &rules[i]}
		}
		if !known && verdict.State == Holds {
			verdict = Verdict{Unknown, &rules[i]}
		}
	}
	switch {
	case !keptUp(row):
		return Verdict{State: FellBehind}
	case row.SearchStep != "" && outlasted(row):
		return Verdict{State: TooShort}
	}
	return verdict
}

// showsOverload is false where a point shows nothing, or only that its load is too low for a floor on throughput.
func (v Verdict) showsOverload() bool {
	if v.State == BreaksRule {
		return v.Rule.AtMost || !v.Rule.Metric.ScalesWithGPUs
	}
	return v.State != Holds && v.State != TooShort && v.State != Unknown
}
