package runner

import (
	"errors"
	"time"

	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

// milliseconds drops the nanoseconds, which are noise and would be a third of a row on disk.
func milliseconds(length time.Duration) float64 {
	return float64(length.Round(time.Microsecond)) / float64(time.Millisecond)
}

// row describes a reply.
func (l *load) row(t turn, q request, reply *wire.Reply) schema.Request {
	row := schema.Request{
		Point: l.tally.position.Point, Repeat: l.tally.position.Repeat, Index: t.index,
		Status:       schema.StatusOK,
		StartMS:      new(milliseconds(reply.Sent.Sub(l.start))),
		ScheduleLag:  new(milliseconds(max(reply.Sent.Sub(t.due), 0))),
		E2E:          new(milliseconds(reply.Ended.Sub(reply.Sent))),
		InputTokens:  unlessZero(max(reply.Usage.Prompt, 0)),
		OutputTokens: new(max(reply.Usage.Completion, 0)),
		Chunks:       new(reply.Chunks),
		FinishReason: reply.Finish,
	}
	if !hasUsage(reply) {
		row.OutputTokens = new(reply.Counted)
	}
	if reply.Usage.Cached >= 0 {
		row.CachedTokens = new(reply.Usage.Cached)
	}
	if reply.Chunks > 0 {
		row.TTFT = new(milliseconds(reply.First.Sub(reply.Sent)))
	}
	if reply.Chunks > 1 {
		row.ITLMax = new(milliseconds(reply.LongestGap))
	}
	if errors.Is(reply.Err, errWindowOver) {
		row.Status = schema.StatusCancelled
	} else if reply.Err != nil {
		row.Status, row.Error = schema.StatusFailed, reply.Err.Error()
		return row
	}
	if row.InputTokens == nil && l.tally.knowsInput {
		row.InputTokens = unlessZero(q.input)
	}
	if reply.Chunks > 0 {
		row.E2E = new(milliseconds(reply.Last.Sub(reply.Sent)))
		if tokens := *row.OutputTokens; tokens > 1 {
			row.TPOT = new(milliseconds(reply.Last.Sub(reply.First)) / float64(tokens-1))
		}
	}
	return row
}

func hasUsage(reply *wire.Reply) bool {
	return reply.Usage.Completion > 0 || reply.Chunks == 0
}
