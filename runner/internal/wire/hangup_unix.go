//go:build unix

package wire

import (
	"crypto/tls"
	"errors"
	"syscall"
)

// hungUp reports, without waiting, whether an idle connection has anything to
// read: its end, an error, or a farewell. Before its first request, what waits
// there is no farewell but a TLS session ticket.
func (c *conn) hungUp() bool {
	socket := c.socket
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	system, ok := socket.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := system.SyscallConn()
	if err != nil {
		return true
	}
	var waiting int
	var peekErr error
	err = raw.Read(func(fd uintptr) bool {
		waiting, _, peekErr = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		return true
	})
	if err == nil && peekErr == nil && waiting > 0 {
		return c.asked
	}
	return err != nil || !errors.Is(peekErr, syscall.EAGAIN)
}
