package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

var update = flag.Bool("update", false, "at a release, add what is new to testdata/released")

// The list was written by perfdb 0.1.0, and may only grow.
func TestEveryReleasedNameStillExists(t *testing.T) {
	overlap(t)
	const path = "testdata/released/names.txt"
	d := newDrill(t)
	present := nameSet{}
	present.addCommands(newRoot(newEnvironment(system{})))
	d.storeEveryKindOfVerdict()
	present.addColumns(d)
	present.addOutputs(d)
	present.addRoutes(t)

	released, err := os.ReadFile(path)
	d.check(err)
	for line := range strings.Lines(string(released)) {
		if name := strings.TrimSpace(line); !present[name] {
			t.Errorf("gone: %s", name)
		}
	}
	if *update && !t.Failed() {
		text := strings.Join(slices.Sorted(maps.Keys(present)), "\n") + "\n"
		d.check(os.WriteFile(path, []byte(text), 0o666))
	}
}

// A nameSet holds what a user's script can depend on.
type nameSet map[string]bool

func (n nameSet) add(words ...string) { n[strings.Join(words, " ")] = true }

func (n nameSet) addCommands(command *cobra.Command) {
	path := command.CommandPath()
	n.add("command", path)
	for _, alias := range command.Aliases {
		n.add("command", path, "as", alias)
	}
	addFlag := func(name string, flag *pflag.Flag) {
		if flag.NoOptDefVal != "" {
			n.add("flag", path, name)
		}
		if flag.NoOptDefVal != "true" {
			n.add("flag", path, name, "VALUE")
		}
	}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		addFlag("--"+flag.Name, flag)
		if flag.Shorthand != "" {
			addFlag("-"+flag.Shorthand, flag)
		}
	})
	for _, alias := range []string{"isl", "osl"} {
		if flag := command.Flags().Lookup(alias); flag != nil {
			addFlag("--"+alias, flag)
		}
	}
	for _, child := range command.Commands() {
		if !child.Hidden {
			n.addCommands(child)
		}
	}
}

// storeEveryKindOfVerdict stores runs that bring out the keys which JSON leaves out when they are empty.
func (d drill) storeEveryKindOfVerdict() {
	const sweep = " workload_options.arrival=gamma ttft_p50_ms=90 ttft_p99_ms=200 tpot_p50_ms=20" +
		" | concurrency=8 output_tok_s=400 user_tok_s=50 | concurrency=32 output_tok_s=960 user_tok_s=30"
	var diary rowtest.Diary
	for _, notation := range []string{
		"name=nightly workload_options.arrival=gamma commit=aaaaaaa ttft_p99_ms=200" +
			" output_tok_s=1000,1010,995,1003,600,990,1001,997",
		"name=nightly workload_options.arrival=gamma commit=bbbbbbb ttft_p99_ms=200 output_tok_s=800,805,795",
		"name=a" + sweep + " | concurrency=64 output_tok_s=1200 user_tok_s=20 | concurrency=128 output_tok_s=1300",
		"name=b flags.max-num-seqs=512 api=completions" + sweep + " output_tok_s=1010 | concurrency=64 status=failed",
	} {
		for _, run := range schema.SplitRuns(diary.Runs(notation)) {
			_, err := d.warehouse().Put(schema.Bundle{Results: run})
			d.check(err)
		}
	}
}

func (n nameSet) addColumns(d drill) {
	for _, table := range []string{"results", "runs", "points", "requests", "samples", "compare('a','b')"} {
		for _, column := range d.csv("sql", "describe from "+table)[1:] {
			n.add("column", table, column[0], column[1])
		}
	}
	for _, named := range d.csv("sql", "--query")[1:] {
		n.add("query", named[0])
	}
}

func (n nameSet) addOutputs(d drill) {
	both := func(name string, args ...string) {
		var document any
		d.check(json.Unmarshal(d.stdout(append(args, "--json")), &document))
		n.addKeys("json "+name+" ", document)
		for _, column := range d.csv(args...)[0] {
			n.add("csv", name, column)
		}
	}
	both("compare", "compare", "a", "b", "--ignore", "api", "--fail-on-regression")
	both("baseline", "baseline", "nightly")
	both("check", "check", "nightly", "--against", "nightly", "--require", "e2e_p99_ms<=1")
	both("history", "history", "nightly")
	both("list", "list")
	both("show", "show", "a")
	both("sql --query", "sql", "--query")
	both("version", "version")
	both("push", "push", "./shared")
	both("pull", "pull")
	both("import", "import", "--dry-run", d.table(0, 1))
	both("run", d.measuring()...)
	both("run --dry-run", "run", "--dry-run")
	d.check(os.WriteFile(d.warehouse().PathOf(schema.Results.Name, "0123456789abcdef"), nil, 0o666))
	both("verify", "verify")
}

// The keys of these objects are data.
var dataMaps = []string{"tags", "flags", "env", "origins", "workload_options", "params"}

func (n nameSet) addKeys(path string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			n.addKeys(path+"[]", item)
		}
	case map[string]any:
		for key, member := range value {
			n.add(path + "." + key)
			if !slices.Contains(dataMaps, key) {
				n.addKeys(path+"."+key, member)
			}
		}
	}
}

// stdout ignores the exit code, since a failed gate prints its verdict too.
func (d drill) stdout(args []string) []byte {
	d.Helper()
	var stdout bytes.Buffer
	command, stderr := d.command(args...)
	command.Stdout = &stdout
	if err := command.Run(); stdout.Len() == 0 {
		d.Fatalf("perfdb %s printed nothing: %v\n%s", strings.Join(args, " "), err, stderr)
	}
	return stdout.Bytes()
}

func (d drill) csv(args ...string) [][]string {
	d.Helper()
	records, err := csv.NewReader(bytes.NewReader(d.stdout(append(args, "--format", "csv")))).ReadAll()
	d.check(err)
	return records
}

func (n nameSet) addRoutes(t *testing.T) {
	served := startDashboard(t, 20)
	runID := served.listedRuns("/")[0]
	for _, route := range []string{
		"/", "/runs/{id}", "/charts?ref=setup-0", "/charts?ref=setup-0&download=html",
		"/compare?ref=setup-0&ref=setup-1", "/history?ref=setup-0&metric=ttft_p99_ms",
		"/history?ref=setup-0&chart=history&download=svg", "/history?ref=setup-0&chart=history&download=png",
		"/sql?q=select+1", "/sql.csv?q=select+1",
	} {
		response, err := http.Get(served.url + strings.Replace(route, "{id}", runID, 1))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode == http.StatusOK {
			mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
			n.add("route", route, mediaType)
		}
	}
}
