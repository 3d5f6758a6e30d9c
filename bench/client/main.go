//go:build linux

// Command client measures perfdb's load client beside its peers, against a server
// with known timings, and prints Markdown. bench/run installs the peers and calls it.
//
// It starts itself again as the server and as the two Go clients; see roles.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
)

type bench struct {
	programs
	clients              []client
	serverCPU, clientCPU int
	scale                float64
	rounds               int
	roundsGiven          bool
	limit                time.Duration
	dir                  string // each run has a folder in it
	out                  *render.Output

	failures int // runs that broke, as opposed to those that ran out of time
}

func main() {
	log.SetFlags(0)
	program := compare
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		program = func() error { return roles[os.Args[1]](os.Args[2:]) }
	}
	if err := program(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	b := &bench{out: render.New(os.Stdout, render.FormatMarkdown)}
	chosen, err := b.parseFlags()
	if err != nil {
		return err
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "perfdb-bench-client-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	// Helpers that outlive a peer's main process become ours, so their CPU time counts.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, unix.SIGTERM, unix.SIGHUP)
	defer stop()

	b.out.Line(view.Plain, fmt.Sprintf("The server is pinned to CPU %d and each client to CPU %d; %s.", b.serverCPU, b.clientCPU, view.Count(b.rounds, "round")))
	b.printVersions()
	if b.scale != 1 {
		b.out.Line(view.Plain, fmt.Sprintf("Loads are scaled by %g, so the targets do not apply.", b.scale))
	}
	for _, s := range chosen {
		if s.run(ctx, b); ctx.Err() != nil {
			return errors.New("interrupted")
		}
	}
	if b.failures > 0 {
		return fmt.Errorf("%s failed; -dir keeps the logs", view.Count(b.failures, "run"))
	}
	return b.out.Err()
}

func (b *bench) parseFlags() ([]scenario, error) {
	first, last, err := cpuRange()
	if err != nil {
		return nil, err
	}
	b.bindPaths()
	flag.IntVar(&b.serverCPU, "server-cpu", first, "the CPU of the server")
	flag.IntVar(&b.clientCPU, "client-cpu", last, "the CPU of every process of a client")
	flag.Float64Var(&b.scale, "scale", 1, "multiplies streams, rates and requests; 0.02 tries the harness quickly")
	flag.IntVar(&b.rounds, "rounds", 1, "interleaved rounds of each scenario, where cpu and conversations take 5 unless it is given; a row is the median run by its table's main figure")
	flag.DurationVar(&b.limit, "limit", 90*time.Second, "ends a client's run after this time")
	flag.StringVar(&b.dir, "dir", "", "keeps each run's command, log and result in this folder")
	scenarioNames := flag.String("scenarios", keys(scenarios), "which to run")
	clientNames := flag.String("clients", keys(clients), "which to run, where a scenario has them")
	flag.Parse()
	flag.Visit(func(f *flag.Flag) { b.roundsGiven = b.roundsGiven || f.Name == "rounds" })

	switch {
	case flag.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; see -help", flag.Arg(0))
	case b.serverCPU == b.clientCPU:
		return nil, errors.New("the server and the client need a CPU each")
	case !(b.scale > 0) || b.rounds < 1 || b.limit <= 0:
		return nil, errors.New("-scale, -rounds and -limit must be above 0")
	}
	if b.clients, err = choose("-clients", *clientNames, clients); err != nil {
		return nil, err
	}
	if err := b.resolvePaths(); err != nil {
		return nil, err
	}
	b.leaveOutMissing()
	return choose("-scenarios", *scenarioNames, scenarios)
}

func (b *bench) leaveOutMissing() {
	b.clients = slices.DeleteFunc(b.clients, func(c client) bool {
		if c.missing == nil || c.missing(b.programs) == "" {
			return false
		}
		log.Printf("leaving out %s; %s", c.name, c.missing(b.programs))
		return true
	})
}

func (b *bench) printVersions() {
	var versions []string
	for _, c := range b.clients {
		if c.version != nil {
			versions = append(versions, c.title+" "+c.version(b.programs))
		}
	}
	if len(versions) > 0 {
		b.out.Line(view.Plain, "The peers are "+strings.Join(versions, ", ")+".")
	}
}

// cpuRange returns the first and last CPUs allowed, which are the least likely to share a core.
func cpuRange() (first, last int, err error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return 0, 0, err
	}
	var cpus []int
	for cpu := 0; len(cpus) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus[0], cpus[len(cpus)-1], nil
}

type keyed interface{ key() string }

func keys[T keyed](all []T) string {
	var names []string
	for _, item := range all {
		names = append(names, item.key())
	}
	return strings.Join(names, ",")
}

func choose[T keyed](flagName, names string, all []T) (chosen []T, err error) {
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(item T) bool { return item.key() == name })
		if i < 0 {
			return nil, fmt.Errorf("%s: %q is not one of %s", flagName, name, keys(all))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
