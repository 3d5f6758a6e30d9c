package wire

import (
	"bytes"
	"net"
	"testing"
)

// A packets is a connection that keeps each write.
type packets struct {
	net.Conn
	written [][]byte
}

func (p *packets) Write(data []byte) (int, error) {
	p.written = append(p.written, bytes.Clone(data))
	return len(data), nil
}

func TestSmallPartsAreJoinedAndALargeBodyArrivesWhole(t *testing.T) {
	client := &Client{head: []byte("POST\r\nContent-Length: ")}
	socket := &packets{}
	body := [][]byte{[]byte("["), []byte("1"), []byte("]")}
	err := client.write(&conn{socket: socket}, "A: b", body)
	if err != nil || len(socket.written) != 1 || string(socket.written[0]) != "POST\r\nContent-Length: 3\r\nA: b\r\n\r\n[1]" {
		t.Errorf("wrote %q, %v", socket.written, err)
	}

	socket = &packets{}
	body[1] = bytes.Repeat([]byte("12345"), 20_000)
	err = client.write(&conn{socket: socket}, "", body)
	want := "POST\r\nContent-Length: 100002\r\n\r\n[" + string(body[1]) + "]"
	if got := bytes.Join(socket.written, nil); err != nil || string(got) != want {
		t.Errorf("wrote %d bytes, want %d: %v", len(got), len(want), err)
	}
}
