package tool

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

// conversations are what vLLM's Rust client says of a multi-turn load, beside its totals.
type conversations struct {
	concurrency, completed, failed *int
	turns, meanTurns, delayMS      *float64
	firstPrompt                    *float64   // the mean length of a first turn
	ttfts                          []*float64 // the median of each turn
}

func conversationsOf(r *jsondoc.Value) conversations {
	c := conversations{
		concurrency: r.Count("multi_turn_concurrency"),
		completed:   r.Count("conversations_completed"),
		failed:      r.Count("conversations_failed"),
		turns:       r.Number("turns_per_conversation"),
		meanTurns:   r.Number("avg_turns_completed"),
		delayMS:     r.Number("inter_turn_delay_ms"),
		firstPrompt: ratio(r.Number("per_turn_metrics.0.total_input_tokens"), r.Count("per_turn_metrics.0.completed")),
	}
	for _, turn := range r.Get("per_turn_metrics").All() {
		c.ttfts = append(c.ttfts, turn.Number("median_ttft_ms"))
	}
	return c
}

// describe fills a row, and adds to its extra.
func (c conversations) describe(row *schema.Result, extra map[string]any) {
	row.API = schema.APIChat
	row.Concurrency = c.concurrency
	row.ConversationsFailed = c.failed
	if c.completed != nil && c.failed != nil {
		row.Conversations = new(*c.completed + *c.failed)
	}
	turns := record.ValueOr(c.turns, 0)
	if c.meanTurns != nil && record.ValueOr(c.failed, 0) == 0 { // a range of turns or a dataset overrides the setting
		turns = *c.meanTurns
	}
	row.Options = record.With(row.Options, schema.OptionTurns, strconv.FormatFloat(math.Round(turns*10)/10, 'f', -1, 64))
	if delay := record.Positive(c.delayMS); delay != nil {
		row.Options["think_time_ms"] = strconv.FormatFloat(*delay, 'f', -1, 64)
	}
	if len(c.ttfts) > 0 {
		row.FirstTurnTTFTP50 = record.Positive(c.ttfts[0])
	}
	switch {
	case len(c.ttfts) == 2:
		row.LaterTurnTTFTP50 = record.Positive(c.ttfts[1])
	case len(c.ttfts) > 2: // medians cannot be pooled
		extra["turn_ttft_p50_ms"] = c.ttfts
	}
	extra["turns_per_conversation"] = c.turns
	extra["avg_turns_completed"] = c.meanTurns
}

// lengths gives a conversation's prompt as perfdb's own runs do: without the turns before it.
func (c conversations) lengths() schema.Workload {
	return schema.Workload{InputTokens: record.Rounded(c.firstPrompt)}
}

// setPrefixRatios records the mode in which each turn is sent without those before it.
func setPrefixRatios(row *schema.Result, r *jsondoc.Value) {
	for _, name := range []string{"prefix_global_ratio", "prefix_conversation_ratio"} {
		if record.Positive(r.Number(name)) != nil {
			row.Options = record.With(row.Options, name, r.Text(name))
		}
	}
}

// printedConversations reads the console's block, and the labels of its turns.
func printedConversations(v, turns *labelReader) conversations {
	c := conversations{
		concurrency: record.Rounded(v.Number("concurrency")),
		turns:       v.Number("turns per conversation (configured)"),
		meanTurns:   v.Number("avg turns completed"),
		delayMS:     v.Number("inter-turn delay (ms)"),
		firstPrompt: ratio(turns.Number("turn 1 total input tokens"), turns.Number("turn 1 successful requests")),
	}
	completed, total, _ := strings.Cut(v.Text("conversations completed/total"), "/")
	c.completed = record.Rounded(numberIn(completed))
	c.failed = remainder(record.Rounded(numberIn(total)), c.completed)
	for turn := 1; turns.Text(fmt.Sprintf("turn %d successful requests", turn)) != ""; turn++ {
		c.ttfts = append(c.ttfts, turns.Number(fmt.Sprintf("turn %d median ttft (ms)", turn)))
	}
	return c
}
