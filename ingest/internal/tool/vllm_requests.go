package tool

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

// condenseGaps turns a request's gaps between chunks into [count, sum, longest],
// in no more digits than a clock gives, since the whole record is held.
func condenseGaps(value []byte) []byte {
	var count int
	var total, longest float64
	if value[0] != '[' {
		return []byte("null")
	}
	for gap := range jsondoc.NumbersIn(string(value)) {
		count++
		total += gap
		longest = max(longest, gap)
	}
	return fmt.Appendf(nil, "[%d,%.9g,%.7g]", count, record.ValueOr(record.Finite(total), 0), longest)
}

func condenseError(value []byte) []byte {
	text := gjson.ParseBytes(value).Str
	if text == "" {
		return []byte(`""`)
	}
	cause, _ := json.Marshal(failureCause(text)) // a string always encodes
	return cause
}

// servingRequests reads the parallel arrays of a detailed result, in seconds.
func servingRequests(r *jsondoc.Value) []schema.Request {
	if !r.Get("input_lens").IsArray() {
		return nil
	}
	requests := make([]schema.Request, r.Get("input_lens.#").Int())
	each := func(name string, read func(request *schema.Request, value gjson.Result)) {
		array, i := r.Get(name), 0
		array.ForEach(func(_, value gjson.Result) bool {
			i++
			if i <= len(requests) {
				read(&requests[i-1], value)
			}
			return true
		})
		if i > 0 && i != len(requests) {
			array.Fail(fmt.Errorf("%s has %d entries for %d requests", name, i, len(requests)))
		}
	}
	milliseconds := func(seconds float64) *float64 { return record.Positive(record.Finite(seconds * inSeconds)) }
	whole := func(x float64) *int { return record.Rounded(&x) }
	each("input_lens", func(request *schema.Request, n gjson.Result) {
		request.InputTokens = record.Positive(whole(n.Num))
	})
	each("output_lens", func(request *schema.Request, n gjson.Result) { request.OutputTokens = whole(n.Num) })
	each("start_times", func(request *schema.Request, start gjson.Result) { request.StartMS = milliseconds(start.Num) })
	each("ttfts", func(request *schema.Request, ttft gjson.Result) { request.TTFT = milliseconds(ttft.Num) })
	each("errors", func(request *schema.Request, cause gjson.Result) { request.Error = strings.Clone(cause.Str) })
	var gaps []float64
	each("itls", func(request *schema.Request, condensed gjson.Result) {
		gaps = slices.AppendSeq(gaps[:0], jsondoc.NumbersIn(condensed.Raw))
		if request.TTFT != nil && len(gaps) == 3 {
			request.Chunks, request.ITLMax = new(int(gaps[0])+1), milliseconds(gaps[2])
			request.E2E = record.Finite(*request.TTFT + gaps[1]*inSeconds)
		}
	})
	for i := range requests {
		request := &requests[i]
		request.Status = schema.StatusOK
		if request.Error != "" || record.ValueOr(request.OutputTokens, 1) == 0 {
			request.Status, request.OutputTokens = schema.StatusFailed, nil
		}
		setTPOT(request)
	}
	return inOrder(requests, 0)
}

// inMS reads a number of seconds.
func inMS(seconds *jsondoc.Value) *float64 {
	if seconds.Type != gjson.Number {
		return nil
	}
	return record.Finite(seconds.Num * inSeconds)
}
