package query

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

// Its first columns were released as medians, so all are.
func TestPointsHasTheMedianOfEveryMetric(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var runs []schema.Bundle
	for n := range 6 {
		var run schema.Bundle
		row := edited(n, func(*schema.Result) {}).Results[0]
		row.Name, row.Setup = "a", edited(0, func(*schema.Result) {}).Results[0].Setup
		row.LaunchID = []string{"", "first", "first", "second", "", "third"}[n]
		for repeat := range 1 + n%3 {
			row.Repeat = repeat
			row.OutputTokS, row.TTFTP50, row.TTFTP99 = new(1e3*random.Float64()), new(random.Float64()), new(9*random.Float64())
			row.GoodputPerS = new(float64(n))
			run.Results = append(run.Results, row)
		}
		runs = append(runs, run)
	}
	warehouse := filled(t, 0)
	must(warehouse.Put(runs...))
	var names []string
	for _, metric := range schema.Metrics() {
		names = append(names, metric.Name)
	}
	db := open(t, warehouse)
	all := must(db.Select(t.Context(), "a")).Rows
	rows := ask(t, db, "select "+strings.Join(names, ", ")+" from points")
	if len(rows) != 1 {
		t.Fatalf("%d points", len(rows))
	}
	for i, metric := range schema.Metrics() {
		var values []float64
		for j := range all {
			if value, ok := metric.Of(&all[j]); ok {
				values = append(values, value)
			}
		}
		slices.Sort(values)
		var want *float64
		if n := len(values); n > 0 {
			want = new((values[(n-1)/2] + values[n/2]) / 2)
		}
		got, known := rows[0][i].(float64)
		if known != (want != nil) || known && math.Abs(got-*want) > 1e-9**want {
			t.Errorf("%s is %v, and not %v", metric.Name, rows[0][i], view.Optional(want))
		}
	}
}

func TestNamedQueriesTellSetupsApart(t *testing.T) {
	var runs []schema.Bundle
	for n, c := range []struct {
		tp   int
		seqs string
		tokS float64
	}{{1, "128", 1000}, {1, "256", 1200}, {2, "128", 1800}} {
		row := edited(n, func(*schema.Result) {}).Results[0]
		row.Name, row.OutputTokS = "grid", &c.tokS
		row.Setup = schema.Setup{Engine: "vllm", Model: "m", GPU: "H200", GPUCount: &c.tp, TP: &c.tp, Flags: map[string]string{
			"tensor-parallel-size": fmt.Sprint(c.tp), "max-num-seqs": c.seqs, "max-model-len": "8192", "port": fmt.Sprint(n),
		}}
		row.Setup.Identify()
		row.Concurrency = new(64)
		runs = append(runs, schema.Bundle{Results: []schema.Result{row}})
	}
	warehouse := filled(t, 0)
	must(warehouse.Put(runs...))
	db := open(t, warehouse)
	named := map[string]Named{}
	for _, query := range NamedQueries() {
		named[query.Name] = query
	}
	withFlag := func(text, flag string) string { return strings.ReplaceAll(text, "$flag", quote(flag)) }
	for text, want := range map[string]string{
		"select setup from (" + named["best"].SQL + ")":                                       "[[vllm tp1 max-num-seqs=256]]",
		"select gpus, c, linear_pct from (" + named["scaling"].SQL + ")":                      "[[1 64 100] [2 64 75]]",
		"select value, change_pct, per_gpu from (" + withFlag(named["flag"].SQL, "-tp") + ")": "[[1 0 1000] [2 80 900]]",
		"select value, change_pct from (" + withFlag(named["flag"].SQL, "max_num_seqs") + ")": "[[128 0] [256 20]]",
		withFlag(named["flag"].WhyEmpty, "max-seqs"):                                          "the nearest is max-num-seqs",
		withFlag(named["flag"].WhyEmpty, "max-model-len"):                                     "differ in max-model-len alone",
	} {
		if got := fmt.Sprint(ask(t, db, text)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	empty := open(t, filled(t, 0))
	for name, query := range named {
		if got := fmt.Sprint(ask(t, empty, withFlag(query.WhyEmpty, "x"))); !strings.Contains(got, "no run has a measured point") {
			t.Errorf("%s in an empty warehouse: %s", name, got)
		}
	}
}
