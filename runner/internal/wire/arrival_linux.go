package wire

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A kernelReader learns from the kernel when bytes reached the socket, so the
// time that a busy client takes to come for them adds to no latency. Where one
// read holds several packets, the time is the last one's.
type kernelReader struct {
	socket  *net.TCPConn
	raw     syscall.RawConn
	watch   int32 // the lookout's number for it
	watched bool  // the lookout could take it
	hungUp  atomic.Bool

	// These are of the present call of follow.
	conn *conn
	sink sink
	over bool
	err  error
}

func newArrivalReader(socket net.Conn) arrivalReader {
	tcp, ok := socket.(*net.TCPConn)
	if !ok {
		return clockReader{socket}
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return clockReader{socket}
	}
	r := &kernelReader{socket: tcp, raw: raw}
	_ = raw.Control(func(fd uintptr) { // a closed socket fails its first read
		// If this fails, reads come without a stamp and go by the clock.
		_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1)
		r.watch, err = hangUps.watch(int(fd), r.noteHangUp)
		r.watched = err == nil
	})
	return r
}

func (r *kernelReader) release() { hangUps.forget(r.watch) }

// noteHangUp ends any wait, by a deadline that has passed.
func (r *kernelReader) noteHangUp() {
	r.hungUp.Store(true)
	_ = r.socket.SetReadDeadline(time.Unix(1, 0)) // a closed socket has no wait to end
}

// await calls try at once, and again whenever something arrives, until it is done.
func (r *kernelReader) await(try func(fd uintptr) (done bool)) error {
	for {
		err := r.raw.Read(try)
		if !errors.Is(err, os.ErrDeadlineExceeded) || !r.hungUp.Load() {
			return err
		}
		// What came before the hang-up is still to be read, and no read will wait.
		if err := r.socket.SetReadDeadline(time.Time{}); err != nil {
			return err
		}
	}
}

func (r *kernelReader) read(p []byte) (n int, came arrival, err error) {
	waitErr := r.await(func(fd uintptr) (done bool) {
		in := inboxes.Get().(*inbox)
		defer inboxes.Put(in)
		n, came, err = in.receive(fd, p)
		return !errors.Is(err, unix.EAGAIN)
	})
	if waitErr != nil {
		return 0, arrival{at: time.Now()}, waitErr
	}
	return n, came, err
}

// follow reads once for each arrival. A call of Read begins with a try, which after
// a chunk finds nothing, and forgets earlier wake-ups; so follow stays inside one call.
func (r *kernelReader) follow(c *conn, to sink) (err error) {
	r.conn, r.sink, r.over = c, to, false
	for try := r.pass; !r.over && err == nil; {
		err = r.await(try)
	}
	r.conn, r.sink = nil, nil
	if err != nil {
		return err
	}
	return r.err
}

// pass gives the sink what has arrived. It is done if it must not wait for more.
func (r *kernelReader) pass(fd uintptr) (done bool) {
	in := inboxes.Get().(*inbox)
	defer inboxes.Put(in)
	n, came, err := in.receive(fd, in.data[:])
	if err != nil && errors.Is(err, unix.EAGAIN) {
		return false
	}
	r.conn.note(came)
	r.err = err
	r.over = err != nil || !r.sink.take(in.data[:n])
	// A read with room to spare emptied the socket, but does not show a hang-up behind the bytes.
	return r.over || n == len(in.data) || !r.watched || r.hungUp.Load()
}
