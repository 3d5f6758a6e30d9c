//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"perfdb/bench/internal/metronome"
)

// pinned returns a command in a process group of its own, on those CPUs.
func pinned(ctx context.Context, cpus []int, args ...string) *exec.Cmd {
	var list []string
	for _, cpu := range cpus {
		list = append(list, strconv.Itoa(cpu))
	}
	command := exec.CommandContext(ctx, "taskset", append([]string{"-c", strings.Join(list, ",")}, args...)...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return command
}

// A server is a metronome in another process.
type server struct {
	address string
	command *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

func (b *bench) startServer(ctx context.Context, timing metronome.Timing) (*server, error) {
	command := pinned(ctx, []int{b.serverCPU}, b.self, "serve", "-ttft", timing.TTFT.String(), "-gap", timing.Gap.String(), "-skim="+strconv.FormatBool(timing.Skim))
	command.Stderr = os.Stderr
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		return nil, fmt.Errorf("start the server: %w", err)
	}
	s := &server{command: command, in: in, out: bufio.NewReader(out)}
	if _, err := fmt.Fscanln(s.out, &s.address); err != nil {
		return nil, fmt.Errorf("start the server: %w", errors.Join(err, command.Wait()))
	}
	return s, nil
}

// stop returns what the server saw of the load, and the CPU time of its whole life.
func (s *server) stop(load metronome.Load) (truth metronome.Truth, cpu time.Duration, err error) {
	err = errors.Join(json.NewEncoder(s.in).Encode(load), s.in.Close(), json.NewDecoder(s.out).Decode(&truth), s.command.Wait())
	if err != nil {
		return truth, 0, fmt.Errorf("stop the server: %w", err)
	}
	return truth, s.command.ProcessState.UserTime() + s.command.ProcessState.SystemTime(), nil
}

// A cost is what a client took from its start to its exit.
type cost struct {
	started time.Time
	cpu     time.Duration // of all its processes
	peakMB  float64       // of the largest
}

func (c *cost) add(usage *syscall.Rusage) {
	c.cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	c.peakMB = max(c.peakMB, float64(usage.Maxrss)*1024/1e6)
}

// No client may report home, fetch a model or look for cloud credentials.
var offline = []string{
	"DO_NOT_TRACK=1", "VLLM_NO_USAGE_STATS=1", "HF_HUB_OFFLINE=1", "HF_HUB_DISABLE_TELEMETRY=1", "OTEL_SDK_DISABLED=true", "WANDB_MODE=disabled",
	"MLFLOW_DISABLE_TELEMETRY=true", "AWS_EC2_METADATA_DISABLED=true", "NO_GCE_CHECK=true", "NO_PROXY=*", "no_proxy=*",
}

const stdoutFile, stderrFile = "stdout", "stderr"

var errTooSlow = errors.New("out of time")

// execute runs a client in dir, and leaves its command and its output there.
func (b *bench) execute(ctx context.Context, dir string, cpus []int, limit time.Duration, args []string) (cost, error) {
	stdout, outErr := os.Create(filepath.Join(dir, stdoutFile))
	stderr, errErr := os.Create(filepath.Join(dir, stderrFile))
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(outErr, errErr, os.WriteFile(filepath.Join(dir, "command"), []byte(strings.Join(args, " ")+"\n"), 0o666)); err != nil {
		return cost{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	command := pinned(ctx, cpus, args...)
	command.Dir, command.Stdout, command.Stderr = dir, stdout, stderr
	command.Env = append(command.Environ(), offline...)

	spent := cost{started: time.Now()}
	err := command.Run()
	if command.ProcessState != nil {
		spent.add(command.ProcessState.SysUsage().(*syscall.Rusage))
		endGroup(command.Process.Pid, &spent)
	}
	if err != nil && ctx.Err() != nil {
		return spent, fmt.Errorf("%w after %s", errTooSlow, limit)
	} else if err != nil {
		return spent, fmt.Errorf("%w\n%s\n%s", err, tail(stdout.Name()), tail(stderr.Name()))
	}
	return spent, nil
}

// endGroup ends the processes that a client left behind, and adds their cost.
func endGroup(group int, spent *cost) {
	_ = syscall.Kill(-group, syscall.SIGKILL) // usually there are none
	for {
		var usage syscall.Rusage
		if _, err := syscall.Wait4(-group, nil, 0, &usage); err == nil {
			spent.add(&usage)
		} else if !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

func tail(path string) []byte {
	text, _ := os.ReadFile(path) // it only adds to an error
	return text[max(len(text)-1500, 0):]
}
