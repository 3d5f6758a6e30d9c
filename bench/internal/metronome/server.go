//go:build linux

// Package metronome is a completions server that keeps known timings at as
// little cost as a server can, and times its own writes. What a client reports
// beyond those times is the client's error.
//
// It is one thread on epoll, because a goroutine and a timer for each stream
// would cost more than the clients under test.
package metronome

import (
	"container/heap"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"perfdb/internal/sim"
)

// Model is the name that is served.
const Model = "metronome"

// Timing counts from the moment at which the kernel has the whole request.
type Timing struct {
	TTFT time.Duration
	Gap  time.Duration // between tokens; 0 sends a whole reply in one write
	Skim bool          // huge bodies are dropped unread
}

// A Server listens on loopback. Only Stop and Address may be called during Serve.
type Server struct {
	timing           Timing
	listener, poller int
	address          string
	stopped          atomic.Bool

	others  *sim.Server // answers every route but completions
	conns   map[int32]*conn
	due     queue
	replies map[shape]*reply
	scratch scratch
	log     Log
	open    int
}

// Listen opens a free port.
func Listen(timing Timing) (*Server, error) {
	listener, port, err := listen()
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	poller, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("create epoll: %w", err), unix.Close(listener))
	}
	s := &Server{
		timing: timing, listener: listener, poller: poller, address: fmt.Sprintf("127.0.0.1:%d", port),
		others: sim.New(sim.Config{Model: Model, MaxModelLen: 1 << 19}),
		conns:  map[int32]*conn{}, replies: map[shape]*reply{}, scratch: newScratch(),
	}
	return s, s.watch(unix.EPOLL_CTL_ADD, listener, unix.EPOLLIN)
}

func listen() (fd, port int, err error) {
	if fd, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0); err != nil {
		return 0, 0, err
	}
	err = errors.Join( // accepted sockets inherit the options
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1),
		unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}),
		unix.Listen(fd, 1<<16),
	)
	bound, nameErr := unix.Getsockname(fd)
	if err = errors.Join(err, nameErr); err != nil {
		return 0, 0, errors.Join(err, unix.Close(fd))
	}
	return fd, bound.(*unix.SockaddrInet4).Port, nil
}

// Address returns the host and port.
func (s *Server) Address() string { return s.address }

// Stop makes Serve return.
func (s *Server) Stop() { s.stopped.Store(true) }

// Serve answers requests until Stop, and returns what it did.
func (s *Server) Serve() (Log, error) {
	defer s.release()
	events := make([]unix.EpollEvent, 256)
	for !s.stopped.Load() {
		n, err := unix.EpollWait(s.poller, events, 0)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return s.log, fmt.Errorf("poll: %w", err)
		}
		for _, event := range events[:max(n, 0)] {
			if err := s.handle(event); err != nil {
				return s.log, err
			}
		}
		if written := s.writeDue(); written == 0 && n <= 0 {
			s.rest()
		}
	}
	return s.log, nil
}

func (s *Server) handle(event unix.EpollEvent) error {
	if int(event.Fd) == s.listener {
		return s.accept()
	}
	if c := s.conns[event.Fd]; c != nil && event.Events&unix.EPOLLOUT != 0 {
		s.flush(c)
	} else if c != nil {
		s.read(c)
	}
	return nil
}

func (s *Server) accept() error {
	for {
		fd, _, err := unix.Accept4(s.listener, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ECONNABORTED) {
			return nil
		} else if err != nil {
			return fmt.Errorf("accept connection %d: %w; raise `ulimit -n`", len(s.conns)+1, err)
		}
		s.conns[int32(fd)] = &conn{fd: fd}
		if err := s.watch(unix.EPOLL_CTL_ADD, fd, unix.EPOLLIN); err != nil {
			return err
		}
	}
}

func (s *Server) watch(operation, fd int, events uint32) error {
	return unix.EpollCtl(s.poller, operation, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
}

const (
	shortestRest = 200 * time.Microsecond // a wake-up for every chunk would cost as much as its write
	longestRest  = 20 * time.Millisecond  // how soon Stop is noticed
	writesATurn  = 64                     // so that a backlog of writes cannot starve new requests
)

// rest waits for a socket or the next chunk. epoll's own timeout is whole milliseconds.
func (s *Server) rest() {
	length := longestRest
	if len(s.due) > 0 {
		length = min(max(time.Duration(s.due[0].due-now()), shortestRest), longestRest)
	}
	timeout := unix.NsecToTimespec(int64(length))
	_, _ = unix.Ppoll([]unix.PollFd{{Fd: int32(s.poller), Events: unix.POLLIN}}, &timeout, nil) // waking early is harmless
}

// now is on the clock of the kernel's receive timestamps.
func now() int64 { return time.Now().UnixNano() }

func (s *Server) release() {
	for _, c := range s.conns {
		s.drop(c)
	}
	_, _ = unix.Close(s.listener), unix.Close(s.poller)
	s.others.Close()
}

// A stream is a reply in progress.
type stream struct {
	conn  *conn
	reply *reply
	sent  int   // tokens
	due   int64 // of the next token
	times exchange
}

func (s *Server) start(c *conn, wanted shape, received int64) {
	if s.replies[wanted] == nil {
		s.replies[wanted] = newReply(wanted)
	}
	s.open++
	times := exchange{tokens: wanted.tokens, open: s.open, begun: c.begun, received: received, bytes: int(c.request.ContentLength)}
	s.write(c, streamHeader) // at once, as vLLM does
	heap.Push(&s.due, &stream{conn: c, reply: s.replies[wanted], due: received + int64(s.timing.TTFT), times: times})
}

func (s *Server) writeDue() (written int) {
	for ; written < writesATurn && len(s.due) > 0; written++ {
		next, at := s.due[0], now()
		if next.due > at {
			break
		}
		if next.sent == 0 {
			next.times.first = at
		}
		upTo := next.sent + 1
		if s.timing.Gap == 0 {
			upTo = next.times.tokens
		}
		s.write(next.conn, next.reply.between(next.sent, upTo))
		next.sent, next.times.last = upTo, at
		if next.sent < next.times.tokens && !next.conn.closed {
			next.due += int64(s.timing.Gap)
			heap.Fix(&s.due, 0)
			continue
		}
		heap.Pop(&s.due)
		s.open--
		if !next.conn.closed {
			s.log.exchanges = append(s.log.exchanges, next.times)
		}
	}
	return written
}

// A queue is a heap of streams, the one that is due first on top.
type queue []*stream

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].due < q[j].due }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)        { *q = append(*q, x.(*stream)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
