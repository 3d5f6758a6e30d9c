package lab

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "perfdb/internal/heap" // collects garbage as the program does
	"perfdb/internal/plan/spec"
	"perfdb/internal/sim"
	"perfdb/internal/warehouse/store"
	"perfdb/runner"
	"perfdb/schema"
)

var quick = &sim.Fixed{TTFT: time.Millisecond, PerToken: time.Millisecond}

// TestMain lets a start command run this program as a simulated server:
// "serve ADDRESS VERSION", where the version "cut" breaks every reply.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	config := sim.Config{Version: os.Args[3], Fixed: quick}
	if config.Version == "cut" {
		config.Fault.Kind = sim.Cut
	}
	if _, err := sim.Listen(os.Args[2], config); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	time.Sleep(time.Minute) // the lab ends it long before
}

// A bench is a lab with a warehouse and a port of its own. It is the lab's observer.
type bench struct {
	*testing.T
	Lab
	dir, address string

	warnings []string
	starts   []Start
	onPoint  func()
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{T: t, dir: t.TempDir()}
	warehouse, err := store.Open(filepath.Join(b.dir, "db"))
	b.check(err)
	b.Lab = Lab{Warehouse: warehouse, Observer: b, Now: time.Now}
	listener, err := net.Listen("tcp", sim.AnyPort)
	b.check(err)
	b.address = listener.Addr().String()
	b.check(listener.Close())
	return b
}

func (b *bench) Note(string)              {}
func (b *bench) Warn(text string)         { b.warnings = append(b.warnings, text) }
func (b *bench) Starting(start Start)     { b.starts = append(b.starts, start) }
func (b *bench) Started()                 {}
func (b *bench) Progress(runner.Progress) {}

func (b *bench) Point(schema.Result) {
	if b.onPoint != nil {
		b.onPoint()
	}
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// serve is the start command of a simulated server.
func (b *bench) serve(version string) string {
	program, err := os.Executable()
	b.check(err)
	return fmt.Sprintf("%q serve %s %s", program, b.address, version)
}

// trial has two points, at concurrency 1 and 2, unless its keys say otherwise.
func (b *bench) trial(name, start string, keys spec.Flags) Trial {
	b.Helper()
	base, err := spec.Parse("base", []byte("{isl: 8, osl: 4, requests: 2, concurrency: [1, 2]}"))
	b.check(err)
	given, err := base.WithDefault("url", "http://"+b.address).WithFlags(keys)
	b.check(err)
	job, err := given.Job()
	b.check(err)
	return Trial{Labels: schema.Run{Name: name}, Job: job, Start: start}
}

func (b *bench) open(trial Trial) *Run {
	b.Helper()
	run, err := b.Open(trial)
	b.check(err)
	return run
}

func (b *bench) launch(run *Run) Launch {
	b.Helper()
	launch, err := run.Launch(b.Context())
	b.check(err)
	return launch
}

func (b *bench) publish(run *Run, status string) []schema.Result {
	b.Helper()
	rows, err := run.Publish()
	b.check(err)
	if len(rows) == 0 || rows[0].RunStatus != status {
		b.Fatalf("want a run that is %s, got %+v", status, rows)
	}
	return rows
}

// wantRows compares rows with a list such as "0.1 ok", for point 1 of repeat 0.
func (b *bench) wantRows(rows []schema.Result, want ...string) {
	b.Helper()
	var got []string
	for _, row := range rows {
		got = append(got, fmt.Sprintf("%d.%d %s", row.Repeat, row.Point, row.Status))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		b.Errorf("rows are %q, want %q", got, want)
	}
}

func (b *bench) wantNoServer() {
	b.Helper()
	if connection, err := net.Dial("tcp", b.address); err == nil {
		connection.Close()
		b.Error("the server outlived its launch")
	}
}

func (b *bench) wantMention(text any, wanted string) {
	b.Helper()
	if got := fmt.Sprint(text); !strings.Contains(got, wanted) {
		b.Errorf("no %q in %s", wanted, got)
	}
}

func countLaunches(rows []schema.Result) int {
	ids := map[string]bool{}
	for _, row := range rows {
		ids[row.LaunchID] = true
	}
	return len(ids)
}
