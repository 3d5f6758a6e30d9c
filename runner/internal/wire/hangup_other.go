//go:build !unix

package wire

// hungUp cannot look without waiting here, which leaves the limit on idle time.
func (*conn) hungUp() bool { return false }
