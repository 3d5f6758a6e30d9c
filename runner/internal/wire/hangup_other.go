//go:build !unix

package wire

import "net"

// hungUp cannot look without waiting here, which leaves the limit on idle time.
func hungUp(net.Conn) bool { return false }
