// Package serverproc runs the user's --start and --stop commands: it starts a
// server, waits until it is healthy, keeps its log, and sees to it
// that none of its processes outlives perfdb.
package serverproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/text/secret"
)

const (
	pollInterval = 100 * time.Millisecond
	stopTimeout  = 5 * time.Minute  // for the user's --stop
	portTimeout  = 10 * time.Second // for the port to close once the processes have gone
)

// A Server is what a --start command brought up.
type Server struct {
	clients     []*endpoint.Client
	processes   *processes
	stopCommand string
	output      *output
	secrets     secret.Values // which its commands may print
	healthyAt   int           // how much it had printed when it became healthy
	exited      chan struct{} // closed when the command itself has ended
	exitErr     error
}

// shell returns a command in the shell that people write their launch lines for.
func shell(ctx context.Context, command string) *exec.Cmd {
	if bash, err := exec.LookPath("bash"); err == nil {
		return exec.CommandContext(ctx, bash, "-c", command)
	}
	return exec.CommandContext(ctx, "/bin/sh", "-c", command)
}

// Start runs the start command of a server that is to answer the clients. The
// stop command may be empty. The caller must call Stop.
func Start(start, stop string, clients []*endpoint.Client) (*Server, error) {
	s := &Server{clients: clients, stopCommand: stop, exited: make(chan struct{})}
	s.secrets = knownSecrets(start, stop, clients)
	// The pipe is made here so that it outlasts a command that returns at once.
	printed, input, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("--start: %w", err)
	}
	defer input.Close()
	s.output = follow(printed)
	command := shell(context.Background(), start) // Stop ends it, in order
	command.Stdout, command.Stderr = input, input
	s.processes, err = startProcesses(command, stop)
	if err != nil {
		return nil, fmt.Errorf("--start: %w", err)
	}
	go func() {
		s.exitErr = command.Wait()
		close(s.exited)
	}()
	return s, nil
}

// AwaitHealthy returns once every URL answers, or with why none will.
func (s *Server) AwaitHealthy(ctx context.Context, timeout time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, client := range s.clients {
		for !isHealthy(limited, client) {
			if err := s.died(); err != nil {
				return err
			}
			select {
			case <-time.After(pollInterval):
			case <-limited.Done():
				return cmp.Or(ctx.Err(),
					fmt.Errorf("%s was not healthy within %s; check --url, or raise --ready-timeout", client, timeout))
			}
		}
	}
	s.healthyAt = s.output.size()
	return nil
}

// died returns why no server can come any more. A command that succeeds at
// once, as `docker run -d` does, may have left one for --stop to end.
func (s *Server) died() error {
	select {
	case <-s.exited:
	default:
		return nil
	}
	switch {
	case s.exitErr != nil:
		return fmt.Errorf("the server ended before it was healthy (%w)", s.exitErr)
	case s.stopCommand == "" && s.processes.areGone():
		return errors.New("the start command ended and left no process; " +
			"for a detached server or container, give --stop too")
	}
	return nil
}

// Crash returns the start command's failure, or nil while it runs.
func (s *Server) Crash() error {
	select {
	case <-s.exited:
		return s.exitErr
	default:
		return nil
	}
}

// Log returns what the start command has printed so far.
func (s *Server) Log() Log {
	s.output.settle()
	starting, serving := s.output.split(s.healthyAt)
	recent := clean(serving, s.secrets.Scrub)
	return Log{Text: clean(starting, s.secrets.Scrub) + recent, FirstError: firstError(recent)}
}

// LastLine returns the last line that the start command has printed, cleaned as its Log is.
func (s *Server) LastLine() string {
	text := strings.TrimRight(clean(s.output.lastLines(), s.secrets.Scrub), " \t\n")
	line := text[strings.LastIndexByte(text, '\n')+1:]
	return oneLine(line[len(linePrefix.FindString(line)):])
}

// Stop ends the server, and is not to be interrupted.
func (s *Server) Stop() error {
	stopErr := s.runStopCommand()
	if err := s.processes.end(); err != nil {
		return errors.Join(stopErr, err)
	}
	deadline := time.Now().Add(portTimeout)
	for _, client := range s.clients {
		for answers(context.Background(), client) {
			if time.Now().After(deadline) {
				return errors.Join(stopErr, fmt.Errorf("%s still answers after its server was stopped; "+
					"end it, and give a --stop that does, such as 'docker rm -f NAME'", client))
			}
			time.Sleep(pollInterval)
		}
	}
	return nil // a --stop may fail because the server had died already
}

func (s *Server) runStopCommand() error {
	if s.stopCommand == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	command := shell(ctx, s.stopCommand)
	command.SysProcAttr = ownGroup()
	command.WaitDelay = time.Second
	printed, err := command.CombinedOutput()
	if err != nil {
		return fmt.Errorf("--stop: %w: %s", err, lastLines(clean(printed, s.secrets.Scrub)))
	}
	return nil
}
