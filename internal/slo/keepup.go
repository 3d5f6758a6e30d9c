package slo

import (
	"cmp"
	"math"

	"perfdb/schema"
)

const (
	// A queue moves by chance, the more the fewer requests a point has. These are shares of its time.
	leastTolerance, mostTolerance = 0.01, 0.1
	// A summary shows less than the requests do.
	summaryTolerance = 0.05
)

// AfterReplies is the workload option "arrival" of a trace of agents. They wait for
// replies, so the loop is closed, and its rate is only that of the recording.
const AfterReplies = "after_replies"

func isOpenLoop(row *schema.Result) bool {
	return row.Rate != nil && row.Options["arrival"] != AfterReplies
}

// keptUp reports whether the server served an open loop as fast as it arrived. A closed loop cannot outrun it.
// A growing queue breaks any SLO in time, however loose.
func keptUp(row *schema.Result) bool {
	if !isOpenLoop(row) {
		return true
	}
	// Behind a cap on concurrency, a wait shows only as late sends.
	if row.Concurrency != nil && row.ScheduleLagP99 != nil && row.E2EP50 != nil && *row.ScheduleLagP99 > *row.E2EP50 {
		return false
	}
	switch {
	case row.QueueGrowth == nil:
		return deliveredItsRate(row)
	case row.Completed == nil:
		return *row.QueueGrowth <= mostTolerance
	}
	return *row.QueueGrowth <= min(max(1/math.Sqrt(float64(*row.Completed)), leastTolerance), mostTolerance)
}

// outlasted reports whether an open loop's replies were too long, beside its arrivals, for a queue to show.
func outlasted(row *schema.Result) bool {
	if !isOpenLoop(row) || row.QueueGrowth != nil || row.E2EP50 == nil || row.Completed == nil {
		return false
	}
	arrivals := *row.Completed
	if row.HasTurns() && row.Conversations != nil {
		arrivals = *row.Conversations
	}
	return *row.E2EP50/1000 > float64(arrivals) / *row.Rate / 4
}

// deliveredItsRate judges a row that has only a summary. It allows for the time that the last
// reply needs, and for arrivals that took longer than their rate by chance.
func deliveredItsRate(row *schema.Result) bool {
	served := RequestRate(row)
	if served == nil || *served <= 0 {
		return true
	}
	if row.Completed == nil || *row.Completed == 0 {
		return *row.Rate <= *served*(1+mostTolerance)
	}
	requests := float64(*row.Completed)
	busy := requests / *served - lastReplyMS(row)/1000
	return busy <= requests / *row.Rate * (1+max(summaryTolerance, 1.5/math.Sqrt(requests)))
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
