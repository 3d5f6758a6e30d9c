package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"perfdb/internal/sim"
	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// The drills run the real program on runs of three points with 16 requests each.
// PERFDB_DRILLS=1 runs them at full size.

func fullDrills() bool { return os.Getenv("PERFDB_DRILLS") != "" }

// A drill is one warehouse, and a folder beside it.
type drill struct {
	*testing.T
	dir, db string
}

// The name is part of every drill.
func newDrill(t *testing.T) drill {
	dir := filepath.Join(t.TempDir(), `it's a "[drill]" *`)
	d := drill{t, dir, filepath.Join(dir, "db")}
	d.check(os.MkdirAll(dir, 0o777))
	return d
}

func (d drill) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d drill) command(args ...string) (*exec.Cmd, *bytes.Buffer) {
	var output bytes.Buffer
	command := exec.Command("perfdb", append([]string{"--db", d.db}, args...)...)
	command.Dir, command.Stdout, command.Stderr = d.dir, &output, &output
	return command, &output
}

// try returns both output streams as one.
func (d drill) try(args ...string) (string, error) {
	command, output := d.command(args...)
	if err := command.Run(); err != nil {
		return output.String(), fmt.Errorf("perfdb %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return output.String(), nil
}

func (d drill) perfdb(args ...string) string {
	d.Helper()
	output, err := d.try(args...)
	d.check(err)
	return output
}

func (d drill) refuses(cause string, args ...string) {
	d.Helper()
	output, err := d.try(args...)
	if failure, ok := errors.AsType[*exec.ExitError](err); !ok || failure.ExitCode() != exitError ||
		!strings.Contains(output, cause) || strings.Contains(output, "goroutine") {
		d.Errorf("perfdb %s: %v, want exit code 1 and %q:\n%s", args[0], err, cause, output)
	}
}

func (d drill) warehouse() *store.Warehouse {
	warehouse, err := store.Open(d.db)
	d.check(err)
	return warehouse
}

func (d drill) put(first, count int) {
	var runs []schema.Bundle
	for n := range count {
		runs = append(runs, testbed.Probed(testbed.Run(first+n), 2))
	}
	_, err := d.warehouse().Put(runs...)
	d.check(err)
}

// table writes a file to import, of runs that no other batch has.
func (d drill) table(batch, runs int) string {
	text := "name,started_at,concurrency,output_tok_s\n"
	for i := range 3 * runs {
		text += fmt.Sprintf("batch-%d-%d,2026-03-01T00:00:00Z,%d,%d\n", batch, i/3, 1+i%3, 1000*batch+i+1)
	}
	path := filepath.Join(d.dir, fmt.Sprintf("batch-%d.csv", batch))
	d.check(os.WriteFile(path, []byte(text), 0o666))
	return path
}

// measuring returns the arguments of a run against a new simulator.
func (d drill) measuring() []string {
	server, err := sim.Listen(sim.AnyPort, sim.Config{Fixed: &sim.Fixed{TTFT: 2 * time.Millisecond}})
	d.check(err)
	d.Cleanup(server.Close)
	return []string{"run", "--url", server.URL, "--isl", "16", "--osl", "4", "--concurrency", "1,2,4", "--requests", "16"}
}

// wholeRuns returns a warehouse's runs, and fails on one that lacks a part.
func (d drill) wholeRuns(warehouse *store.Warehouse) (runs [][]schema.Result) {
	d.Helper()
	files, problems, err := warehouse.Files(schema.Results.Name)
	if err != nil || len(problems) > 0 {
		d.Fatal(err, problems)
	}
	for _, file := range files {
		rows, err := warehouse.Results(file.RunID)
		d.check(err)
		requests, want := 0, 0
		d.check(warehouse.ScanRequests(file.RunID, func(batch ...schema.Request) error {
			requests += len(batch)
			return nil
		}))
		if rows[0].Completed != nil {
			want = 16 * len(rows)
		}
		if requests != want || len(rows) != 3 && rows[0].RunStatus != schema.RunInterrupted {
			d.Fatalf("run %s has %d points and %d requests", rows[0].Name, len(rows), requests)
		}
		_, err = os.Stat(warehouse.PathOf(schema.Probes.Name, file.RunID))
		if store.WasProbed(rows[0]) && err != nil {
			d.Fatalf("run %s lacks its probes: %v", rows[0].Name, err)
		}
		runs = append(runs, rows)
	}
	return runs
}

// verified lets the next command recover, and returns the stored runs.
func (d drill) verified() [][]schema.Result {
	d.Helper()
	d.perfdb("verify")
	return d.wholeRuns(d.warehouse())
}

func (d drill) wantRuns(count int) {
	d.Helper()
	if got := len(d.verified()); got != count {
		d.Fatalf("%d runs, want %d", got, count)
	}
}
