package serverproc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	termTimeout = 30 * time.Second // for a server to free its GPUs after SIGTERM
	killTimeout = 30 * time.Second
)

// The watchdog ends the server if its input closes without a line, which
// happens only when perfdb itself is killed. It gets the group and the --stop.
const watchdogScript = `read -r _ && exit
[ -z "$2" ] || (eval "$2")
kill -s TERM -- "-$1" && sleep 5 && kill -s KILL -- "-$1"`

// processes are all that a command gave rise to: its process group, and those
// that left the group but carry its mark in their environment.
type processes struct {
	group         int
	mark          string
	watchdog      *exec.Cmd
	watchdogInput io.WriteCloser
}

// ownGroup also keeps the terminal's Ctrl-C away, so that perfdb decides the order.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

func startProcesses(command *exec.Cmd, stop string) (*processes, error) {
	p := &processes{mark: "PERFDB_LAUNCH=" + rand.Text()}
	command.Env = append(os.Environ(), p.mark)
	command.SysProcAttr = ownGroup()
	if err := command.Start(); err != nil {
		return nil, err
	}
	p.group = command.Process.Pid
	if err := p.startWatchdog(command.Path, stop); err != nil {
		return nil, errors.Join(err, syscall.Kill(-p.group, syscall.SIGKILL), command.Wait())
	}
	return p, nil
}

func (p *processes) startWatchdog(shellPath, stop string) (err error) {
	p.watchdog = exec.Command(shellPath, "-c", watchdogScript, "perfdb-watchdog", strconv.Itoa(p.group), stop)
	p.watchdog.SysProcAttr = ownGroup()
	p.watchdogInput, err = p.watchdog.StdinPipe()
	if err != nil {
		return err
	}
	return p.watchdog.Start()
}

// living leaves out the dead that wait to be reaped.
func (p *processes) living() []int {
	pids, _ := process.Pids() // without a list the group is still signalled
	var living []int
	for _, pid := range pids {
		candidate := &process.Process{Pid: pid}
		if !p.include(candidate) {
			continue
		}
		status, err := candidate.Status()
		if err == nil && !slices.Contains(status, process.Zombie) {
			living = append(living, int(pid))
		}
	}
	return living
}

// areGone looks twice, since a process that is in the middle of an exec shows no environment.
func (p *processes) areGone() bool {
	if len(p.living()) > 0 {
		return false
	}
	time.Sleep(pollInterval)
	return len(p.living()) == 0
}

func (p *processes) include(candidate *process.Process) bool {
	group, err := syscall.Getpgid(int(candidate.Pid))
	if err != nil {
		return false
	}
	if group == p.group {
		return true
	}
	environment, _ := candidate.Environ() // another user's cannot be read
	return slices.Contains(environment, p.mark)
}

// end asks the processes to stop, then kills what is left.
func (p *processes) end() error {
	defer func() {
		fmt.Fprintln(p.watchdogInput)
		_ = p.watchdog.Wait() // it has no more to do, however it ended
	}()
	if p.signal(syscall.SIGTERM, termTimeout) || p.signal(syscall.SIGKILL, killTimeout) {
		return nil
	}
	return fmt.Errorf("cannot end the server's processes %v; end them yourself, and give a --stop with the rights to",
		p.living())
}

// signal reports whether all of them ended in time.
func (p *processes) signal(signal syscall.Signal, timeout time.Duration) bool {
	// A failed kill shows as a process that lives on.
	_ = syscall.Kill(-p.group, signal)
	signalled := map[int]bool{}
	deadline := time.Now().Add(timeout)
	for time.Now().Before(deadline) {
		living := p.living()
		if len(living) == 0 {
			return true
		}
		for _, pid := range living {
			group, _ := syscall.Getpgid(pid)
			if group != p.group && !signalled[pid] {
				signalled[pid] = true
				_ = syscall.Kill(pid, signal)
			}
		}
		time.Sleep(pollInterval / 2)
	}
	return false
}
