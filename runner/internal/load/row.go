package load

import (
	"time"

	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

// Milliseconds drops the nanoseconds, which are noise and would be a third of a row on disk.
func Milliseconds(length time.Duration) float64 {
	return float64(length.Round(time.Microsecond)) / float64(time.Millisecond)
}

// row describes an exchange.
func (t *Tally) row(e *Exchange) schema.Request {
	reply := &e.Reply
	row := schema.Request{
		Point:        t.Position.Point,
		Repeat:       t.Position.Repeat,
		Index:        e.Request.Index,
		Status:       schema.StatusOK,
		StartMS:      new(Milliseconds(reply.Sent.Sub(t.Start))),
		ScheduleLag:  new(Milliseconds(max(reply.Sent.Sub(e.Due), 0))),
		E2E:          new(Milliseconds(reply.Ended.Sub(reply.Sent))),
		OutputTokens: new(max(reply.Usage.Completion, 0)),
		Chunks:       new(reply.Chunks),
		FinishReason: reply.Finish,
	}
	if reply.Usage.Prompt > 0 {
		row.InputTokens = new(reply.Usage.Prompt)
	}
	if !hasUsage(reply) {
		*row.OutputTokens = reply.Counted
	}
	if reply.Usage.Cached >= 0 {
		row.CachedTokens = new(reply.Usage.Cached)
	}
	if reply.Chunks > 0 && reply.Hold != wire.NoText {
		row.TTFT = new(Milliseconds(reply.First.Sub(reply.Sent)))
	}
	if reply.Chunks > 1 {
		row.ITLMax = new(Milliseconds(reply.LongestGap))
	}
	if e.Failed() {
		row.Status = schema.StatusFailed
		row.Error = reply.Err.Error()
		return row
	}
	if reply.Err != nil {
		row.Status = schema.StatusCancelled
	}
	if row.InputTokens == nil && t.KnowsInput && e.Request.Input > 0 {
		row.InputTokens = new(e.Request.Input)
	}
	if reply.Chunks > 0 {
		*row.E2E = Milliseconds(reply.Last.Sub(reply.Sent))
		if tokens := *row.OutputTokens; tokens > 1 && reply.Hold == wire.NotHeld {
			row.TPOT = new(Milliseconds(reply.Last.Sub(reply.First)) / float64(tokens-1))
		}
	}
	return row
}

func hasUsage(reply *wire.Reply) bool {
	return reply.Usage.Completion > 0 || reply.Chunks == 0
}
