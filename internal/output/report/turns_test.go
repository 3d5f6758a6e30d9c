package report

import (
	"testing"

	"perfdb/schema"
)

func TestConversationsGetTheirChartsAndTheirTable(t *testing.T) {
	t.Parallel()
	bundle := detailed(onePoint(sweepRun(0, "a")))
	var summary schema.Summary
	for i := range bundle.Requests {
		request := &bundle.Requests[i]
		turn := i%5 + 1
		request.Conversation = new(i / 5)
		request.Turn = &turn
		request.InputTokens = new(1000 * turn)
		request.IdealCachedTokens = new(1000 * (turn - 1))
		request.CachedTokens = new(500 * (turn - 1))
		request.TTFT = new(float64(10 * turn))
		summary.Add(request, nil)
	}
	summary.Fill(&bundle.Results[0], 1)
	bundle.Results[0].PrefixHitRate = new(1.0 / 3)
	document := mustReport(t, memory{bundle}, Options{})
	wantTexts(t, svgOf(t, document, "turns"), "turn 2\nTTFT p50: 20.0 ms\nmedian prompt: 2,000 tokens\ncache hits: 25.0%")
	wantTexts(t, svgOf(t, document, "lengths"), "TTFT p50: 35.0 ms\nmedian prompt: 3,500 tokens")
	wantTexts(t, htmlOf(t, document), "later TTFT p50", "35.0 ms", "33.3%", "66.7%")
}
