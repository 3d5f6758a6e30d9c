package wire

import (
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A lookout reports sockets whose far end has hung up. Go's poller gives one wake-up
// for bytes and a hang-up that came together, so a reader that waits after the bytes
// would wait for ever. The lookout's own poller sees hang-ups alone.
// It has a descriptor and a goroutine only while it has a socket to watch.
type lookout struct {
	mu      sync.Mutex
	poller  *os.File
	fd      int              // the poller's
	watches map[int32]func() // by number, since a descriptor is soon used again
	latest  int32
}

var hangUps = lookout{watches: map[int32]func(){}}

// watch has tell called once if the socket is hung up or broken, until forget is given the number.
func (l *lookout) watch(socket int, tell func()) (number int32, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest++
	l.watches[l.latest] = tell
	if l.poller == nil {
		if err := l.start(); err != nil {
			return l.latest, err
		}
	}
	event := unix.EpollEvent{Events: unix.EPOLLRDHUP | unix.EPOLLONESHOT, Fd: l.latest}
	return l.latest, unix.EpollCtl(l.fd, unix.EPOLL_CTL_ADD, socket, &event)
}

// forget follows every watch, even one that failed, and may be repeated.
func (l *lookout) forget(number int32) {
	var idle *os.File
	l.mu.Lock()
	delete(l.watches, number)
	if len(l.watches) == 0 {
		idle, l.poller = l.poller, nil
	}
	l.mu.Unlock()
	if idle != nil {
		_ = idle.Close() // it waits for report, which takes the lock
	}
}

func (l *lookout) start() error {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return err
	}
	_ = unix.SetNonblock(fd, true) // a failure shows below
	poller := os.NewFile(uintptr(fd), "lookout")
	raw, err := poller.SyscallConn()
	// Only a file that Go's poller has accepted takes a deadline.
	if err = errors.Join(err, poller.SetReadDeadline(time.Time{})); err != nil {
		return errors.Join(err, poller.Close())
	}
	l.poller, l.fd = poller, fd
	go func() { _ = raw.Read(l.report) }() // until the poller is closed
	return nil
}

// report tells of every hang-up so far, and is never done.
func (l *lookout) report(poller uintptr) (done bool) {
	var events [64]unix.EpollEvent
	for {
		n, err := unix.EpollWait(int(poller), events[:], 0)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return false
		}
		for _, event := range events[:n] {
			l.mu.Lock()
			tell := l.watches[event.Fd]
			l.mu.Unlock()
			if tell != nil {
				tell()
			}
		}
	}
}
