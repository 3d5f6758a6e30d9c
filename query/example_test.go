package query_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"perfdb/query"
)

func ExampleDB_List() {
	db, err := query.Open("testdata/no-runs-yet", query.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	runs, _, err := db.List(context.Background(), "gpu=H200*", query.Page{SortBy: "output_tok_s", Limit: 3})
	if errors.Is(err, query.ErrNoMatch) {
		fmt.Println("nothing was measured on an H200")
	} else if err != nil {
		fmt.Println(err)
	}
	for _, rows := range runs {
		fmt.Println(rows[0].Name, "has", len(rows), "rows")
	}
	// Output: nothing was measured on an H200
}

func ExampleDB_SQL() {
	db, err := query.Open("testdata/no-runs-yet", query.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	const text = "select count(*) as runs from runs where name = $name"
	rows, err := db.SQL(context.Background(), text, map[string]string{"name": "nightly"})
	if err != nil {
		fmt.Println(err)
		return
	}
	for row := range rows.All() {
		fmt.Println(rows.Columns[0], row[0])
	}
	if err := rows.Close(); err != nil {
		fmt.Println(err)
	}
	// Output: runs 0
}
