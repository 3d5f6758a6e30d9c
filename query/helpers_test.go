package query

import (
	"path/filepath"
	"slices"
	"testing"

	_ "perfdb/internal/heap" // collects garbage as the program does
	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filled returns a warehouse with the first count synthetic runs.
func filled(t testing.TB, count int) *store.Warehouse {
	t.Helper()
	dir := t.TempDir()
	check(t, testbed.Fill(dir, count))
	return must(store.Open(dir))
}

func open(t testing.TB, warehouse *store.Warehouse) *DB {
	t.Helper()
	db := must(Open(warehouse.Dir(), Options{}))
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func ask(t testing.TB, db *DB, text string) [][]any {
	t.Helper()
	rows, err := db.SQL(t.Context(), text, nil)
	check(t, err)
	all := slices.Collect(rows.All())
	check(t, rows.Close())
	return all
}

func count(t testing.TB, db *DB, table string) int {
	t.Helper()
	return int(ask(t, db, "select count(*) from "+table)[0][0].(int64))
}

func idOf(n int) string { return testbed.Run(n).Results[0].RunID }

func fileOf(warehouse *store.Warehouse, table string, n int) string {
	return filepath.Join(warehouse.Dir(), table, idOf(n)+".parquet")
}

// edited returns the nth synthetic run with edit applied to each row.
func edited(n int, edit func(*schema.Result)) schema.Bundle {
	run := testbed.Run(n)
	for i := range run.Results {
		edit(&run.Results[i])
	}
	return run
}
