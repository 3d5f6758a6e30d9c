package wire

import (
	"net"
	"testing"
	"time"
)

func TestALateReadKeepsTheTimeOfArrival(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer near.Close()
	far, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer far.Close()

	c := newConn(near)
	for range 20 { // the kernel takes a moment to begin stamping
		before := time.Now()
		if _, err := far.Write([]byte("x")); err != nil {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
		readFrom := time.Now()
		if n, err := c.Read(make([]byte, 8)); n != 1 || err != nil {
			t.Fatal(n, err)
		}
		if c.readAt.Before(before) {
			t.Fatalf("it arrived %s before it was sent", before.Sub(c.readAt))
		}
		if c.stamped && readFrom.Sub(c.readAt) > 40*time.Millisecond {
			return
		}
	}
	t.Error("every read took the time of reading")
}
