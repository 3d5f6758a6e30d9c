//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"perfdb/bench/internal/discard"
)

// A client is a program under test.
type client struct {
	name, title string
	// roughPace is chunks a second, flat out. It sizes that run to a few seconds.
	roughPace int
	command   func(job) ([]string, error)
	fields    fields
}

func (c client) key() string          { return c.name }
func (c client) is(other client) bool { return c.name == other.name }

var (
	compiled = []client{perfdb, discarder, rustBench}
	python   = []client{vllmBench, inferencePerf, guideLLM, aiperf}
	peers    = append([]client{rustBench}, python...)
	clients  = append([]client{perfdb, discarder}, peers...)
)

// programs are where the clients are.
type programs struct {
	self, perfdb, rust, cpuVLLM string
	peers, tokenizer            string
}

func (p *programs) bindPaths() {
	cache := filepath.Join(os.Getenv("HOME"), ".cache")
	engines := cmp.Or(os.Getenv("PERFDB_ENGINES"), filepath.Join(cache, "perfdb-engines"))
	flag.StringVar(&p.perfdb, "perfdb", "./perfdb", "the path of the program to measure")
	flag.StringVar(&p.rust, "vllm-bench", os.Getenv("VLLM_BENCH"), "the path of the Rust vllm-bench, which is left out without one (default $VLLM_BENCH)")
	flag.StringVar(&p.cpuVLLM, "cpu-vllm", "scripts/cpu-vllm", "the script that runs vllm bench serve")
	flag.StringVar(&p.peers, "peers", cmp.Or(os.Getenv("PERFDB_PEERS"), filepath.Join(cache, "perfdb-peers")), "where bench/install put the other peers")
	flag.StringVar(&p.tokenizer, "tokenizer", filepath.Join(engines, "tiny"), "the folder of the tokenizer with which peers make prompts")
}

// resolvePaths makes the paths absolute, since each run has its own working folder.
func (p *programs) resolvePaths() (err error) {
	for _, path := range []*string{&p.perfdb, &p.rust, &p.cpuVLLM, &p.peers, &p.tokenizer} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	p.self, err = os.Executable()
	return err
}

// A job is what an adapter turns into a command.
type job struct {
	programs
	load
	address string
	dir     string // the working folder
}

func (j job) url() string { return "http://" + j.address }

// words formats flags that hold no path, and splits them at spaces.
func words(format string, values ...any) []string {
	return strings.Fields(fmt.Sprintf(format, values...))
}

// clientWarning starts the warning that perfdb gives of itself.
const clientWarning = "the client may have slowed"

// perfdb runs with its defaults, and writes to a new warehouse.
var perfdb = client{
	name: "perfdb", title: "perfdb", roughPace: 1_000_000,
	command: func(j job) ([]string, error) {
		args := append([]string{j.perfdb}, words("run --db warehouse --json --seed 1 --url %s --isl %d --osl %d --requests %d", j.url(), j.input, j.output, j.requests)...)
		if j.streams > 0 {
			args = append(args, words("--concurrency %d", j.streams)...)
		}
		if j.rate > 0 {
			args = append(args, words("--rate %g", j.rate)...)
		}
		if j.even {
			args = append(args, "--arrival", "constant")
		}
		if j.text {
			args = append(args, "--dataset", "text")
		}
		return args, nil
	},
	fields: fields{
		file: stdoutFile, completed: "0.completed", failed: "0.failed", warnings: "0.warnings",
		ttftP50: "0.ttft_p50_ms", ttftP99: "0.ttft_p99_ms", tpotP50: "0.tpot_p50_ms", lagP99: "0.schedule_lag_p99_ms",
	},
}

var discarder = client{
	name: "discard", title: "discarding client", roughPace: 3_000_000,
	command: func(j job) ([]string, error) {
		load, err := json.Marshal(discard.Load{
			Address: j.address, Input: j.input, Output: j.output, Requests: j.requests, Streams: j.streams, Rate: j.rate, Even: j.even,
		})
		return []string{j.self, "discard", string(load)}, err
	},
	fields: fields{file: stdoutFile, completed: "Completed", ttftP50: "TTFTP50", ttftP99: "TTFTP99", tpotP50: "TPOTP50", lagP99: "LagP99"},
}
