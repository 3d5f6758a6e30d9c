package query

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func TestValuesArePlainJSON(t *testing.T) {
	db := open(t, filled(t, 0))
	for expression, want := range map[string]string{
		"1::tinyint": "1", "sum(9007199254740993)": "9007199254740993", "1.50": "1.5", "0.1::float": "0.1",
		"'nan'::double": `"NaN"`, "null": "null", "map {1: [2.5]}": `{"1":[2.5]}`, "{'a': 1::int}": `{"a":1}`,
		"date '2026-03-04'": `"2026-03-04"`, "timestamptz '2026-03-04 05:06:07+02'": `"2026-03-04T03:06:07Z"`,
		"interval 90 minute": `"1h30m0s"`, `'a\x00'::blob`: `"a\\x00"`, `'{"a":[1]}'::json`: `{"a":[1]}`,
		"'00000000-0000-0000-0000-000000000001'::uuid": `"00000000-0000-0000-0000-000000000001"`,
	} {
		if got := string(must(json.Marshal(ask(t, db, "select "+expression)[0][0]))); got != want {
			t.Errorf("%s: %s, want %s", expression, got, want)
		}
	}
}

func TestEmptyWarehouseHasEveryTable(t *testing.T) {
	db := open(t, filled(t, 0))
	if got := fmt.Sprint(ask(t, db, "show tables")); got != "[[points] [probes] [requests] [results] [runs] [samples]]" {
		t.Errorf("tables %s", got)
	}
	if got := ask(t, db, "select max(kv_usage) from samples join requests using (run_id)"); got[0][0] != nil {
		t.Errorf("%v", got)
	}
}

func TestSessionOutlivesACancelledQuery(t *testing.T) {
	db := open(t, filled(t, 0))
	ask(t, db, "create temp table kept as select 1")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := db.SQL(ctx, "select sum(hash(range)) from range(1000000000000)", nil); err == nil {
		t.Fatal("the query ended")
	}
	if got := count(t, db, "kept"); got != 1 {
		t.Errorf("%d rows", got)
	}
}

func TestNamedQueries(t *testing.T) {
	warehouse, n := must(store.Open(t.TempDir())), 0
	add := func(name string, gpus, seqs, concurrency int, tokS, userTokS float64) {
		n++
		run := edited(n, func(r *schema.Result) {
			r.Name, r.GPUCount, r.TP, r.Concurrency, r.OutputTokS, r.UserTokS, r.TTFTP50 = name, &gpus, &gpus, &concurrency, &tokS, &userTokS, new(50.0)
			r.Model, r.GPU, r.Flags = "M", "G", map[string]string{"max-num-seqs": strconv.Itoa(seqs), "port": strconv.Itoa(n)}
		})
		run.Results = run.Results[:1]
		must(warehouse.Put(run))
	}
	add("small", 1, 64, 8, 400, 50)
	add("small", 1, 64, 64, 1000, 16)
	add("small", 1, 64, 64, 1000, 16)
	add("small", 1, 64, 64, 9000, 16) // one lucky run
	add("wide", 1, 256, 64, 1200, 19)
	add("two", 2, 64, 64, 1800, 28)
	db := open(t, warehouse)
	want := map[string]string{
		"best":     "[[M G 1024 128 wide 64 1200 1200 1 perfdb-sim 1.0.0 tp1 max-num-seqs=256 b97ff3b52102d603]]",
		"cost":     "[[M G 1024 128 wide 64 19 0.8333] [M G 1024 128 small 64 16 1] [M G 1024 128 two 64 28 1.1111]]",
		"flag":     "[[M 1024 128 64 small 64 1000 0 50 G 1 1000] [M 1024 128 64 wide 256 1200 20 50 G 1 1200]]",
		"frontier": "[[M G 1024 128 wide 64 19 1200] [M G 1024 128 two 64 28 900] [M G 1024 128 small 8 50 400]]",
		"scaling":  "[[M G 1024 128 1 wide 1200 100 64 <nil>] [M G 1024 128 2 two 1800 75 64 <nil>]]",
	}
	for _, named := range NamedQueries() {
		params := map[string]string{}
		for param := range named.Params {
			params[param] = map[string]string{"price": "3.60", "flag": "--max_num_seqs"}[param]
		}
		rows, err := db.SQL(t.Context(), named.SQL, params)
		if err != nil {
			t.Errorf("%s: %v", named.Name, err)
			continue
		}
		if got := fmt.Sprint(slices.Collect(rows.All())); got != want[named.Name] {
			t.Errorf("%s:\n got %s\nwant %s", named.Name, got, want[named.Name])
		}
		check(t, rows.Close())
	}
}
