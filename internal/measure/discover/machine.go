package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	sockets "github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/input"
)

// A machine is the client's own. Tests stand in for what they cannot set up,
// such as another user's sockets.
type machine interface {
	// listener returns the process that accepts connections to address, or 0
	// where that cannot be read. It is not here if the address is another machine's.
	listener(ctx context.Context, address *url.URL) (pid int32, here bool)
	processes(ctx context.Context) map[int32]running
	environ(ctx context.Context, pid int32) (map[string]string, error)
	// life is the same text for as long as the process lives, and never again.
	life(ctx context.Context, pid int32) string
	// readFile reads a path as the process sees it. It returns nil on any failure.
	readFile(pid int32, path string) []byte
	nvidiaSMI(ctx context.Context, args ...string) (string, error)
}

type running struct {
	parent int32
	argv   []string
}

type thisMachine struct{}

// listener connects first, since "localhost" has two addresses, and a tunnel
// may hold one while a server holds the other.
func (thisMachine) listener(ctx context.Context, address *url.URL) (pid int32, here bool) {
	target := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme))
	conn, err := (&net.Dialer{Timeout: askTimeout}).DialContext(ctx, "tcp", target)
	if err != nil {
		return 0, false
	}
	near, _ := netip.ParseAddrPort(conn.LocalAddr().String())
	far, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
	conn.Close()
	if !far.Addr().IsLoopback() && far.Addr() != near.Addr() {
		return 0, false
	}
	// The kernel is slow to list each family, so one is listed only where it may hold the socket.
	families := []string{"tcp4", "tcp6"}
	if far.Addr().Is6() {
		families = []string{"tcp6"}
	}
	for _, family := range families {
		open, _ := sockets.ConnectionsWithoutUidsWithContext(ctx, family)
		if socket, ok := listeningSocket(open, far); ok {
			return socket.Pid, true
		}
	}
	// Without a socket, a packet filter forwards the port, perhaps to another node.
	return 0, far.Addr().IsLoopback()
}

// listeningSocket chooses as the kernel does: the exact address, then the
// wildcard of its family, then IPv6's, which also takes IPv4.
func listeningSocket(open []sockets.ConnectionStat, address netip.AddrPort) (sockets.ConnectionStat, bool) {
	wanted := []string{address.Addr().WithZone("").String(), "0.0.0.0", "::", "*"}
	if address.Addr().Is6() {
		wanted = []string{wanted[0], "::", "*"}
	}
	for _, ip := range wanted {
		for _, socket := range open {
			if socket.Status == "LISTEN" && socket.Laddr.Port == uint32(address.Port()) && socket.Laddr.IP == ip {
				return socket, true
			}
		}
	}
	return sockets.ConnectionStat{}, false
}

func (thisMachine) processes(ctx context.Context) map[int32]running {
	all := map[int32]running{}
	pids, _ := process.PidsWithContext(ctx)
	for _, pid := range pids {
		p := process.Process{Pid: pid}
		if argv, _ := p.CmdlineSliceWithContext(ctx); len(argv) > 0 {
			parent, _ := p.PpidWithContext(ctx)
			all[pid] = running{parent: parent, argv: argv}
		}
	}
	return all
}

func (thisMachine) environ(ctx context.Context, pid int32) (map[string]string, error) {
	assignments, err := (&process.Process{Pid: pid}).EnvironWithContext(ctx)
	return launch.Environment(assignments), err
}

// life uses Linux's clock ticks since boot. The wall-clock time that is worked
// out from them moves by a second between readings inside a container.
func (thisMachine) life(ctx context.Context, pid int32) string {
	const startTicks = 19 // among the fields after the program's name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:])); len(fields) > startTicks {
		boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
		return fmt.Sprintf("%s %d %s", boot, pid, fields[startTicks])
	}
	created, err := (&process.Process{Pid: pid}).CreateTimeWithContext(ctx)
	if err != nil {
		return ""
	}
	return fmt.Sprint(pid, created)
}

const maxServerFile = 4 << 20

func (thisMachine) readFile(pid int32, path string) []byte {
	switch {
	case runtime.GOOS == "linux" && filepath.IsAbs(path):
		path = fmt.Sprintf("/proc/%d/root%s", pid, path) // through a container's mounts
	case runtime.GOOS == "linux":
		path = fmt.Sprintf("/proc/%d/cwd/%s", pid, path)
	case !filepath.IsAbs(path):
		return nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // opening a pipe would hang
		return nil
	}
	text, err := input.File(path, maxServerFile)
	if err != nil {
		return nil
	}
	return text
}

// Without persistence mode, nvidia-smi takes seconds for each GPU.
const smiTimeout = 30 * time.Second

func (thisMachine) nvidiaSMI(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, smiTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "nvidia-smi", args...)
	command.WaitDelay = time.Second
	out, err := command.Output()
	if reason, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n"); err != nil && reason != "" {
		err = errors.New(reason) // it explains itself on standard output
	}
	return string(out), err
}
