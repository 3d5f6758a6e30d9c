package slo

import (
	"cmp"
	"math"

	"perfdb/schema"
)

const (
	// A short point's queue moves this much by chance, well below the server's capacity.
	mostGrowth = 0.05
	// A confirming point is long enough to be held to less.
	mostConfirmedGrowth = 0.005
)

// AfterReplies is the workload option "arrival" of a trace of agents. They wait for
// replies, so the loop is closed, and its rate is only that of the recording.
const AfterReplies = "after_replies"

// keptUp reports whether the server served an open loop as fast as it arrived. A closed loop cannot outrun it.
func keptUp(row *schema.Result) bool {
	if row.Rate == nil || row.Options["arrival"] == AfterReplies {
		return true
	}
	// Behind a cap on concurrency, a wait shows only as late sends.
	if row.Concurrency != nil && row.ScheduleLagP99 != nil && row.E2EP50 != nil && *row.ScheduleLagP99 > *row.E2EP50 {
		return false
	}
	switch {
	case row.QueueGrowth == nil:
		return deliveredItsRate(row)
	case row.SearchStep == schema.StepConfirm:
		return *row.QueueGrowth <= mostConfirmedGrowth
	}
	return *row.QueueGrowth <= mostGrowth
}

// deliveredItsRate judges a row that has only a summary. It allows for the time that the last
// reply needs, and for arrivals that took longer than their rate by chance.
func deliveredItsRate(row *schema.Result) bool {
	served := RequestRate(row)
	if served == nil || *served <= 0 {
		return true
	}
	if row.Completed == nil || *row.Completed == 0 {
		return *row.Rate <= *served*(1+2*mostGrowth)
	}
	requests := float64(*row.Completed)
	busy := requests / *served - lastReplyMS(row)/1000
	return busy <= requests / *row.Rate * (1+max(mostGrowth, 1.5/math.Sqrt(requests)))
}

// lastReplyMS is how long a slow reply takes without its wait in the queue, or 0 if that is unknown.
func lastReplyMS(row *schema.Result) float64 {
	for _, pair := range [][2]*float64{{row.E2EP99, row.TTFTP99}, {row.E2EP50, row.TTFTP50}, {row.E2EMean, row.TTFTMean}} {
		if pair[0] != nil && pair[1] != nil {
			return max(*pair[0]-*pair[1], 0)
		}
	}
	if perToken := cmp.Or(row.TPOTP99, row.TPOTP50, row.TPOTMean); perToken != nil {
		return *perToken * replyLength(row)
	}
	return 0
}

// RequestRate is the requests a second that a point completed, from its tokens where the row does not say.
func RequestRate(row *schema.Result) *float64 {
	if row.RequestPerS != nil || row.OutputTokS == nil || replyLength(row) == 0 {
		return row.RequestPerS
	}
	return new(*row.OutputTokS / replyLength(row))
}

// replyLength is 0 where it is unknown.
func replyLength(row *schema.Result) float64 {
	switch {
	case row.MeanOutputTokens != nil:
		return *row.MeanOutputTokens
	case row.OutputTokens != nil:
		return float64(*row.OutputTokens)
	}
	return 0
}
