package wire

import (
	"io"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An inbox is the memory that one read needs. Streams share a few, which stay in
// the processor's cache, as a buffer for each stream would not.
type inbox struct {
	message unix.Msghdr
	vector  unix.Iovec
	control struct {
		unix.Cmsghdr
		stamp unix.Timespec
	}
	data [32 << 10]byte
}

var inboxes = sync.Pool{New: func() any {
	in := new(inbox)
	in.message.Iov = &in.vector
	in.message.SetIovlen(1)
	in.message.Control = (*byte)(unsafe.Pointer(&in.control))
	return in
}}

// receive never blocks, so it need not tell the scheduler of its system call.
func (in *inbox) receive(fd uintptr, p []byte) (int, arrival, error) {
	in.vector.Base = unsafe.SliceData(p)
	in.vector.SetLen(len(p))
	count, errno := uintptr(0), unix.EINTR
	for errno == unix.EINTR {
		in.message.SetControllen(int(unsafe.Sizeof(in.control)))
		count, _, errno = unix.RawSyscall(unix.SYS_RECVMSG, fd, uintptr(unsafe.Pointer(&in.message)), 0)
	}
	in.vector.Base = nil
	if errno == unix.EAGAIN {
		return 0, arrival{}, errno
	}
	now := time.Now()
	if errno != 0 {
		return 0, arrival{at: now}, errno
	}
	if count == 0 {
		return 0, arrival{at: now}, io.EOF
	}
	// The stamp is on the wall clock, which can be set, so only its age is used.
	age := time.Duration(now.UnixNano() - in.control.stamp.Nano())
	if in.message.Controllen == 0 || in.control.Type != unix.SCM_TIMESTAMPNS || age < 0 {
		return int(count), arrival{at: now}, nil
	}
	return int(count), arrival{at: now.Add(-age), stamped: true}, nil
}
