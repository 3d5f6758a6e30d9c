package runner

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/runner/internal/load"
	"perfdb/runner/internal/watch"
	"perfdb/schema"
)

func warn(row *schema.Result, format string, values ...any) {
	row.Warnings = append(row.Warnings, fmt.Sprintf(format, values...))
}

func warnOfFailures(row *schema.Result, t *load.Tally) {
	if t.Failed == 0 {
		return
	}
	cause := describeCauses(t.Causes.Sorted(), t.Failed)
	warn(row, "%d of %d requests failed: %s", t.Failed, t.Requests, cause)
	if strings.Contains(cause, "too many open files") || strings.Contains(cause, "cannot assign requested address") {
		warn(row, "the client, not the server, ran out of sockets; raise `ulimit -n` or lower the load")
	}
}

func warnOfEndings(row *schema.Result) {
	if row.Conversations == nil {
		return
	}
	if failed := *row.ConversationsFailed; failed > 0 {
		warn(row, "a failed turn ended %d of %d conversations, so their later turns are missing",
			failed, *row.Conversations)
	}
	if full := *row.ConversationsFull; full > 0 {
		warn(row, "a full context ended %d of %d conversations early; "+
			"for their later turns, raise the server's --max-model-len", full, *row.Conversations)
	}
}

// A cache of unknown block size, or one that many prompts reach at once, misses a little.
const tolerableMisses = 0.1

// warnOfMisses holds the cache's hit rate against what the load allowed.
func warnOfMisses(row *schema.Result, t *load.Tally, cache watch.Cache) {
	if row.IdealHitRate == nil {
		return
	}
	ideal := *row.IdealHitRate * 100
	sure := float64(t.SurelyCached) / float64(t.PromptTokens)
	switch {
	case cache.PrefixCachingOff && sure > tolerableMisses:
		warn(row, "the server's prefix caching is off; it could have held %.0f%% of the prompt tokens", ideal)
	case row.PrefixHitRate != nil && *row.PrefixHitRate < sure-tolerableMisses:
		warn(row, "the prefix cache held %.0f%% of the prompt tokens, where an unlimited one would have held %.0f%%; "+
			"it evicts them too soon, or requests do not reach the replica that has their history",
			*row.PrefixHitRate*100, ideal)
	}
}

const mostCausesShown = 8

func describeCauses(causes []load.Cause, failed int) string {
	if causes[0].Count == failed {
		return causes[0].Text
	}
	var parts []string
	for _, cause := range causes[:min(len(causes), mostCausesShown)] {
		parts = append(parts, fmt.Sprintf("%s (%d of them)", cause.Text, cause.Count))
		failed -= cause.Count
	}
	if failed > 0 {
		parts = append(parts, fmt.Sprintf("other causes, which the requests table has (%d of them)", failed))
	}
	return strings.Join(parts, "; ")
}

const lengthTolerance = 0.02

// describeMiss returns "" if the lengths were near enough to their targets.
func describeMiss(lengths load.LengthError) string {
	if float64(lengths.Off) <= lengthTolerance*float64(lengths.Wanted) {
		return ""
	}
	mean := func(sum int) float64 { return float64(sum) / float64(lengths.Requests) }
	return fmt.Sprintf("%.1f tokens on average, not the %.0f asked for", mean(lengths.Got), mean(lengths.Wanted))
}

func warnOfPrompts(row *schema.Result, lengths load.LengthError, overhead int) {
	miss := describeMiss(lengths)
	switch {
	case miss == "":
	case row.InputTokens != nil && overhead >= *row.InputTokens:
		warn(row, "prompts had %s: the server adds %s to any prompt", miss, english.Plural(overhead, "token", ""))
	default:
		warn(row, "prompts had %s", miss)
	}
}

func warnOfReplies(row *schema.Result, lengths load.LengthError) {
	if miss := describeMiss(lengths); miss != "" {
		warn(row, "replies had %s; the server may not honour ignore_eos, or may cap the output", miss)
	}
}

func warnOfChunks(row *schema.Result) {
	if row.TokenSource == schema.TokensFromChunks {
		warn(row, "the server did not count its tokens, so each chunk counts as one; "+
			"if chunks hold more, throughput reads low and TPOT high")
	}
}

// warnOfDrift leaves a slow end alone in an open loop, where it is a growing queue.
func warnOfDrift(row *schema.Result, p Point, durations *load.Durations) {
	if start := durations.SlowStart(); start.Requests > 0 {
		warn(row, "the point drifted: its first %d requests took %.1f times as long as later ones, "+
			"as on a cold server; try --warmup %d", start.Requests, start.Factor, 2*start.Requests)
	} else if end := durations.SlowEnd(p.Concurrency); end.Requests > 0 && p.Rate == 0 {
		warn(row, "the point drifted: its last %d requests took %.1f times as long as earlier ones, "+
			"as when the server throttles or other load begins", end.Requests, end.Factor)
	}
}

const (
	busyCPU = 0.9
	// Half of the 10% error that the warning has to precede.
	tolerableShare = 0.05
	// Any system's timers and wake-ups are this uncertain.
	delayFloorMS, lagFloorMS = 2.0, 5.0
)

// warnOfClient says where the client may have measured itself.
func warnOfClient(row *schema.Result, client watch.ClientReport, t *load.Tally, lagYardstick *float64) {
	var signs []string
	if client.CPU != nil && *client.CPU > busyCPU {
		signs = append(signs, fmt.Sprintf("used %.0f%% of its cores", *client.CPU*100))
	}
	delay := load.Milliseconds(client.Delay) * float64(t.Uncertain) / float64(t.Requests-t.Failed)
	if delay > delayFloorMS && (exceeds(delay, tolerableShare, row.TTFTP50) || exceeds(delay, 0.5, row.ITLMean)) {
		signs = append(signs, fmt.Sprintf("read replies about %.1f ms late", delay))
	}
	if lag := row.ScheduleLagP99; lag != nil && *lag > lagFloorMS && exceeds(*lag, 2*tolerableShare, lagYardstick) {
		signs = append(signs, fmt.Sprintf("sent requests up to %.0f ms late", *lag))
	}
	if len(signs) > 0 {
		warn(row, "the client may have slowed this point down: it %s; give perfdb more cores, or a machine of its own",
			strings.Join(signs, " and "))
	}
}

func exceeds(value, share float64, of *float64) bool {
	return of != nil && value > share**of
}
