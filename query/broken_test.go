package query

import (
	"fmt"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func TestNamedQueriesRankNoBrokenAnswers(t *testing.T) {
	var diary rowtest.Diary
	warehouse := filled(t, 0)
	put := func(notations ...string) *DB {
		for _, notation := range notations {
			rows := diary.Runs("served_model=m gpu=H200 gpu_count=1 user_tok_s=50 " + notation)
			must(warehouse.Put(schema.Bundle{Results: rows}))
		}
		return open(t, warehouse)
	}
	named := map[string]Named{}
	for _, query := range NamedQueries() {
		named[query.Name] = query
	}

	db := put("name=garbled flags.n=2 output_tok_s=9000" + rowtest.Garbled)
	if why := fmt.Sprint(ask(t, db, named["best"].WhyEmpty)); !strings.Contains(why, "are broken") {
		t.Error(why)
	}
	db = put(
		"name=garbled flags.n=2 output_tok_s=9000", // not probed
		"name=perplexed flags.n=3 output_tok_s=8000"+rowtest.Perplexed,
		"name=sound flags.n=1 output_tok_s=1000"+rowtest.Sound,
		"name=sound flags.n=1 output_tok_s=7000"+rowtest.Garbled,
		"name=accepted flags.n=4 output_tok_s=500 tags.baseline=accept"+rowtest.Perplexed,
		"name=unprobed flags.n=5 output_tok_s=400",
	)
	for _, test := range []struct{ sql, want string }{
		{"select name, tok_s from (" + named["best"].SQL + ")", "[[sound 1000]]"},
		{"select name, per_gpu from (" + named["frontier"].SQL + ")", "[[sound 1000]]"},
		{"select name, round(output_tok_s) from points order by 2", "[[unprobed 400] [accepted 500] [sound 1000]]"},
		{"select round(reference) from compare('sound', 'unprobed') where metric = 'output_tok_s'", "[[1000]]"},
		{"select count(*) from runs where broken_answers(run_id, setup_id)", "[[4]]"},
	} {
		if got := fmt.Sprint(ask(t, db, test.sql)); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}
