package telemetry

import (
	"os/exec"
	"runtime"
	"syscall"
)

// tie has the kernel kill a program when perfdb dies, even of SIGKILL. The kernel watches
// the thread that starts it, so the caller keeps its thread until it has reaped the program.
func tie(command *exec.Cmd) (release func()) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread()
	return runtime.UnlockOSThread
}
