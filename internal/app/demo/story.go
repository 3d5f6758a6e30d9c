package demo

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"perfdb/internal/text/shell"
)

const everyRun = "select name, flags['max-num-seqs'] as seqs, output_tok_s from results order by 1"

// serveAt stands for a script that installs and starts a release. From the fifth on, each step is slower.
const serveAt = `#!/bin/sh
case $1 in 1.[0-3]) step=2ms ;; *) step=12ms ;; esac
exec perfdb sim --port %d --step-time $step
`

func (d demo) play(ctx context.Context) error {
	if err := d.compareAndGate(ctx); err != nil {
		return err
	}
	searches := d
	searches.db = filepath.Join(d.db, "searches")
	if err := searches.decide(ctx); err != nil {
		return err
	}
	d.Gap()
	d.Comment("These runs are kept. To look around: perfdb serve --db " + shell.Quote(d.db))
	d.Comment("To see the search drawn: perfdb report tune --db " + shell.Quote(searches.db))
	return nil
}

func (d demo) compareAndGate(ctx context.Context) error {
	d.Comment("Does a larger --max-num-seqs help? Both servers are simulated; the measuring is real.")
	d.Comment("Launches differ more than repeats do, so each setup is launched three times, in turn.")
	for range 3 {
		if err := d.measure(ctx, "demo-ref", "32"); err != nil {
			return err
		}
		if err := d.measure(ctx, "demo-tuned", "128"); err != nil {
			return err
		}
	}
	return d.take(ctx,
		step{"What differs, and is it more than noise?", words("compare demo-ref demo-tuned")},
		step{"Every run is a Parquet row with the flags that produced it.", words("sql", everyRun)},
		step{"Limits come from the history, and not from a guess.", words("baseline demo-tuned --out gate.json")},
		step{"The gate, on the newest run.", words("check latest --against gate.json")},
		step{"And if the old flag came back? A failed gate exits 3.", words("check demo-ref~0 --against gate.json")},
	)
}

func (d demo) decide(ctx context.Context) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(d.dir, "serve-at"), fmt.Appendf(nil, serveAt, port), 0o600); err != nil {
		return err
	}
	sim := fmt.Sprintf("perfdb sim --port %d --step-time 2ms --max-num-seqs", port)
	url := fmt.Sprintf("localhost:%d", port)
	const load = " --isl 32 --osl 8 --concurrency 16 --requests 32 --warmup 0"
	return d.take(ctx,
		step{"Which flags are best? Of 20 setups it tries 6, and then launches the best and the present one afresh.",
			words("tune --sweep n=4,2,8,16,32 --sweep kv=400,200,800,1600 --budget 12"+load+" --start",
				sim+" {n} --kv-tokens {kv}")},
		step{"How much load does one server hold, if half the replies must be done in 100 ms?",
			words("run --name fleet --slo e2e_p50_ms<=100 --find-max --gpus 1"+load+" --start", sim+" 16")},
		step{"How many GPUs does a peak of 3,000 requests a second need, and at what cost?",
			words("capacity fleet --peak 3000 --price 2.50")},
		step{"Release 1.7 is slower than 1.0. Which one did it?",
			words("bisect --versions 1.0,1.1,1.2,1.3,1.4,1.5,1.6,1.7 --url "+url+load+" --start",
				"sh serve-at {commit}")},
	)
}

// words splits a line, and adds arguments that have spaces.
func words(line string, whole ...string) []string { return append(strings.Fields(line), whole...) }

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
