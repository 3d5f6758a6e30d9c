package ingest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// It is not parallel, since it counts all that the process allocates.
func TestALongTableOfInterleavedRunsCostsLittleARow(t *testing.T) {
	const rows, runs = 1500, 3
	var text strings.Builder
	text.WriteString("name,isl,osl,concurrency,output_tok_s\n")
	for i := range rows {
		fmt.Fprintf(&text, "run-%d,%d,128,8,%d.5\n", i%runs, 100+i, 1000+i)
		if i%500 == 0 {
			text.WriteString("unmeasured,100,128,8,\n")
		}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	file := Read(strings.NewReader(text.String()), "long.csv", Options{})
	runtime.ReadMemStats(&after)
	if file.Err != nil || len(file.Runs) != runs || len(file.Rows()) != rows {
		t.Fatalf("%d runs, %d rows, %v", len(file.Runs), len(file.Rows()), file.Err)
	}
	for i, row := range file.Rows() {
		if row.RunID != file.Runs[i%runs].Results[i/runs].RunID || row.Point != i/runs || *row.OutputTokS != float64(i)+1000.5 {
			t.Fatalf("row %d is point %d of %s, with %v", i, row.Point, row.Name, *row.OutputTokS)
		}
	}
	const most = 30_000
	if perRow := (after.TotalAlloc - before.TotalAlloc) / rows; perRow > most {
		t.Errorf("a row allocates %d bytes, want at most %d", perRow, most)
	}
}
