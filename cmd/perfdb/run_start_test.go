package main

import (
	"bufio"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// The start commands of these tests add their processes' ids to $DIR/pids.
const (
	notePID   = `echo \$\$ >>$DIR/pids; `
	simServer = `exec perfdb sim --port $PORT `
)

func (b bench) survivors() (alive []int) {
	text, err := os.ReadFile(filepath.Join(b.variables["DIR"], "pids"))
	if err != nil {
		b.Fatal(err)
	}
	for field := range strings.FieldsSeq(string(text)) {
		pid, _ := strconv.Atoi(field)
		if status, err := (&process.Process{Pid: int32(pid)}).Status(); err == nil && !slices.Contains(status, process.Zombie) {
			alive = append(alive, pid)
		}
	}
	return alive
}

func (b bench) requireNoSurvivors() {
	b.Helper()
	for _, pid := range b.survivors() {
		b.Errorf("process %d outlived perfdb", pid)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// interrupt runs perfdb as a process and signals it once it has printed the cue so many times.
func (b bench) interrupt(signal syscall.Signal, line, cue string, times int) (code int, stderr string) {
	command := exec.CommandContext(b.Context(), "perfdb", b.words(line+" --db $PERFDB_DB")...)
	pipe, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		stderr += lines.Text() + "\n"
		if strings.Contains(lines.Text(), cue) && strings.Count(stderr, cue) == times {
			_ = command.Process.Signal(signal)
		}
	}
	_ = command.Wait()
	return command.ProcessState.ExitCode(), stderr
}

func TestSweepInterleavesLaunchesAndOutlastsOneThatDies(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	b.exits(1, `run --name seqs --sweep n=1,0,4 --repeat 2 --concurrency 4
		--start "`+notePID+`echo {n} >>$DIR/order; `+simServer+`--max-num-seqs {n}" --url $URL`+quickLoad,
		"--max-num-seqs is 0", "2 of 6 points failed", "seqs/n=4 vs seqs/n=1")
	b.requireNoSurvivors()
	if order, _ := os.ReadFile(filepath.Join(b.variables["DIR"], "order")); string(order) != "1\n0\n4\n1\n0\n4\n" {
		t.Errorf("launched in the order %q", order)
	}
	b.holds("select name, flags['max-num-seqs'], status, run_status, count(distinct launch_id), max(repeat) from results group by all order by 1",
		"seqs/n=0,0,failed,complete,2,1 seqs/n=1,1,ok,complete,2,1 seqs/n=4,4,ok,complete,2,1")
	b.holds("select count(*) from results where extra like '%max-num-seqs is 0%'", "2")
	b.holds("select repeat, count(*) from requests group by all order by 1", "0,8 1,8")
}

func TestSignalsKeepFinishedPointsAndStopTheServer(t *testing.T) {
	// Under nohup, perfdb would inherit an ignored SIGHUP and rightly go on. A handled one is not inherited.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	t.Cleanup(func() { signal.Stop(hangups) })
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			b.choosePort()
			code, stderr := b.interrupt(signal, `run --url $URL --isl 32 --osl 2,8000 --requests 1 --concurrency 1
				--start "`+notePID+`sleep 60 & echo \$! >>$DIR/pids; `+simServer+`"`, "[1/2]", 1)
			if signal == syscall.SIGKILL { // the watchdog acts after perfdb has gone
				for deadline := time.Now().Add(20 * time.Second); len(b.survivors()) > 0 && time.Now().Before(deadline); {
					time.Sleep(20 * time.Millisecond)
				}
			} else if code != exitInterrupted || !strings.Contains(stderr, "kept 1 finished point; to go on: perfdb run --resume") {
				t.Errorf("exit code %d\n%s", code, stderr)
			}
			b.requireNoSurvivors()
			b.holds("select run_status, output_tokens, (select count(*) from requests) from results", "interrupted,2,1")
		})
	}
}

func TestNoServerOutlivesAnError(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ flags, want string }{
		"wrong model":   {`--model other --start "` + notePID + simServer + `"`, "does not serve"},
		"never healthy": {`--ready-timeout 1s --start "` + notePID + `echo HF_TOKEN=hunter2 loading; exec sleep 60"`, "HF_TOKEN=<redacted> loading"},
		"own group":     {`--model other --start "set -m; perfdb sim --port $PORT & echo \$! >>$DIR/pids"`, "does not serve"},
		"no process":    {`--start "` + notePID + `"`, "give --stop"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			b.choosePort()
			b.exits(1, "run --url $URL "+c.flags, c.want)
			b.requireNoSurvivors()
		})
	}
}

func TestStopEndsADetachedServer(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	// As with a container, the server is in no group or family of the start command.
	b.exits(0, `run --url $URL --start "set -m; env -u PERFDB_LAUNCH perfdb sim --port $PORT & echo \$! >$DIR/pids"
		--stop "kill -9 \$(cat $DIR/pids)"`+quickLoad)
	b.requireNoSurvivors()
}

func TestResumeTakesOverASweep(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	const start = ` --start "perfdb sim --port $PORT --max-num-seqs {n}"`
	code, stderr := b.interrupt(syscall.SIGINT, "run --name seqs --sweep n=2,4,8 --concurrency 1,2 --pause 1s"+quickLoad+start, "[1/2]", 2)
	if code != exitInterrupted {
		t.Fatalf("exit code %d\n%s", code, stderr)
	}
	b.holds("select name, run_status, count(*) from results group by all order by 1", "seqs/n=2,complete,2 seqs/n=4,interrupted,1")
	whole, before := b.rows("show seqs/n=2")[0], b.rows("show seqs/n=4")[0]

	b.exits(3, "check seqs --require 'output_tok_s>=0.001'", "planned n=8")
	b.exits(2, "run --resume seqs", "give --start again")
	b.exits(2, "run --resume seqs --concurrency 3"+start, "--concurrency")
	b.exits(1, `run --resume seqs --start "perfdb sim --port $PORT --max-num-seqs {n} --kv-tokens 4096"`, "another setup", "kv-tokens")
	b.exits(0, "run --resume seqs"+start, "seqs/n=8 vs seqs/n=2")

	b.holds("select name, run_status, count(*) from results group by all order by 1", "seqs/n=2,complete,2 seqs/n=4,complete,2 seqs/n=8,complete,2")
	b.holds("select count(*) from requests join results using (run_id, point, repeat)", "24")
	after := b.rows("show seqs/n=4")[0]
	if after.RunID == before.RunID || *after.OutputTokS != *before.OutputTokS || after.LaunchID != before.LaunchID {
		t.Errorf("the finished point was not taken over as it was:\n%+v\n%+v", before, after)
	}
	if b.rows("show seqs/n=2")[0].RunID != whole.RunID {
		t.Error("a complete run was replaced")
	}
	b.exits(1, "run --resume seqs"+start, "nothing to resume")

	b.exits(0, "rm --undo "+before.RunID)
	b.exits(1, "run --resume "+before.RunID+start, "resumed already, as run "+after.RunID)
	b.exits(0, "check seqs --require 'output_tok_s>=0.001'")
}

func TestResumeTriesADeadLaunchAgain(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	const start = ` --start "test {n} = 2 -o -e $DIR/mended || { echo OSError: no GPU; exit 1; }; ` + simServer + `--max-num-seqs {n}"`
	b.exits(1, "run --name seqs --sweep n=4,2"+quickLoad+start, "its first error: OSError: no GPU", "--resume")
	b.exits(0, "show seqs/n=4", "the whole log is in")
	whole := b.rows("show seqs/n=2")[0]

	if err := os.WriteFile(filepath.Join(b.variables["DIR"], "mended"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	b.exits(0, "run --resume seqs"+start, "seqs/n=2 vs seqs/n=4")
	b.holds("select name, status, count(*) from results group by all order by 1", "seqs/n=2,ok,1 seqs/n=4,ok,1")
	b.exits(0, "compare seqs", "seqs/n=2 vs seqs/n=4")
	if b.rows("show seqs/n=2")[0].RunID != whole.RunID {
		t.Error("a run that had no dead launch was replaced")
	}
	b.exits(1, "run --resume seqs"+start, "nothing to resume")
}
