//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"slices"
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
	version   func(programs) string // of a peer
	// missing, if set, says why the client is to be left out, or returns "".
	missing func(programs) string
}

func (c client) key() string          { return c.name }
func (c client) is(other client) bool { return c.name == other.name }

var (
	rust     = []client{vllmRS, rustBench}
	python   = []client{vllmBench, inferencePerf, guideLLM, aiperf}
	peers    = slices.Concat(rust, python)
	compiled = slices.Concat([]client{perfdb, discarder, netHTTP}, rust)
	clients  = slices.Concat(compiled, python)
)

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
	name: "perfdb", title: "perfdb", roughPace: 2_000_000,
	command: func(j job) ([]string, error) {
		args := append([]string{j.perfdb}, words("run --db warehouse --json --seed 1 --url %s --isl %d --osl %d", j.url(), j.input, j.output)...)
		if j.turns > 0 {
			args = append(args, words("--api completions --turns %d --conversations %d", j.turns, j.requests/j.turns)...)
		} else {
			args = append(args, words("--requests %d", j.requests)...)
		}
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

var (
	discarder = ownClient("discard", "discarding client", 3_000_000)
	netHTTP   = ownClient("net-http", "net/http", 200_000)
)

// ownClient is one of this program's roles.
func ownClient(role, title string, roughPace int) client {
	return client{
		name: role, title: title, roughPace: roughPace,
		command: func(j job) ([]string, error) {
			load, err := json.Marshal(discard.Load{
				Address: j.address, Input: j.input, Output: j.output, Requests: j.requests, Turns: j.turns,
				Streams: j.streams, Rate: j.rate, Even: j.even,
			})
			return []string{j.self, role, string(load)}, err
		},
		fields: fields{file: stdoutFile, completed: "Completed", ttftP50: "TTFTP50", ttftP99: "TTFTP99", tpotP50: "TPOTP50", lagP99: "LagP99"},
	}
}
