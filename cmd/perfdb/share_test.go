package main

import (
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/output/view"
	"perfdb/internal/sim"
	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/query"
	"perfdb/schema"
)

func needs(t *testing.T, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skip(variable + " is not set; see .ci/services")
	}
	return os.Getenv(variable)
}

// newPrefix returns a place of its own in the real S3.
func newPrefix(t *testing.T) string {
	address, err := url.Parse(needs(t, "PERFDB_S3"))
	if err != nil {
		t.Fatal(err)
	} else if os.Getenv("AWS_ACCESS_KEY_ID") == "" || os.Getenv("AWS_EC2_METADATA_DISABLED") != "true" {
		t.Fatal("PERFDB_S3 needs the other settings of .ci/services env")
	}
	return address.JoinPath(rand.Text()).String()
}

func TestRunPushesWhatItMeasured(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{})
	b.exits(2, "run --url $URL --push"+quickLoad, "remembers no remote")
	b.exits(0, "run --url $URL --name private"+quickLoad)
	if rows := b.rows("run --url $URL --name shared --push file://$DIR/share" + quickLoad); len(rows) != 1 {
		t.Errorf("%d rows", len(rows))
	}
	b.exits(0, "run --url $URL --name shared --push"+quickLoad, "pushed 1 new run")
	b.exits(0, "run --url $URL --name private --push $DIR"+quickLoad, "pushed 1 new run")
	b.exits(0, "pull --db $DIR/laptop $DIR/share", "pulled 2 new runs")

	b.write("blocked", "")
	b.exits(1, "run --url $URL --name kept --check kept --push=$DIR/blocked/share"+quickLoad, "not a directory", "the results are safe in")
	b.holds("select name, count(*) from results group by all order by 1", "kept,1 private,2 shared,2")
}

func TestVerifyAgreesWithTheRunner(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	config := sim.Config{}
	b.serve(config)
	b.exits(0, "run --url $URL --isl 32 --osl 8 --concurrency 2 --phase serve,prefill,decode --duration 300ms --repeat 2")
	b.exits(0, "run --url $URL --rate 50 --slo 'ttft_p99_ms<=500'"+quickLoad)
	config.Fault = sim.Fault{Kind: sim.Cut, Every: 3, After: 8}
	b.serve(config)
	b.exits(0, "run --url $URL --isl 32 --osl 8 --requests 24")
	b.holds("select count(distinct status) from requests", "3")
	b.exits(0, "verify", "nothing is wrong with the 3 runs", "8 points recomputed")
}

func TestVerifyAcceptsImports(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.exits(0, "import --builtin")
	b.exits(0, "verify", "nothing is wrong")
}

// newTrinoBench has a remote and a schema of its own, whose tables tables.sql defines.
func newTrinoBench(t *testing.T) bench {
	b := newBench(t)
	b.variables["SCHEMA"] = "test_" + strings.ToLower(rand.Text())
	b.variables["TRINO"] = needs(t, "PERFDB_TRINO") + "/" + b.variables["SCHEMA"]
	b.variables["PERFDB_REMOTE"] = newPrefix(t)
	ddl, _ := b.exits(0, "ddl --schema $SCHEMA")
	b.write("tables.sql", ddl)
	return b
}

// Measured here, pushed to S3, and read alike on another machine and through Trino.
func TestSameAnswersThroughS3AndTrino(t *testing.T) {
	t.Parallel()
	b := newTrinoBench(t)
	b.exits(1, "list --trino $TRINO", "perfdb ddl prints the tables")
	for range 2 {
		b.exits(0, "sql --trino $TRINO --file $DIR/tables.sql")
	}
	b.exits(0, "list --trino $TRINO", "have no runs")
	b.exits(0, `sql --trino $TRINO --json "select count(*) n from requests"`, `"n": 0`)

	b.serve(sim.Config{})
	for _, name := range []string{"ref --tag pr=1", "ref", "ref", "tuned --launch-cmd 'vllm serve m --max-num-seqs 8'", "removed"} {
		b.exits(0, "run --url $URL --push --concurrency 1,2 --repeat 2 --gpu H200 --gpus 1 --name "+name+quickLoad)
	}
	b.exits(0, `tag tuned "tags.note=it's ünï 100%_"`)
	b.exits(0, "rm removed --yes")
	b.exits(0, "push", "1 correction, 1 removal")
	b.exits(0, "pull --db $DIR/laptop", "4 new runs")
	b.exits(0, "verify --db $DIR/laptop")

	for _, line := range []string{
		"compare ref tuned --json", "compare ref~1 latest", "show tuned --json", "list --json", "baseline ref --json",
		"history ref --json", "status tuned --json", "check ref --require 'output_tok_s>=1' --json", "show latest --recipe",
		`list "tags.note=it's ÜNÏ 100%_" --json`, "list flags.max-num-seqs=8.0,gpu=h2*,concurrency=2 --json",
		"list 'started_at>2020-01,started_at<=today,concurrency>1,output_tok_s>=0.5' --json",
		"list 'gpu=nvidia-h200,flags.max-num-seqs<=8' --json", "list 'source_version>=0.1' --json",
		"list tags.pr=,started_at=2* --json", "sql --query best --json", "sql --query cost --param price=2 --json",
		`sql --json "from compare('ref', 'tuned') order by all"`, `sql --json "select * from runs order by run_id"`,
		`sql --json "select * from requests order by 1, 2, 3, 4"`, `sql --format csv "select * from samples order by 1, 2, 3, 4"`,
		`sql --json --param n=ref "select count(*) n, 1.5 x from results where name = \$n;"`,
	} {
		want, _ := b.exits(0, line)
		for _, elsewhere := range []string{" --db $DIR/laptop", " --db $DIR/none --trino $TRINO"} {
			if got, _ := b.exits(0, line+elsewhere); got != want || len(got) < 10 {
				t.Errorf("%s%s:\n%s", line, elsewhere, cmp.Diff(want, got))
			}
		}
	}
	b.exits(1, "show tunde --trino $TRINO", "did you mean tuned?")
	b.exits(1, `sql --trino $TRINO "from points, requests"`, "without requests, samples and probes")

	charts := func(flags string) int {
		b.exits(0, "report tuned --out $DIR/report.html"+flags)
		page, err := os.ReadFile(filepath.Join(b.variables["DIR"], "report.html"))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Count(string(page), "<svg")
	}
	if local, remote := charts(""), charts(" --db $DIR/none --trino $TRINO"); local != remote || local == 0 {
		t.Errorf("a report has %d charts here and %d through Trino", local, remote)
	}

	served := startDashboard(t, 0, "--trino", b.variables["TRINO"])
	served.page(200, "/?flag=max-num-seqs+8", "1 run", ">tuned<")
	served.page(200, "/status", "2 series", ">ref<")
	served.page(200, "/compare?ref=ref&ref=tuned", "tuned vs ref", "<svg class=\"chart")
	served.page(400, "/sql?q=from+runs", "perfdb sql --trino")

	cluster, err := query.Open(t.TempDir(), query.Options{Trino: b.variables["TRINO"]})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	ranked, _, err := cluster.List(t.Context(), "", query.Page{SortBy: "output_tok_s"})
	var peaks []float64
	for _, run := range slices.Backward(ranked) {
		peaks = append(peaks, *view.PeakOutput(run))
	}
	if err != nil || len(peaks) != 4 || !slices.IsSorted(peaks) {
		t.Errorf("Trino ranks the runs, lowest first, as %v: %v", peaks, err)
	}
}

func TestProbesAreReadThroughTrino(t *testing.T) {
	t.Parallel()
	b := newTrinoBench(t)
	b.exits(0, "sql --trino $TRINO --file $DIR/tables.sql")
	cluster, err := query.Open(t.TempDir(), query.Options{Trino: b.variables["TRINO"]})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	run := testbed.Probed(testbed.Run(0), 450)
	run.Probes = append(run.Probes, schema.Probe{LaunchID: run.Probes[0].LaunchID, Text: "unanswered", Error: "HTTP 500"})
	runID := run.Results[0].RunID
	var got []schema.Probe
	collect := func(rows ...schema.Probe) error {
		got = append(got, rows...)
		return nil
	}
	if err := cluster.ScanProbes(t.Context(), runID, collect); err != nil || len(got) > 0 {
		t.Fatalf("before any probe is pushed: %d rows, %v", len(got), err)
	}
	warehouse, err := store.Open(filepath.Join(b.variables["DIR"], "probed"))
	if err == nil {
		_, err = warehouse.Put(run)
	}
	if err != nil {
		t.Fatal(err)
	}
	b.exits(0, "push --db $DIR/probed", "1 new run")
	err = cluster.ScanProbes(t.Context(), runID, collect)
	if diff := cmp.Diff(run.Probes, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
	b.exits(0, `sql --trino $TRINO "drop table probes"`)
	b.exits(0, "show setup-0 --trino $TRINO")
	b.exits(1, `sql --trino $TRINO "select count(*) from probes"`, "fidelity probe, so define the tables again")
}
