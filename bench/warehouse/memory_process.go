package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"syscall"
	"time"
)

// A usage is what a process took in its whole life.
type usage struct {
	cpu    time.Duration
	peakMB float64
}

func usageOf(ended *os.ProcessState) usage {
	peakKB := ended.SysUsage().(*syscall.Rusage).Maxrss
	return usage{ended.UserTime() + ended.SystemTime(), float64(peakKB) / 1024}
}

// forgetOwnPeak shrinks this process and resets its peak, from which Linux starts a child's.
func forgetOwnPeak() error {
	debug.FreeOSMemory()
	const resetPeak = "5"
	return os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0)
}

// weigh runs perfdb on the warehouse in dir.
func (b bench) weigh(dir string, args ...string) (used usage, output string, err error) {
	if err := forgetOwnPeak(); err != nil {
		return used, "", err
	}
	var stderr bytes.Buffer
	command := exec.Command(b.perfdb, append(args, "--db", dir)...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		return used, "", fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return usageOf(command.ProcessState), string(stdout), nil
}

// A server is a perfdb that listens until it is stopped.
type server struct {
	url     string
	command *exec.Cmd
}

var loopbackURL = regexp.MustCompile(`http://(127\.0\.0\.1|localhost):\d+`)

func (b bench) startServer(dir string, args ...string) (server, error) {
	if err := forgetOwnPeak(); err != nil {
		return server{}, err
	}
	s := server{command: exec.Command(b.perfdb, append(args, "--db", dir, "--port", "0")...)}
	output, err := s.command.StdoutPipe()
	if err != nil {
		return s, err
	}
	s.command.Stderr = s.command.Stdout
	if err := s.command.Start(); err != nil {
		return s, err
	}
	said := ""
	for lines := bufio.NewScanner(output); s.url == "" && lines.Scan(); {
		said = lines.Text()
		s.url = loopbackURL.FindString(said)
	}
	if s.url == "" {
		s.stop()
		return s, fmt.Errorf("%s gave no address: %s", s.command, said)
	}
	go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the server
	return s, nil
}

func (s server) stop() usage {
	_ = s.command.Process.Signal(os.Interrupt) // it may have ended
	_ = s.command.Wait()                       // its code says that it was interrupted
	return usageOf(s.command.ProcessState)
}
