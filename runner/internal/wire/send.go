package wire

import (
	"bufio"
	"net"
	"strconv"
	"sync"
)

// write sends a request without making a copy of its body.
func (c *Client) write(to *conn, header string, body [][]byte) error {
	length := 0
	for _, part := range body {
		length += len(part)
	}
	if header != "" {
		header += "\r\n"
	}
	to.parts = append(to.parts[:0], c.head, []byte(strconv.Itoa(length)+"\r\n"+header+"\r\n"))
	to.parts = append(to.parts, body...)
	defer clear(to.parts) // an idle connection keeps nobody's text
	parts := net.Buffers(to.parts)
	if _, gathers := to.socket.(*net.TCPConn); gathers {
		_, err := parts.WriteTo(to.socket)
		return err
	}
	return writeJoined(to.socket, parts)
}

const tlsRecord = 16 << 10

var joiners = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, tlsRecord) }}

// writeJoined is for TLS, which would send a packet for each part.
func writeJoined(socket net.Conn, parts net.Buffers) error {
	joiner := joiners.Get().(*bufio.Writer)
	defer joiners.Put(joiner)
	joiner.Reset(socket)
	defer joiner.Reset(nil)
	if _, err := parts.WriteTo(joiner); err != nil {
		return err
	}
	return joiner.Flush()
}
