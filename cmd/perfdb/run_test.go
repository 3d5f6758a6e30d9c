package main

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/shell"

	"perfdb/internal/sim"
	"perfdb/schema"
)

// A bench runs command lines in this process, on a warehouse of its own.
type bench struct {
	*testing.T
	variables map[string]string // for perfdb, and for $NAME in a command line
}

func newBench(t *testing.T) bench {
	dir := t.TempDir()
	return bench{t, map[string]string{"DIR": dir, "PERFDB_DB": filepath.Join(dir, "db")}}
}

const quickLoad = " --isl 32 --osl 4 --requests 4 "

func (b bench) serve(config sim.Config) *sim.Listener {
	server, err := sim.Listen(sim.AnyPort, config)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(server.Close)
	b.variables["URL"] = server.URL
	return server
}

// choosePort sets $PORT and $URL to a port that is free.
func (b bench) choosePort() {
	listener, err := net.Listen("tcp", sim.AnyPort)
	if err != nil {
		b.Fatal(err)
	}
	defer listener.Close()
	_, b.variables["PORT"], _ = net.SplitHostPort(listener.Addr().String())
	b.variables["URL"] = "http://" + listener.Addr().String()
}

func (b bench) getenv(name string) string { return b.variables[name] }

func (b bench) words(line string) []string {
	words, err := shell.Fields(strings.ReplaceAll(line, "\n", " "), b.getenv)
	if err != nil {
		b.Fatal(err)
	}
	return words
}

// exits runs a command line that must end with that code and print each of wanted.
func (b bench) exits(code int, line string, wanted ...string) (stdout, stderr string) {
	b.Helper()
	var out, log bytes.Buffer
	got := execute(b.Context(), b.words(line), system{stdin: strings.NewReader(""), stdout: &out, stderr: &log, getenv: b.getenv, now: time.Now})
	if got != code {
		b.Fatalf("perfdb %s: exit code %d, want %d\n%s%s", line, got, code, &out, &log)
	}
	for _, text := range wanted {
		if !strings.Contains(out.String()+log.String(), text) {
			b.Errorf("perfdb %s: no %q in\n%s%s", line, text, &out, &log)
		}
	}
	return out.String(), log.String()
}

func (b bench) rows(line string) (rows []schema.Result) {
	b.Helper()
	stdout, _ := b.exits(0, line+" --json")
	if err := json.Unmarshal([]byte(stdout), &rows); err != nil {
		b.Fatalf("%v in\n%s", err, stdout)
	}
	return rows
}

// holds checks the rows of a query, written as CSV on one line.
func (b bench) holds(query, want string) {
	b.Helper()
	stdout, _ := b.exits(0, `sql --format csv "`+query+`"`)
	_, rows, _ := strings.Cut(stdout, "\n")
	if got := strings.Join(strings.Fields(rows), " "); got != want {
		b.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func (b bench) write(name, text string) {
	if err := os.WriteFile(filepath.Join(b.variables["DIR"], name), []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
}

func TestRunStoresTheProductOfItsLists(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{})
	stdout, stderr := b.exits(0, "run --url $URL --name first --tag pr=7 --isl 16,32 --osl 4 --concurrency 1,2 --requests 2 --repeat 2")
	if !strings.Contains(stdout, "TTFT p50") || !strings.Contains(stderr, "[8/8] 32→4 c=2: ") || strings.Contains(stdout+stderr, "\x1b") {
		t.Errorf("want a table, and a plain line for each point:\n%s%s", stdout, stderr)
	}
	b.holds("select point, input_tokens, concurrency, sum(completed) from results group by all order by 1", "0,16,1,4 1,16,2,4 2,32,1,4 3,32,2,4")
	b.holds("select name, tags['pr'], run_status, source, engine, (select count(*) from requests) from runs", "first,7,complete,perfdb,perfdb-sim,16")

	// The stored spec and the recipe's line each measure the same workloads again.
	b.write("stored.json", b.rows("show first")[0].Spec)
	b.exits(0, "run $DIR/stored.json --repeat 1")
	recipe, _ := b.exits(0, "show first~1 --recipe", "These numbers are simulated.", "| 32→4 c=2 |")
	_, line, _ := strings.Cut(strings.ReplaceAll(recipe, "\\\n", ""), "perfdb run")
	line, _, _ = strings.Cut(line, "\n")
	b.exits(0, "run --url $URL"+line)
	b.holds("select count(distinct run_id), count(distinct workload_id), count(*), count(distinct launch_id) from results", "3,4,20,1")
}

func TestRunKeepsSecretsOffDiskAndScreen(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{APIKey: "hunter2-key"})
	b.exits(1, "run --url $URL"+quickLoad, "--api-key", "OPENAI_API_KEY")
	b.variables["OPENAI_API_KEY"] = "hunter2-key"
	stdout, stderr := b.exits(0, `run --json --url $URL?token=hunter2-query --header 'X-Api-Key: hunter2-header'
		--launch-cmd 'HF_TOKEN=hunter2-env vllm serve m --api-key hunter2-key --unheard-of hunter2-key'`+quickLoad, `"status": "ok"`)
	if strings.Contains(stdout+stderr, "hunter2") {
		t.Error(stdout, stderr)
	}
}

func TestRunSaysOnceWhyThereIsNoEnergy(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{})
	_, stderr := b.exits(0, "run --url $URL --gpu-metrics $URL/absent --concurrency 1,2"+quickLoad)
	if strings.Count(stderr, "energy are not recorded") != 1 {
		t.Error(stderr)
	}
}

func TestRunRefusesBeforeAnyLoad(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	server := b.serve(sim.Config{Record: true, MaxModelLen: 2048})
	b.write("file", "")
	b.write("rows.jsonl", "{\"prompt\": \"one\"}\n{\"prompt\": \n")
	b.exits(2, "run --url $URL --concurrency 0", "--concurrency")
	b.exits(2, "run --url $URL context-matirx", "did you mean context-matrix?")
	b.exits(2, "run --url $URL --sweep n=1,2", "--start")
	b.exits(2, "run --url $URL --sweep n=1,2 --start true", "no {n}")
	b.exits(1, "run --url $URL --db $DIR/file/db", "file/db")
	b.exits(1, "run --url $URL --model other", "sim-model")
	b.exits(1, "run --url $URL --isl 4K", "context limit")
	b.exits(1, "run --url $URL --dataset $DIR/rows.jsonl", "line 2")
	b.exits(1, `run --url $URL --start "touch $DIR/started" --dataset $DIR/rows.jsonl`, "line 2")
	b.exits(1, `run --url $URL --start "touch $DIR/started"`, "already answers")
	b.exits(0, `run --url $URL --start "touch $DIR/started" --dry-run --rate 2 --duration 90s`, "180", "about 90 s")
	if _, err := os.Stat(filepath.Join(b.variables["DIR"], "started")); err == nil || len(server.Requests()) > 0 {
		t.Errorf("the start command ran, or %d requests were sent", len(server.Requests()))
	}
	server.Close()
	b.exits(1, "run --url $URL", "start the server")
	b.holds("select count(*) from results", "0")
}

func TestRunStoresAFailedPointAndExits1(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{Fault: sim.Fault{Kind: sim.Cut}})
	b.exits(1, "run --url $URL"+quickLoad, "1 of 1 point failed")
	b.holds("select status, failed, output_tok_s is null from results", "failed,4,true")
}

func TestRunScalesAPresetToTheGPUs(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{})
	b.exits(1, "run aicr --url $URL --osl 2", "--gpus")
	b.exits(0, "run aicr --url $URL --osl 2 --gpus 2")
	b.holds("select api, input_tokens, concurrency from results", "chat,128,32")
}

func TestRunAnswersASearch(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{})
	b.exits(0, "run --url $URL --find-max --concurrency 2 --slo 'ttft_p50_ms<=0.001'"+quickLoad, "no load holds the SLO, down to concurrency 1")
	b.holds("select concurrency from results order by point", "2 1 1") // the lowest load gets a second, long try
}

func TestContextMatrixPreset(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{KVTokens: 620_000, MaxModelLen: 262_144, Fixed: &sim.Fixed{TTFT: time.Millisecond, PerToken: 10 * time.Millisecond}})
	b.exits(0, "run context-matrix --url $URL --duration 50ms --requests 1", "251K", "capacity")
	b.holds("select phase, status, count(*) from results group by all order by all", "decode,ok,25 decode,over_capacity,23 prefill,ok,7")
	b.holds("select max(concurrency) from results where phase = 'decode' and status = 'ok' group by input_tokens order by input_tokens", "32 16 16 8 4 2")
	b.holds("select input_tokens, mean_input_tokens from results where point = 6", "262144,262143")
}

func TestRunChecksWhatItStored(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	const nightly = "run --url $URL --name nightly --concurrency 4" + quickLoad
	slow := b.serve(sim.Config{Record: true, Fixed: &sim.Fixed{TTFT: 400 * time.Millisecond, PerToken: time.Millisecond}})
	b.exits(1, nightly+"--check $DIR/missing.json", "does not exist")
	if len(slow.Requests()) > 0 {
		t.Error("load was sent before the gate was read")
	}
	b.serve(sim.Config{Fixed: &sim.Fixed{TTFT: 100 * time.Millisecond, PerToken: time.Millisecond}})
	b.exits(exitNoHistory, nightly+"--check nightly")
	b.exits(0, "baseline nightly --metric ttft_p50_ms --margin 90% --out $DIR/gate.json")

	b.serve(sim.Config{Fixed: &sim.Fixed{TTFT: time.Millisecond, PerToken: time.Millisecond}})
	if rows := b.rows(nightly + "--check $DIR/gate.json"); len(rows) != 1 { // the check stays out of the JSON
		t.Errorf("%d rows", len(rows))
	}
	b.variables["URL"] = slow.URL
	b.exits(exitGateFailed, nightly+"--check $DIR/gate.json", "ttft_p50_ms")
	b.holds("select count(*) from runs", "3")
}

func TestASpecMayPush(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{})
	b.write("spec.yaml", "name: shared\npush: file://"+b.variables["DIR"]+"/bucket")
	b.exits(0, "run $DIR/spec.yaml --url $URL"+quickLoad)
	b.exits(0, "pull file://$DIR/bucket --db $DIR/other")
	b.exits(0, "show shared --db $DIR/other")
}
