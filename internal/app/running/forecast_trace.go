package running

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"perfdb/internal/output/view"
	"perfdb/runner"
)

// planReplay completes a point that replays a trace.
func (p *PlannedPoint) planReplay(point runner.Point, trace *runner.TraceSummary) {
	p.Trace = trace
	p.TracePath = point.Trace
	p.Speed = point.Speed
	p.Requests = trace.Requests
	seconds := trace.Span.Seconds() / point.Speed
	inTurn := trace.HasAgents && point.Concurrency > 0
	if trace.HasAgents { // each waits for replies
		atOnce := trace.Conversations
		if inTurn {
			atOnce = min(atOnce, point.Concurrency)
		}
		work := runner.Point{Requests: trace.Requests, Concurrency: atOnce}
		work.Input.Tokens = max((trace.Input.Total-trace.CachedTokens)/trace.Requests, 1)
		work.Output.Tokens = trace.Output.Mean
		pauses := max(trace.LongestPauses, trace.Pauses/time.Duration(atOnce))
		seconds = pauses.Seconds()/point.Speed + secondsToSend(work)
	}
	p.Assumed = trace.HasAgents
	p.Time = time.Duration(min(seconds, 1e9) * float64(time.Second))
	if inTurn && point.Duration > 0 && point.Duration < p.Time {
		p.Time = point.Duration
		p.Requests = 0
	}
}

// traceColumns are those of traceRecord.
var traceColumns = []string{
	"speed", "trace_format", "trace_span_s", "peak_rate", "conversations",
	"total_input_tokens", "total_output_tokens", "max_input_tokens", "max_output_tokens", "ideal_hit_rate",
}

// traceRecord gives the span and the peak at the trace's own pace.
func (p PlannedPoint) traceRecord() []any {
	t := p.Trace
	if t == nil {
		return make([]any, len(traceColumns))
	}
	var conversations, ideal any
	if t.Conversations > 0 {
		conversations = t.Conversations
	}
	if t.BlockTokens > 0 || t.CachedTokens > 0 {
		ideal = idealHitRate(t)
	}
	return []any{
		p.Speed, t.Format, t.Span.Seconds(), t.PeakRate, conversations,
		t.Input.Total, t.Output.Total, t.Input.Max, t.Output.Max, ideal,
	}
}

func idealHitRate(t *runner.TraceSummary) float64 {
	return float64(t.CachedTokens) / float64(t.Input.Total)
}

// describeTraces describes each once, however many speeds and setups replay it.
func describeTraces(points []PlannedPoint) view.Blocks {
	var out view.Blocks
	var shown []runner.TraceSummary
	for _, p := range points {
		if p.Trace == nil || slices.Contains(shown, *p.Trace) {
			continue
		}
		shown = append(shown, *p.Trace)
		out.Add(describeTrace(p.TracePath, p.Trace)...)
		out.Gap()
	}
	return out
}

func describeTrace(path string, t *runner.TraceSummary) view.Blocks {
	var out view.Blocks
	requests := view.Count(t.Requests, "request")
	if t.Conversations > 0 {
		requests += " in " + view.Count(t.Conversations, "conversation")
	}
	out.Line(view.Bold, fmt.Sprintf("%s (%s): %s over %s", path, t.Format, requests, view.Span(t.Span)))
	if t.Rate > 0 {
		out.Line(view.Plain, fmt.Sprintf("%s requests a second on average, and %d in the busiest second; "+
			"the longest gap is %s.", view.Number(t.Rate), t.PeakRate, view.Span(t.LongestGap)))
	}
	switch {
	case t.BlockTokens > 0:
		out.Line(view.Plain, fmt.Sprintf("The ideal hit rate is %s%%, from blocks of %d tokens.",
			strconv.FormatFloat(idealHitRate(t)*100, 'f', 1, 64), t.BlockTokens))
	case t.CachedTokens > 0:
		out.Line(view.Plain, fmt.Sprintf("The ideal hit rate is %.1f%%, as each turn extends its conversation's last prompt.",
			idealHitRate(t)*100))
	default:
		out.Line(view.Plain, "It has no block ids, so its prompts share nothing and the ideal hit rate is unknown.")
	}
	table := view.Table{Columns: []view.Column{{Title: "tokens"}}}
	for _, title := range []string{"mean", "p50", "p99", "max", "total"} {
		table.Columns = append(table.Columns, view.Column{Title: title, Right: true})
	}
	add := func(name string, counts ...int) {
		cells := []string{name}
		for _, count := range counts {
			cells = append(cells, view.OptionalInt(&count))
		}
		table.Add(cells...)
	}
	add("input", t.Input.Mean, t.Input.Median, t.Input.P99, t.Input.Max, t.Input.Total)
	add("output", t.Output.Mean, t.Output.Median, t.Output.P99, t.Output.Max, t.Output.Total)
	out.Table(table)
	return out
}
