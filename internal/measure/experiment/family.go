package experiment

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

// A family is every process that a command gave rise to: its process group,
// and those that left the group but carry its mark in their environment.
type family struct {
	group    int
	mark     string
	watchdog *exec.Cmd
	leash    io.WriteCloser
}

// ownGroup also keeps the terminal's Ctrl-C away, so that perfdb decides the order.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

func startFamily(command *exec.Cmd, stop string) (*family, error) {
	f := &family{mark: "PERFDB_LAUNCH=" + rand.Text()}
	command.Env, command.SysProcAttr = append(os.Environ(), f.mark), ownGroup()
	if err := command.Start(); err != nil {
		return nil, err
	}
	f.group = command.Process.Pid
	f.watchdog = exec.Command(command.Path, "-c", watchdogScript, "perfdb-watchdog", strconv.Itoa(f.group), stop)
	f.watchdog.SysProcAttr = ownGroup()
	var err error
	if f.leash, err = f.watchdog.StdinPipe(); err == nil {
		err = f.watchdog.Start()
	}
	if err != nil {
		return nil, errors.Join(err, syscall.Kill(-f.group, syscall.SIGKILL), command.Wait())
	}
	return f, nil
}

// living returns the family's processes, without the dead that wait to be reaped.
func (f *family) living() []int {
	pids, _ := process.Pids() // without a list the group is still signalled
	var living []int
	for _, pid := range pids {
		member := &process.Process{Pid: pid}
		if group, err := syscall.Getpgid(int(pid)); err != nil {
			continue
		} else if group != f.group {
			if environment, _ := member.Environ(); !slices.Contains(environment, f.mark) {
				continue
			}
		}
		if status, err := member.Status(); err == nil && !slices.Contains(status, process.Zombie) {
			living = append(living, int(pid))
		}
	}
	return living
}

// end asks the family to stop, then kills what is left.
func (f *family) end() error {
	defer func() {
		fmt.Fprintln(f.leash)
		_ = f.watchdog.Wait() // it has no more to do, however it ended
	}()
	if f.signal(syscall.SIGTERM, termTimeout) || f.signal(syscall.SIGKILL, killTimeout) {
		return nil
	}
	return fmt.Errorf("cannot end the server's processes %v; end them yourself, and give a --stop with the rights to", f.living())
}

// signal reports whether the whole family ended in time.
func (f *family) signal(signal syscall.Signal, timeout time.Duration) bool {
	// A failed kill shows as a process that lives on.
	_ = syscall.Kill(-f.group, signal)
	told := map[int]bool{}
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); time.Sleep(pollInterval / 2) {
		living := f.living()
		if len(living) == 0 {
			return true
		}
		for _, pid := range living {
			if group, _ := syscall.Getpgid(pid); group != f.group && !told[pid] {
				told[pid] = true
				_ = syscall.Kill(pid, signal)
			}
		}
	}
	return false
}
