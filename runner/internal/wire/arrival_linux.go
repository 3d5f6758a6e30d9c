package wire

import (
	"io"
	"net"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A kernelReader learns from the kernel when bytes reached the socket, so the
// time that a busy client takes to come for them adds to no latency. Where one
// read holds several packets, the time is the last one's.
type kernelReader struct {
	raw syscall.RawConn
	try func(fd uintptr) bool // receive, bound once so that no read allocates

	message unix.Msghdr
	buffer  unix.Iovec
	control struct {
		unix.Cmsghdr
		stamp unix.Timespec
	}
	count int
	errno syscall.Errno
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
	// If this fails, reads come without a stamp and go by the clock.
	_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) })
	r := &kernelReader{raw: raw}
	r.try = r.receive
	r.message.Iov, r.message.Control = &r.buffer, (*byte)(unsafe.Pointer(&r.control))
	r.message.SetIovlen(1)
	return r
}

func (r *kernelReader) read(p []byte) (int, arrival, error) {
	r.buffer.Base = unsafe.SliceData(p)
	r.buffer.SetLen(len(p))
	err := r.raw.Read(r.try)
	now := time.Now()
	switch {
	case err != nil:
		return 0, arrival{at: now}, err
	case r.errno != 0:
		return 0, arrival{at: now}, r.errno
	case r.count == 0:
		return 0, arrival{at: now}, io.EOF
	}
	// The stamp is on the wall clock, which can be set, so only its age is used.
	age := time.Duration(now.UnixNano() - r.control.stamp.Nano())
	if r.message.Controllen == 0 || r.control.Type != unix.SCM_TIMESTAMPNS || age < 0 {
		return r.count, arrival{at: now}, nil
	}
	return r.count, arrival{at: now.Add(-age), stamped: true}, nil
}

// receive never blocks, so it need not tell the scheduler of its system call.
func (r *kernelReader) receive(fd uintptr) (done bool) {
	for r.errno = unix.EINTR; r.errno == unix.EINTR; {
		r.message.SetControllen(int(unsafe.Sizeof(r.control)))
		count, _, errno := unix.RawSyscall(unix.SYS_RECVMSG, fd, uintptr(unsafe.Pointer(&r.message)), 0)
		r.count, r.errno = int(count), errno
	}
	return r.errno != unix.EAGAIN
}
