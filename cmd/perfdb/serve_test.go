package main

import (
	"bufio"
	"errors"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// A dashboard is a running `perfdb serve`.
type dashboard struct {
	testing.TB
	dir, url string
}

func startDashboard(t testing.TB, runs int, flags ...string) dashboard {
	t.Helper()
	d := dashboard{TB: t, dir: filepath.Join(t.TempDir(), "db")}
	if err := testbed.Fill(d.dir, runs); err != nil {
		t.Fatal(err)
	}
	server := exec.Command("perfdb", append([]string{"serve", "--db", d.dir, "--port", "0"}, flags...)...)
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = server.Process.Signal(os.Interrupt); server.Wait() != nil {
			t.Errorf("serve ended with %v", server.ProcessState)
		}
	})
	line, err := bufio.NewReader(output).ReadString('\n')
	if d.url = strings.TrimSuffix(line, "/\n"); err != nil {
		t.Fatalf("serve printed no URL: %v", err)
	}
	return d
}

// page returns a page's text, which must have this status and these parts.
func (d dashboard) page(status int, target string, wanted ...string) string {
	d.Helper()
	response, err := http.Get(d.url + target)
	if err != nil {
		d.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		d.Fatalf("%s: status %d, want %d; %v\n%.300s", target, response.StatusCode, status, err, body)
	}
	for _, part := range wanted {
		if !strings.Contains(html.UnescapeString(string(body)), part) {
			d.Errorf("%s lacks %q", target, part)
		}
	}
	return string(body)
}

// command returns what a command prints. It may fail a gate.
func (d dashboard) command(args ...string) string {
	d.Helper()
	output, err := exec.Command("perfdb", append(args, "--db", d.dir)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != exitGateFailed) {
		d.Fatalf("%q: %v", args, err)
	}
	return string(output)
}

var tickBox = regexp.MustCompile(`name="run" value="(\w+)"`)

func (d dashboard) listedRuns(target string) (ids []string) {
	for _, match := range tickBox.FindAllStringSubmatch(d.page(200, target), -1) {
		ids = append(ids, match[1])
	}
	return ids
}

func TestDashboardFiltersSortsAndPages(t *testing.T) {
	t.Parallel()
	d := startDashboard(t, 60)
	commit := testbed.Run(59).Results[0].EngineCommit
	for target, want := range map[string]int{
		"/": 50, "/?page=2": 10, "/?page=99": 10, "/?name=sweep/a%3D1,b%3D2": 0, "/?gpu=NVIDIA+H200": 10, "/?model=Small-8B&name=p-3": 10, "/?quantization=fp8": 0,
		"/?commit=" + commit[:7]: 10, "/?flag=--max_num_seqs+64": 20, "/?flag=max-num-seqs%3D64&gpu=H200": 10, "/?flag=enforce-eager": 0,
		"/?name=SETUP-3": 10, "/?name=*up-3": 10, "/?name=up*": 0, "/?flag=-tp+2&page=2": 10, "/?flag=-tp+8": 0, "/?name=" + testbed.Run(7).Results[0].RunID[:8]: 1,
	} {
		if got := len(d.listedRuns(target)); got != want {
			t.Errorf("%s lists %d runs, want %d", target, got, want)
		}
	}
	slowest := strings.Fields(d.command("sql", "select run_id from results group by all order by max(output_tok_s)", "--format", "csv"))[1:]
	if got := append(d.listedRuns("/?sort=output_tok_s&order=asc"), d.listedRuns("/?sort=output_tok_s&order=asc&page=2")...); !slices.Equal(got, slowest) {
		t.Errorf("sorted by throughput: got %q, want %q", got, slowest)
	}

	added := testbed.Run(60)
	id := added.Results[0].RunID
	d.page(404, "/runs/"+id)
	warehouse, err := store.Open(d.dir)
	if err == nil {
		_, err = warehouse.Put(added)
	}
	if err != nil {
		t.Fatal(err)
	}
	d.page(200, "/", "61 runs", id)
	d.page(200, "/runs/"+id, "Time to first token")

	sentence := regexp.MustCompile(`(?m)^setup-3 vs setup-0: .*`).FindString(d.command("compare", "setup-0", "setup-3"))
	if d.page(200, "/compare?ref=setup-0&ref=setup-3", sentence); sentence == "" {
		t.Error("compare printed no sentence")
	}
	// A path is a REF on the command line alone.
	d.page(400, "/charts?ref="+url.QueryEscape(filepath.Join(d.dir, "results", id+".parquet")), "no run matches")
}

func TestDashboardSQL(t *testing.T) {
	t.Parallel()
	d := startDashboard(t, 2, "--sql-memory", "64MB")
	const query = "select *, '=1+1' as formula, 9007199254740993 as big, 1e21 as huge, 0.10::decimal(4,2) as exact from results order by run_id, point"
	if got, want := d.page(200, "/sql.csv?q="+url.QueryEscape(query)), d.command("sql", query, "--format", "csv"); got != want {
		t.Errorf("the download is\n%s\nand the command prints\n%s", got, want)
	}
	d.page(200, "/sql?q="+url.QueryEscape("select 1/3 as third from range(1000000000000)"), "The first 1,000 rows", ">0.333333<")
	d.page(400, "/sql?q="+url.QueryEscape("select $price"), "$price has no value")
	d.page(400, "/sql?q="+url.QueryEscape("copy runs to '"+d.dir+"/requests/x.csv'"), "only one SELECT")
	d.page(400, "/sql?q="+url.QueryEscape("select max(md5(repeat('x', 1000000 + range))) from range(1500)"), "emory")
}

func TestDashboardStopsALongQuery(t *testing.T) {
	t.Parallel()
	d := startDashboard(t, 0, "--sql-timeout", "300ms")
	d.page(400, "/sql?q="+url.QueryEscape("select sleep_ms(60000)"), "stopped after 300ms")
	d.page(200, "/", "No runs yet")
}

func TestDashboardTakesItsToken(t *testing.T) {
	t.Parallel()
	d := startDashboard(t, 0, "--token", "sesame")
	d.page(401, "/")
	d.url = strings.Replace(d.url, "//", "//anyone:sesame@", 1)
	d.page(200, "/")
}

// Each page is timed in turn with the command that gives its numbers. On 2 cores, the
// ratios of the medians of 9 are: status 0.85, runs 0.96 and filtered 1.01, a run 0.62,
// compare 0.98, a history of 10 runs 0.62 and of 2,500 0.97, charts 0.80, and SQL 1.04.
func BenchmarkPagesAt10000Runs(b *testing.B) {
	d := startDashboard(b, 10_000)
	id := testbed.Run(5000).Results[0].RunID
	const query = "select gpu, avg(output_tok_s) from results group by all"
	for _, test := range []struct {
		name, target string
		command      []string
	}{
		{"status", "/status", []string{"status"}},
		{"runs", "/", []string{"list"}},
		{"filtered", "/?gpu=H200&flag=max-num-seqs%3D512&sort=output_tok_s", []string{"list", "gpu=H200,flags.max-num-seqs=512"}},
		{"run", "/runs/" + id, []string{"show", id}},
		{"compare", "/compare?ref=setup-500&ref=setup-503", []string{"compare", "setup-500", "setup-503"}},
		{"history", "/history?ref=setup-500", []string{"history", "setup-500"}},
		{"long-history", "/history?ref=gpu%3DH200", []string{"history", "gpu=H200"}},
		{"charts", "/charts", []string{"report", "--out", "-"}},
		{"sql", "/sql?q=" + url.QueryEscape(query), []string{"sql", query}},
	} {
		b.Run(test.name, func(b *testing.B) {
			d := dashboard{b, d.dir, d.url}
			var pages, commands []float64
			for b.Loop() {
				pages = append(pages, millisecondsOf(func() { d.page(200, test.target) }))
				commands = append(commands, millisecondsOf(func() { d.command(test.command...) }))
			}
			median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(pages), "page-ms")
			b.ReportMetric(median(commands), "command-ms")
			b.ReportMetric(median(pages)/median(commands), "page/command")
		})
	}
}

func millisecondsOf(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds() * 1000
}

func TestOneLuckyRepeatRanksNoRunHigher(t *testing.T) {
	t.Parallel()
	d := startDashboard(t, 0)
	repeated := func(n int, name string, values ...float64) schema.Bundle {
		var run schema.Bundle
		for repeat, value := range values {
			row := testbed.Run(n).Results[0]
			row.Name, row.Repeat, row.OutputTokS = name, repeat, &value
			row.OutputTokSPerGPU = nil
			row.Derive()
			run.Results = append(run.Results, row)
		}
		return run
	}
	steady, lucky := repeated(0, "steady", 12000, 12010, 11990), repeated(1, "lucky", 12500, 8000, 8100)
	warehouse, err := store.Open(d.dir)
	if err == nil {
		_, err = warehouse.Put(steady, lucky)
	}
	if err != nil {
		t.Fatal(err)
	}
	want := []string{steady.Results[0].RunID, lucky.Results[0].RunID}
	for _, metric := range []string{"output_tok_s", "output_tok_s_per_gpu"} {
		if got := d.listedRuns("/?sort=" + metric); !slices.Equal(got, want) {
			t.Errorf("by %s: got %q, want %q", metric, got, want)
		}
	}
	const mean = "9,322" // the cube root of the lucky run's product
	d.page(200, "/", ">"+mean+"<", ">12,000<", "geometric mean")
	d.page(200, "/runs/"+want[1], ">"+mean+"<", "geometric mean")
	for _, command := range []string{"list", "show lucky --matrix", "compare steady lucky"} {
		if text := d.command(strings.Fields(command)...); !strings.Contains(text, mean) || strings.Contains(text, "12,500") {
			t.Errorf("%s:\n%s", command, text)
		}
	}
	if text := d.command("list", "lucky", "--json"); !strings.Contains(text, `"max_output_tok_s": 9321.69`) {
		t.Errorf("list --json:\n%s", text)
	}
}
