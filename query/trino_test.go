package query

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trinodb/trino-go-client/trino"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func TestTrinoURL(t *testing.T) {
	for address, want := range map[string]string{
		"http://trino:8080":                   "http://perfdb@trino:8080 hive.perfdb",
		"http://ada@trino:8080/lake/":         "http://ada@trino:8080 lake.perfdb",
		"https://trino/lake/bench":            "https://perfdb@trino lake.bench",
		"http://trino?catalog=a&schema=b":     "http://perfdb@trino a.b",
		"http://ada:hunter2@trino":            "TLS",
		"trino:8080":                          "write Trino's URL",
		"https://ada:hunter2@trino:port/hive": "write Trino's URL",
	} {
		config, err := trinoConfig(address)
		got := fmt.Sprint(err)
		if err == nil {
			got = config.ServerURI + " " + config.Catalog + "." + config.Schema
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: %s, want %s", address, got, want)
		}
	}
}

func TestStatementsAreSplitOutsideTextAndComments(t *testing.T) {
	text := "select 'it''s; $a', \"$path\", $a /* ; */;; -- $b;\nselect $b || $a; -- done"
	got := fmt.Sprintf("%q", must(splitStatements(text, map[string]string{"a": "1", "b": "';"})))
	if want := `[{"select 'it''s; $a', \"$path\", ? /* ; */" ["1"]} {" -- $b;\nselect ? || ?" ["';" "1"]}]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for text, want := range map[string]string{"select $c": "$c has no value", "-- nothing\n;": "no statement"} {
		if _, err := splitStatements(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestWhatRunsOnACopyOfResults(t *testing.T) {
	for _, named := range NamedQueries() {
		if !usesDuckDBDefinitions(named.SQL) {
			t.Errorf("query %s would be sent to Trino", named.Name)
		}
	}
	for text, want := range map[string]bool{
		"FROM Compare ('a', 'b')": true, "select count(*) as points from results where name = 'from points' -- compare(": false,
	} {
		if usesDuckDBDefinitions(text) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

func TestDuckDBReadsAFolderThroughItsDDL(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's [a] model=x")
	run := testbed.Run(0)
	run.Requests = testbed.Requests(rand.New(rand.NewPCG(1, 1)), 7, 10)
	summaryOnly := testbed.Run(1)
	summaryOnly.Requests = nil
	run.Samples = []schema.Sample{{Running: new(1)}}
	warehouse := must(store.Open(dir))
	must(warehouse.Put(run, summaryOnly))
	text := must(DDL(DDLOptions{Dialect: "duckdb", Location: dir}))
	db := open(t, filled(t, 0))
	ask(t, db, text)
	if got := fmt.Sprint(count(t, db, "perfdb.results where model <> 'x'"), count(t, db, "perfdb.runs"), count(t, db, "perfdb.requests")); got != "6 2 7" {
		t.Errorf("results, runs and requests: %s", got)
	}
	const probes = "perfdb.probes where len(top_logprobs) = 5"
	before := count(t, db, probes)
	must(warehouse.Put(testbed.Probed(testbed.Run(2), 4)))
	if after := count(t, db, probes); before != 0 || after != 4 {
		t.Errorf("%d probes without a file, and %d with one", before, after)
	}
}

func TestDDLKeepsTextAsText(t *testing.T) {
	for dialect, want := range map[string]string{
		"trino": `external_location = 's3://b/it''s/requests'`, "spark": `LOCATION 's3://b/it\'s/requests'`,
	} {
		if text := must(DDL(DDLOptions{Dialect: dialect, Location: "s3://b/it's/"})); !strings.Contains(text, want) {
			t.Errorf("%s: no %s in\n%s", dialect, want, text)
		}
	}
	if _, err := DDL(DDLOptions{Dialect: "trino", Schema: "a; drop"}); err == nil {
		t.Error("a schema's name was not checked")
	}
}

func TestTablesOfAnEarlierReleaseGetTheirRemedy(t *testing.T) {
	config, err := trinoConfig("http://localhost:1")
	if err != nil {
		t.Fatal(err)
	}
	refusal := &trino.ErrTrino{ErrorName: "COLUMN_NOT_FOUND", Message: "Column 'study_id' cannot be resolved"}
	if got := (&DB{trino: config}).explainTrino(refusal); !strings.Contains(got.Error(), "perfdb ddl") {
		t.Error(got)
	}
	refusal = &trino.ErrTrino{ErrorName: "TABLE_NOT_FOUND", Message: "line 1:9: Table 'hive.perfdb.probes' does not exist"}
	if got := (&DB{trino: config}).explainTrino(refusal); !strings.Contains(got.Error(), "fidelity probe, so define the tables again") {
		t.Error(got)
	}
}

func TestTrinosListsOfNumbersAreReadOrRefused(t *testing.T) {
	var row schema.Probe
	set := func(name string, items ...any) error {
		column, _ := schema.Probes.Column(name)
		return column.Set(&row, fieldValue(items, column.Kind))
	}
	err := errors.Join(set("top_token_ids", json.Number("-7"), json.Number("9007199254740993")), set("top_logprobs", json.Number("-1.0E-4")))
	if got := fmt.Sprint(row.TopTokenIDs, row.TopLogprobs, err); got != "[-7 9007199254740993] [-0.0001] <nil>" {
		t.Error(got)
	}
	if set("top_logprobs", nil) == nil {
		t.Error("a NULL was read as a number")
	}
}

func TestListsOfNumbersAreSpeltForEachEngine(t *testing.T) {
	for dialect, want := range map[string]string{
		"trino": `"top_token_ids" ARRAY(BIGINT),` + "\n" + `  "top_logprobs" ARRAY(DOUBLE)`,
		"spark": "`top_token_ids` ARRAY<BIGINT>,\n  `top_logprobs` ARRAY<DOUBLE>",
	} {
		if text := must(DDL(DDLOptions{Dialect: dialect, Location: "s3://b"})); !strings.Contains(text, want) {
			t.Errorf("%s: no %s", dialect, want)
		}
	}
}
