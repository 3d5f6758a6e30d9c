package judging

import (
	"context"
	"testing"

	"perfdb/internal/judge"
	"perfdb/internal/test/rowtest"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A busyWarehouse has no history, and requests whose time per token doubles halfway through each run.
type busyWarehouse struct {
	warehouse.Reader
	scans int
}

func (w *busyWarehouse) Whole() (warehouse.Reader, error) { return w, nil }

func (*busyWarehouse) Related(context.Context, []schema.Result) ([]schema.Result, error) {
	return nil, nil
}

func (w *busyWarehouse) ScanRequests(_ context.Context, runID string, visit func(...schema.Request) error) error {
	w.scans++
	var requests []schema.Request
	now := 0.0
	for i := range 32 {
		took := float64(100 + 100*(i/16))
		requests = append(requests, schema.Request{
			RunID: runID, Status: schema.StatusOK, StartMS: new(now), TTFT: new(10.0), E2E: new(took), OutputTokens: new(10),
		})
		now += took
	}
	return visit(requests...)
}

func TestRequestsAreReadWhereTheNoiseIsAssumed(t *testing.T) {
	for _, test := range []struct {
		a, b  string
		scans int
		want  judge.Verdict
	}{
		{"100", "130", 2, judge.Inconclusive},
		{"100,101,99", "130,131,129", 0, judge.Better},
	} {
		var diary rowtest.Diary
		sides := []schema.Selection{diary.Select("name=a output_tok_s=" + test.a), diary.Select("name=b output_tok_s=" + test.b)}
		runs := &busyWarehouse{}
		c, err := CompareSides(t.Context(), runs, sides, judge.CompareOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Rows[0].Verdict; got != test.want || runs.scans != test.scans {
			t.Errorf("%s against %s: %s after %d scans, want %s after %d", test.a, test.b, got, runs.scans, test.want, test.scans)
		}
	}
}
