package judging

import (
	"context"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A oneSetup is a warehouse in which every REF selects all the rows.
type oneSetup struct {
	warehouse.Reader
	rows []schema.Result
}

func (w oneSetup) Select(context.Context, string) (schema.Selection, error) {
	return schema.Selection{Rows: w.rows}, nil
}

func TestANamedLoadIsCheckedWithItsSweep(t *testing.T) {
	rows := new(rowtest.Diary).Runs("source=llmperf concurrency=1,8,64,1 " +
		"started_at=2025-01-01T02:00:00Z,2025-01-01T02:01:00Z,2025-01-01T02:02:00Z,2025-01-01T02:03:00Z")
	got, err := withOtherLoads(t.Context(), oneSetup{rows: rows}, schema.Selection{Single: true, Rows: rows[1:2]})
	if err != nil || len(got.Rows) != 3 || got.Rows[2].RunID != rows[2].RunID {
		t.Errorf("got %d rows, %v", len(got.Rows), err)
	}
}
