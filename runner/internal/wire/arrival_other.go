//go:build !linux

package wire

import "net"

func newArrivalReader(socket net.Conn) arrivalReader { return clockReader{socket} }
