package query_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"perfdb/query"
	"perfdb/schema"
)

// openSample opens a copy of a small warehouse, since reading one writes its cache.
// It holds a run that was measured on the simulator, and one that was imported.
func openSample() (db *query.DB, done func()) {
	dir, err := os.MkdirTemp("", "perfdb-example")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.CopyFS(dir, os.DirFS("../cmd/perfdb/testdata/format1/warehouse")); err != nil {
		log.Fatal(err)
	}
	db, err = query.Open(dir, query.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return db, func() {
		if err := errors.Join(db.Close(), os.RemoveAll(dir)); err != nil {
			log.Fatal(err)
		}
	}
}

// Read the rows of the newest run that a REF selects.
func ExampleDB_Select() {
	db, done := openSample()
	defer done()

	selection, err := db.Select(context.Background(), "engine=perfdb-sim")
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, row := range selection.Newest() {
		fmt.Printf("%s at concurrency %d: %.0f tok/s\n", row.Name, *row.Concurrency, *row.OutputTokS)
	}
	// Unordered output:
	// measured at concurrency 1: 182 tok/s
	// measured at concurrency 1: 184 tok/s
	// measured at concurrency 2: 253 tok/s
	// measured at concurrency 2: 269 tok/s
}

// List the fastest runs on each kind of GPU.
func ExampleDB_List() {
	db, done := openSample()
	defer done()

	for _, gpu := range []string{"L40S", "H200"} {
		runs, _, err := db.List(context.Background(), "gpu="+gpu, query.Page{SortBy: "output_tok_s", Limit: 3})
		if errors.Is(err, query.ErrNoMatch) {
			fmt.Println(gpu, "has no runs")
		} else if err != nil {
			fmt.Println(err)
		}
		for _, rows := range runs {
			fmt.Println(gpu, "has the run", rows[0].Name, "with", len(rows), "rows")
		}
	}
	// Output:
	// L40S has the run imported with 2 rows
	// H200 has no runs
}

// Ask a question in SQL, with a parameter.
func ExampleDB_SQL() {
	db, done := openSample()
	defer done()

	const text = `select concurrency, round(avg(output_tok_s)) as tok_s
		from results where name = $name group by all order by all`
	rows, err := db.SQL(context.Background(), text, map[string]string{"name": "measured"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(rows.Columns)
	for row := range rows.All() {
		fmt.Println(row)
	}
	if err := rows.Close(); err != nil { // it reports an error that ended the rows early
		fmt.Println(err)
	}
	// Output:
	// [concurrency tok_s]
	// [1 183]
	// [2 261]
}

// Read a run's single requests, without holding them all in memory.
func ExampleDB_ScanRequests() {
	db, done := openSample()
	defer done()

	statuses := map[string]int{}
	err := db.ScanRequests(context.Background(), "f63d0d87aba23e2d", func(requests ...schema.Request) error {
		for _, request := range requests {
			statuses[request.Status]++
		}
		return nil
	})
	fmt.Println(statuses, err)
	// Output: map[ok:12] <nil>
}
