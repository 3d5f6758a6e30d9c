package query

import (
	"fmt"
	"testing"

	"perfdb/internal/test/testbed"
	"perfdb/schema"
)

// Every point is near every one of the other side, so the pairs would not fit if they were held.
func TestCompareDoesNotHoldEveryNearPair(t *testing.T) {
	const points = 700
	warehouse := filled(t, 0)
	for side, name := range []string{"a", "b"} {
		first := testbed.Run(0).Results[0]
		rows := make([]schema.Result, points)
		for i := range rows {
			rows[i] = schema.Result{Run: first.Run, Setup: first.Setup}
			row := &rows[i]
			row.RunID, row.Name, row.Point, row.Status = idOf(side), name, i, schema.StatusOK
			row.InputTokens, row.OutputTokS = new(1_000_000+3*i+side), new(float64(1+i))
		}
		must(warehouse.Put(schema.Bundle{Results: rows}))
	}
	db := open(t, warehouse)
	got := ask(t, db, `set threads = 1; set memory_limit = '64MB'; set max_temp_directory_size = '0B';
		select count(*) from compare('a', 'b') where metric = 'output_tok_s' and reference = candidate`)
	if fmt.Sprint(got) != fmt.Sprint([][]int{{points}}) {
		t.Errorf("%v points were paired with their closest, want %d", got, points)
	}
}
