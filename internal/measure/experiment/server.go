package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/text/secret"
)

const (
	pollInterval = 100 * time.Millisecond
	stopTimeout  = 5 * time.Minute  // for the user's --stop
	portTimeout  = 10 * time.Second // for the port to close once the processes have gone
	tailBytes    = 32 << 10
	tailLines    = 30
)

// A server is what a --start command brought up.
type server struct {
	family      *family
	stopCommand string
	log         *tail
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

func startServer(start, stop string) (*server, error) {
	s := &server{stopCommand: stop, exited: make(chan struct{})}
	// The pipe is made here so that it outlasts a command that returns at once.
	output, input, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("--start: %w", err)
	}
	defer input.Close()
	s.log = follow(output)
	command := shell(context.Background(), start) // stop ends it, in order
	command.Stdout, command.Stderr = input, input
	if s.family, err = startFamily(command, stop); err != nil {
		return nil, fmt.Errorf("--start: %w", err)
	}
	go func() {
		s.exitErr = command.Wait()
		close(s.exited)
	}()
	return s, nil
}

func (s *server) awaitHealthy(ctx context.Context, clients []*endpoint.Client, timeout time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, client := range clients {
		for !isHealthy(limited, client) {
			if err := s.died(); err != nil {
				return err
			}
			select {
			case <-time.After(pollInterval):
			case <-limited.Done():
				return cmp.Or(ctx.Err(), fmt.Errorf("%s was not healthy within %s; check --url, or raise --ready-timeout", client, timeout))
			}
		}
	}
	return nil
}

func isHealthy(ctx context.Context, client *endpoint.Client) bool {
	_, err := client.Get(ctx, "/health")
	if refusal, ok := errors.AsType[*endpoint.StatusError](err); ok && refusal.Code == http.StatusNotFound {
		_, err = client.Get(ctx, "/v1/models")
	}
	// A server that refuses the key is up, and the runner will say what is wrong.
	refusal, ok := errors.AsType[*endpoint.StatusError](err)
	return err == nil || ok && (refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden)
}

// died returns why no server can come any more. A command that succeeds at
// once, as `docker run -d` does, may have left one for --stop to end.
func (s *server) died() error {
	select {
	case <-s.exited:
	default:
		return nil
	}
	switch {
	case s.exitErr != nil:
		return fmt.Errorf("the server ended before it was healthy (%w)", s.exitErr)
	case s.stopCommand == "" && len(s.family.living()) == 0:
		return errors.New("the start command ended and left no process; for a detached server or container, give --stop too")
	}
	return nil
}

// crash returns the start command's failure, or nil while it runs.
func (s *server) crash() error {
	select {
	case <-s.exited:
		return s.exitErr
	default:
		return nil
	}
}

// stop ends the server, and is not to be interrupted.
func (s *server) stop(clients []*endpoint.Client) error {
	stopErr := s.runStopCommand()
	if err := s.family.end(); err != nil {
		return errors.Join(stopErr, err)
	}
	deadline := time.Now().Add(portTimeout)
	for _, client := range clients {
		for answers(context.Background(), client) {
			if time.Now().After(deadline) {
				return errors.Join(stopErr, fmt.Errorf("%s still answers after its server was stopped; end it, and give a --stop that does, such as 'docker rm -f NAME'", client))
			}
			time.Sleep(pollInterval)
		}
	}
	return nil // a --stop may fail because the server had died already
}

func (s *server) runStopCommand() error {
	if s.stopCommand == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	command := shell(ctx, s.stopCommand)
	command.SysProcAttr, command.WaitDelay = ownGroup(), time.Second
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("--stop: %w: %s", err, lastLines(output))
	}
	return nil
}

func (s *server) logTail() string {
	select {
	case <-s.log.ended:
	case <-time.After(2 * pollInterval): // something still holds the pipe
	}
	s.log.mutex.Lock()
	defer s.log.mutex.Unlock()
	return lastLines(s.log.text)
}

func lastLines(log []byte) string {
	text := secret.Redact(strings.ToValidUTF8(string(log), "?"))
	lines := strings.FieldsFunc(text, func(char rune) bool { return char == '\n' || char == '\r' })
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// refuseBusyPorts keeps an old server from being measured under a new name.
func refuseBusyPorts(ctx context.Context, clients []*endpoint.Client) error {
	for _, client := range clients {
		if answers(ctx, client) {
			return fmt.Errorf("something already answers at %s; stop it, or leave out --start to measure it", client)
		}
	}
	return nil
}

func answers(ctx context.Context, client *endpoint.Client) bool {
	address := client.URL("")
	dialer := net.Dialer{Timeout: 3 * time.Second}
	connection, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme)))
	if err != nil {
		return false
	}
	defer connection.Close()
	// A tunnel with nothing behind it accepts, and then hangs up.
	_ = connection.SetReadDeadline(time.Now().Add(3 * pollInterval)) // the connection is open
	_, err = connection.Read(make([]byte, 1))
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		return true
	}
	_, err = client.Get(ctx, "/health")
	_, refused := errors.AsType[*endpoint.StatusError](err)
	return err == nil || refused
}

// A tail keeps the end of a log.
type tail struct {
	ended chan struct{}
	mutex sync.Mutex
	text  []byte
}

func follow(pipe *os.File) *tail {
	t := &tail{ended: make(chan struct{})}
	go func() {
		defer close(t.ended)
		defer pipe.Close()
		_, _ = pipe.WriteTo(t) // a broken log is no reason to stop measuring
	}()
	return t
}

func (t *tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.text = append(t.text, data...); len(t.text) > 2*tailBytes {
		// A line that is cut could show a secret without the name that marks it.
		_, whole, _ := strings.Cut(string(t.text[len(t.text)-tailBytes:]), "\n")
		t.text = []byte(whole)
	}
	return len(data), nil
}
