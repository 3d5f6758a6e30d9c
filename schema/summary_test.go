package schema

import (
	"math"
	"testing"
)

func timedRequest(status string, start, ttft, e2e float64, tokens int) *Request {
	return &Request{
		Status: status, StartMS: &start, TTFT: &ttft, E2E: &e2e, TPOT: new((e2e - ttft) / float64(tokens-1)),
		InputTokens: new(100), OutputTokens: &tokens,
	}
}

func wantMetrics(t *testing.T, row *Result, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		column, _ := Results.Column(name)
		if got, ok := column.Get(row).(float64); !ok || math.Abs(got-value) > 0.002*value {
			t.Errorf("%s = %v, want %g", name, column.Get(row), value)
		}
	}
}

func TestSummaryLeavesFailuresOutOfEverythingButTheDuration(t *testing.T) {
	var s Summary
	var gaps Gaps
	for _, gap := range []float64{30, 30, 60} {
		gaps.Add(gap)
	}
	s.Add(timedRequest(StatusOK, 0, 100, 220, 9), &gaps)
	s.Add(timedRequest(StatusFailed, 220, 5, 280, 50), &gaps)
	var row Result
	s.Fill(&row, 0.5)
	wantMetrics(t, &row, map[string]float64{
		"ttft_p99_ms": 100, "tpot_mean_ms": 15, "itl_mean_ms": 40, "itl_p50_ms": 30, "e2e_p50_ms": 220,
		"output_tok_s": 18, "input_tok_s": 200, "total_tok_s": 218, "request_per_s": 2, "avg_active": 1,
	})
	if row.Status != StatusOK || *row.Completed != 1 || *row.Failed != 1 || row.GoodputPerS != nil || row.SteadyOutputTokS != nil {
		t.Errorf("got %+v %+v", row.Outcome, row.Throughput)
	}
}

func TestSummaryStatus(t *testing.T) {
	for request, want := range map[string]string{StatusFailed: StatusFailed, StatusCancelled: StatusOK} {
		var s Summary
		var row Result
		s.Add(timedRequest(request, 0, 10, 20, 2), nil)
		s.Fill(&row, 1)
		if row.Status != want || (row.TTFTP50 != nil) != (want == StatusOK) || row.E2EP50 != nil || row.OutputTokS != nil {
			t.Errorf("one %s request gives %+v", request, row)
		}
	}
}

func TestSummaryGivesNoTotalOverOnlySomeRequests(t *testing.T) {
	var s Summary
	var row Result
	uncounted := timedRequest(StatusOK, 0, 10, 20, 2)
	uncounted.InputTokens = nil
	s.Add(uncounted, nil)
	s.Add(timedRequest(StatusOK, 0, 10, 20, 2), nil)
	if s.Fill(&row, 1); row.InputTokS != nil || row.TotalTokS != nil || *row.OutputTokS != 4 {
		t.Errorf("got %+v", row.Throughput)
	}
}

func TestGoodputNeedsEveryLimit(t *testing.T) {
	slo, err := ParseRules("ttft_p99_ms<=100,tpot_p50_ms<=10")
	if err != nil {
		t.Fatal(err)
	}
	byUserSpeed, _ := ParseRules("ttft_p99_ms<=100,user_tok_s>=100")
	for _, rules := range [][]Rule{slo, byUserSpeed} {
		s := Summary{SLO: rules}
		s.Add(timedRequest(StatusOK, 0, 100, 200, 11), nil) // at both limits
		s.Add(timedRequest(StatusOK, 0, 101, 201, 11), nil)
		s.Add(timedRequest(StatusOK, 0, 50, 160, 11), nil)
		var row Result
		s.Fill(&row, 2)
		wantMetrics(t, &row, map[string]float64{"goodput_per_s": 0.5})
	}
}

func TestSteadyThroughputLeavesOutTheDrain(t *testing.T) {
	// Four streams in step, for four waves and then one request alone.
	var s Summary
	for i := range 17 {
		s.Add(timedRequest(StatusOK, float64(i/4*1000), 200, 1000, 50), nil)
	}
	var row Result
	s.Fill(&row, 5)
	wantMetrics(t, &row, map[string]float64{"output_tok_s": 170, "steady_output_tok_s": 200})
}
